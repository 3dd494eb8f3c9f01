"""Where a trial touches torch. These wrap the recorder's own hooks, which therefore see the trial's rates."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from typing import Any
from weakref import WeakSet

import torch
from torch.optim import Optimizer

from ..patches import Function, Patches
from .plan import Plan
from .rates import Group, number_in
from .schedules import Schedules
from .swap import Swapper, is_a_wrapper
from .updates import Updates
from .voice import Voice


def _descendants(kind: type) -> Iterator[type]:
    child: type
    for child in kind.__subclasses__():
        yield child
        yield from _descendants(child)


class _OfThread(threading.local):
    def __init__(self) -> None:
        self.being_made: list[int] = []  # the ids of optimizers, the outermost first
        self.named: dict[int, set[str]] = {}  # the settings that their groups gave themselves, by id
        self.is_swapping = False
        self.is_in_a_step = False


class Hooks:
    def __init__(self, plan: Plan, voice: Voice, patches: Patches, on_training: Callable[[], None]) -> None:
        self._voice = voice
        self._patches = patches
        self._swapper = Swapper(plan, plan.replacement, voice) if plan.replacement else None
        self._updates = Updates(plan, self._swapper, voice, on_training)
        self._thread = _OfThread()
        self._wrapped_steps: WeakSet[Function] = WeakSet()

        for kind in {Optimizer, *_descendants(Optimizer)}:
            self._wrap_constructor(kind)
        new_class: Any = classmethod(lambda kind, **options: self._new_class(kind, **options))
        Optimizer.__init_subclass__ = new_class  # type: ignore[method-assign]
        patches.wrap(Optimizer, "add_param_group", self._add_group)
        patches.wrap(Optimizer, "_patch_step_function", self._wrap_step)
        patches.wrap(torch.autograd, "backward", self._backward)
        patches.wrap(torch.amp.GradScaler, "step", self._step_with_scaler)
        if self._updates.sweep:
            patches.wrap(torch.amp.GradScaler, "scale", self._scale)
        if self._swapper:
            Schedules(self._swapper, patches)

    def _wrap_constructor(self, kind: type) -> None:
        if "__init__" in vars(kind):
            self._patches.wrap(kind, "__init__", self._make)

    def _new_class(self, kind: Any, **options: Any) -> None:
        super(Optimizer, kind).__init_subclass__(**options)  # type: ignore[misc]
        self._wrap_constructor(kind)

    def _make(self, original: Function, optimizer: Any, /, *args: Any, **kwargs: Any) -> None:
        thread = self._thread
        if thread.is_swapping or thread.is_in_a_step or id(optimizer) in thread.being_made:
            original(optimizer, *args, **kwargs)
            return
        thread.being_made.append(id(optimizer))
        try:
            original(optimizer, *args, **kwargs)
            if "param_groups" in vars(optimizer):  # else it only shows another's, as accelerate's does
                self._take(optimizer, was_passed_a_rate="lr" in kwargs or len(args) > 1)
        finally:
            thread.being_made.pop()
            if not thread.being_made:
                thread.named.clear()

    def _take(self, optimizer: Optimizer, was_passed_a_rate: bool) -> None:
        if is_a_wrapper(optimizer):
            if self._swapper:
                self._voice.notice(f"{type(optimizer).__name__} stays, and the optimizer that it wraps is replaced")
            return
        passed_rate = number_in(getattr(optimizer, "defaults", {}).get("lr")) if was_passed_a_rate else None
        if self._swapper:
            thread = self._thread
            named = [thread.named.get(id(group), set()) for group in optimizer.param_groups]
            thread.is_swapping = True
            try:
                self._swapper.swap(optimizer, named, passed_rate)
            finally:
                thread.is_swapping = False
        self._updates.add(optimizer, passed_rate)

    def _add_group(self, original: Function, optimizer: Optimizer, param_group: Group) -> None:
        thread = self._thread
        is_a_group = isinstance(param_group, dict)
        if is_a_group and self._swapper and optimizer in self._swapper.swapped:
            self._swapper.add_group(optimizer, param_group, partial(original, optimizer, param_group))
            return
        if is_a_group and thread.being_made:
            thread.named.setdefault(id(param_group), set(param_group))
        original(optimizer, param_group)

    def _wrap_step(self, original: Function, optimizer: Optimizer) -> None:
        """torch has just put its hooks round the class's step, and this goes round those."""
        original(optimizer)
        kind = type(optimizer)
        if kind.step not in self._wrapped_steps:
            self._patches.wrap(kind, "step", self._step)
            self._wrapped_steps.add(kind.step)
            _ = self._uncompiled  # made now, and not inside compiled code

    @cached_property
    def _uncompiled(self) -> Function:
        """Calls a function where torch.compile does not look."""
        return torch.compiler.disable(lambda function, *args: function(*args))

    def _update(self, optimizer: Any, step: Function) -> Any:
        thread = self._thread
        if thread.is_in_a_step or thread.is_swapping:
            return step()
        optimizers, loans = self._uncompiled(self._updates.begin, optimizer)
        thread.is_in_a_step = True
        has_updated = False
        try:
            result = step()
            has_updated = True
        finally:
            thread.is_in_a_step = False
            self._uncompiled(self._updates.finish, optimizers, loans, has_updated)
        return result

    def _step(self, original: Function, optimizer: Optimizer, /, *args: Any, **kwargs: Any) -> Any:
        return self._update(optimizer, partial(original, optimizer, *args, **kwargs))

    def _step_with_scaler(self, original: Function, scaler: Any, optimizer: Any, *args: Any, **kwargs: Any) -> Any:
        """An update that it skips still counts, as it does in the recording."""
        step = partial(original, scaler, optimizer, *args, **kwargs)
        return self._update(optimizer, step) if isinstance(optimizer, Optimizer) else step()

    def _scale(self, original: Function, scaler: Any, *args: Any, **kwargs: Any) -> Any:
        result = original(scaler, *args, **kwargs)
        if self._updates.sweep and scaler.is_enabled():
            self._updates.sweep.scaling.scaled(scaler, result)
        return result

    def _backward(self, original: Function, tensors: Any, grad_tensors: Any = None, *args: Any, **kwargs: Any) -> Any:
        is_inside_another = torch._C._current_graph_task_id() >= 0
        if not is_inside_another:
            self._uncompiled(self._updates.before_backward, tensors, grad_tensors, self._thread.is_in_a_step)
        return original(tensors, grad_tensors, *args, **kwargs)
