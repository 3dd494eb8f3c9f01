"""A range test's view of the script's loss."""

from __future__ import annotations

from typing import Any

import torch

from ..training.fetcher import Fetcher
from ..training.losses import Loss, total
from ..training.optimizers import has_a_process_group
from ..training.scaling import Scaling
from .breaking import BreakWatch


def _as_the_first_rank_says(answer: bool, device: torch.device) -> bool:
    """Each rank has a loss of its own, and all have to stop at one step."""
    if not has_a_process_group():
        return answer
    shared = torch.tensor([float(answer)], device=device)
    torch.distributed.broadcast(shared, 0)
    return bool(shared.item())


class Sweep:
    def __init__(self) -> None:
        self.scaling = Scaling()
        self._fetcher = Fetcher()
        self._losses: list[Loss] = []
        self._has_heard_a_closure = False

    def hear(self, roots: Any, weights: Any, is_in_a_step: bool) -> None:
        if not self._has_heard_a_closure:  # the update's loss is its closure's first
            self._losses.append(Loss(self._fetcher, roots, weights, self.scaling.factor_in(roots)))
        self._has_heard_a_closure = is_in_a_step

    def has_broken(self, watch: BreakWatch, device: torch.device) -> bool:
        """After an update."""
        self._fetcher.collect(waits=True)
        loss = total(self._losses)
        self._losses = []
        self._has_heard_a_closure = False
        self.scaling.stepped()
        return _as_the_first_rank_says(loss is not None and watch.has_broken_with(loss), device)
