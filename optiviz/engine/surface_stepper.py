"""One run on a surface, in plain floats."""

import numpy as np

from optiviz.arrays import Array
from optiviz.engine.plan import Plan
from optiviz.engine.stepper import Snapshot, Stepper, Update, treated
from optiviz.engine.stopping import Outcome
from optiviz.engine.surface_kernel import MEASURES, initial_state, kernel_after, measurer, noise_draws, surface_columns


class OnSurface(Stepper):
    """What both engines do on a surface."""

    def __init__(self, plan: Plan) -> None:
        super().__init__(plan)
        self.columns = surface_columns(plan.surface)
        self.layers = {axis: slice(index, index + 1) for index, axis in enumerate(plan.surface.axes)}
        self.measure = measurer(plan.surface, floats=True)

    def judge(self, loss: float, weight_norm: float, gradient_norm: float) -> None:
        weight_norm = weight_norm if self.done else 0.0  # the norm is tested only after an update
        at_budget = self.done == self.plan.budget
        if at_budget or not self.stop.goes_on(loss, weight_norm, gradient_norm):
            code = int(self.stop.code(loss, weight_norm, gradient_norm, at_budget))
            self.outcomes = [Outcome(code, self.done)]


class SurfaceStepper(OnSurface):
    stride = 128
    carried: tuple[float, ...] = ()

    def begin(self) -> Array:
        measured = self.measure(self.plan.run.phases[0].l2, *self.plan.start)
        self.carried = (*measured[len(MEASURES) :], *map(float, initial_state(self.plan)))
        self.judge(*measured[: len(MEASURES)])
        return np.array([[[*measured[: -len(self.plan.start)], np.nan, 0]]])

    def advance(self, until: int, watch: int | None = None) -> Array:
        kernel = kernel_after(self.plan, self.done, floats=True)
        step, arguments, varies, goes_on = kernel.step, kernel.arguments, kernel.varies, self.stop.goes_on
        first, before, carried, lr = self.done, self.carried, self.carried, arguments[0]
        shown = len(MEASURES) + len(self.plan.start)
        values: list[float] = []
        for done in range(first, min(until, kernel.ends_at, first + self.stride)):
            if varies:
                kernel.refresh(self.plan, done, lr)
            result = step(done + 1.0, *arguments, *carried)
            carried = result[3:]
            values += result[:shown]
            values += arguments[0], done + 1.0
            if not goes_on(result[0], result[1], result[2]):
                break
        self.done, self.carried = done + 1, carried
        self.judge(*result[: len(MEASURES)])
        if watch is not None:
            self.watched = self._update(before, arguments[0])
        return np.array(values).reshape(-1, 1, len(self.columns))

    def _update(self, before: tuple[float, ...], lr: float) -> Update:
        (weights, gradient, *state), (new_weights, _, *new_state) = (
            np.reshape(values, (-1, len(self.plan.start))) for values in (before, self.carried)
        )
        phase, rule = self.plan.run.phase_after(self.done - 1), self.plan.run.rule
        assert rule is not None
        fed, scale = treated(gradient, weights, phase, noise_draws(self.plan, self.done - 1))
        old, new = dict(zip(rule.state, state)), dict(zip(rule.state, new_state))
        return Update(self.done, phase, lr, weights, gradient, fed, float(np.max(scale)), old, new, new_weights)

    def weights(self) -> Array:
        return np.array(self.carried[: len(self.plan.start)])

    def save(self) -> Snapshot:
        return Snapshot((self.done, self.carried), 300 + 32 * len(self.carried))

    def restore(self, snapshot: Snapshot) -> None:
        (self.done, self.carried), self.outcomes = snapshot.content, [None]
