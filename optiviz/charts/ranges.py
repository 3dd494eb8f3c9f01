"""Ranges for curves of several runs, chosen so that one run that blows up does not flatten the rest."""

from collections.abc import Sequence

import numpy as np

from optiviz.arrays import Array
from optiviz.charts.scales import Scale, fitted
from optiviz.record.history import History
from optiviz.record.outcome import DIVERGED

_CLIMB_ON_A_LOG_AXIS = 1000  # times the starting loss: a log axis has room to show a run blowing up
_CLIMB_ON_A_LINEAR_AXIS = 9
_FALL_FROM_BELOW_ZERO = 2  # times the starting value, for a run that diverges downwards


def _has_diverged(history: History) -> bool:
    return history.outcome is not None and history.outcome.code == DIVERGED


def _near_the_start(values: Array, headroom: float) -> Array:
    if not len(values):
        return values
    start = float(values[0])
    highest = max(start, headroom * start)
    lowest = min(0, _FALL_FROM_BELOW_ZERO * start)
    return values[(values >= lowest) & (values <= highest)]


def _values_that_count(values: Sequence[Array], histories: Sequence[History], headroom: float = 1) -> list[Array]:
    """A diverged run counts only up to `headroom` times where it began, unless all diverged."""
    if all(map(_has_diverged, histories)):
        return list(values)
    return [
        _near_the_start(part, headroom) if _has_diverged(history) else part for part, history in zip(values, histories)
    ]


def run_range(values: Sequence[Array], histories: Sequence[History], is_log: bool) -> Scale:
    return fitted(_values_that_count(values, histories), is_log)


def loss_range(values: Sequence[Array], histories: Sequence[History], is_log: bool | None) -> tuple[Scale, float]:
    """The scale, and what to subtract first: on a log axis, negative losses are measured from the lowest."""
    floor = 0.0
    for part in _values_that_count(values, histories):
        floor = min(floor, float(part[np.isfinite(part)].min(initial=0)))
    if is_log is None:
        is_log = floor >= 0

    values = _values_that_count(values, histories, _CLIMB_ON_A_LOG_AXIS if is_log else 1)
    start = max((float(part[0]) for part in values if len(part)), default=0.0)
    climb = _CLIMB_ON_A_LOG_AXIS if is_log else _CLIMB_ON_A_LINEAR_AXIS
    ceiling = start + (start - floor) * climb
    offset = floor if is_log else 0.0
    with np.errstate(all="ignore"):
        if any(len(part) and part[-1] < ceiling for part in values):
            values = [part[part <= ceiling] for part in values]
        return fitted([part - offset for part in values], is_log), offset
