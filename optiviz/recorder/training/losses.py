"""The losses that have been backpropagated since the last update."""

from __future__ import annotations

import copy
from collections.abc import Iterator, Sequence
from typing import Any

import torch

from .fetcher import Fetcher


class Loss:
    """Of one backward pass. Read its value once the fetcher has delivered."""

    def __init__(self, fetcher: Fetcher, roots: Any, weights: Any, scale: torch.Tensor | None) -> None:
        self._terms = fetcher.fetch(as_sequence(roots) if weights is None else _weighted(roots, weights))
        self.scale = [] if scale is None else fetcher.fetch([scale])  # a scaler's factor, if there was one
        self.users: list[int] = []  # the ids of the optimizers that have stepped on it
        self.is_unwatched = False  # so that it is not known whose gradients it reached
        self._later_norms: tuple[list[float], ...] = ()

    @property
    def is_used(self) -> bool:
        return bool(self.users)

    def void_if_all_zero(self, norms: list[float]) -> Loss:
        """The same loss, except that it counts for nothing if these norms of later gradients all come to 0."""
        doubted = copy.copy(self)
        doubted._later_norms += (norms,)
        return doubted

    @property
    def value(self) -> float:
        if not all(map(any, self._later_norms)):
            return 0.0
        return sum(self._terms) / self.scale[0] if self.scale else sum(self._terms)


def total(losses: Sequence[Loss]) -> float | None:
    return sum([loss.value for loss in losses]) if losses else None


def as_sequence(tensors: Any) -> Sequence[Any]:
    return tensors if isinstance(tensors, (list, tuple)) else [tensors]


def _weighted(roots: Any, weights: Any) -> Iterator[torch.Tensor]:
    """`root.backward(weight)` differentiates the sum of their product."""
    for root, weight in zip(as_sequence(roots), as_sequence(weights)):
        if isinstance(root, torch.Tensor):
            yield root if weight is None else (root.detach() * weight.detach().to(root.device)).sum().real
