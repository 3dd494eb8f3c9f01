"""Many runs on a surface at once, with the kernel and the stopping logic of a single run."""

from collections.abc import Iterator

import numpy as np

from optiviz.arrays import Array, Value
from optiviz.engine.plan import Plan
from optiviz.engine.surface.kernel import Kernel, initial_state, measurer
from optiviz.engine.surface.stop import centre_for, for_some_runs, stop_for
from optiviz.record.endings import Endings
from optiviz.record.outcome import CONVERGED, RUNNING

_SHARE_WORTH_KEEPING = 0.8  # dropping finished runs costs a copy, so let a few gather


class _Batch:
    """Every array has an entry for each run."""

    def __init__(self, plan: Plan, values: dict[str, Array], cells: Array) -> None:
        self.plan = plan.with_values(values)
        self.values = values
        self.cells = cells
        self.running = np.ones(len(cells), bool)
        self.running_count = len(cells)
        self.done = 0
        self._plan_without_values = plan
        self._kernel: Kernel | None = None

        measure = measurer(plan.surface, floats=False)
        start = map(self._for_every_run, self.plan.start)
        measured = measure(self.plan.run.phases[0].l2, *centre_for(self.plan), *start)
        self.loss, _, self.gradient_norm, *self.carried = measured
        self.distance = self._for_every_run(0)  # it is tested only after an update
        self.carried += map(self._for_every_run, initial_state(self.plan))
        self.stop = stop_for(self.plan, self.loss, self.gradient_norm)

    def _for_every_run(self, value: Value) -> Array:
        return np.full(len(self.cells), value, float)

    def _coordinates(self) -> list[Array]:
        return self.carried[: len(self.plan.start)]

    def step(self) -> None:
        if self._kernel is None or self.done == self._kernel.ends_at:
            self._kernel = Kernel(self.plan, self.done, floats=False)
        if self._kernel.varies:
            self._kernel.refresh(self.done)
        self.done += 1
        measured = self._kernel.step(float(self.done), *self._kernel.arguments, *self.carried)
        self.loss, self.distance, self.gradient_norm, *self.carried = measured

    def record_endings(self, endings: Endings) -> None:
        at_budget = self.done == self.plan.budget
        is_doubtful = self.running
        if not at_budget:
            is_doubtful = is_doubtful & ~self.stop.surely_goes_on(self.loss, self.distance, self.gradient_norm)
        (doubtful,) = is_doubtful.nonzero()
        if not len(doubtful):
            return
        loss = self.loss[doubtful]
        distance = self.distance[doubtful]
        gradient_norm = self.gradient_norm[doubtful]
        if not at_budget and self.stop.is_in_bounds(loss, distance, gradient_norm).all():  # as on most steps
            self._end(doubtful, CONVERGED, endings)
            return
        position = np.stack([coordinate[doubtful] for coordinate in self._coordinates()], axis=1)
        codes = for_some_runs(self.stop, doubtful).codes(loss, distance, gradient_norm, position, at_budget)
        has_ended = codes != RUNNING
        self._end(doubtful[has_ended], codes[has_ended], endings)

    def _end(self, runs: Array, codes: Array | int, endings: Endings) -> None:
        cells = self.cells[runs]
        endings.code[cells] = codes
        endings.steps[cells] = self.done
        endings.loss[cells] = self.loss[runs]
        for axis, coordinate in enumerate(self._coordinates()):
            endings.position[cells, axis] = coordinate[runs]
        self.running[runs] = False
        self.running_count -= len(runs)

    def drop_finished(self) -> None:
        """The measures keep their old length until the next step."""
        kept = self.running
        self.values = {name: value[kept] for name, value in self.values.items()}
        self.cells = self.cells[kept]
        self.carried = [value[kept] for value in self.carried]
        self.stop = for_some_runs(self.stop, kept)
        self.running = np.ones(self.running_count, bool)
        self.plan = self._plan_without_values.with_values(self.values)
        self._kernel = None


def run_batch(plan: Plan, values: dict[str, Array], cells: Array, endings: Endings) -> Iterator[None]:
    """Runs one cell for each entry of `values`, and writes its end at `cells`. Yields after every step."""
    batch = _Batch(plan, values, cells)
    batch.record_endings(endings)
    while batch.running_count:
        if batch.running_count < _SHARE_WORTH_KEEPING * len(batch.cells):
            batch.drop_finished()
        batch.step()
        yield
        batch.record_endings(endings)
