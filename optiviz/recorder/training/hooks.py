"""Where the recorder touches torch. Nothing here changes an argument or a result, unless a player has asked for it."""

from __future__ import annotations

import math
import threading
from collections.abc import Callable, Mapping
from types import GeneratorType, ModuleType
from typing import Any, Protocol

import torch
from torch.nn.utils import clip_grad
from torch.optim import Optimizer
from torch.optim.optimizer import register_optimizer_step_post_hook, register_optimizer_step_pre_hook

from ..patches import Function, Patches, leave_out_our_frames
from ..runs import Runs
from ..switch import Switch
from .loop import Loop
from .names import live
from .optimizers import Optimizers

Call = tuple[tuple[Any, ...], dict[str, Any]]  # arguments, and keyword arguments


def _listed(parameters: Any) -> tuple[list[torch.Tensor], Any]:
    """As a list, and again in the form given, since a generator can be read only once."""
    if isinstance(parameters, torch.Tensor):
        return [parameters], parameters
    listed = list(parameters)
    return listed, (each for each in listed) if isinstance(parameters, GeneratorType) and not listed else listed


class Steers(Protocol):
    """Through which a player steps in."""

    is_engaged: bool  # while it is not, it needs to hear only of new optimizers and of the end
    changes_clipping: bool

    def call(self, method: str, *args: Any) -> Any: ...


NewSteering = Callable[[Optimizers, Callable[[], None]], Steers]  # the second waits for figures from a device


class _OfThread(threading.local):
    def __init__(self, optimizers: Optimizers) -> None:
        self.loop = Loop(optimizers)


