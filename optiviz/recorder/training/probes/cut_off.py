"""Tells a layer that the loss's gradient cannot reach from a head that is simply not used."""

from __future__ import annotations

import sys
import threading
import weakref
from collections.abc import Set
from typing import Any, NamedTuple

import torch
from torch.nn.modules.module import register_module_forward_pre_hook

from ...patches import Function

_MOST_CALLS = 20_000  # the script may have stopped training


class _Call(NamedTuple):
    parameters: list[int]  # the ids of the module's own
    input: int  # equal for calls on the same tensor


def can_listen() -> bool:
    """A hook would make torch compile a model again."""
    compiler = sys.modules.get("torch._dynamo.utils")
    return compiler is None or not compiler.counters.get("stats")


class Calls:
    """The calls of modules in one forward pass. The hook is global, since one on a module would break its pickling."""

    def __init__(self, tell: Function) -> None:
        self._calls: list[_Call] = []
        self._inputs: dict[int, tuple[weakref.ref[Any], int]] = {}  # by id, which a later tensor may have too
        self._thread = threading.get_ident()
        self._tell = tell
        self.stop = register_module_forward_pre_hook(self._hook).remove

    def _hook(self, module: torch.nn.Module, inputs: tuple[Any, ...]) -> None:
        if not torch.compiler.is_compiling() and threading.get_ident() == self._thread:
            self._tell("call", self._note, module, inputs)

    def _note(self, module: torch.nn.Module, inputs: tuple[Any, ...]) -> None:
        parameters = [id(each) for each in module._parameters.values() if each is not None]
        if parameters and (module.training or torch.is_grad_enabled()):
            self._calls.append(_Call(parameters, self._number_of(next(iter(inputs), None))))
        if len(self._calls) > _MOST_CALLS:
            self.stop()

    def _number_of(self, value: Any) -> int:
        if not isinstance(value, torch.Tensor):
            return len(self._calls)
        known = self._inputs.get(id(value))
        if known is None or known[0]() is not value:
            known = self._inputs[id(value)] = weakref.ref(value), len(self._calls)
        return known[1]

    def cut_off(self, orphans: Set[int], trained: Set[int]) -> set[int]:
        """Those orphans that ran, and were followed by a trained layer that had a new tensor to work on."""
        found: set[int] = set()
        waiting: list[_Call] = []
        for call in self._calls:
            if not trained.isdisjoint(call.parameters):
                is_beside_them = any(earlier.input == call.input for earlier in waiting)
                if not is_beside_them:
                    found.update(key for earlier in waiting for key in earlier.parameters if key in orphans)
                waiting = []
            elif not orphans.isdisjoint(call.parameters):
                waiting.append(call)
        return found
