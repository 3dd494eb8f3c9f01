"""The traces of one plan as they fill, and how a run's seeds are shared out among plans."""

from dataclasses import replace

from optiviz.engine.plan import Plan
from optiviz.engine.runner import Chunk, Failure, failed_chunk
from optiviz.problems.data.datasets import BUNDLED
from optiviz.problems.network.mlp import parameter_count
from optiviz.record.trace import Trace
from optiviz.scenario.tables import DataTable

# Batching pays while the arrays of all lanes still fit the processor's cache.
_MOST_LANES = 64
_MOST_PARAMETERS = 40_000
_MOST_ACTIVATIONS = 1_000_000
# Guesses, since the data is not loaded yet.
_USUAL_INPUTS = 8
_USUAL_OUTPUTS = 1
_USUAL_BUNDLED_ROWS = 1000
_USUAL_OWN_ROWS = 4000


class PlanRecord:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.traces = [Trace() for _ in plan.lanes]
        self.rows_held = 0
        self.finished = False

    @property
    def first_seed(self) -> int:
        return self.plan.lanes[0]

    @property
    def progress(self) -> float:
        return 1.0 if self.finished else self.rows_held / (self.plan.budget + 1)

    def take(self, chunk: Chunk) -> None:
        for lane, (trace, outcome) in enumerate(zip(self.traces, chunk.outcomes)):
            if trace.outcome:
                continue
            rows = chunk.rows[:, lane]
            if outcome:  # other lanes may have gone further
                rows = rows[: outcome.last + 1 - trace.length]
            trace.extend(rows, chunk.columns)
            trace.outcome = outcome
            trace.about = chunk.about or trace.about
        self.rows_held += len(chunk.rows)
        self.finished = chunk.is_last

    def fail(self, failure: Failure) -> None:
        """Ends the record where it is."""
        self.take(failed_chunk(self.plan, max(0, self.rows_held - 1), failure))

    def branch_from(self, parent: "PlanRecord") -> None:
        """Takes over the steps that the two share."""
        if len(self.traces) > 1:
            return
        (source,) = parent.traces
        shared_rows = self.plan.last_change + 1
        if source.length > shared_rows:
            rows = source.rows()[:shared_rows, None]
            self.take(Chunk(rows, tuple(source.columns), outcomes=[None], about=source.about))


def _likely_rows(data: DataTable) -> int:
    if data.samples:
        return data.samples
    if data.name:
        return BUNDLED[data.name].samples or _USUAL_BUNDLED_ROWS
    return _USUAL_OWN_ROWS


def lanes_at_once(plan: Plan) -> int:
    if plan.on_torch or plan.data is None:
        return 1
    widths = [_USUAL_INPUTS, *plan.network.hidden, _USUAL_OUTPUTS]
    by_parameters = _MOST_PARAMETERS // parameter_count(widths)
    by_activations = _MOST_ACTIVATIONS // (_likely_rows(plan.data) * sum(widths))
    return max(1, min(_MOST_LANES, by_parameters, by_activations))


def seed_plans(plan: Plan, seeds: int, first_alone: bool) -> list[Plan]:
    size = lanes_at_once(plan)
    plans = [plan] if first_alone else []
    for first in range(len(plans), seeds, size):
        lanes = range(first, min(first + size, seeds))
        plans.append(replace(plan, lanes=tuple(lanes)))
    return plans
