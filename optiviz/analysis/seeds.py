"""What several seeds say together: a median with a band, and whether they agree."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from optiviz.arrays import Array
from optiviz.record.history import Figure
from optiviz.record.outcome import DIVERGED, FAILED, OUT_OF_STEPS
from optiviz.record.trace import Trace

_SIGNIFICANCE = 0.05


def spread(values: Array) -> Array:
    """The lowest, the median and the highest along the first axis. NaN counts as highest."""
    ordered, count = np.sort(np.where(np.isnan(values), np.inf, values), axis=0), len(values)
    with np.errstate(invalid="ignore"):
        return np.array([ordered[0], ordered[(count - 1) // 2] / 2 + ordered[count // 2] / 2, ordered[-1]])


def reported(traces: Sequence[Trace]) -> list[Trace]:
    """The seeds that count so far: those that have finished, or else the first."""
    return [trace for trace in traces if trace.outcome and trace.length] or [traces[0]]


def breakages(traces: Sequence[Trace]) -> dict[str, int]:
    """How many of a run's seeds diverged, and how many failed, where any did."""
    statuses = [trace.outcome.status for trace in traces if trace.outcome and trace.outcome.code in (DIVERGED, FAILED)]
    return dict(Counter(sorted(statuses)))


def breakages_text(counts: Mapping[str, int], seeds: int) -> str:
    """Such as "3 of 12 diverged"; nothing for a single seed, whose status says it."""
    return ", ".join(f"{count} of {seeds} {status}" for status, count in counts.items()) if seeds > 1 else ""


def seeds_worse(traces: Sequence[Trace]) -> int:
    """How many seeds ran to their end, and finished above their first loss."""
    ended = [trace for trace in traces if trace.outcome and trace.outcome.code == OUT_OF_STEPS]
    return sum(trace.value("loss", trace.last) > trace.value("loss", 0) for trace in ended)


def seeds_in(seed_traces: Sequence[Sequence[Trace]]) -> int:
    """How many seeds every run has finished."""
    return min(sum(trace.outcome is not None for trace in traces) for traces in seed_traces)


def band(traces: Sequence[Trace], column: str, steps: Array) -> Array:
    """The spread at these steps. A seed that has ended keeps its last value."""
    return spread(np.array([trace[column][np.minimum(steps, trace.last)] for trace in traces]))


def spread_at(traces: Sequence[Trace], column: Figure, cursor: int) -> Array:
    if len(traces) == 1:
        return np.array([traces[0].value(column, cursor)] * 3)
    return spread(np.array([trace.value(column, cursor) for trace in reported(traces)]))


def _score(trace: Trace, column: str) -> float:
    """Lower is better, and a run that broke is worst."""
    value = trace.value(column, trace.last) * (-1 if column.endswith("accuracy") else 1)
    return math.inf if math.isnan(value) or (trace.outcome and trace.outcome.code in (DIVERGED, FAILED)) else value


def _compare(ours: Sequence[Trace], theirs: Sequence[Trace], column: str, what: str) -> str:
    """A two-sided sign test over paired seeds."""
    pairs = [(_score(a, column), _score(b, column)) for a, b in zip(ours, theirs) if a.outcome and b.outcome]
    decided = [(a, b) for a, b in pairs if not math.isclose(a, b, rel_tol=1e-5)]
    wins = sum(a < b for a, b in decided)
    most = max(wins, len(decided) - wins)
    chance = 2 * sum(math.comb(len(decided), k) for k in range(most, len(decided) + 1)) / 2 ** len(decided)
    better, worse = ("higher", "lower") if column.endswith("accuracy") else ("lower", "higher")
    if not decided:
        return f"the same {what} in {len(pairs)} of {len(pairs)}"
    if chance > _SIGNIFICANCE:
        return f"{what} within the noise ({better} in {wins} of {len(pairs)})"
    ties = f" ({len(pairs) - len(decided)} tied)" * (len(decided) < len(pairs))
    return f"{better if wins == most else worse} {what} in {most} of {len(pairs)}{ties}"


def agreement(seed_traces: Sequence[Sequence[Trace]], index: int) -> list[str]:
    """How a run compares with the first run, seed for seed."""
    ours = seed_traces[index]
    if index == 0 or len(ours) == 1:
        return []
    if not any(mine.outcome and theirs.outcome for mine, theirs in zip(ours, seed_traces[0])):
        return []
    measures = {"val_loss": "validation loss"} if "val_loss" in ours[0] else {"loss": "loss"}
    measures |= {"val_accuracy": "validation accuracy"} if "val_accuracy" in ours[0] else {}
    measures |= {} if "x" in ours[0] else {"weight_norm": "weight norm"}
    return [_compare(ours, seed_traces[0], column, what) for column, what in measures.items()]
