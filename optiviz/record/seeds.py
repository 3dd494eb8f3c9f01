"""A figure over several seeds: its median, and its range."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from optiviz.arrays import Array, Value
from optiviz.record.history import Figure, History
from optiviz.record.series import Series


class Spread(NamedTuple):
    low: Value
    median: Value
    high: Value


def spread(values: Array) -> Spread:
    """Along the first axis. NaN counts as highest."""
    ordered = np.sort(np.where(np.isnan(values), np.inf, values), axis=0)
    count = len(values)
    with np.errstate(invalid="ignore"):
        median = ordered[(count - 1) // 2] / 2 + ordered[count // 2] / 2
    return Spread(ordered[0], median, ordered[-1])


def reported(seeds: Sequence[History]) -> list[History]:
    """The seeds that count so far: those that have finished, or else the first."""
    return [seed for seed in seeds if seed.outcome and seed.has_begun] or [seeds[0]]


def band(seeds: Sequence[Series], steps: Value) -> Spread:
    """The spread at these steps. A seed that has ended keeps its last value."""
    return spread(np.array([seed.at(steps) for seed in seeds]))


def spread_at(seeds: Sequence[History], figure: Figure, cursor: int) -> Spread | None:
    """None before the figure's first value."""
    if not seeds[0].has_value(figure, cursor):
        return None
    if len(seeds) == 1:
        value = seeds[0].value(figure, cursor)
        return Spread(value, value, value)
    return spread(np.array([seed.value(figure, cursor) for seed in reported(seeds)]))
