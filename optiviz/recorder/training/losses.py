"""The losses that have been backpropagated since the last update."""

from __future__ import annotations

import copy
from collections.abc import Iterator, Sequence
from typing import Any

import torch

from .fetcher import Fetcher


class Loss:
    """Of one backward pass. Read it once the fetcher has delivered."""

    def __init__(self, fetcher: Fetcher, roots: Any, weights: Any, scale: torch.Tensor | None) -> None:
        self.terms = fetcher.fetch(as_sequence(roots) if weights is None else _weighted(roots, weights))
        self.scale = [] if scale is None else fetcher.fetch([scale])  # a scaler's factor, if there was one
        self.users: set[int] = set()  # the ids of the optimizers that have stepped on it
        self.is_unwatched = False  # so that it is not known whose gradients it reached
        self.later_norms: tuple[list[float], ...] = ()

    def void_if_all_zero(self, norms: list[float]) -> Loss:
        """The same loss, except that it counts for nothing if these norms of later gradients all come to 0."""
        doubted = copy.copy(self)
        doubted.later_norms += (norms,)
        return doubted


def total(losses: Sequence[Loss]) -> float | None:
    value = 0.0
    for loss in losses:
        if all(map(any, loss.later_norms)):
            value += sum(loss.terms) / loss.scale[0] if loss.scale else sum(loss.terms)
    return value if losses else None


def as_sequence(tensors: Any) -> Sequence[Any]:
    return tensors if isinstance(tensors, (list, tuple)) else [tensors]


def _weighted(roots: Any, weights: Any) -> Iterator[torch.Tensor]:
    """`root.backward(weight)` differentiates the sum of their product."""
    for root, weight in zip(as_sequence(roots), as_sequence(weights)):
        if isinstance(root, torch.Tensor):
            yield root if weight is None else (root.detach() * weight.detach().to(root.device)).sum().real
