"""The losses that have been backpropagated since the last update."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch

from .fetcher import Fetcher


class Loss(NamedTuple):
    """Of one backward pass."""

    terms: list[float]
    scale: list[float]  # a scaler's factor, if there was one

    @property
    def value(self) -> float:
        return sum(self.terms) / self.scale[0] if self.scale else sum(self.terms)


def total(losses: Sequence[Loss]) -> float | None:
    return sum(loss.value for loss in losses) if losses else None


def as_sequence(tensors: Any) -> Sequence[Any]:
    return tensors if isinstance(tensors, (list, tuple)) else [tensors]


def _term(root: torch.Tensor, weight: torch.Tensor | None) -> torch.Tensor:
    """`root.backward(weight)` differentiates the sum of their product."""
    return root if weight is None else (root.detach() * weight.detach().to(root.device)).sum().real


def fetch_loss(fetcher: Fetcher, roots: Any, weights: Any, scale: torch.Tensor | None) -> Loss:
    roots = as_sequence(roots)
    weights = [None] * len(roots) if weights is None else as_sequence(weights)
    terms = [_term(root, weight) for root, weight in zip(roots, weights) if isinstance(root, torch.Tensor)]
    return Loss(fetcher.fetch(terms), [] if scale is None else fetcher.fetch([scale]))
