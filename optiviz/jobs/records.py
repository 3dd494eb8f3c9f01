"""Which records a scenario needs, and which of them are still to be filled."""

from collections.abc import Mapping

from optiviz.engine.plan import Plan, plan_for
from optiviz.engine.plan_record import PlanRecord, seed_plans
from optiviz.record.trace import Trace
from optiviz.scenario.scenario import Scenario


class Records:
    def __init__(self, scenario: Scenario, earlier: Mapping[Plan, PlanRecord], first_seed_alone: bool) -> None:
        """Keeps each of the `earlier` records that is still true, and starts a branch from its parent's."""
        self.plans = [plan_for(scenario, index) for index in range(len(scenario.runs))]
        self.by_plan: dict[Plan, PlanRecord] = {}
        self.new_branches: list[Plan] = []
        self.seed_traces: list[list[Trace]] = []  # for each run, a trace for each seed
        for plan in self.plans:
            traces = []
            for seed_plan in seed_plans(plan, scenario.table.seeds, first_seed_alone):
                if seed_plan not in self.by_plan:
                    self.by_plan[seed_plan] = self._record_for(seed_plan, earlier)
                traces += self.by_plan[seed_plan].traces
            self.seed_traces.append(traces)
        self.keys = frozenset(plan.key for plan in self.by_plan)
        unfinished = (record for record in self.by_plan.values() if not record.finished)
        self.waiting = sorted(unfinished, key=lambda record: record.first_seed)

    def _record_for(self, plan: Plan, earlier: Mapping[Plan, PlanRecord]) -> PlanRecord:
        record = earlier.get(plan) or PlanRecord(plan)
        if record.rows_held:
            return record
        parent = plan.parent
        if parent and parent in earlier:
            record.branch_from(earlier[parent])
            self.new_branches.append(plan)
        return record

    @property
    def progress(self) -> float:
        return sum(record.progress for record in self.by_plan.values()) / len(self.by_plan)

    def next_in_line(self, count: int) -> list[PlanRecord]:
        """Earlier seeds first, and among those whichever is furthest behind. Finished records leave the line."""
        while any(record.finished for record in self.waiting[:count]):
            self.waiting[:count] = [record for record in self.waiting[:count] if not record.finished]
        return sorted(self.waiting[:count], key=lambda record: (record.first_seed, record.rows_held))

    def forget_user_code(self) -> None:
        self.by_plan = {plan: record for plan, record in self.by_plan.items() if not plan.has_user_code}
