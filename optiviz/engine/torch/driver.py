"""Drives a torch optimizer through one update, whatever the problem."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple

import torch
from torch import nn

from optiviz.arrays import Array
from optiviz.engine import watchdog
from optiviz.engine.plan import Plan
from optiviz.engine.stepper import Update
from optiviz.engine.torch.closures import StartOver, StepCaller
from optiviz.engine.torch.loops import Evaluate, shared_out
from optiviz.engine.treatment import Treated, active_options, treated
from optiviz.errors import InputError
from optiviz.optimizers.torch.adapter import Adapter, flat
from optiviz.optimizers.torch.groups import Group, rates_in
from optiviz.optimizers.torch.settings import torch_class
from optiviz.optimizers.torch.side_effects import GlobalRandomness, SideEffects
from optiviz.problems.network.torch_models import fill, gradients_of, make_dense, set_gradients, sparse_parameters
from optiviz.record.outcome import DIVERGED, Outcome
from optiviz.scenario.code import Code
from optiviz.scenario.runs import Phase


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


def _starter(plan: Plan, source: Any, params: list[torch.Tensor], model: nn.Module | None) -> Callable[[], Adapter]:
    """A function that puts the parameters and the model back as they are now, and builds the optimizer."""
    sparse = [] if model is None else sparse_parameters(model)
    weights = flat(params)
    side_effects = SideEffects(model)

    def start() -> Adapter:
        fill(params, weights)
        side_effects.undo()
        for each in params:
            each.grad = None
        return Adapter(source, params, plan.run.phases[0].settings, sparse, _is_foreign(plan))

    return start


def _is_foreign(plan: Plan) -> bool:
    return not isinstance(plan.run.optimizer, str)


class _Evaluation(NamedTuple):
    loss: float
    gradient: Array  # of the loss alone
    fed: Treated


class Driver:
    def __init__(self, plan: Plan, source: Any, params: list[torch.Tensor], model: nn.Module | None = None) -> None:
        self.params = params
        self.evaluations = 0
        self.is_training = False
        self.seconds_allowed = plan.stop.hung_after if plan.has_user_code else 0.0
        self._phase = plan.run.phases[0]
        self._just_changed: list[str] = []
        self._scheduled_rates: list[float] | None = None  # of a foreign optimizer, which may set its own
        start = _starter(plan, source, params, model)
        try:
            self.adapter = start()
        except (ValueError, TypeError) as error:
            if _is_foreign(plan) or isinstance(error, InputError):
                raise
            raise InputError(f"{plan.run.optimizer}: {error}") from None
        self.caller = StepCaller(self.adapter.optimizers[0], is_rule=self.adapter.rule is not None)
        self._start_over = start if self.caller.loop is None else None
        self._densifies = self.adapter.rule is not None and plan.network.model is not None
        self._refuse_what_cannot_work(plan)

    def _refuse_what_cannot_work(self, plan: Plan) -> None:
        for phase in plan.run.phases:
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
        """What a loop does before an update. Most of it is done only once in an epoch."""
        if self.is_training:
            if phase.counts_updates:
                self._follow_schedule(phase, done)
            return
        if phase.at != self._phase.at:
            changes = self.enter(phase)
            self.adapter.write(changes)
            changed = {name for change in changes for name in change}
            self._just_changed = sorted(changed - {"lr"})
        self._scheduled_rates = None
        if phase.schedule:
            self._follow_schedule(phase, done)
        self.adapter.set_mode(is_training=True)
        self.is_training = True

    def _follow_schedule(self, phase: Phase, done: int) -> None:
        lr, shares = self.adapter.rate_shares(phase.settings)
        self.adapter.write(shared_out(phase.rate_from(lr, done), shares))
        if self.adapter.watch:
            self._scheduled_rates = rates_in(self.adapter.optimizers)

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

    def _treat(self, phase: Phase, draws: Any, loss: torch.Tensor) -> _Evaluation:
        """The penalty is in the gradients already."""
        gradient = flat(gradients_of(self.params))
        options = active_options(phase.without_penalty)
        fed = treated(gradient, options, draws=draws)
        if options:
            set_gradients(self.params, fed.gradient)
        return _Evaluation(float(loss), gradient - phase.l2 * flat(self.params), fed)

    def update(self, done: int, phase: Phase, backward: Evaluate, draws: Any) -> float | None:
        """Returns the rate used. `done` is in the unit that the phase's schedule counts.

        `backward` adds to the gradients, penalty included, and returns the loss.
        """
        watchdog.allow(self.seconds_allowed)
        self._prepare(phase, done)
        try:
            return self._step(self._evaluator(phase, backward, draws, seen=None))
        except StartOver:
            self._begin_again()
            return self.update(done, phase, backward, draws)

    def watched_update(
        self, t: int, done: int, phase: Phase, backward: Evaluate, draws: Any, with_state: bool = True
    ) -> Update:
        """The same, with all that went into it. Copying the optimizer's state can outlast the update."""
        watchdog.allow(self.seconds_allowed)
        weights = self._weights_to_measure()
        self._prepare(phase, done)
        state = self.adapter.state() if with_state else {}
        seen: list[_Evaluation] = []
        try:
            rate = self._step(self._evaluator(phase, backward, draws, seen))
        except StartOver:
            self._begin_again()
            return self.watched_update(t, done, phase, backward, draws, with_state)
        first = seen[0]
        return Update(
            t=t,
            phase=phase,
            lr=rate,
            weights=weights,
            gradient=first.gradient,
            fed=first.fed.gradient,
            clip_scale=first.fed.clip_scale(phase.clip),
            state=state,
            new_state=self.adapter.state() if with_state else {},
            new_weights=self._weights_to_measure(),
            loss=first.loss,
            unclipped=first.fed.unclipped,
        )

    def _evaluator(self, phase: Phase, backward: Evaluate, draws: Any, seen: list[_Evaluation] | None) -> Evaluate:
        """The closure of one update. It adds each gradient to `seen`, if there is such a list."""

        def evaluate() -> torch.Tensor:
            self.adapter.zero_grad()
            with torch.enable_grad():
                loss = backward()
            self.evaluations += 1
            if self._densifies:  # a rule's equations are for every weight
                make_dense(self.params)
            if seen is not None:
                seen.append(self._treat(phase, draws, loss))
            elif phase.noise or phase.clip:
                self._treat(phase, draws, loss)
            if self.adapter.watch:
                self.adapter.watch.closure_was_called()
            return loss

        return evaluate

    def _begin_again(self) -> None:
        assert self._start_over is not None
        self.adapter = self._start_over()
        self.evaluations = 0
        self.is_training = False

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
        self._start_over = None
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
