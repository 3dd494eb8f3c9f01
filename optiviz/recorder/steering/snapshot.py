"""The weights, buffers and optimizers' state after one update."""

from __future__ import annotations

import math
import weakref
from collections.abc import Collection, Iterable, Mapping
from typing import Any, NamedTuple

import torch
from torch.nn import Module
from torch.optim import Optimizer

from ..training.settings import parameters_of
from .copies import copied, fits, restored, tensors_in, write_into
from .steered import Steered

_NOT_STATE = ("params", "lr")  # among a group's settings


def _is_state(module: Module, name: str, buffer: torch.Tensor) -> bool:
    """Rather than a cache or a constant, which a checkpoint would not hold or could not be written to."""
    is_expanded = any(stride == 0 and size > 1 for stride, size in zip(buffer.stride(), buffer.shape))
    return name not in module._non_persistent_buffers_set and not (is_expanded or buffer.is_inference())


class _OfOptimizer(NamedTuple):
    optimizer: weakref.ref[Optimizer]
    keys: list[int]  # the ids of its parameters
    states: Any  # by `_key_for`
    groups: Any


def _states_of(optimizer: Optimizer) -> dict[Any, Any]:
    return {_key_for(owner): state for owner, state in optimizer.state.items()}


def _key_for(owner: Any) -> Any:
    """One that keeps no parameter alive."""
    return (torch.Tensor, id(owner)) if isinstance(owner, torch.Tensor) else owner


def _numbers_in_groups(optimizer: Optimizer) -> list[dict[str, Any]]:
    return [
        {name: value for name, value in group.items() if isinstance(value, (int, float, torch.Tensor))}
        for group in optimizer.param_groups
    ]


class Contents:
    """What a snapshot would hold, as it is in the script now."""

    def __init__(self, optimizers: Iterable[Optimizer], models: Iterable[Module], scalers: Iterable[Any]) -> None:
        self.optimizers = list(optimizers)
        held = {id(each): each for optimizer in self.optimizers for each in parameters_of(optimizer.param_groups)}
        self.weights = list(held.values())
        modules = {id(module): module for model in models for module in Module.modules(model)}
        self.buffers = [
            (module, name, buffer)
            for module in modules.values()
            for name, buffer in module._buffers.items()
            if buffer is not None and not buffer.is_sparse and _is_state(module, name, buffer)
        ]
        self.buffers += [(scaler, "_scale", scaler._scale) for scaler in scalers if scaler._scale is not None]
        everything = [self.weights, [buffer for *_, buffer in self.buffers], [each.state for each in self.optimizers]]
        self.size = sum(tensor.numel() * tensor.element_size() for tensor in tensors_in(everything))


def _sums(copies: Any) -> list[float]:
    """One NaN or infinity shows in a tensor's sum."""
    tensors = (tensor for tensor in tensors_in(copies) if tensor.is_floating_point())
    return [(tensor if tensor.element_size() > 2 else tensor.float()).sum().item() for tensor in tensors]


class Snapshot:
    """It keeps nothing of the script's alive."""

    def __init__(self, contents: Contents) -> None:
        self.size = contents.size
        self._weights = [(weakref.ref(weight), copied(weight)) for weight in contents.weights]
        self._buffers = [(weakref.ref(owner), name, copied(buffer)) for owner, name, buffer in contents.buffers]
        self._optimizers = [
            _OfOptimizer(
                weakref.ref(optimizer),
                list(map(id, parameters_of(optimizer.param_groups))),
                copied(_states_of(optimizer)),
                copied(_numbers_in_groups(optimizer)),
            )
            for optimizer in contents.optimizers
        ]
        weights = _sums([copy for _, copy in self._weights])
        others = _sums([[copy for *_, copy in self._buffers], [each.states for each in self._optimizers]])
        self.has_nan_weights = any(map(math.isnan, weights))
        # A buffer may be a mask of infinities.
        self.broken_tensors = sum(not math.isfinite(each) for each in weights) + sum(map(math.isnan, others))

    def covers(self, optimizers: Collection[Optimizer]) -> bool:
        """Not once the script steps a new optimizer, or has added or replaced parameters."""
        keys = {id(each.optimizer()): each.keys for each in self._optimizers}
        if any(keys.get(id(each)) != list(map(id, parameters_of(each.param_groups))) for each in optimizers):
            return False
        return all(weight() is None or fits(copy, weight()) for weight, copy in self._weights)

    def restore(self, steered: Mapping[Optimizer, Steered]) -> None:
        for reference, copy in self._weights:
            if (weight := reference()) is not None:
                write_into(weight, copy)
        for owner, name, copy in self._buffers:
            buffer = getattr(owner(), name, None)
            if buffer is not None and fits(copy, buffer):
                write_into(buffer, copy)
        for saved in self._optimizers:
            if (optimizer := saved.optimizer()) is not None:
                _restore_state(optimizer, saved)
                _restore_groups(optimizer, saved, steered[optimizer].state_in_groups if optimizer in steered else ())


def _restore_state(optimizer: Optimizer, saved: _OfOptimizer) -> None:
    owners = {_key_for(parameter): parameter for parameter in parameters_of(optimizer.param_groups)}
    owners.update({_key_for(owner): owner for owner in optimizer.state})
    states = restored(saved.states, _states_of(optimizer))
    optimizer.state.clear()
    optimizer.state.update({owners.get(key, key): state for key, state in states.items()})


def _restore_groups(optimizer: Optimizer, saved: _OfOptimizer, names: Collection[str]) -> None:
    for group, numbers in zip(optimizer.param_groups, saved.groups):
        for name in set(names).difference(_NOT_STATE):
            if name in numbers:
                group[name] = restored(numbers[name], group.get(name))
            elif isinstance(group.get(name), (int, float, torch.Tensor)):  # it came with the first step
                del group[name]
