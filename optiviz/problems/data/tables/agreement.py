"""How well a row's numbers agree with the totals or averages of other rows, and how likely that is by chance."""

import math
from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from optiviz.arrays import Array

LEAST_ROWS = 3
_ROWS_FOR_DECIMALS = 30
_ROWS_FOR_CORRELATIONS = 500
_SIGNIFICANT_DIGITS = 12  # beyond these, a float shows its own error
_PRECISION = 1e-9
_COMMON = 0.2  # a value that this share of the rows have proves nothing


class Summary(StrEnum):
    TOTALS = "totals"
    AVERAGES = "averages"


class Agreement(NamedTuple):
    kind: Summary | None  # None if it is neither
    chance: float = 1.0  # that data agrees as well


class _Comparison(NamedTuple):
    agreement: Agreement
    column: Array


def _last_digit(value: float) -> float:
    """0.01 for 48.23."""
    digits = np.format_float_positional(value, precision=_SIGNIFICANT_DIGITS, fractional=False)
    _, _, decimals = digits.partition(".")
    return 10.0 ** -len(decimals)


class Body:
    """The numbers that a row may summarise, with those nearest to it last."""

    def __init__(self, values: Array) -> None:
        self.with_gaps = values
        self.values = values[~np.isnan(values)]
        self.total = float(self.values.sum())
        self.last_digit = min(map(_last_digit, self.values[-_ROWS_FOR_DECIMALS:]), default=1.0)

    def agreement(self, value: float) -> Agreement | None:
        """None if the cell speaks neither for a summary nor against one."""
        count = len(self.values)
        if np.isnan(value) or count < LEAST_ROWS:
            return None
        mean = self.total / count
        rounding = max(_last_digit(value) / 2, abs(value) * _PRECISION)
        # A spreadsheet adds the numbers that it holds, and saves the rounded ones that it shows.
        drift = self.last_digit * math.sqrt(count)
        if abs(value - mean) <= rounding * (1 + _PRECISION) + drift / count:
            is_a_grids_centre = math.isclose(2 * value, self.values.min() + self.values.max(), abs_tol=_PRECISION)
            return None if is_a_grids_centre else self._weighed(Summary.AVERAGES, value, mean, rounding)
        if abs(value - self.total) <= rounding + drift:
            doubles = abs(value - 2 * self.values[-1]) <= rounding + self.last_digit  # as 1, 2, 4, 8 do
            return None if doubles else self._weighed(Summary.TOTALS, value, self.total, rounding)
        return Agreement(None)

    def _weighed(self, kind: Summary, value: float, expected: float, rounding: float) -> Agreement | None:
        reach = max(abs(value - expected), rounding)
        share_as_near = float(np.mean(np.abs(self.values - expected) <= reach))
        spread = float(self.values.std())
        if share_as_near > _COMMON or not spread or np.count_nonzero(self.values) < LEAST_ROWS:
            return None
        # Cauchy's density, since real data has outliers.
        distance = math.hypot(spread, value - self.total / len(self.values))
        density = spread / distance / distance / math.pi
        return Agreement(kind, min(1.0, max(share_as_near, 2 * reach * density)))


def _independent_parts(columns: Sequence[Array]) -> Array:
    """The share of each column's spread that the columns before it do not explain."""
    rows = np.column_stack([values[-_ROWS_FOR_CORRELATIONS:] for values in columns])
    centred = np.nan_to_num(rows - np.nansum(rows, axis=0) / np.isfinite(rows).sum(axis=0))
    scaled = np.nan_to_num(centred / np.linalg.norm(centred, axis=0))
    parts = np.abs(np.diag(np.linalg.qr(scaled, mode="r")))
    return np.pad(parts, (0, len(columns) - len(parts)))


def row_agreement(row: Sequence[float], bodies: Sequence[Body], may_be_averages: bool) -> Agreement:
    """Averages must agree in every column. Totals may stand beside rates, which are worked out afresh."""
    telling = []
    for value, body in zip(row, bodies):
        if agreement := body.agreement(value):
            telling.append(_Comparison(agreement, body.with_gaps))
    agreeing = [cell for cell in telling if cell.agreement.kind]
    total_count = sum(cell.agreement.kind is Summary.TOTALS for cell in agreeing)
    disagreeing_count = len(telling) - len(agreeing)
    if not agreeing or disagreeing_count > total_count or not (total_count or may_be_averages):
        return Agreement(None)
    ways_to_choose = math.comb(len(telling), len(agreeing))
    return Agreement(Summary.TOTALS if total_count else Summary.AVERAGES, _joint_chance(agreeing) * ways_to_choose)


def _joint_chance(agreeing: Sequence[_Comparison]) -> float:
    """Where columns move together, a row that is average in one is average in all."""
    rarest_first = sorted(agreeing, key=lambda cell: cell.agreement.chance)
    parts = _independent_parts([cell.column for cell in rarest_first])
    chances = np.array([cell.agreement.chance for cell in rarest_first])
    return float(np.fmin(1, chances / parts).prod())
