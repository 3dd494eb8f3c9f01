"""Copies of an optimizer's state in the host's memory, and the way back."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator
from enum import Enum
from numbers import Number
from typing import Any, NamedTuple

import torch

from ..training.fetcher import local

_UNCHANGING = (Number, str, bytes, type(None), Enum, torch.dtype, torch.device, torch.Size)


class CannotCopyError(Exception):
    pass


class Copy(NamedTuple):
    values: torch.Tensor
    device: torch.device


def _rebuilt(container: Any, convert: Callable[[Any], Any]) -> Any:
    if isinstance(container, dict):
        result = container.copy()
        result.update({key: convert(item) for key, item in container.items()})
        return result
    items = map(convert, container)
    return deque(items, container.maxlen) if isinstance(container, deque) else type(container)(items)


def _is_container(value: Any) -> bool:
    return isinstance(value, dict) or type(value) in (list, tuple, deque)


def tensors_in(value: Any) -> Iterator[torch.Tensor]:
    """Raises CannotCopyError for anything that might hide others."""
    if isinstance(value, Copy):
        yield value.values
    elif isinstance(value, torch.Tensor) and type(local(value).data) is torch.Tensor:
        yield local(value)
    elif _is_container(value):
        for item in value.values() if isinstance(value, dict) else value:
            yield from tensors_in(item)
    elif not isinstance(value, _UNCHANGING):
        raise CannotCopyError(f"a {type(value).__name__} among the weights or their state cannot be copied")


def copied(value: Any) -> Any:
    if isinstance(value, torch.Tensor):
        part = local(value)
        return Copy(part.detach().to("cpu", copy=True), part.device)
    return _rebuilt(value, copied) if _is_container(value) else value


def fits(copy: Copy, tensor: Any) -> bool:
    if not isinstance(tensor, torch.Tensor) or tensor.is_sparse:
        return False
    part = local(tensor)
    return part.shape == copy.values.shape and part.dtype == copy.values.dtype


def write_into(tensor: torch.Tensor, copy: Copy) -> None:
    """Through `data`, so that a graph that still holds the tensor does not raise."""
    local(tensor).data.copy_(copy.values)


def restored(saved: Any, current: Any) -> Any:
    """In place wherever the optimizer still has a tensor for it."""
    if isinstance(saved, Copy):
        if not fits(saved, current):
            return saved.values.to(saved.device, copy=True)
        write_into(current, saved)
        return current
    if isinstance(saved, dict) and isinstance(current, dict):
        items = {key: restored(item, current.get(key)) for key, item in saved.items()}
        current.clear()
        current.update(items)
        return current
    # A list's tensors are made anew, since L-BFGS keeps some of them under other names too.
    return _rebuilt(saved, lambda item: restored(item, None)) if _is_container(saved) else saved
