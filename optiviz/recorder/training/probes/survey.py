"""What the graph of one backward pass shows of the model."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch

from .graph import (
    CHANNELS_FIRST,
    CHANNELS_LAST,
    Node,
    behind,
    inputs_of,
    leaves_among,
    nearest_parameter,
    nodes_of,
    operation_of,
    saved,
)
from .guess import CRITERIA, loss_over_guess

# A loss, and the squashing that it does by itself.
_SQUASHED_BY = {"LogSoftmax": "Softmax", "BinaryCrossEntropyWithLogits": "Sigmoid"}
_REARRANGEMENTS = {
    "View", "UnsafeView", "Reshape", "ReshapeAlias", "Clone", "ToCopy", "Transpose", "T", "Permute", "Slice", "Select",
    "Index", "Squeeze", "Unsqueeze", "Alias", "Div",
}  # fmt: skip


class Activity(NamedTuple):
    """Of the ReLUs after one layer."""

    fired: torch.Tensor  # for each unit, whether it did for any row
    rows: int


class Squashing(NamedTuple):
    operation: str
    after: int | None  # the id of a parameter of the layer before it


def _only_rearranges(node: Node) -> bool:
    return operation_of(node) in _REARRANGEMENTS and len(inputs_of(node)) == 1


def _second_squashing(node: Node) -> Squashing | None:
    own = _SQUASHED_BY[operation_of(node)]
    outputs, _ = node.next_functions[0]
    *_, source = behind([outputs], _only_rearranges) if outputs else [None]
    return Squashing(own.lower(), nearest_parameter(source)) if operation_of(source) == own else None


def _axis_of_units(relu: Node) -> int:
    """By the last layer before it."""
    for node in behind([relu]):
        operation = operation_of(node)
        if operation.endswith(CHANNELS_FIRST):
            return 1
        if operation.endswith(CHANNELS_LAST):
            break
    return -1


def _activity(relu: Node) -> Activity | None:
    outputs = saved(relu, "result")
    if outputs is None:
        return None
    if outputs.dim() < 2:
        return Activity(outputs.flatten() != 0, rows=1)
    axis = _axis_of_units(relu) % outputs.dim()
    peaks = outputs.amax([other for other in range(outputs.dim()) if other != axis])
    return Activity(peaks != 0, outputs.numel() // len(peaks))


class Survey:
    """Made before the pass, which frees what the graph has saved."""

    def __init__(self, roots: Sequence[Any]) -> None:
        nodes = nodes_of(roots)
        leaves = leaves_among(nodes)
        self.parameters = [leaf for leaf in leaves if isinstance(leaf, torch.nn.Parameter)]
        self.keys = set(map(id, leaves))
        self.squashing: Squashing | None = None
        self.activities: list[tuple[int, Activity]] = []  # each with the id of a parameter of the layer before
        criteria = []
        for node in nodes:
            operation = operation_of(node)
            if operation == "Relu":
                self._add_activity(node)
            if operation in _SQUASHED_BY:
                self.squashing = self.squashing or _second_squashing(node)
            if operation in CRITERIA:
                criteria.append(node)
        self.loss_over_guess = loss_over_guess(criteria[0]) if len(criteria) == 1 else None

    def _add_activity(self, relu: Node) -> None:
        layer = nearest_parameter(relu)
        activity = _activity(relu)
        if layer is not None and activity is not None:
            self.activities.append((layer, activity))
