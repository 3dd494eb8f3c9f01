"""Whether an update's gradients were cleared since the update before."""

from __future__ import annotations

from collections.abc import Sequence

import torch

from ..fetcher import Fetcher
from ..gradients import with_gradients
from ..norms import fetch_norms


class Uncleared:
    """Made just after an update. Only values can show a clearing, since `grad.data.zero_()` leaves no other trace."""

    def __init__(self, fetcher: Fetcher) -> None:
        self.keys: set[int] | None = None  # of the parameters whose gradients no pass has yet found cleared
        self._fetcher = fetcher

    def begin_pass(self, parameters: Sequence[torch.Tensor]) -> None:
        suspects = parameters if self.keys is None else [each for each in parameters if id(each) in self.keys]
        gradients = with_gradients(suspects)
        self.keys = set(gradients)
        self._fetcher.then(self._acquit, list(gradients), fetch_norms(self._fetcher, list(gradients.values())))

    def _acquit(self, keys: list[int], norms: list[float]) -> None:
        assert self.keys is not None
        self.keys -= {key for key, norm in zip(keys, norms) if norm == 0}
