"""How cells are compared, and how people write that a cell has no value."""

import re
import unicodedata
from collections.abc import Collection

from optiviz.text import one_line

# Empty wherever they stand.
MISSING = frozenset(["", "?", "NA", "N/A", "n/a", "NaN", "nan", "NaT", "NULL", "null", "#N/A", "<NA>", "\\N"])
# Empty among numbers and dates, but words among words. These are keys.
_PLACEHOLDERS = frozenset(
    ["-", "--", "---", "–", "—", ".", "..", "...", "none", "nil", "unknown", "missing", "n.a", "0000-00-00"]
    + [spelling.casefold() for spelling in MISSING]
)
_BEGINS_AS_NUMBER = re.compile(r"[-+−(]?[$€£¥]?\s?[-−]?[.,]?\d")


def cased_key(text: str) -> str:
    plain = unicodedata.normalize("NFKC", one_line(text.replace("\ufeff", "")))
    return plain.rstrip(".") or text.strip()


def cell_key(text: str) -> str:
    """Spellings that a person would call the same get one key."""
    return cased_key(text).casefold()


def is_placeholder(text: str) -> bool:
    return cell_key(text) in _PLACEHOLDERS


def begins_as_number(text: str) -> bool:
    """A quick test, which amounts and most dates pass too."""
    return _BEGINS_AS_NUMBER.match(text) is not None


def mostly_begin_as_numbers(cells: Collection[str]) -> bool:
    return sum(map(begins_as_number, cells)) > len(cells) / 2
