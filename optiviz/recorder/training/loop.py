"""Makes updates out of the calls that one thread is seen to make: backward passes, clips and steps."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch
from torch.optim import Optimizer

from .gradients import Clip, NormClip, ValueClip
from .looks import Looks
from .losses import Loss
from .optimizers import Optimizers
from .passes import Passes
from .scaling import Scaling
from .settings import HasGroups
from .update import Optimization, Update

_STEP_WRAPPER_FILE = sys.modules[Optimizer.__module__].__file__


def _holds_several(value: Any) -> bool:
    return isinstance(value, torch.Tensor) and value.numel() != 1


def steps_on_the_stack() -> int:
    """A step that raises never reports its end, so counting hooks would go wrong."""
    frame: Any = sys._getframe()
    count = 0
    while frame:
        if frame.f_code.co_filename == _STEP_WRAPPER_FILE and "wrapper" in frame.f_code.co_name:
            count += 1
        frame = frame.f_back
    return count


class Loop:
    def __init__(self, optimizers: Optimizers) -> None:
        self._optimizers = optimizers
        self._fetcher = optimizers.fetcher
        self._passes = Passes(optimizers)
        self._looks = Looks(optimizers)
        self._scaling = Scaling()
        self._pass: tuple[Any, Any] | None = None  # the roots and the weights of the one that is under way
        self._update: Update | None = None  # of the step that is under way
        self._depth = 0  # of steps inside that one
        self._has_stepped = False  # since a scaler was asked to

    def optimizer_made(self, optimizer: Optimizer) -> None:
        self._optimizers.add(optimizer)
        self._looks.optimizer_made(optimizer)

    def call(self, function: Callable[..., None], *args: Any) -> None:
        """For a probe's own hook, which is then guarded as all others are."""
        function(*args)

    def scaled(self, scaler: Any, result: Any) -> None:
        self._scaling.scaled(scaler, result)

    def _loss_of(self, roots: Any, weights: Any) -> Loss:
        return Loss(self._fetcher, roots, weights, self._scaling.factor_in(roots) if self._scaling.is_in_use else None)

    def before_backward(self, roots: Any, weights: Any) -> None:
        # As in a line search. The update's loss is its first.
        is_evaluating_again = self._update and self._update.has_gradient and steps_on_the_stack()
        if is_evaluating_again or not self._optimizers.is_followed():
            return
        by_hand = self._optimizers.by_hand
        if by_hand and by_hand.close_pass(self._passes.clips):
            self._end_look(by_hand, by_hand.optimization)
        self._pass = roots, weights
        self._passes.begin()
        self._looks.begin_pass(roots)

    def after_backward(self, has_failed: bool) -> None:
        ended = self._pass
        self._pass = None
        if ended is None or has_failed:
            return
        roots, weights = ended
        loss = self._loss_of(roots, weights)
        has_reached_one = self._passes.end(loss)
        by_hand = self._optimizers.by_hand
        if by_hand and by_hand.take_pass(loss, roots, has_reached_one or self._optimizers.has_made_one):
            self._looks.take_gradient(by_hand)

    def _end_look(self, optimizer: HasGroups, optimization: Optimization) -> None:
        if optimization.probe.is_due(optimization.steps) or self._looks.origin:
            self._looks.end_update(optimizer, optimization)

    def clipped_by_norm(self, parameters: Sequence[torch.Tensor], limit: Any, norm: Any, order: Any) -> None:
        """`order` is None where the script worked the norm out by itself."""
        if not self._optimizers.is_followed():
            return
        clip = self._passes.clips[-1] if self._passes.clips else None
        was_reported_from_inside = order is not None and isinstance(clip, NormClip) and clip.is_by(norm)
        if not was_reported_from_inside:
            clip = NormClip(parameters, limit, norm, self._fetcher)
            self._passes.add_clip(clip)
        assert isinstance(clip, NormClip)
        clip.is_euclidean = order is not None and float(order) == 2

    def clipping_by_value(self, parameters: Sequence[torch.Tensor]) -> None:
        if self._optimizers.is_followed():
            self._passes.add_clip(ValueClip(parameters, self._fetcher))

    def clipped_unseen(self, parameters: Sequence[torch.Tensor]) -> None:
        self._passes.add_clip(Clip(parameters))

    def before_step(self, optimizer: Optimizer, has_closure: bool) -> bool:
        """Returns whether this begins an update."""
        if self._update and steps_on_the_stack() > 1:
            self._depth += 1
            return False
        self._update = None
        self._depth = 0
        optimization = self._optimizers.optimization_of(optimizer) if self._optimizers.is_followed() else None
        if optimization is None:
            return False
        self._update = Update(optimization, optimizer.param_groups)
        if not has_closure:
            self.take_gradient(optimizer)
        if self._update.is_sampled:
            self._update.copy_weights()
        return True

    def take_gradient(self, optimizer: Optimizer) -> None:
        update = self._update
        if update is None or update.has_gradient:
            return
        losses, clips = self._passes.take(optimizer)
        if self._pass:  # a hook steps it from inside the pass
            losses = [self._loss_of(*self._pass)]
        scale = []
        if self._scaling.is_in_use:  # a fused optimizer is handed these by the scaler, and skips by itself
            self._scaling.stepped()
            attributes = vars(optimizer)
            if attributes.get("grad_scale") is not None:
                scale = self._fetcher.fetch([attributes["grad_scale"]])
            update.skips = self._fetcher.fetch([attributes.get("found_inf", 0)])
        update.take_gradient(losses, clips, scale)
        if self._looks.open:
            self._looks.take_gradient(optimizer)

    def after_step(self, optimizer: Optimizer, is_skipped: bool = False) -> Update | None:
        """Returns the update, if this ends one."""
        if self._depth:
            self._depth -= 1
            return None
        update = self._update
        if update is None:
            return None
        if not update.has_gradient:  # its closure was never called
            self.take_gradient(optimizer)
        self._update = None
        self._has_stepped = True
        if is_skipped:
            update.skips = [1]
        now = time.time()
        optimization = update.optimization
        optimization.budget.earn(now - self._optimizers.updated_at, self._passes.count_taken)
        self._optimizers.updated_at = now
        update.finish(optimizer.state, now)
        self._end_look(optimizer, optimization)
        return update

    def before_scaler_step(self) -> None:
        self._has_stepped = False

    def after_scaler_step(self, given: Any) -> Update | None:
        """It skips an update by not calling `step`."""
        if self._has_stepped:
            return None
        optimizer = self._optimizers.behind(given)
        if optimizer and self.before_step(optimizer, has_closure=False):
            return self.after_step(optimizer, is_skipped=True)
        return None

    def log(self, figures: Mapping[str, Any]) -> None:
        if not self._optimizers.is_followed():
            return
        names = list(figures)
        values = self._fetcher.fetch(None if _holds_several(value) else value for value in figures.values())

        def write() -> None:
            self._optimizers.runs.log(dict(zip(names, values)))

        by_hand = self._optimizers.by_hand
        if not (by_hand and by_hand.puts_off(write)):
            self._fetcher.then(write)

    def finish(self) -> None:
        self._looks.finish()
        if self._optimizers.by_hand:
            self._optimizers.by_hand.close_pass(self._passes.clips)
            self._optimizers.by_hand.give_up_on_optimizers()
        self._fetcher.collect(waits=True)
