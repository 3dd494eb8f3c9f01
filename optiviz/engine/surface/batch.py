"""Many runs on a surface at once, with the kernel and the stopping logic of a single run."""

from collections.abc import Iterator

import numpy as np

from optiviz.arrays import Array, Value
from optiviz.engine.plan import Plan
from optiviz.engine.surface.kernel import initial_state, kernel_after, measurer
from optiviz.engine.surface.stop import SurfaceStop, centre_for
from optiviz.record.endings import Endings
from optiviz.record.outcome import CONVERGED, RUNNING

_SHARE_WORTH_KEEPING = 0.8  # dropping finished runs costs a copy, so let a few gather


def run_batch(plan: Plan, values: dict[str, Array], cells: Array, endings: Endings) -> Iterator[None]:
    """Runs one cell for each entry of `values`, and writes its end at `cells`. Yields after every step."""
    current = plan.with_values(values)
    dimensions = len(plan.start)

    def full(value: Value) -> Array:
        return np.full(len(cells), value, float)

    measure = measurer(plan.surface, floats=False)
    loss, _, gradient_norm, *carried = measure(
        current.run.phases[0].l2, *centre_for(current), *map(full, current.start)
    )
    distance = full(0)  # it is tested only after an update
    carried += map(full, initial_state(current))
    stop = SurfaceStop.for_plan(current, loss, gradient_norm)
    running = np.ones(len(cells), bool)
    left = len(cells)
    kernel = None
    done = 0
    while True:
        at_budget = done == plan.budget
        (doubtful,) = (running if at_budget else running > stop.surely_goes_on(loss, distance, gradient_norm)).nonzero()
        if len(doubtful):
            ended = doubtful
            codes: Array | int = CONVERGED
            measures = loss[doubtful], distance[doubtful], gradient_norm[doubtful]
            if at_budget or not stop.is_in_bounds(*measures).all():  # most steps are spared this
                position = np.stack([coordinate[doubtful] for coordinate in carried[:dimensions]], axis=1)
                found = stop.only(doubtful).code(*measures, position, at_budget)
                ended, codes = doubtful[found != RUNNING], found[found != RUNNING]
            where = cells[ended]
            endings.code[where] = codes
            endings.steps[where] = done
            endings.loss[where] = loss[ended]
            for axis in range(dimensions):
                endings.position[where, axis] = carried[axis][ended]
            running[ended] = False
            left -= len(ended)
            if not left:
                return
            if left < _SHARE_WORTH_KEEPING * len(cells):
                values = {name: value[running] for name, value in values.items()}
                cells = cells[running]
                carried = [value[running] for value in carried]
                stop = stop.only(running)
                running = np.ones(left, bool)
                current = plan.with_values(values)
                kernel = None
        if kernel is None or done == kernel.ends_at:
            kernel = kernel_after(current, done, floats=False)
            lr = kernel.arguments[0]
        if kernel.varies:
            kernel.refresh(current, done, lr)
        done += 1
        loss, distance, gradient_norm, *carried = kernel.step(float(done), *kernel.arguments, *carried)
        yield