class Hooks:
    def __init__(self, runs: Runs, patches: Patches, switch: Switch, is_late: bool, new_steering: NewSteering) -> None:
        """`is_late` if torch was in use before, as in a notebook."""
        self._is_late = is_late
        self._patches = patches
        self._switch = switch
        self._new_steering = new_steering
        self._tell = self._call_loop
        self._steer = self._call_steering
        self._compiled_clip: tuple[Any, ...] | None = None
        self._begin(Optimizers(runs, live(Optimizer) if is_late else (), self._hear))

        patches.undoings.append(register_optimizer_step_pre_hook(self._before_step).remove)
        patches.undoings.append(register_optimizer_step_post_hook(self._after_step).remove)
        patches.wrap(Optimizer, "__init__", self._make_optimizer)
        patches.wrap(Optimizer, "__setstate__", self._make_optimizer)  # a copy's beginning
        patches.wrap(torch.autograd, "backward", self._backward)
        patches.wrap(torch.amp.GradScaler, "scale", self._scale)
        patches.wrap(torch.amp.GradScaler, "step", self._step_with_scaler)
        patches.wrap(clip_grad, "clip_grad_norm_", self._clip_by_norm, aliases_in=torch.nn.utils)
        patches.wrap(clip_grad, "clip_grad_value_", self._clip_by_value, aliases_in=torch.nn.utils)
        patches.wrap(clip_grad, "_clip_grads_with_norm_", self._clip_with_norm, aliases_in=torch.nn.utils)

    def _begin(self, optimizers: Optimizers) -> None:
        self._optimizers = optimizers
        self._lock = threading.RLock()
        self._of_thread = _OfThread(optimizers)
        self._steering = self._new_steering(optimizers, self._settle)

    def _settle(self) -> None:
        with self._lock:
            self._optimizers.fetcher.collect(waits=True)

    def begin_afresh(self, runs: Runs) -> None:
        self._begin(Optimizers(runs, self._optimizers.known, self._hear))

    def mind_the_compiler(self, dynamo: ModuleType) -> None:
        """Hiding from it takes time at every call, so that waits until something is compiled."""
        hidden = dynamo.disable(self._tell), dynamo.disable(self._steer)

        def optimize(original: Function, *args: Any, **kwargs: Any) -> Any:
            self._tell, self._steer = hidden
            return original(*args, **kwargs)

        self._patches.wrap(dynamo, "optimize", optimize)
        if self._is_late:
            self._tell, self._steer = hidden

    def _call_loop(self, method: str, *args: Any) -> Any:
        """As `Switch.guarded` would, but with one call fewer: this is on the path of every update."""
        if not self._switch.is_on:
            return None
        try:
            with self._lock:
                loop = self._of_thread.loop
                if self._compiled_clip:
                    earlier_method, *earlier_args = self._compiled_clip
                    self._compiled_clip = None
                    getattr(loop, earlier_method)(*earlier_args)
                    self._steering.call("clipped_in_compiled_code", earlier_args[0])
                return getattr(loop, method)(*args)
        except Exception as error:
            self._switch.trip(error)
            return None

    def _call_steering(self, method: str, *args: Any) -> Any:
        """Outside the lock, since the script may be paused in there."""
        return self._steering.call(method, *args)

    def _hear(self, method: str, *args: Any) -> Any:
        """For hooks that come and go. `_tell` may be replaced after they are made."""
        return self._tell(method, *args)

    def log(self, figures: Mapping[str, Any]) -> None:
        self._tell("log", figures)
        if self._steering.is_engaged:
            self._steer("logged", figures)

    def finish(self) -> None:
        self._steer("finish")
        self._tell("finish")

    def _make_optimizer(self, original: Function, optimizer: Optimizer, *args: Any, **kwargs: Any) -> None:
        original(optimizer, *args, **kwargs)
        self._tell("optimizer_made", optimizer)
        self._steer("optimizer_made", optimizer)

    def _backward(self, original: Function, tensors: Any, grad_tensors: Any = None, *args: Any, **kwargs: Any) -> Any:
        if torch._C._current_graph_task_id() >= 0:  # a checkpoint's pass, inside the script's
            return original(tensors, grad_tensors, *args, **kwargs)
        self._tell("before_backward", tensors, grad_tensors)
        has_failed = True
        try:
            result = original(tensors, grad_tensors, *args, **kwargs)
            has_failed = False
        finally:
            self._tell("after_backward", has_failed)
        return result

    def _scale(self, original: Function, scaler: Any, *args: Any, **kwargs: Any) -> Any:
        result = original(scaler, *args, **kwargs)
        if scaler.is_enabled():
            self._tell("scaled", scaler, result)
        return result

    def _step_with_scaler(self, original: Function, scaler: Any, optimizer: Any, *args: Any, **kwargs: Any) -> Any:
        if not scaler.is_enabled():
            return original(scaler, optimizer, *args, **kwargs)
        self._tell("before_scaler_step")
        is_steered = self._steering.is_engaged
        if is_steered:
            self._steer("before_scaler_step", scaler, optimizer)
        result = original(scaler, optimizer, *args, **kwargs)
        skipped = self._steer("before_skipped_step", optimizer) if is_steered else None
        update = self._tell("after_scaler_step", optimizer)
        if skipped:
            self._steer("after_step", skipped, update)
        return result

    def _report_clip(self, method: str, parameters: list[torch.Tensor], *args: Any) -> None:
        """Inside compiled code it is only noted, since a call would break the graph."""
        if torch.compiler.is_compiling():
            self._compiled_clip = method, parameters, *args
            return
        self._tell(method, parameters, *args)
        if self._steering.is_engaged:
            self._steer("clipped", parameters)

    def _changed_limit(self, parameters: list[torch.Tensor], scripts_own: Any) -> Any:
        limit = None if torch.compiler.is_compiling() else self._steer("limit_for", parameters)
        return scripts_own if limit is None else limit

    def _clip_by_norm(
        self, original: Function, parameters: Any, max_norm: Any, norm_type: Any = 2.0, *args: Any, **kwargs: Any
    ) -> Any:
        listed, parameters = _listed(parameters)
        if self._steering.changes_clipping:
            max_norm = self._changed_limit(listed, max_norm)
        norm = original(parameters, max_norm, norm_type, *args, **kwargs)
        self._report_clip("clipped_by_norm", listed, max_norm, norm, norm_type)
        return norm

    def _clip_with_norm(
        self, original: Function, parameters: Any, max_norm: Any, total_norm: Any, *args: Any, **kwargs: Any
    ) -> Any:
        """`clip_grad_norm_` calls this too, so it sees even a name that was imported before the recorder began."""
        listed, parameters = _listed(parameters)
        is_removed = False  # which is not the same as no limit, where a NaN would still spread
        if self._steering.changes_clipping:
            max_norm = self._changed_limit(listed, max_norm)
            is_removed = self._changed_limit(listed, None) == math.inf
        result = None if is_removed else original(parameters, max_norm, total_norm, *args, **kwargs)
        self._report_clip("clipped_by_norm", listed, max_norm, total_norm, None)
        return result

    def _clip_by_value(self, original: Function, parameters: Any, clip_value: Any, *args: Any, **kwargs: Any) -> Any:
        listed, parameters = _listed(parameters)
        if self._steering.changes_clipping:
            clip_value = self._changed_limit(listed, clip_value)
        self._report_clip("clipped_unseen" if torch.compiler.is_compiling() else "clipping_by_value", listed)
        return original(parameters, clip_value, *args, **kwargs)

    def _before_step(self, optimizer: Optimizer, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Call | None:
        """`args` begins with the optimizer. A closure is wrapped, since the backward pass is inside it."""
        _, *given = args
        closure = given[0] if given else kwargs.get("closure")
        has_closure = callable(closure)
        may_add_a_clip = self._steering.is_engaged and self._steer("before_step", optimizer, has_closure)
        begins_an_update = self._tell("before_step", optimizer, has_closure)
        if not (callable(closure) and (begins_an_update or may_add_a_clip)):
            return None

        def watched(*args: Any, **kwargs: Any) -> Any:
            try:
                result = closure(*args, **kwargs)
            except BaseException as error:
                leave_out_our_frames(error)
                raise
            if may_add_a_clip:
                self._steer("add_clip", optimizer)
            self._tell("take_gradient", optimizer)
            return result

        if given:
            return (optimizer, watched, *given[1:]), kwargs
        return args, {**kwargs, "closure": watched}

    def _after_step(self, optimizer: Optimizer, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        update = self._tell("after_step", optimizer)
        if self._steering.is_engaged:
            self._steer("after_step", optimizer, update)
