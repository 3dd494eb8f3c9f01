"""Where in a forward pass the numbers stopped being finite."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch

from .graph import (
    LAYERS,
    Node,
    all_saved,
    inputs_of,
    is_readable,
    leaves_among,
    nearest_parameter,
    nodes_of,
    operation_of,
)

_MAY_HOLD_INFINITIES = ("mask", "bias", "logsumexp")  # an attention's, by the ends of their names
_TARGETS = "target"
_OPERATIONS_IN_A_LOSS = 8
_UNSAFE = ("Log", "Log2", "Log10", "Log1P", "Sqrt", "Rsqrt", "Pow", "Div", "Reciprocal", "Exp", "Acos", "Asin", "Atanh")


class Origin(NamedTuple):
    place: str  # "input", "targets", "weights", "before" or "after" a layer, or "loss" if all before that is finite
    layer: int | None  # the id of one of its parameters
    operation: str = ""  # one that can give such numbers, if it is the likely source


def _is_broken(name: str, tensor: torch.Tensor) -> bool:
    if not tensor.is_floating_point():
        return False
    return bool(tensor.isnan().any() if name.endswith(_MAY_HOLD_INFINITIES) else not tensor.isfinite().all())


def _suspect(nodes: Sequence[Node]) -> str:
    """Their unsafe operation, if they have just one."""
    unsafe = {operation_of(node) for node in nodes} & set(_UNSAFE)
    return unsafe.pop().lower() if len(unsafe) == 1 else ""


def origin_of(roots: Sequence[Any]) -> Origin | None:
    """It waits for the figures, so it is for tensors on the CPU. None if the graph shows nothing."""
    nodes = nodes_of(roots)
    for leaf in leaves_among(nodes):
        if type(leaf) is torch.nn.Parameter and is_readable(leaf.detach()) and _is_broken("", leaf.detach()):
            return Origin("weights", id(leaf))
    operations = sorted((node for node in nodes if not hasattr(node, "variable")), key=lambda node: node._sequence_nr())
    has_read = False
    for node in operations:
        tensors = list(all_saved(node))
        broken = [name for name, tensor in tensors if _is_broken(name, tensor)]
        if broken:
            return _origin_at(node, broken, is_first=not has_read)
        has_read = has_read or bool(tensors)
    return (
        Origin("loss", nearest_parameter(operations[-1]), _suspect(operations[-_OPERATIONS_IN_A_LOSS:]))
        if has_read
        else None
    )


def _origin_at(node: Node, broken: list[str], is_first: bool) -> Origin:
    layer = nearest_parameter(node)
    if broken == [_TARGETS]:
        return Origin("targets", None)
    if is_first and "result" not in broken:
        return Origin("input", layer)
    if broken == ["result"]:
        return Origin("after", layer, _suspect([node]))
    return Origin("before" if operation_of(node).endswith(LAYERS) else "after", layer, _suspect(inputs_of(node)))
