"""Decides which spellings in a column of words are one category. Yes and yes are; the genotypes AA and Aa are not."""

import re
from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from optiviz.problems.data.tables.spelling import cased_key, cell_key
from optiviz.text import one_line

_GENOTYPE = re.compile(r"(?:([a-z])\1)+")
_HYBRID = re.compile(r"(?:..)*[A-Z][a-z](?:..)*")
_PREFIXED_UNIT = re.compile(r"[kmnpµμ][A-Z][a-z]?")  # mW beside MW
_LONGEST_SYMBOL = 2
# Initials that people type in either case, with room for two more answers, such as X and U beside M and F.
_INITIALS = ({"y", "n"}, {"j", "n"}, {"m", "f"}, {"m", "w"}, {"t", "f"}, {"l", "r"})
_MOST_ANSWERS = 4
_SHORT_WORDS = {"no", "ok", "ja", "si"}
# Letters in the rarer case are slips, unless there are at least this many, and this share.
_DELIBERATE_COUNT = 2
_DELIBERATE_SHARE = 0.05
_MOST_EXAMPLES = 3


class Categories(NamedTuple):
    keys: dict[str, str]  # for each spelling
    heading: str = ""  # what was done with spellings that are nearly the same
    examples: str = ""


def _rivals(keys: Mapping[str, str]) -> list[list[str]]:
    """The groups of spellings that share a key."""
    groups: dict[str, list[str]] = {}
    for text, key in keys.items():
        groups.setdefault(key, []).append(text)
    return [group for group in groups.values() if len(group) > 1]


def _case_has_meaning(counts: Mapping[str, int], keys: set[str]) -> bool:
    cased: Counter[str] = Counter()
    for text, count in counts.items():
        cased[cased_key(text)] += count
    groups = _rivals({text: cell_key(text) for text in cased})
    spellings = [text for group in groups for text in group]
    if all(_GENOTYPE.fullmatch(text.lower()) for text in spellings):
        return any(map(_HYBRID.fullmatch, spellings))
    if any(map(_PREFIXED_UNIT.fullmatch, spellings)) and not keys & _SHORT_WORDS:
        return True
    are_answers = len(keys) <= _MOST_ANSWERS and any(pair <= keys for pair in _INITIALS)
    if are_answers or keys & _SHORT_WORDS:
        return False
    longest = _LONGEST_SYMBOL if len(keys) == 1 else 1  # merged, Co and CO alone would say nothing
    rarer = sum(_rows_with_rarer_spellings(group, cased) for group in groups)
    is_deliberate = rarer >= max(_DELIBERATE_COUNT, _DELIBERATE_SHARE * cased.total())
    return is_deliberate and max(map(len, spellings)) <= longest


def _rows_with_rarer_spellings(group: list[str], counts: Mapping[str, int]) -> int:
    rows = [counts[text] for text in group]
    return sum(rows) - max(rows)


def _examples(groups: list[list[str]], between: str) -> str:
    shown = [between.join(map(one_line, group[:_MOST_EXAMPLES])) for group in groups[:_MOST_EXAMPLES]]
    if len(groups) > _MOST_EXAMPLES:
        shown.append("...")
    return ", ".join(shown)


def find_categories(counts: Mapping[str, int]) -> Categories:
    """`counts` has the number of rows for each spelling."""
    keys = {text: cell_key(text) for text in counts}
    distinct = set(keys.values())
    if len(distinct) == len(keys):
        return Categories(keys)
    rivals = _rivals(keys)
    if _case_has_meaning(counts, distinct):
        cased_keys = {text: cased_key(text) for text in counts}
        return Categories(cased_keys, "letter case kept", _examples(rivals, "/"))
    return Categories(keys, "spellings merged", _examples(rivals, " = "))
