"""Reads the graph that a forward pass has left, which needs no hook and sees functions as well as modules."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import torch

from ..fetcher import local

Node = Any  # torch's classes of node have no common base

# Operations with weights, by the ends of their names.
CHANNELS_FIRST = ("Convolution", "BatchNorm", "GroupNorm")
CHANNELS_LAST = ("Addmm", "Mm", "LayerNorm")
LAYERS = CHANNELS_FIRST + CHANNELS_LAST


def inputs_of(node: Node) -> list[Node]:
    return [earlier for earlier, _ in node.next_functions if earlier is not None]


def behind(starts: Sequence[Node], passes: Callable[[Node], bool] | None = None) -> Iterator[Node]:
    """These nodes and all that they depend on, nearest first. It goes only through those that `passes` allows."""
    waiting = list(starts)
    seen = set(waiting)
    for node in waiting:
        yield node
        if passes is None or passes(node):
            for earlier, _ in node.next_functions:
                if earlier is not None and earlier not in seen:
                    seen.add(earlier)
                    waiting.append(earlier)


def nodes_of(roots: Sequence[Any]) -> list[Node]:
    return list(behind([root.grad_fn for root in roots if getattr(root, "grad_fn", None)]))


def leaves_among(nodes: Sequence[Node]) -> list[torch.Tensor]:
    """The tensors that a backward pass gives gradients to, roughly in the order of their use."""
    return [node.variable for node in reversed(nodes) if hasattr(node, "variable")]


def operation_of(node: Node) -> str:
    """Such as Softmax."""
    return type(node).__name__.partition("Backward")[0]


def nearest_parameter(node: Node) -> int | None:
    """The id of one in the last layer before this node."""
    leaves = (getattr(each, "variable", None) for each in behind([node]))
    return next((id(leaf) for leaf in leaves if isinstance(leaf, torch.nn.Parameter)), None)


def is_readable(tensor: torch.Tensor) -> bool:
    if type(tensor) is not torch.Tensor or tensor.layout is not torch.strided or tensor.is_nested:
        return False
    return bool(tensor.numel() and tensor.untyped_storage().size())  # FSDP empties what it does not need now


def saved(node: Node, name: str) -> torch.Tensor | None:
    """None unless it can be read with no effect: under a checkpoint, reading would run the forward pass again."""
    if getattr(getattr(node, f"_raw_saved_{name}", None), "unpack_hook", "unknown") is not None:
        return None
    try:
        tensor = getattr(node, f"_saved_{name}")
    except RuntimeError:  # it was freed or changed, which the backward pass will report
        return None
    if tensor is None:
        return None
    tensor = local(tensor.detach())
    return tensor if is_readable(tensor) else None


def all_saved(node: Node) -> Iterator[tuple[str, torch.Tensor]]:
    for attribute in dir(node):
        name = attribute.removeprefix("_raw_saved_")
        tensor = saved(node, name) if name != attribute else None
        if tensor is not None:
            yield name, tensor
