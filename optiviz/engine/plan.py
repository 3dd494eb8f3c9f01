"""Everything that decides a run's numbers, and nothing else. Equal plans give equal records."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from optiviz.arrays import Value
from optiviz.problems.surface.function import Surface, surface_for
from optiviz.scenario.runs import OPTIONS, Run
from optiviz.scenario.scenario import Scenario
from optiviz.scenario.tables import DataTable, NetworkTable, StopTable


@dataclass(frozen=True, eq=False)
class Plan:
    run: Run
    budget: int
    stop: StopTable
    on_torch: bool
    formula: str
    start: tuple[float, ...]
    data: DataTable | None
    data_version: int  # when the data file was last changed
    network: NetworkTable
    seed: int
    batch_seed: int
    # One lane for each entry: what it adds to the seeds above. Only NumPy networks have several.
    lanes: tuple[int, ...] = (0,)
    is_trial: bool = False  # of tuning, which must not see the validation rows

    @cached_property
    def key(self) -> str:
        return repr(self)

    def __hash__(self) -> int:
        return hash(self.key)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Plan) and self.key == other.key

    @property
    def surface(self) -> Surface:
        return surface_for(self.formula, len(self.start))

    @property
    def is_light(self) -> bool:
        """Whether steps are so short that they can share a process with the screen."""
        return self.data is None and not self.on_torch

    @property
    def has_user_code(self) -> bool:
        return not isinstance(self.run.optimizer, str) or self.network.model is not None

    @property
    def is_random(self) -> bool:
        """Whether another seed can give other numbers."""
        return self.data is not None or self.has_user_code or any(np.any(phase.noise) for phase in self.run.phases)

    @property
    def parent(self) -> "Plan | None":
        """The plan that this one follows up to its last change."""
        return replace(self, run=replace(self.run, phases=self.run.phases[:-1])) if len(self.run.phases) > 1 else None

    def with_values(self, values: dict[str, Value]) -> "Plan":
        """The plan with other first settings, or another start (start.x, start.y). Values may be arrays."""
        own = {name: value for name, value in values.items() if not name.startswith("start.")}
        phases = []
        for phase in self.run.phases:
            own = {name: value for name, value in own.items() if f"@{phase.at} {name}" not in self.run.written}
            options = {name: value for name, value in own.items() if name in OPTIONS}
            settings = phase.settings | {name: value for name, value in own.items() if name not in OPTIONS}
            sets_dropout = phase.sets_dropout or "dropout" in options
            phases.append(replace(phase, settings=settings, sets_dropout=sets_dropout, **options))
        start = tuple(values.get(f"start.{axis}", value) for axis, value in zip("xy", self.start))
        return replace(self, run=replace(self.run, phases=tuple(phases)), start=start)


def plan_for(scenario: Scenario, index: int) -> Plan:
    table, run = scenario.table, scenario.runs[index]
    file = Path(table.data.file) if table.data and table.data.file else None
    return Plan(
        run=run,
        budget=scenario.budget,
        stop=table.stop,
        on_torch=table.engine == "torch" or run.rule is None or table.network.model is not None,
        formula=scenario.formula,
        start=scenario.start,
        data=table.data,
        data_version=file.stat().st_mtime_ns if file and file.exists() else 0,
        network=table.network,
        seed=table.seed,
        batch_seed=table.seed if table.batch_seed is None else table.batch_seed,
    )
