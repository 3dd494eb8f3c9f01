"""One run on a surface, in plain floats."""

from collections.abc import Sequence

import numpy as np

from optiviz.arrays import Array
from optiviz.engine.plan import Plan
from optiviz.engine.stepper import Snapshot, Stepper, Update, treated
from optiviz.engine.surface.kernel import MEASURES, initial_state, kernel_after, measurer, noise_draws
from optiviz.engine.surface.stop import SurfaceStop, centre_for
from optiviz.record.outcome import RUNNING, Outcome

_MEASURE_COUNT = len(MEASURES)


class OnSurface(Stepper):
    """What both engines do on a surface."""

    def __init__(self, plan: Plan) -> None:
        super().__init__(plan)
        axes = plan.surface.axes
        self.columns = ("loss", "weight_norm", "gradient_norm", *axes, "rate", "evaluations")
        self.layers = {axis: slice(index, index + 1) for index, axis in enumerate(axes)}
        self._measurer = measurer(plan.surface, floats=True)
        self._centre = centre_for(plan)
        loss, _, gradient_norm, *_ = self.measure(plan.run.phases[0].l2, plan.start)
        self.stop = SurfaceStop.for_plan(plan, loss, gradient_norm)

    def measure(self, l2: float, position: Sequence[float]) -> tuple[float, ...]:
        """(*measures, *position, *gradient)."""
        return self._measurer(l2, *self._centre, *position)

    def judge(self, measured: Sequence[float]) -> None:
        loss, distance, gradient_norm, *rest = measured
        if not self.done:
            distance = 0.0  # it is tested only after an update
        at_budget = self.done == self.plan.budget
        if at_budget or not self.stop.surely_goes_on(loss, distance, gradient_norm):
            position = np.array([rest[: len(self.plan.start)]])
            code = self.stop.code(loss, distance, gradient_norm, position, at_budget).item()
            if code != RUNNING:
                self.outcomes = [Outcome(code, self.done)]

    def as_rows(self, values: Sequence[float | None]) -> Array:
        """From each step's measures, position, rate and evaluations. The record has the norm for the distance."""
        rows = np.array(values, float).reshape(-1, 1, len(self.columns))
        position = rows[..., _MEASURE_COUNT : _MEASURE_COUNT + len(self.plan.start)]
        rows[..., self.columns.index("weight_norm")] = np.sqrt((position * position).sum(axis=-1))
        return rows

    def row_after(self, measured: Sequence[float], rate: float | None, evaluations: int) -> Array:
        """Judges one step, and returns its row."""
        self.judge(measured)
        return self.as_rows([*measured[: _MEASURE_COUNT + len(self.plan.start)], rate, evaluations])


class SurfaceStepper(OnSurface):
    stride = 128
    carried: tuple[float, ...] = ()

    def begin(self) -> Array:
        measured = self.measure(self.plan.run.phases[0].l2, self.plan.start)
        self.carried = (*measured[_MEASURE_COUNT:], *map(float, initial_state(self.plan)))
        return self.row_after(measured, rate=None, evaluations=0)

    def advance(self, until: int, watch: int | None = None) -> Array:
        kernel = kernel_after(self.plan, self.done, floats=True)
        # Local names, since a step takes no longer than a few lookups.
        step = kernel.step
        arguments = kernel.arguments
        varies = kernel.varies
        surely_goes_on = self.stop.surely_goes_on
        before = carried = self.carried
        lr = arguments[0]
        recorded = _MEASURE_COUNT + len(self.plan.start)
        values: list[float] = []
        for done in range(self.done, min(until, kernel.ends_at, self.done + self.stride)):
            if varies:
                kernel.refresh(self.plan, done, lr)
            measured = step(done + 1.0, *arguments, *carried)
            carried = measured[_MEASURE_COUNT:]
            values += measured[:recorded]
            values += arguments[0], done + 1.0
            loss, distance, gradient_norm = measured[:_MEASURE_COUNT]
            if not surely_goes_on(loss, distance, gradient_norm):
                break
        self.done = done + 1
        self.carried = carried
        self.judge(measured)
        if watch is not None:
            self.watched = self._update(before, arguments[0])
        return self.as_rows(values)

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
