"""One run on a surface, by a torch optimizer."""

from contextlib import AbstractContextManager
from functools import partial

import numpy as np
import torch

from optiviz.arrays import Array
from optiviz.engine.plan import Plan
from optiviz.engine.stepper import Snapshot
from optiviz.engine.surface.stepper import OnSurface
from optiviz.engine.torch.checkpoints import checkpoint, restored
from optiviz.engine.torch.driver import Driver, optimizer_source, surroundings
from optiviz.engine.torch.training import add_gradient
from optiviz.engine.treatment import penalty, treated
from optiviz.optimizers.torch.adapter import takes_only_matrices
from optiviz.optimizers.torch.side_effects import GlobalRandomness


class TorchSurfaceStepper(OnSurface):
    def __init__(self, plan: Plan) -> None:
        super().__init__(plan)
        self.randomness = GlobalRandomness(plan.seed + plan.lanes[0])

    def active(self) -> AbstractContextManager[None]:
        return surroundings(self.plan, self.randomness)

    def begin(self) -> Array:
        source = optimizer_source(self.plan)
        start = [self.plan.start] if takes_only_matrices(source) else self.plan.start
        position = torch.nn.Parameter(torch.tensor(start, dtype=torch.float64))
        self.driver = Driver(self.plan, source, [position])
        return self._row(self.plan.run.phases[0].l2, rate=None)

    def _row(self, l2: float, rate: float | None) -> Array:
        return self.row_after(self.measure(self.weights().tolist(), l2), rate, self.driver.evaluations)

    def _backward(self, l2: float) -> torch.Tensor:
        w = self.weights()
        point = self.measure(w.tolist())
        loss = point.loss
        gradient = np.array(point.gradient)
        if l2:
            loss += penalty(l2, float(w @ w))
            gradient = treated(gradient, {"l2": l2}, w).gradient
        (position,) = self.driver.params
        add_gradient(position, gradient)
        return torch.from_numpy(np.array(loss))

    def advance(self, until: int, watch: int | None = None) -> Array:
        phase = self.plan.run.phase_after(self.done)
        backward = partial(self._backward, phase.l2)
        draws = self.draws_after(self.done) if phase.noise else None
        if watch is None:
            rate = self.driver.update(self.done, phase, backward, draws)
        else:
            self.watched = self.driver.watched_update(self.done + 1, self.done, phase, backward, draws)
            rate = self.watched.lr
        self.driver.rest()
        self.done += 1
        row = self._row(phase.l2, rate)
        self.driver.conclude(self.outcomes[0])
        return row

    def weights(self) -> Array:
        (position,) = self.driver.params
        return position.detach().numpy().flatten()

    def save(self) -> Snapshot | None:
        return checkpoint((self.driver, self.done))

    def restore(self, snapshot: Snapshot) -> None:
        self.driver, self.done = restored(snapshot, self.randomness)
        self.outcomes = [None]
