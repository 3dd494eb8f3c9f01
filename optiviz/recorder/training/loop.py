"""Makes updates out of the calls that a training loop is seen to make: backward passes, clips and steps."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Iterable, Mapping, Sequence
from typing import Any
from weakref import WeakKeyDictionary, WeakSet

import torch
from torch.optim import Optimizer

from ..format import MOST_RUNS
from ..runs import Runs
from .by_hand import ByHand
from .fetcher import Fetcher
from .gradients import Clip, NormClip, ValueClip
from .losses import Loss
from .settings import parameters_of
from .state import rule_of
from .update import Optimization, Update

_STEP_WRAPPER_FILE = sys.modules[Optimizer.__module__].__file__
_MOST_PASSES_IN_AN_UPDATE = 100_000  # more are no accumulation, but something done after training


def _is_first_rank() -> bool:
    if torch.distributed.is_available() and torch.distributed.is_initialized():
        return torch.distributed.get_rank() == 0
    return "WORLD_SIZE" not in os.environ or os.environ.get("RANK", "0") == "0"


def _holds_several(value: Any) -> bool:
    return isinstance(value, torch.Tensor) and value.numel() != 1


def _steps_on_the_stack() -> int:
    """A step that raises never reports its end, so counting hooks would go wrong."""
    frame: Any = sys._getframe()
    count = 0
    while frame:
        if frame.f_code.co_filename == _STEP_WRAPPER_FILE and "wrapper" in frame.f_code.co_name:
            count += 1
        frame = frame.f_back
    return count


class Loop:
    def __init__(self, runs: Runs, optimizers: Iterable[Optimizer]) -> None:
        self._runs = runs
        self._fetcher = Fetcher()
        self.optimizers = WeakSet(optimizers)
        self._optimizations: WeakKeyDictionary[Optimizer, Optimization | None] = WeakKeyDictionary()
        self._begun: list[Optimization] = []
        self._by_hand: ByHand | None = ByHand(Optimization("no optimizer", "", runs, self._fetcher))
        self._update: Update | None = None  # of the step that is under way
        self._depth = 0  # of steps inside that one
        self._step_count = 0
        self._step_count_before_scaler = 0
        self._updated_at = time.time()
        self._losses: list[Loss] = []
        self._losses_used_by: list[Optimization] = []
        self._passes_leave_gradients = False  # where optimizers see them, which is not so with master weights
        self._had_no_optimizer = False  # at the last pass
        self._clips: list[Clip] = []
        self._scale: torch.Tensor | None = None
        self._scale_is_spent = False  # by a step, so that a later loss has it only if it is scaled again

    def _is_followed(self) -> bool:
        """One rank stands for all. A capture for a CUDA graph runs nothing, and allows no copies."""
        if torch.cuda.is_initialized() and torch.cuda.is_current_stream_capturing():
            return False
        return self._step_count > 0 or _is_first_rank()

    def optimizer_made(self, optimizer: Optimizer) -> None:
        self.optimizers.add(optimizer)
        if self._by_hand:
            self._by_hand.optimizer_made()

    def scaled(self, scaler: Any) -> None:
        self._scale = scaler._scale
        self._scale_is_spent = False

    def _has_gradients(self) -> bool:
        for optimizer in self.optimizers:
            for group in getattr(optimizer, "param_groups", ()):
                for parameter in group["params"]:
                    if parameter.grad is not None:
                        return True
        return False

    def before_backward(self) -> None:
        if self._by_hand:
            self._by_hand.close_pass(self._clips)
            self._clips = []
        are_spent = self._losses_used_by or self._had_no_optimizer or len(self._losses) > _MOST_PASSES_IN_AN_UPDATE
        if are_spent or (self._passes_leave_gradients and not self._has_gradients()):  # after a zero_grad
            self._losses = []
            self._losses_used_by = []
            self._clips = []

    def after_backward(self, roots: Any, weights: Any) -> None:
        # As in a line search. The update's loss is its first.
        is_evaluating_again = self._update and self._update.has_gradient and _steps_on_the_stack()
        if is_evaluating_again or not self._is_followed():
            return
        if self._scale_is_spent:
            self._scale = None
        loss = Loss(self._fetcher, roots, weights, self._scale)
        self._losses.append(loss)
        self._passes_leave_gradients = self._passes_leave_gradients or self._has_gradients()
        if self._by_hand:
            self._had_no_optimizer = not self.optimizers
            self._by_hand.take_pass(loss, roots, has_optimizer=bool(self.optimizers))

    def clipped_by_norm(self, parameters: Sequence[torch.Tensor], limit: Any, norm: Any, order: Any) -> None:
        """`order` is None where the script worked the norm out by itself."""
        if self._is_followed():
            is_euclidean = order is not None and float(order) == 2
            self._clips.append(NormClip(parameters, self._fetcher.fetch([limit, norm]), is_euclidean))

    def clipping_by_value(self, parameters: Sequence[torch.Tensor]) -> None:
        if self._is_followed():
            self._clips.append(ValueClip(parameters, self._fetcher))

    def clipped_unseen(self, parameters: Sequence[torch.Tensor]) -> None:
        self._clips.append(Clip(parameters))

    def _optimization_for(self, optimizer: Optimizer) -> Optimization | None:
        name = type(optimizer).__name__
        if len(self._begun) < MOST_RUNS:
            self._begun.append(Optimization(name, rule_of(optimizer), self._runs, self._fetcher))
            return self._begun[-1]
        keys = set(map(id, parameters_of(optimizer.param_groups)))
        for earlier in reversed(self._begun):  # some scripts make their optimizer anew for each epoch
            if earlier.name == name and earlier.naming.names.keys() == keys:
                return earlier
        self._runs.notice(f"only the first {MOST_RUNS} optimizers were recorded")
        return None

    def before_step(self, optimizer: Optimizer, has_closure: bool) -> bool:
        """Returns whether this begins an update."""
        if self._update and _steps_on_the_stack() > 1:
            self._depth += 1
            return False
        self._update = None
        self._depth = 0
        if not self._is_followed():
            return False
        try:
            optimization = self._optimizations[optimizer]
        except KeyError:
            self.optimizers.add(optimizer)
            optimization = self._optimizations[optimizer] = self._optimization_for(optimizer)
        if optimization is None:
            return False
        self._by_hand = None
        self._had_no_optimizer = False
        self._update = Update(optimization, optimizer.param_groups)
        if not has_closure:
            self.take_gradient(optimizer)
        self._update.copy_weights_if_due()
        return True

    def take_gradient(self, optimizer: Optimizer) -> None:
        """Losses go to the next optimizer that steps, and to any other that steps before the next backward pass."""
        update = self._update
        if update is None or update.has_gradient:
            return
        losses = [] if update.optimization in self._losses_used_by else self._losses
        if losses:
            self._losses_used_by.append(update.optimization)
        scale = []
        if self._scale is not None:  # a fused optimizer is handed these by the scaler, and skips by itself
            attributes = vars(optimizer)
            if attributes.get("grad_scale") is not None:
                scale = self._fetcher.fetch([attributes["grad_scale"]])
            update.skips = self._fetcher.fetch([attributes.get("found_inf", 0)])
        update.take_gradient(losses, self._clips, scale)
        if not losses:  # no backward pass will come to clear them
            self._clips = []

    def after_step(self, optimizer: Optimizer, is_skipped: bool = False) -> None:
        if self._depth:
            self._depth -= 1
            return
        update = self._update
        if update is None:
            return
        if not update.has_gradient:  # its closure was never called
            self.take_gradient(optimizer)
        self._update = None
        self._step_count += 1
        self._scale_is_spent = True
        if is_skipped:
            update.skips = [1]
        now = time.time()
        update.optimization.budget.earn(now - self._updated_at)
        self._updated_at = now
        update.finish(optimizer.state, now)

    def before_scaler_step(self) -> None:
        self._step_count_before_scaler = self._step_count

    def after_scaler_step(self, given: Any) -> None:
        """It skips an update by not calling `step`. It may have been given a wrapper round the optimizer."""
        if self._step_count > self._step_count_before_scaler:
            return
        optimizer = next((each for each in self.optimizers if each.param_groups is given.param_groups), None)
        if optimizer and self.before_step(optimizer, has_closure=False):
            self.after_step(optimizer, is_skipped=True)

    def log(self, figures: Mapping[str, Any]) -> None:
        if not self._is_followed():
            return
        names = list(figures)
        values = self._fetcher.fetch(None if _holds_several(value) else value for value in figures.values())

        def write() -> None:
            self._runs.log(dict(zip(names, values)))

        if not (self._by_hand and self._by_hand.puts_off(write)):
            self._fetcher.then(write)

    def finish(self) -> None:
        if self._by_hand:
            self._by_hand.close_pass(self._clips)
            self._by_hand.give_up_on_optimizers()
        self._fetcher.collect(waits=True)
