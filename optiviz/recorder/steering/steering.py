"""What the hooks call: lays changes over each step, and hands the moment after it to the leader or a follower."""

from __future__ import annotations

import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any
from weakref import WeakSet

import torch
from torch.autograd.profiler import record_function
from torch.optim import Optimizer

from ..patches import Function, Patches
from ..switch import Switch, described
from ..training.fetcher import local
from ..training.loop import steps_on_the_stack
from ..training.optimizers import HAS_CUDA, Optimizers, is_capturing_a_graph
from ..training.settings import parameters_of
from ..training.update import Update
from .leader import Leader, Script
from .link import Message
from .role import Role
from .snapshots import Snapshots
from .steered import Steered, SteeredOptimizers, Step
from .waiting import ScriptsOwnError

_RANGE_OF_A_STEP = "Optimizer.step#"


def _number_in(value: Any) -> float | None:
    with suppress(TypeError, ValueError, OverflowError, RuntimeError):
        return float(local(value.detach()) if isinstance(value, torch.Tensor) else value)
    return None


class _OfThread(threading.local):
    step: Step | None = None
    has_stepped = False  # since a scaler was asked to
    is_adding_a_clip = False


class Steering:
    def __init__(
        self, recorded: Optimizers, settle: Callable[[], None], switch: Switch, expects_a_player: bool
    ) -> None:
        self.is_engaged = True  # while it is not, the hooks pass it by
        self.changes_clipping = False
        self._recorded = recorded
        self._switch = switch
        self._settle = settle
        self._optimizers = SteeredOptimizers()
        self._in_use: WeakSet[Optimizer] = WeakSet()  # made or stepped while recording, unlike a notebook's old ones
        self._snapshots = Snapshots(self._in_use, self._optimizers)
        self._patches = Patches()
        self._of_thread = _OfThread()
        self._is_in_step_with_the_loop = True
        self._now = 0  # the count of all optimizers' steps
        self._has_begun = False
        self._role = Role(Script(self._optimizers, self._obey, self._wake, settle, self._report), expects_a_player)

    def call(self, method: str, *args: Any) -> Any:
        """Changes in force outlast a fault, here or in the recorder, since other ranks keep to them."""
        try:
            return getattr(self, method)(*args)
        except ScriptsOwnError as carrier:
            raise carrier.error from None
        except Exception as error:
            self._report(error)
            self._role.end()
            return None

    def _report(self, error: Exception) -> None:
        self._recorded.runs.notice(f"the script can no longer be controlled, after a fault ({described(error)})")

    def finish(self) -> None:
        self._end_failed_step()
        self._patches.undo()
        self._role.end()
        self._snapshots.keep_only([])

    def _wake(self) -> None:
        self.is_engaged = True

    def _may_rest(self, steered: Steered) -> bool:
        """Ranks have to count every step, and the rounds of several optimizers have to be known."""
        leader = self._role.leader
        if self._recorded.has_several or self._role.ranks > 1:
            return False
        if leader and (leader.has_business or (steered.may_keep_state_in_groups and leader.desk.is_watched)):
            return False
        return not self._optimizers.changes_in_force

    def _rest(self, steered: Steered) -> None:
        """Until the server's thread finds something to do."""
        self.is_engaged = False
        self._is_in_step_with_the_loop = False
        if steered.optimization:
            steered.optimization.measures_every_gradient = False
        if not self._may_rest(steered):  # it has found that just now
            self.is_engaged = True

    def _obey(self, order: Message) -> Any:
        """On every rank alike."""
        kind = order["kind"]
        if kind == "check":
            return self._optimizers.obstacle_to(order["settings"], order["place"])
        if kind == "snapshot":
            return self._snapshots.take(order["now"], self._role.ranks)
        if kind == "usable":
            return self._snapshots.usable()
        if kind == "change":
            self._change(order["settings"], order["place"])
        elif kind == "keep":
            self._snapshots.keep_only(order["steps"])
        elif kind == "restore":
            self._snapshots.restore(order["step"])
        return None

    def _change(self, settings: dict[str, float | None], place: int | None) -> None:
        self._optimizers.change(settings, place)
        self.changes_clipping = any(each.clip is not None for each in self._optimizers.changes_in_force)
        if not self._patches.undoings:
            self._patches.wrap(record_function, "__exit__", self._leave_range)

    def _leave_range(self, original: Function, marked: Any, kind: type | None, *args: Any) -> Any:
        """A step that raises calls no hook, but it leaves the range that it has marked for the profiler.

        The script may then save a checkpoint, which has to hold its own settings.
        """
        step = self._of_thread.step if kind else None
        if step and marked.name.startswith(_RANGE_OF_A_STEP):
            if step.depth:
                step.depth -= 1
            else:
                self._end_failed_step()
        return original(marked, kind, *args)

    def optimizer_made(self, optimizer: Optimizer) -> None:
        self._in_use.add(optimizer)
        self.is_engaged = True
        self._is_in_step_with_the_loop = True
        if not self._has_begun:
            with self._role.lock:
                self._role.take_place(self._recorded.runs.writer)

    def _begin(self) -> None:
        self._has_begun = True
        self._role.take_place(self._recorded.runs.writer)  # again, since it may have joined a process group since
        self._role.meet_the_others()
        if self._role.is_watched and not is_capturing_a_graph():
            taken = self._obey({"kind": "snapshot", "now": 0})
            if self._role.leader:
                self._role.leader.before_the_first_step(taken)

    def _end_failed_step(self) -> None:
        step = self._of_thread.step
        self._of_thread.step = None
        if step:
            step.end()

    def before_step(self, optimizer: Optimizer, has_closure: bool) -> bool:
        """Returns whether its closure, if it has one, has to be followed by `add_clip`."""
        if not self._is_in_step_with_the_loop and steps_on_the_stack() > 1:  # it was woken inside a wrapper's step
            return False
        if step := self._of_thread.step:
            if steps_on_the_stack() > 1:
                step.depth += 1
                self._in_use.add(optimizer)
                return False
            self._end_failed_step()
        steered = self._optimizers.all.get(optimizer)
        if steered is None:
            with self._role.lock:
                self._in_use.add(optimizer)
                if not self._has_begun:
                    self._begin()
                steered = self._optimizers.add(optimizer)
        if steered.optimization and self._role.leader:
            conditions = self._role.leader.desk.conditions
            is_wanted = bool(conditions) and any(each.figure == "gradient_norm" for each in conditions)
            steered.optimization.measures_every_gradient = is_wanted
        self._of_thread.step = Step(optimizer, steered)
        if self.changes_clipping and not has_closure:
            self.add_clip(optimizer)
        return self.changes_clipping

    def after_step(self, optimizer: Optimizer, update: Update | None) -> None:
        """`update` is None for a step inside another, and for one that is not recorded."""
        of_thread = self._of_thread
        step = of_thread.step
        if step and step.depth:
            step.depth -= 1
            return
        of_thread.step = None
        of_thread.has_stepped = True
        if step:
            step.end()
        steered = step.steered if step else self._optimizers.all.get(optimizer) if update else None
        if steered is None or (HAS_CUDA and is_capturing_a_graph()):
            return
        self._is_in_step_with_the_loop = True
        with self._role.lock:
            recorded_steps = update.optimization.steps if update else 0  # which count those that it has rested for
            self._now = max(self._now + 1, recorded_steps)
            ends_a_round = self._optimizers.ends_a_round(steered, self._now, self._in_use)
            if self._role.follower:
                self._role.follower.after_step(self._now)
            elif leader := self._role.leader:
                if update and steered.optimization is None:
                    steered.optimization = update.optimization
                    leader.note_runs()
                self._lead(leader, update, steered.run if leader.desk.conditions else None, ends_a_round)
            if self._may_rest(steered):
                self._rest(steered)

    def _lead(self, leader: Leader, update: Update | None, run: int | None, ends_a_round: bool) -> None:
        if not self._switch.is_on:  # nothing could be marked
            self._role.hang_up()
            return
        has_broken = False
        if update and leader.desk.conditions:
            self._settle()
            has_broken = leader.judge(update.figures(), run, are_logged=False)
        leader.after_step(self._now, ends_a_round, has_broken)

    def before_scaler_step(self, scaler: Any, given: Any) -> None:
        self._of_thread.has_stepped = False
        self._snapshots.scalers.add(scaler)
        optimizer = self._recorded.behind(given) if self.changes_clipping else None
        if optimizer and self._optimizers.limit_to_add(optimizer) is not None:
            with suppress(RuntimeError):  # the script has done so already
                scaler.unscale_(given)  # a fused optimizer would get its gradients scaled

    def before_skipped_step(self, given: Any) -> Optimizer | None:
        """Returns the optimizer if the scaler has not stepped it. That counts as a step, with the rate in force."""
        optimizer = None if self._of_thread.has_stepped else self._recorded.behind(given)
        if optimizer:
            self.before_step(optimizer, has_closure=False)
        return optimizer

    def logged(self, figures: Mapping[str, Any]) -> None:
        leader = self._role.leader
        names = {each.figure for each in leader.desk.conditions if each.is_logged} if leader else set()
        numbers = {str(name): _number_in(value) for name, value in figures.items() if str(name) in names}
        if leader and numbers:
            with self._role.lock:
                is_between_steps = self._of_thread.step is None and threading.get_ident() in self._optimizers.threads
                if leader.judge(numbers, None, are_logged=True) and is_between_steps:
                    leader.after_log()

    def clipped(self, parameters: Sequence[torch.Tensor]) -> None:
        if not self._of_thread.is_adding_a_clip:
            self._optimizers.clipped_by_the_script.update(map(id, parameters))

    def clipped_in_compiled_code(self, parameters: Sequence[torch.Tensor]) -> None:
        self._optimizers.has_compiled_clip = True
        self.clipped(parameters)

    def limit_for(self, parameters: Sequence[torch.Tensor]) -> float | None:
        return None if self._of_thread.is_adding_a_clip else self._optimizers.limit_for(parameters)

    def add_clip(self, optimizer: Optimizer) -> None:
        limit = self._optimizers.limit_to_add(optimizer)
        if limit is None:
            return
        parameters = self._optimizers.all[optimizer].in_the_models_order(parameters_of(optimizer.param_groups))
        self._of_thread.is_adding_a_clip = True
        try:
            torch.nn.utils.clip_grad_norm_(parameters, limit)  # which the recorder hears, as it would the script's
        finally:
            self._of_thread.is_adding_a_clip = False
