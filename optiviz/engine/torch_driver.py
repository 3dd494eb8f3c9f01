"""Drives a torch optimizer through one update, and copies its state, whatever the problem."""

import copy
import random
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch

from optiviz.arrays import Array
from optiviz.engine import watchdog
from optiviz.engine.plan import Plan
from optiviz.engine.stepper import Snapshot, Update, treated
from optiviz.errors import InputError
from optiviz.optimizers.torch_adapter import Adapter, flat, torch_class
from optiviz.problems.torch_models import fill
from optiviz.scenario.runs import Phase


class GlobalRandomness:
    """Gives a run its own state of the global generators, which users' code draws from."""

    def __init__(self, seed: int) -> None:
        self.states: Any = (
            torch.Generator().manual_seed(seed).get_state(),
            np.random.RandomState(seed % 2**32).get_state(),
            random.Random(seed).getstate(),
        )

    @staticmethod
    def read() -> Any:
        return torch.get_rng_state(), np.random.get_state(), random.getstate()

    @staticmethod
    def write(states: Any) -> None:
        torch.set_rng_state(states[0])
        np.random.set_state(states[1])
        random.setstate(states[2])

    @contextmanager
    def active(self) -> Iterator[None]:
        outside = self.read()
        self.write(self.states)
        try:
            yield
        finally:
            self.states = self.read()
            self.write(outside)


def optimizer_source(plan: Plan) -> Any:
    optimizer = plan.run.optimizer
    if not isinstance(optimizer, str):
        if not callable(source := optimizer.resolve()):
            raise InputError(f"{optimizer} is not an optimizer class")
        return source
    return plan.run.rule or torch_class(plan.run.label)


class Driver:
    def __init__(self, plan: Plan, source: Any, params: list[torch.Tensor]) -> None:
        try:
            self.adapter = Adapter(source, params, plan.run.phases[0].settings)
        except (ValueError, TypeError) as error:
            if plan.has_user_code or isinstance(error, InputError):
                raise
            raise InputError(f"{plan.run.optimizer}: {error}") from None
        self.params, self.phase_at, self.evaluations = params, 0, 0
        self.seconds_allowed = plan.stop.hung_after if plan.has_user_code else 0.0

    def _gradients(self) -> list[torch.Tensor]:
        return [torch.zeros_like(p) if p.grad is None else p.grad for p in self.params]

    def _fingerprint(self) -> list[bytes | None]:
        tensors = [*self.params, *(p.grad for p in self.params)]
        return [None if tensor is None else tensor.detach().numpy().tobytes() for tensor in tensors]

    def update(
        self, t: int, done: int, phase: Phase, evaluate: Callable[[], torch.Tensor], draws: Any, watch: bool
    ) -> tuple[float | None, Update | None]:
        """`evaluate` sets the gradients, penalty included, and returns the loss. Returns the rate used."""
        watchdog.allow(self.seconds_allowed)
        adapter, is_new_phase = self.adapter, phase.at != self.phase_at
        if is_new_phase:
            adapter.change(phase.settings)
            self.phase_at = phase.at
        lr = phase.settings.get("lr", adapter.default_lr)
        if lr is not None and (phase.schedule or is_new_phase):
            lr = phase.rate_from(lr, done)
            adapter.set("lr", lr)
        elif phase.schedule:
            raise InputError("this optimizer has no lr for a schedule to change")
        seen: list[tuple[Array, float]] = []

        def evaluate_and_treat() -> torch.Tensor:
            loss = evaluate()
            self.evaluations += 1
            if watch or phase.noise or phase.clip:
                gradient = flat(self._gradients())
                fed, scale = treated(gradient, gradient, phase.without_penalty, draws)
                fill(self._gradients(), fed)
                seen.append((gradient, float(np.max(scale))))
            return loss

        # The gradient is there for optimizers that ignore the closure, and its first call is not paid for twice.
        loss = evaluate_and_treat()
        unspent = [self._fingerprint()] if adapter.takes_closure else []

        def closure() -> torch.Tensor:
            if unspent and unspent.pop() == self._fingerprint():
                return loss
            with torch.enable_grad():
                return evaluate_and_treat()

        if not watch:
            adapter.step(closure)
            return lr, None
        weights, fed, state = flat(self.params), flat(self._gradients()), adapter.state()
        adapter.step(closure)
        gradient, scale = seen[0][0] - phase.l2 * weights, seen[0][1]
        return lr, Update(t, phase, lr, weights, gradient, fed, scale, state, adapter.state(), flat(self.params))


def deep_copy(driver: Driver, *others: Any) -> Snapshot:
    """Copies every attribute of the optimizers: torch's own copying keeps only `state` and `param_groups`."""
    memo: dict[int, Any] = {}
    optimizers = list(driver.adapter.optimizers)
    for optimizer in optimizers:
        memo[id(optimizer)] = object.__new__(type(optimizer))
        inner = [value for value in vars(optimizer).values() if isinstance(value, torch.optim.Optimizer)]
        optimizers += [value for value in inner if value not in optimizers]
    for optimizer in optimizers:
        vars(memo[id(optimizer)]).update(copy.deepcopy(vars(optimizer), memo))
    content = copy.deepcopy((driver, *others), memo)
    for original, copied in zip(driver.params, content[0].params):
        copied.grad = None if original.grad is None else original.grad.detach().clone()
    arrays = [*memo.values(), *(p.grad for p in content[0].params)]
    return Snapshot(content, 40_000 + sum(a.nbytes for a in arrays if isinstance(a, torch.Tensor | np.ndarray)))


def checkpoint(driver: Driver, *others: Any) -> Snapshot | None:
    try:
        return deep_copy(driver, GlobalRandomness.read(), *others)
    except Exception:  # users' objects may hold files, locks or graphs
        return None
