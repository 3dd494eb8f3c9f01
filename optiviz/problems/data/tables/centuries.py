"""Gives years of two digits the centuries that keep a column together."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

_FIRST_YEAR_OF_1900S = 69  # as in POSIX. It places only the latest year, and the others are counted back from that
_CLEARLY_WIDER = 2  # a gap this many times the next widest is where the years end, and no chance
CENTURY = 100


class Centuries(NamedTuple):
    full_years: dict[int, int]  # by their last two digits
    are_clear: bool = True


def find_centuries(short_years: Collection[int], full_years: Collection[int] = ()) -> Centuries:
    """On a dial of 100 years, the column ends where the widest gap begins. Any full years fix the century."""
    if not short_years:
        return Centuries({})
    dial = sorted({year % CENTURY for year in (*short_years, *full_years)})
    gaps = np.diff([*dial, dial[0] + CENTURY])
    last = dial[gaps.argmax()]
    if full_years:
        latest = max(full_years) + (last - max(full_years)) % CENTURY
    else:
        latest = last + (1900 if last >= _FIRST_YEAR_OF_1900S else 2000)
    *others, widest = sorted(gaps.tolist())
    are_clear = widest > CENTURY / 2 or widest >= _CLEARLY_WIDER * others[-1]
    return Centuries({year: latest - (latest - year) % CENTURY for year in short_years}, are_clear)
