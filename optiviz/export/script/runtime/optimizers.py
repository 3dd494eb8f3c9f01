"""What updates torch parameters in a script: a torch optimizer, or a printed rule."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np
import torch

from optiviz.arrays import Array
from optiviz.engine.torch.loops import Evaluate, Loop, shared_out, step_of
from optiviz.engine.torch.training import add_gradient
from optiviz.engine.treatment import penalty
from optiviz.export.script.runtime.phases import Phase, settings_after
from optiviz.export.script.runtime.surface import SurfaceProblem
from optiviz.optimizers.torch.adapter import flat
from optiviz.optimizers.torch.groups import groups_of, write_groups
from optiviz.optimizers.torch.side_effects import GlobalRandomness
from optiviz.problems.network.torch_models import set_gradients


class Optimizer(Protocol):
    def prepare(self, phase: Phase, done: int) -> None:
        """Comes before a step on a surface, or before an epoch."""

    def set_rate(self, phase: Phase, done: int) -> None:
        """From the schedule, after `done` of whatever that counts."""

    def step(self, backward: Evaluate) -> None:
        """`backward` adds to the gradients and returns the loss."""

    def rest(self) -> None:
        """From here on the parameters hold the weights to measure."""


MakeOptimizer = Callable[[list[torch.Tensor]], Optimizer]


class ByRule:
    def __init__(self, params: list[torch.Tensor], rule: Callable[..., Array]) -> None:
        self.params = params
        self.rule = rule
        self.states: list[dict[str, Array]] = [{} for _ in params]
        self.t = 0

    def prepare(self, phase: Phase, done: int) -> None:
        self.set_rate(phase, done)

    def set_rate(self, phase: Phase, done: int) -> None:
        self.settings = settings_after(phase, done)

    def step(self, backward: Evaluate) -> None:
        self.t += 1
        for weights in self.params:
            weights.grad = None
        backward()
        for weights, state in zip(self.params, self.states):
            if weights.grad is not None:
                w = weights.detach().numpy()
                w[...] = self.rule(w.copy(), weights.grad.numpy(), self.t, state, **self.settings)

    def rest(self) -> None:
        pass


class Partner(NamedTuple):
    """The optimizer for the parameters that the run's own cannot update."""

    factory: Callable[..., Any]
    places: list[int]  # of its parameters, among all
    shared: tuple[str, ...]  # the settings that it takes from the run's own


class ByTorch:
    def __init__(
        self,
        params: list[torch.Tensor],
        factory: Callable[..., Any],
        options: Mapping[str, Any],
        loop: Loop,
        keyword: str = "",
        partner: Partner | None = None,
    ) -> None:
        self.params = params
        self.loop = loop
        self.keyword = keyword
        left = partner.places if partner else []
        self.optimizer = factory([weights for place, weights in enumerate(params) if place not in left], **options)
        self.partners = []
        if partner:
            shared = {name: self.optimizer.defaults[name] for name in partner.shared}
            self.partners.append(partner.factory([params[place] for place in left], **shared))
        self.has_modes = all(callable(getattr(self.optimizer, mode, None)) for mode in ("train", "eval"))

    def prepare(self, phase: Phase, done: int) -> None:
        if self.has_modes:
            self.optimizer.train()

    def set_rate(self, phase: Phase, done: int) -> None:
        pass

    def zero_grad(self) -> None:
        its_own = set()
        if hasattr(self.optimizer, "zero_grad"):
            self.optimizer.zero_grad()
            its_own = {id(weights) for group in groups_of([self.optimizer]) for weights in group["params"]}
        for weights in self.params:
            if id(weights) not in its_own:
                weights.grad = None

    def step(self, backward: Evaluate) -> None:
        def evaluate() -> torch.Tensor:
            self.zero_grad()
            with torch.enable_grad():
                return backward()

        self.loop(step_of(self.optimizer, self.keyword), self.params, evaluate)
        for partner in self.partners:
            partner.step()

    def rest(self) -> None:
        if self.has_modes:
            self.optimizer.eval()


class ByTorchWithChanges(ByTorch):
    """For a run with a schedule, or with settings that change."""

    def prepare(self, phase: Phase, done: int) -> None:
        if done == phase.at:
            write_groups([self.optimizer, *self.partners], phase.changes)
        self.set_rate(phase, done)
        super().prepare(phase, done)

    def set_rate(self, phase: Phase, done: int) -> None:
        if phase.schedule:
            rate = phase.schedule(phase.settings["lr"], done)
            write_groups([self.optimizer, *self.partners], shared_out(rate, phase.shares))


class TorchOnSurface:
    def __init__(self, problem: SurfaceProblem, make_optimizer: MakeOptimizer, shape: Sequence[int]) -> None:
        self.problem = problem
        self.position = torch.nn.Parameter(torch.tensor(problem.start, dtype=torch.float64).reshape(shape))
        self.randomness = GlobalRandomness(problem.seed)
        with self.randomness.active():
            self.optimizer = make_optimizer([self.position])

    def backward(self, phase: Phase, done: int) -> torch.Tensor:
        w = flat([self.position])
        add_gradient(self.position, self.problem.penalised_gradient(w, phase))
        if phase.noise or phase.clip:
            assert self.position.grad is not None
            set_gradients([self.position], self.problem.treated(flat([self.position.grad]), phase, done))
        return torch.from_numpy(np.array(self.problem.loss(*w) + penalty(phase.l2, w @ w)))

    def moved(self, w: Array, phase: Phase, done: int) -> Array:
        with self.randomness.active():
            self.optimizer.prepare(phase, done)
            self.optimizer.step(lambda: self.backward(phase, done))
            self.optimizer.rest()
        return flat([self.position])
