"""Logged names, made fit to show."""

from collections import Counter
from collections.abc import Iterable

from optiviz.text import one_line

_MOST_NAMES_LISTED = 8


def distinct(names: Iterable[str]) -> list[str]:
    """Each on one line, and numbered if an earlier one looks the same."""
    plain = [one_line(name) or "unnamed" for name in names]
    taken = set(plain)
    counts: Counter[str] = Counter()
    result = []
    for name in plain:
        counts[name] += 1
        if counts[name] == 1:
            result.append(name)
            continue
        while f"{name} ({counts[name]})" in taken:
            counts[name] += 1
        result.append(f"{name} ({counts[name]})")
    return result


def listed(names: Iterable[str]) -> str:
    every = list(names)
    shown = one_line(", ".join(every[:_MOST_NAMES_LISTED]))
    more = len(every) - _MOST_NAMES_LISTED
    return f"{shown} and {more:,} more" if more > 0 else shown
