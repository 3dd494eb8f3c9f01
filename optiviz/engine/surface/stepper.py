"""One run on a surface, in plain floats."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from optiviz.arrays import Array
from optiviz.engine.plan import Plan
from optiviz.engine.stepper import Snapshot, Stepper, Update
from optiviz.engine.surface.kernel import MEASURES, Kernel, initial_state, measurer
from optiviz.engine.surface.noise import noise_draws
from optiviz.engine.surface.stop import centre_for, stop_for
from optiviz.engine.treatment import active_options, treated
from optiviz.record.outcome import RUNNING, Outcome

_MEASURE_COUNT = len(MEASURES)
_BYTES_OF_A_SNAPSHOT = 300
_BYTES_OF_A_FLOAT = 32  # as a Python object in a tuple


class Point(NamedTuple):
    loss: float
    distance: float
    gradient_norm: float  # with any penalty
    position: Sequence[float]
    gradient: Sequence[float]  # of the loss alone


class OnSurface(Stepper):
    """What both engines do on a surface."""

    def __init__(self, plan: Plan) -> None:
        super().__init__(plan)
        axes = plan.surface.axes
        self.dimensions = len(axes)
        self.columns = ("loss", "weight_norm", "gradient_norm", *axes, "rate", "evaluations")
        self.layers = {axis: slice(index, index + 1) for index, axis in enumerate(axes)}
        self._measurer = measurer(plan.surface, floats=True)
        self._centre = centre_for(plan)
        # Where these lie among a kernel's results. A row begins in the same way.
        self._position = slice(_MEASURE_COUNT, _MEASURE_COUNT + self.dimensions)
        self._gradient = slice(self._position.stop, self._position.stop + self.dimensions)
        self.start = self.measure(plan.start, plan.run.phases[0].l2)
        self.stop = stop_for(plan, self.start.loss, self.start.gradient_norm)

    def as_point(self, measured: Sequence[float]) -> Point:
        loss, distance, gradient_norm = measured[:_MEASURE_COUNT]
        return Point(loss, distance, gradient_norm, measured[self._position], measured[self._gradient])

    def measure(self, position: Sequence[float], l2: float = 0.0) -> Point:
        return self.as_point(self._measurer(l2, *self._centre, *position))

    def draws_after(self, done: int) -> list[float]:
        return noise_draws(self.plan.seed + self.plan.lanes[0], done, self.dimensions)

    def judge(self, point: Point) -> None:
        budget = self.plan.budget
        code = self.stop.code(point.loss, point.distance, point.gradient_norm, point.position, self.done, budget)
        if code != RUNNING:
            self.outcomes = [Outcome(code, self.done)]

    def as_rows(self, values: Sequence[float | None]) -> Array:
        """From each step's measures, position, rate and evaluations. The record has the norm for the distance."""
        rows = np.array(values, float).reshape(-1, 1, len(self.columns))
        position = rows[..., self._position]
        rows[..., self.columns.index("weight_norm")] = np.sqrt((position * position).sum(axis=-1))
        return rows

    def row_after(self, point: Point, rate: float | None, evaluations: int) -> Array:
        """Judges one step, and returns its row."""
        self.judge(point)
        return self.as_rows([point.loss, point.distance, point.gradient_norm, *point.position, rate, evaluations])


class SurfaceStepper(OnSurface):
    stride = 128
    carried: tuple[float, ...] = ()  # as the kernel takes it: position, gradient and state
    _kernel: Kernel | None = None

    def begin(self) -> Array:
        state = map(float, initial_state(self.plan))
        self.carried = (*self.start.position, *self.start.gradient, *state)
        return self.row_after(self.start, rate=None, evaluations=0)

    def advance(self, until: int, watch: int | None = None) -> Array:
        if self._kernel is None or self.done == self._kernel.ends_at:
            self._kernel = Kernel(self.plan, self.done, floats=True)
        kernel = self._kernel
        # Local names, since a step takes no longer than a few lookups.
        step = kernel.step
        arguments = kernel.arguments
        varies = kernel.varies
        lr = kernel.lr
        surely_goes_on = self.stop.surely_goes_on
        recorded = self._position.stop
        carried = self.carried
        values: list[float] = []
        for done in range(self.done, min(until, kernel.ends_at, self.done + self.stride)):
            if varies:
                kernel.refresh(done)
                lr = kernel.lr
            t = done + 1.0
            measured = step(t, *arguments, *carried)
            carried = measured[_MEASURE_COUNT:]
            values += measured[:recorded]
            values += (lr, t)  # each step evaluates the gradient once
            loss, distance, gradient_norm = measured[:_MEASURE_COUNT]
            if not surely_goes_on(loss, distance, gradient_norm):
                break
        if watch is not None:
            self.watched = self._update_in_full(done, lr, self.carried, carried)
        self.done = done + 1
        self.carried = carried
        self.judge(self.as_point(measured))
        return self.as_rows(values)

    def _update_in_full(self, done: int, lr: float, before: Sequence[float], after: Sequence[float]) -> Update:
        weights, gradient, *state = np.reshape(before, (-1, self.dimensions))
        new_weights, _, *new_state = np.reshape(after, (-1, self.dimensions))
        phase = self.plan.run.phase_after(done)
        fed = treated(gradient, active_options(phase), weights, self.draws_after(done))
        rule = self.plan.run.rule
        assert rule is not None
        return Update(
            t=done + 1,
            phase=phase,
            lr=lr,
            weights=weights,
            gradient=gradient,
            fed=fed.gradient,
            clip_scale=fed.clip_scale(phase.clip),
            state=dict(zip(rule.state, state)),
            new_state=dict(zip(rule.state, new_state)),
            new_weights=new_weights,
        )

    def weights(self) -> Array:
        return np.array(self.carried[: self.dimensions])

    def save(self) -> Snapshot:
        return Snapshot((self.done, self.carried), _BYTES_OF_A_SNAPSHOT + _BYTES_OF_A_FLOAT * len(self.carried))

    def restore(self, snapshot: Snapshot) -> None:
        self.done, self.carried = snapshot.content
        self.outcomes = [None]
        self._kernel = None
