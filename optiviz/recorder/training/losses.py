"""The losses that have been backpropagated since the last update."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, Union

import torch

from .fetcher import Fetcher


class Change(NamedTuple):
    """The norms of some gradients after one pass, and before the next."""

    before: list[float]
    after: list[float]

    def is_a_zeroing(self) -> bool:
        return any(self.before) and not any(self.after)


class Loss:
    """Of one backward pass. Read it once the fetcher has delivered."""

    def __init__(self, fetcher: Fetcher, roots: Any, weights: Any, scale: torch.Tensor | None) -> None:
        self.terms = fetcher.fetch(as_sequence(roots) if weights is None else _weighted(roots, weights))
        self.scale = [] if scale is None else fetcher.fetch([scale])  # a scaler's factor, if there was one
        self.users: set[int] = set()  # the ids of the optimizers that have stepped on it
        self.is_unwatched = False  # so that it is not known whose gradients it reached
        self.is_scalar = weights is None or all(root.numel() == 1 for root in _tensors_among(roots))


Entry = Union[Loss, Change]  # of what has happened to an optimizer's gradients, in order


def total(entries: Sequence[Entry]) -> float | None:
    """Of the losses since the last zeroing."""
    losses: list[Loss] = []
    for entry in entries:
        if isinstance(entry, Loss):
            losses.append(entry)
        elif entry.is_a_zeroing():
            losses = []
    if len(losses) > 1:  # beside a scalar loss, a pass from a whole tensor only carries its gradient further back
        losses = [loss for loss in losses if loss.is_scalar] or losses
    value = 0.0
    for loss in losses:
        value += sum(loss.terms) / loss.scale[0] if loss.scale else sum(loss.terms)
    return value if losses else None


def _tensors_among(roots: Any) -> Iterator[torch.Tensor]:
    return (root for root in as_sequence(roots) if isinstance(root, torch.Tensor))


def as_sequence(tensors: Any) -> Sequence[Any]:
    return tensors if isinstance(tensors, (list, tuple)) else [tensors]


def _weighted(roots: Any, weights: Any) -> Iterator[torch.Tensor]:
    """`root.backward(weight)` differentiates the sum of their product."""
    for root, weight in zip(as_sequence(roots), as_sequence(weights)):
        if isinstance(root, torch.Tensor):
            yield root if weight is None else (root.detach() * weight.detach().to(root.device)).sum().real
