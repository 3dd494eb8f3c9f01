"""Copies users' torch objects exactly, with everything that they depend on."""

import copy
import gc
import sys
import weakref
from types import CellType, FrameType, FunctionType, GeneratorType, MethodType, ModuleType
from typing import Any

import numpy as np
import torch
from torch import nn

_NOT_ENTERED = (int, float, str, bytes, type(None), type, ModuleType, FrameType, GeneratorType)
_GRADIENT_HOOKS = {
    "_backward_hooks": "register_hook",
    "_post_accumulate_grad_hooks": "register_post_accumulate_grad_hook",
}


def _captured(function: FunctionType) -> list[Any]:
    """Nothing for a function that its module holds: that one is known by its identity, as a class is."""
    if getattr(sys.modules.get(function.__module__), function.__name__, None) is function:
        return []
    return [part for part in (function.__closure__, function.__defaults__, function.__kwdefaults__) if part]


def _parts(value: Any) -> list[Any]:
    if isinstance(value, FunctionType):
        return _captured(value)
    if isinstance(value, MethodType):
        return [value.__self__]
    if isinstance(value, torch.Tensor):
        return [vars(value) or None, *(getattr(value, hooks) for hooks in _GRADIENT_HOOKS)]
    if hasattr(type(value), "__deepcopy__") and not isinstance(value, nn.Module):
        return []
    return [getattr(value, "__dict__", None), *gc.get_referents(value)]


def reachable(root: Any) -> list[Any]:
    """The objects that `root` holds, however deeply. Classes, modules and globals are not entered."""
    found: dict[int, Any] = {}
    waiting = [root]
    while waiting:
        value = waiting.pop()
        if not isinstance(value, _NOT_ENTERED) and id(value) not in found:
            found[id(value)] = value
            waiting += _parts(value)
    return list(found.values())


def _touches_a_model(function: FunctionType) -> bool:
    return any(isinstance(part, nn.Module | torch.Tensor) for part in reachable(function))


def _cells_of(function: FunctionType) -> tuple[CellType, ...]:
    return function.__closure__ or ()


def _blank_function(function: FunctionType, memo: dict[int, Any]) -> FunctionType:
    cells = tuple(memo.setdefault(id(cell), CellType()) for cell in _cells_of(function))
    blank = FunctionType(function.__code__, function.__globals__, function.__name__, closure=cells)
    vars(blank).update(vars(function))
    return blank


def _fill_function(blank: FunctionType, function: FunctionType, memo: dict[int, Any]) -> None:
    blank.__defaults__ = copy.deepcopy(function.__defaults__, memo)
    blank.__kwdefaults__ = copy.deepcopy(function.__kwdefaults__, memo)
    for cell in _cells_of(function):
        if cell != CellType():  # a variable may not have been assigned yet
            content = cell.cell_contents
            memo[id(cell)].cell_contents = content if isinstance(content, ModuleType) else copy.deepcopy(content, memo)


def _fill_parameter(blank: nn.Parameter, weights: nn.Parameter, memo: dict[int, Any]) -> None:
    blank.grad = copy.deepcopy(weights.grad, memo)
    vars(blank).update(copy.deepcopy(vars(weights), memo))
    for hooks, register in _GRADIENT_HOOKS.items():
        registered = getattr(weights, hooks) or {}
        for hook in registered.values():
            getattr(blank, register)(copy.deepcopy(hook, memo))


def _follow_identities(parts: list[Any], memo: dict[int, Any]) -> None:
    """Code may file its state under `id(parameter)`. In the copy, that number has to be the copied parameter's."""
    renumbered = {id(part): id(memo[id(part)]) for part in parts if type(part) is nn.Parameter}
    for part in parts:
        if isinstance(part, dict | set | frozenset | list | tuple):
            for item in part:
                if type(item) is int and item in renumbered:
                    memo[id(item)] = renumbered[item]


def _follow_weak_references(parts: list[Any], memo: dict[int, Any]) -> None:
    held = {id(part) for part in parts}
    for part in parts:
        if type(part) is weakref.ref and id(part()) in held:
            memo[id(part)] = weakref.ref(copy.deepcopy(part(), memo))


def _blank(part: Any, memo: dict[int, Any], shares_logs: bool) -> Any:
    """An empty copy of a part that `copy.deepcopy` would get wrong; None for any other."""
    if isinstance(part, torch.optim.Optimizer):
        return object.__new__(type(part))
    if isinstance(part, FunctionType) and _captured(part):
        is_shared = shares_logs and not _touches_a_model(part)
        return None if is_shared else _blank_function(part, memo)
    if type(part) is nn.Parameter:
        # Copied as a tensor, it goes on sharing memory with its views.
        return nn.Parameter(copy.deepcopy(part.data, memo), part.requires_grad)
    return None


def _fill(blank: Any, part: Any, memo: dict[int, Any]) -> None:
    if isinstance(part, FunctionType):
        _fill_function(blank, part, memo)
    elif isinstance(part, nn.Parameter):
        _fill_parameter(blank, part, memo)
    else:
        vars(blank).update(copy.deepcopy(vars(part), memo))


def exact_copy(root: Any, shares_logs: bool = False) -> Any:
    """A deep copy that goes on as the original would, and never touches it.

    `copy.deepcopy` alone drops an optimizer's attributes and a parameter's hooks, and leaves closures and weak
    references (such as a scheduler's patch of `step`) pointing at the original. With `shares_logs`, a closure
    that holds no part of a model is shared, so that a hook still writes to its owner's list.
    """
    parts = reachable(root)
    memo: dict[int, Any] = {}
    unfilled = []
    for part in parts:
        blank = _blank(part, memo, shares_logs)
        if blank is not None:
            memo[id(part)] = blank
            unfilled.append(part)
        elif isinstance(part, torch.Tensor) and not part.is_leaf:
            memo[id(part)] = part.detach().clone()
    _follow_identities(parts, memo)
    _follow_weak_references(parts, memo)
    for part in unfilled:
        _fill(memo[id(part)], part, memo)
    return copy.deepcopy(root, memo)


def bytes_in(root: Any) -> int:
    """Of the arrays, and of the parameters' gradients."""
    arrays = [part for part in reachable(root) if isinstance(part, torch.Tensor | np.ndarray)]
    gradients = [part.grad for part in arrays if isinstance(part, nn.Parameter) and part.grad is not None]
    return sum(map(_bytes_of, [*arrays, *gradients]))


def _bytes_of(array: Any) -> int:
    return array._values().nbytes if getattr(array, "is_sparse", False) else array.nbytes
