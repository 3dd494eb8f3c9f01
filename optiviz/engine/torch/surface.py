"""One run on a surface, by a torch optimizer."""

from contextlib import AbstractContextManager

import numpy as np
import torch

from optiviz.arrays import Array
from optiviz.engine.plan import Plan
from optiviz.engine.stepper import Snapshot
from optiviz.engine.surface.kernel import noise_draws
from optiviz.engine.surface.stepper import OnSurface
from optiviz.engine.torch.driver import Driver, checkpoint, optimizer_source, restored, surroundings
from optiviz.optimizers.torch.adapter import takes_only_matrices
from optiviz.optimizers.torch.state import GlobalRandomness


class TorchSurfaceStepper(OnSurface):
    def __init__(self, plan: Plan) -> None:
        super().__init__(plan)
        self.randomness = GlobalRandomness(plan.seed + plan.lanes[0])

    def active(self) -> AbstractContextManager[None]:
        return surroundings(self.plan, self.randomness)

    def begin(self) -> Array:
        source = optimizer_source(self.plan)
        needs_a_matrix = takes_only_matrices(source)
        position = torch.tensor([self.plan.start] if needs_a_matrix else self.plan.start, dtype=torch.float64)
        self.driver = Driver(self.plan, source, [torch.nn.Parameter(position)])
        return self._row(self.plan.run.phases[0].l2, None)

    def _row(self, l2: float, rate: float | None) -> Array:
        return self.row_after(self.measure(l2, self.weights().tolist()), rate, self.driver.evaluations)

    def advance(self, until: int, watch: int | None = None) -> Array:
        phase = self.plan.run.phase_after(self.done)
        (position,) = self.driver.params

        def backward() -> torch.Tensor:
            w = self.weights()
            loss, *rest = self.measure(0.0, w.tolist())
            gradient = np.array(rest[-len(w) :])
            if phase.l2:
                gradient = gradient + phase.l2 * w
                loss += 0.5 * phase.l2 * float(w @ w)
            added = torch.from_numpy(gradient.reshape(position.shape))
            position.grad = added if position.grad is None else position.grad + added
            return torch.from_numpy(np.array(loss))

        draws = noise_draws(self.plan, self.done) if phase.noise else None
        rate, self.watched = self.driver.update(self.done + 1, self.done, phase, backward, draws, watch is not None)
        self.driver.rest()
        self.done += 1
        row = self._row(phase.l2, rate)
        self.driver.conclude(self.outcomes[0])
        return row

    def weights(self) -> Array:
        return self.driver.params[0].detach().numpy().flatten()

    def save(self) -> Snapshot | None:
        return checkpoint(self.driver, self.done)

    def restore(self, snapshot: Snapshot) -> None:
        self.driver, self.randomness.states, self.done = restored(snapshot)
        self.outcomes = [None]
