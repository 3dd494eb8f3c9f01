"""Which losses carry a GradScaler's factor."""

from __future__ import annotations

import weakref
from collections import deque
from typing import Any

import torch

from .losses import as_sequence

_MOST_REMEMBERED = 16


class Scaling:
    def __init__(self) -> None:
        self.is_in_use = False
        self._results: deque[tuple[weakref.ref[Any], torch.Tensor]] = deque(maxlen=_MOST_REMEMBERED)
        self._latest: torch.Tensor | None = None  # for a loss that is worked out from a scaled one

    def scaled(self, scaler: Any, result: Any) -> None:
        self.is_in_use = True
        self._latest = scaler._scale
        for tensor in as_sequence(result):
            if isinstance(tensor, torch.Tensor):
                self._results.append((weakref.ref(tensor), scaler._scale))

    def stepped(self) -> None:
        self._latest = None

    def factor_in(self, roots: Any) -> torch.Tensor | None:
        for root in as_sequence(roots):
            for result, factor in self._results:
                if result() is root:
                    self._latest = None
                    return factor
        return self._latest
