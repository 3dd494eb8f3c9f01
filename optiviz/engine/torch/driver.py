"""Drives a torch optimizer through one update, and copies its state, whatever the problem."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import nn

from optiviz.arrays import Array
from optiviz.engine import watchdog
from optiviz.engine.plan import Plan
from optiviz.engine.stepper import Snapshot, Update, treated
from optiviz.engine.torch.closures import Evaluate, StartOver, StepCaller
from optiviz.errors import InputError
from optiviz.optimizers.torch.adapter import Adapter, flat
from optiviz.optimizers.torch.groups import Group, rates_in
from optiviz.optimizers.torch.settings import torch_class
from optiviz.optimizers.torch.state import GlobalRandomness, SideEffects, bytes_in, exact_copy
from optiviz.problems.network.torch_models import fill, make_dense, set_gradients, sparse_parameters
from optiviz.record.outcome import DIVERGED, Outcome
from optiviz.scenario.code import Code
from optiviz.scenario.runs import Phase

_BYTES_OF_PYTHON_OBJECTS = 40_000


@contextmanager
def surroundings(plan: Plan, randomness: GlobalRandomness) -> Iterator[None]:
    """What users' code finds around it: the run's own generators, and the modules beside its file."""
    with ExitStack() as stack:
        for part in (plan.network.model, plan.run.optimizer):
            if isinstance(part, Code):
                stack.enter_context(part.local_imports())
        with randomness.active():
            yield


def optimizer_source(plan: Plan) -> Any:
    optimizer = plan.run.optimizer
    if isinstance(optimizer, str):
        source = plan.run.rule or torch_class(plan.run.label)
        if source is torch.optim.SparseAdam and plan.network.model is None:
            raise InputError("torch.optim.SparseAdam needs sparse gradients, and these are dense; use adam")
        return source
    with GlobalRandomness(plan.seed).active():  # what a file draws as it loads is no part of any run
        source = optimizer.resolve()
    if not callable(source):
        raise InputError(f"{optimizer} is not an optimizer class")
    return source


class _Evaluation(NamedTuple):
    gradient: Array  # of the loss alone
    fed: Array
    clip_scale: float


class Driver:
    def __init__(self, plan: Plan, source: Any, params: list[torch.Tensor], model: nn.Module | None = None) -> None:
        self.params = params
        self.evaluations = 0
        self.is_training = False
        self.seconds_allowed = plan.stop.hung_after if plan.has_user_code else 0.0
        self._phase = plan.run.phases[0]
        self._just_changed: list[str] = []
        self._scheduled_rates: list[float] | None = None  # of a foreign optimizer, which may set its own
        sparse = [] if model is None else sparse_parameters(model)
        is_foreign = not isinstance(plan.run.optimizer, str)
        weights, side_effects = flat(params), SideEffects(model)

        def start_over() -> Adapter:
            fill(params, weights)
            side_effects.undo()
            for each in params:
                each.grad = None
            return Adapter(source, params, plan.run.phases[0].settings, sparse, is_foreign)

        try:
            self.adapter = start_over()
        except (ValueError, TypeError) as error:
            if is_foreign or isinstance(error, InputError):
                raise
            raise InputError(f"{plan.run.optimizer}: {error}") from None
        self.caller = StepCaller(self.adapter.optimizers[0], is_rule=self.adapter.rule is not None)
        self._start_over = start_over if self.caller.loop is None else None
        self._densifies = self.adapter.rule is not None and plan.network.model is not None
        for phase in plan.run.phases:  # what cannot work is refused before the first update
            self.adapter.groups_under(phase.settings)
            if phase.schedule:
                self.adapter.rate_shares(phase.settings)

    def enter(self, phase: Phase) -> list[Group]:
        """Moves on to a phase, and returns what has to change in each group."""
        changes = self.adapter.changes_to(phase.settings)
        if self._phase.schedule and not phase.schedule:
            changes = [change | {"lr": group["lr"]} for change, group in zip(changes, self.adapter.in_force)]
        self._phase = phase
        return changes

    def _prepare(self, phase: Phase, done: int) -> None:
        """What a loop does before a step on a surface, or before an epoch."""
        if phase.at != self._phase.at:
            changes = self.enter(phase)
            self.adapter.write(changes)
            self._just_changed = sorted({name for change in changes for name in change} - {"lr"})
        if phase.schedule:
            lr, shares = self.adapter.rate_shares(phase.settings)
            rate = phase.rate_from(lr, done)
            self.adapter.write([{"lr": rate * share} for share in shares])
        self._scheduled_rates = rates_in(self.adapter.optimizers) if phase.schedule and self.adapter.watch else None
        self.adapter.set_mode(is_training=True)
        self.is_training = True

    def rest(self) -> None:
        """Ends a step or an epoch: from here on the parameters hold the weights to measure."""
        if self.is_training:
            self.adapter.set_mode(is_training=False)
            self.is_training = False

    def conclude(self, outcome: Outcome | None) -> None:
        if outcome and outcome.code != DIVERGED and self.adapter.watch:
            self.adapter.watch.refuse_unread()

    def _weights_to_measure(self) -> Array:
        weights = flat(self.params)
        if not (self.is_training and self.adapter.has_modes):
            return weights
        self.adapter.set_mode(is_training=False)
        measured = flat(self.params)
        self.adapter.set_mode(is_training=True)
        fill(self.params, weights)  # going there and back rounds them
        return measured

    def _treat(self, phase: Phase, draws: Any) -> _Evaluation:
        gradient = flat([torch.zeros_like(p) if p.grad is None else p.grad for p in self.params])
        fed, scale = treated(gradient, gradient, phase.without_penalty, draws)
        if phase.noise or phase.clip:
            set_gradients(self.params, fed)
        return _Evaluation(gradient - phase.l2 * flat(self.params), fed, float(np.max(scale)))

    def update(
        self, t: int, done: int, phase: Phase, backward: Evaluate, draws: Any, watch: bool
    ) -> tuple[float | None, Update | None]:
        """`backward` adds to the gradients, penalty included, and returns the loss. Returns the rate used."""
        watchdog.allow(self.seconds_allowed)
        weights = self._weights_to_measure() if watch else None
        if not self.is_training:
            self._prepare(phase, done)
        state = self.adapter.state() if watch else {}
        seen: list[_Evaluation] = []

        def evaluate() -> torch.Tensor:
            self.adapter.zero_grad()
            with torch.enable_grad():
                loss = backward()
            self.evaluations += 1
            if self._densifies:  # a rule's equations are for every weight
                make_dense(self.params)
            if watch or phase.noise or phase.clip:
                seen.append(self._treat(phase, draws))
            if self.adapter.watch:
                self.adapter.watch.closure_was_called()
            return loss

        try:
            rate = self._step(evaluate)
        except StartOver:
            assert self._start_over is not None
            self.adapter = self._start_over()
            self.evaluations = 0
            self.is_training = False
            return self.update(t, done, phase, backward, draws, watch)
        self._start_over = None
        if weights is None:
            return rate, None
        gradient, fed, scale = seen[0]
        new_state, new_weights = self.adapter.state(), self._weights_to_measure()
        return rate, Update(t, phase, rate, weights, gradient, fed, scale, state, new_state, new_weights)

    def _step(self, evaluate: Evaluate) -> float | None:
        evaluations_before = self.evaluations
        try:
            rate = self.adapter.step(lambda optimizer: self.caller.step(optimizer, self.params, evaluate))
        except KeyError as error:
            if not self._just_changed:
                raise
            raise InputError(
                f"{self.adapter.constructor.name} makes its state {error} only at the start, so "
                f"{' and '.join(self._just_changed)} cannot change mid-run; set it from the start"
            ) from None
        self._just_changed = []
        if self._scheduled_rates and self._scheduled_rates != rates_in(self.adapter.optimizers):
            raise InputError(
                f"{self.adapter.constructor.name} changes its own rate, and a schedule would undo that; "
                "take away the schedule, or its own"
            )
        if self.evaluations == evaluations_before:
            raise NotImplementedError(
                f"{self.adapter.constructor.name} began by calling its closure, and now has not, so it had no "
                "gradient; it must call the closure in every update, or use the gradient before it does"
            )
        return rate


def checkpoint(driver: Driver, *others: Any) -> Snapshot | None:
    """Its content is (driver, the generators' states, *others), and is copied again before it is used."""
    try:
        driver, *copies = exact_copy((driver, *others))
    except Exception:  # users' objects may hold files, locks or generators
        return None
    content = (driver, GlobalRandomness.read(), *copies)
    return Snapshot(content, _BYTES_OF_PYTHON_OBJECTS + bytes_in((driver, copies)))


def restored(snapshot: Snapshot) -> tuple[Any, ...]:
    driver, generators, *others = snapshot.content
    driver, *copies = exact_copy((driver, *others))
    return driver, generators, *copies
