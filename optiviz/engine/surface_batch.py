"""Many runs on a surface at once, with the kernel and the stopping logic of a single run."""

from collections.abc import Iterator

import numpy as np

from optiviz.arrays import Array, Value
from optiviz.engine.endings import Endings
from optiviz.engine.plan import Plan
from optiviz.engine.stopping import Stop
from optiviz.engine.surface_kernel import initial_state, kernel_after, measurer


def run_batch(plan: Plan, values: dict[str, Array], cells: Array, endings: Endings) -> Iterator[None]:
    """Runs one cell for each entry of `values`, and writes its end at `cells`. Yields after every step."""
    stop, done, current = Stop(plan.stop), 0, plan.with_values(values)

    def full(value: Value) -> Array:
        return np.full(len(cells), value, float)

    loss, _, gradient_norm, *carried = measurer(plan.surface, False)(
        current.run.phases[0].l2, *map(full, current.start)
    )
    weight_norm = full(0)  # the norm is tested only after an update
    carried += map(full, initial_state(current))
    running, left, kernel = np.ones(len(cells), bool), len(cells), None
    while True:
        at_budget = done == plan.budget
        (ended,) = (running if at_budget else running > stop.goes_on(loss, weight_norm, gradient_norm)).nonzero()
        if len(ended):
            where = cells[ended]
            endings.code[where] = stop.code(loss[ended], weight_norm[ended], gradient_norm[ended], at_budget)
            endings.steps[where], endings.loss[where] = done, loss[ended]
            for axis in range(len(plan.start)):
                endings.position[where, axis] = carried[axis][ended]
            running[ended] = False
            left -= len(ended)
            if not left:
                return
            if left < 0.8 * len(cells):  # dropping finished runs costs a copy, so let a few gather
                values = {name: value[running] for name, value in values.items()}
                cells, carried = cells[running], [value[running] for value in carried]
                running, current, kernel = np.ones(left, bool), plan.with_values(values), None
        if kernel is None or done == kernel.ends_at:
            kernel = kernel_after(current, done, floats=False)
            lr = kernel.arguments[0]
        if kernel.varies:
            kernel.refresh(current, done, lr)
        done += 1
        loss, weight_norm, gradient_norm, *carried = kernel.step(float(done), *kernel.arguments, *carried)
        yield
