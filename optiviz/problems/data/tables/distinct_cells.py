"""A column's distinct cells, so that each is read once."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from optiviz.arrays import Array
from optiviz.errors import InputError
from optiviz.problems.data.tables.column import Place
from optiviz.problems.data.tables.spelling import is_placeholder

# Odd cells among numbers are mistakes, unless there are at least this many, and this share.
DELIBERATE_COUNT = 3
_DELIBERATE_SHARE = 0.05
MAJORITY = 0.5  # of the filled rows


class DistinctCells:
    """Masks and values have an entry for each distinct cell, unless said otherwise."""

    def __init__(self, series: Any) -> None:
        self.series = series
        codes, distinct = pd.factorize(series)
        self.originals = [*distinct.tolist(), ""]  # the last stands for every empty cell
        self.codes = np.where(codes < 0, len(distinct), codes)
        self.texts = [str(cell).strip() for cell in self.originals]
        self.counts = np.bincount(self.codes, minlength=len(self.texts))
        self.is_filled = np.array([not is_placeholder(text) for text in self.texts])

    @property
    def value_count(self) -> int:
        return int(self.is_filled.sum())

    def where(self, mask: Array) -> list[str]:
        return [self.texts[index] for index in np.flatnonzero(mask)]

    def share(self, mask: Iterable[bool] | Array) -> float:
        """Of the rows that are filled."""
        chosen = np.fromiter(mask, bool) & self.is_filled
        return float(self.counts[chosen].sum() / max(1, self.counts[self.is_filled].sum()))

    def are_most(self, mask: Iterable[bool] | Array) -> bool:
        return self.share(mask) > MAJORITY

    def unread(self, values: Array) -> Array:
        """The cells that are filled, but gave no number."""
        return np.isnan(values) & self.is_filled

    def are_deliberate(self, mask: Array) -> bool:
        return self.counts[mask].sum() >= DELIBERATE_COUNT and self.share(mask) >= _DELIBERATE_SHARE

    def by_row(self, values: Any) -> Array:
        return np.asarray(values)[self.codes]

    def error(self, place: Place, is_bad: Array, problem: str) -> InputError:
        return place.error(self.series, self.by_row(is_bad), problem)

    def refuse(self, place: Place, is_bad: Array, problem: str) -> None:
        if is_bad.any():
            raise self.error(place, is_bad, problem)
