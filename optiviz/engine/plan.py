"""Everything that decides a run's numbers, and nothing else. Equal plans give equal records."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from optiviz.arrays import Value
from optiviz.problems.surface.function import Surface, surface_for
from optiviz.record.history import COORDINATES
from optiviz.scenario.runs import OPTIONS, Phase, Run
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
    def last_change(self) -> int:
        """The step after which its settings last change, or 0."""
        return self.run.phases[-1].at

    @property
    def parent(self) -> "Plan | None":
        """The plan that this one follows up to its last change."""
        *earlier, _ = self.run.phases
        return self.with_phases(earlier) if earlier else None

    def with_phases(self, phases: Iterable[Phase]) -> "Plan":
        return replace(self, run=replace(self.run, phases=tuple(phases)))

    def with_values(self, values: dict[str, Value]) -> "Plan":
        """The plan with other first settings, or another start (start.x, start.y). Values may be arrays."""
        in_force = {name: value for name, value in values.items() if not name.startswith("start.")}
        phases = []
        for phase in self.run.phases:
            # A value holds until the run itself changes that setting.
            in_force = {name: in_force[name] for name in in_force if f"@{phase.at} {name}" not in self.run.written}
            phases.append(_phase_with(phase, in_force))
        start = tuple(values.get(f"start.{axis}", value) for axis, value in zip(COORDINATES, self.start))
        return replace(self.with_phases(phases), start=start)


def _phase_with(phase: Phase, values: dict[str, Value]) -> Phase:
    options = {name: value for name, value in values.items() if name in OPTIONS}
    settings = {name: value for name, value in values.items() if name not in OPTIONS}
    sets_dropout = phase.sets_dropout or "dropout" in options
    return replace(phase, settings=phase.settings | settings, sets_dropout=sets_dropout, **options)


def _version_of(data: DataTable | None) -> int:
    if data is None or not data.file:
        return 0
    file = Path(data.file)
    return file.stat().st_mtime_ns if file.exists() else 0


def plan_for(scenario: Scenario, index: int) -> Plan:
    table = scenario.table
    run = scenario.runs[index]
    return Plan(
        run=run,
        budget=scenario.budget,
        stop=table.stop,
        on_torch=table.engine == "torch" or run.rule is None or table.network.model is not None,
        formula=scenario.formula,
        start=scenario.start,
        data=table.data,
        data_version=_version_of(table.data),
        network=table.network,
        seed=table.seed,
        batch_seed=table.seed if table.batch_seed is None else table.batch_seed,
    )
