"""The traces of one plan as they fill, and how a run's seeds are shared out among plans."""

from dataclasses import replace

from optiviz.engine.plan import Plan
from optiviz.engine.runner import Chunk
from optiviz.problems.data.datasets import BUNDLED
from optiviz.problems.network.mlp import parameter_count
from optiviz.record.trace import Trace


class PlanRecord:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.traces = [Trace() for _ in plan.lanes]
        self.rows_held = 0
        self.finished = False
        self.deaths = 0  # of workers, while they ran this plan

    def take(self, chunk: Chunk) -> None:
        for lane, (trace, outcome) in enumerate(zip(self.traces, chunk.outcomes)):
            if trace.outcome is None:
                end = None if outcome is None else outcome.last + 1 - trace.length
                trace.extend(chunk.rows[:end, lane], chunk.columns)
                trace.outcome = outcome
                trace.about = chunk.about or trace.about
        self.rows_held += len(chunk.rows)
        self.finished = None not in chunk.outcomes

    def branch_from(self, parent: "PlanRecord") -> None:
        """Takes over the steps that the two share."""
        source, shared = parent.traces[0], self.plan.run.phases[-1].at + 1
        if len(self.traces) == 1 and source.length > shared:
            self.take(Chunk(source.rows()[:shared, None], tuple(source.columns), [None], source.about))


def lanes_at_once(plan: Plan) -> int:
    """Batching pays while the arrays of all lanes still fit the processor's cache."""
    if plan.on_torch or plan.data is None:
        return 1
    rows = plan.data.samples or (BUNDLED[plan.data.name].samples or 1000 if plan.data.name else 4000)
    widths = [8, *plan.network.hidden, 1]
    return max(1, min(64, 40_000 // parameter_count(widths), 1_000_000 // (rows * sum(widths))))


def seed_plans(plan: Plan, seeds: int, first_alone: bool) -> list[Plan]:
    size, lanes = lanes_at_once(plan), tuple(range(int(first_alone), seeds))
    return [plan] * first_alone + [replace(plan, lanes=lanes[i : i + size]) for i in range(0, len(lanes), size)]
