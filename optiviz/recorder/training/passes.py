"""Which backward passes and clips belong to which optimizer's next update.

A loss belongs to the optimizers whose gradients its pass changed. It stops counting for one whose gradients are then
cleared, and for all once some optimizer has stepped on it and another pass has begun.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

import torch
from torch.optim import Optimizer

from .fetcher import Fetcher
from .gradients import Clip, with_gradients
from .losses import Loss
from .norms import fetch_norms
from .optimizers import Optimizers
from .settings import parameters_of

_MOST_WAITING = 100_000  # more passes or clips than this are no accumulation, but something done after training


class _Stamp(NamedTuple):
    """Tells whether a gradient has changed, without reading it."""

    identity: int
    version: int


Stamps = dict[int, _Stamp]  # by the parameter's id


def _gradients_of(optimizer: Optimizer) -> dict[int, torch.Tensor]:
    return with_gradients(parameters_of(getattr(optimizer, "param_groups", ())))


def _stamps(gradients: dict[int, torch.Tensor]) -> Stamps:
    return {key: _Stamp(id(gradient), gradient._version) for key, gradient in gradients.items()}


class _Account:
    """One optimizer's."""

    def __init__(self) -> None:
        self.losses: list[Loss] = []
        self.stamps: Stamps = {}

    def begin_pass(self, gradients: dict[int, torch.Tensor], fetcher: Fetcher) -> None:
        stamps = _stamps(gradients)
        if not gradients or len(self.losses) > _MOST_WAITING or any(loss.users for loss in self.losses[-1:]):
            self.losses = []
        elif self.losses and stamps != self.stamps:  # they may have been zeroed, or only clipped
            norms = fetch_norms(fetcher, list(gradients.values()))
            self.losses = [loss.void_if_all_zero(norms) for loss in self.losses]
        self.stamps = stamps

    def end_pass(self, gradients: dict[int, torch.Tensor], loss: Loss) -> set[int]:
        """Returns the parameters whose gradients it changed."""
        before = self.stamps
        self.stamps = _stamps(gradients)
        changed = {key for key, stamp in self.stamps.items() if before.get(key) != stamp}
        if changed:
            self.losses.append(loss)
        return changed


class Passes:
    """Those of one thread."""

    def __init__(self, optimizers: Optimizers) -> None:
        self.clips: list[Clip] = []  # in the order of the calls
        self._optimizers = optimizers
        self._accounts: WeakKeyDictionary[Optimizer, _Account] = WeakKeyDictionary()
        self._unclaimed: list[Loss] = []  # that reached no optimizer's gradients, as with master weights
        self._is_watching = True
        self._count = 0  # since the last step
        self._may_be_plain = True  # one pass for each step, which needs no watching

    def begin(self) -> None:
        self._count += 1
        self._may_be_plain = self._may_be_plain and self._count == 1
        self._is_watching = self._is_watching or self._optimizers.has_several or not self._may_be_plain
        if self._unclaimed and (self._unclaimed[-1].users or len(self._unclaimed) > _MOST_WAITING):
            self._unclaimed = []
        if self._is_watching:
            for optimizer in self._optimizers.of_this_thread():
                self._account_of(optimizer).begin_pass(_gradients_of(optimizer), self._optimizers.fetcher)

    def _account_of(self, optimizer: Optimizer) -> _Account:
        """A pass that was not watched is put down to it."""
        if optimizer not in self._accounts:
            account = self._accounts[optimizer] = _Account()
            account.losses = [loss for loss in self._unclaimed if loss.is_unwatched]
        return self._accounts[optimizer]

    def end(self, loss: Loss) -> bool:
        """Returns whether the pass may have reached an optimizer."""
        if not self._is_watching:
            loss.is_unwatched = True
            self._unclaimed.append(loss)
            self.clips = []
            return True
        changed = set()
        for optimizer in self._optimizers.of_this_thread():
            changed |= self._account_of(optimizer).end_pass(_gradients_of(optimizer), loss)
        if not self._optimizers.known:  # it may be a trial, before the optimizer is made
            self._unclaimed = []
        if not changed:
            self._unclaimed.append(loss)
        self.clips = [clip for clip in self.clips if changed and clip.keys.isdisjoint(changed)]
        return bool(changed)

    def add_clip(self, clip: Clip) -> None:
        if len(self.clips) > _MOST_WAITING:
            self.clips = []
        self.clips.append(clip)

    def take(self, optimizer: Optimizer) -> tuple[Sequence[Loss], Sequence[Clip]]:
        """For its step."""
        account = self._accounts.get(optimizer) if self._is_watching else None
        if account and account.losses:
            losses = account.losses
            account.losses = []
        elif self._unclaimed and id(optimizer) not in self._unclaimed[-1].users:
            losses = self._unclaimed.copy()
        else:
            losses = []
        for loss in losses + self._unclaimed:
            loss.users.add(id(optimizer))
        clips = self.clips
        if not losses:  # then no backward pass will come to clear them
            self.clips = []
        self._count = 0
        if self._is_watching and self._may_be_plain and len(self._accounts) == 1:
            self._is_watching = False
            self._accounts.clear()
        return losses, clips
