"""Ranges for curves of several runs, chosen so that one run that blows up does not flatten the rest."""

from collections.abc import Sequence

import numpy as np

from optiviz.arrays import Array
from optiviz.charts.scales import Scale, fitted
from optiviz.record.outcome import DIVERGED
from optiviz.record.trace import Trace


def _tamed(values: Sequence[Array], traces: Sequence[Trace], headroom: float = 1) -> list[Array]:
    """A diverged run counts only up to `headroom` times where it began, unless all diverged."""
    diverged = [trace.outcome is not None and trace.outcome.code == DIVERGED for trace in traces]
    if all(diverged):
        return list(values)
    return [
        part[(part <= max(part[0], headroom * float(part[0]))) & (part >= min(0, 2 * part[0]))]
        if has and len(part)
        else part
        for part, has in zip(values, diverged)
    ]


def run_range(values: Sequence[Array], traces: Sequence[Trace], is_log: bool) -> Scale:
    return fitted(_tamed(values, traces), is_log)


def loss_range(values: Sequence[Array], traces: Sequence[Trace], is_log: bool | None) -> tuple[Scale, float]:
    """The scale, and what to subtract first: on a log axis, negative losses are measured from the lowest."""
    lowest = min((float(part[np.isfinite(part)].min(initial=0)) for part in _tamed(values, traces)), default=0.0)
    is_log = lowest >= 0 if is_log is None else is_log
    values = _tamed(values, traces, 1000 if is_log else 1)  # a log axis has room to show the climb
    start = max((float(part[0]) for part in values if len(part)), default=0.0)
    with np.errstate(all="ignore"):
        ceiling = start + (start - lowest) * (1000 if is_log else 9)
        if any(len(part) and part[-1] < ceiling for part in values):
            values = [part[part <= ceiling] for part in values]
        offset = lowest if is_log else 0.0
        return fitted([part - offset for part in values], is_log), offset
