"""Which backward passes and clips belong to which optimizer's next update.

A loss belongs to the optimizers whose gradients its pass changed. It stops counting for one whose gradients are then
cleared. It also stops once it shows itself to be another's, as a generator's does to the critic that it went through:
that other has stepped on it, and the next pass does not reach that other.
"""

from __future__ import annotations

import heapq
from collections.abc import Sequence, Set
from weakref import WeakKeyDictionary

import torch
from torch.optim import Optimizer

from .fetcher import Fetcher, local
from .gradients import Clip, with_gradients
from .losses import Change, Entry, Loss
from .norms import fetch_norms
from .optimizers import Optimizers
from .settings import parameters_of

_WITNESSES = 6  # the smallest gradients that a pass changed, whose norms tell whether all were zeroed later
_MOST_WAITING = 5000  # more passes or clips than this are no accumulation, but something done after training


# By the parameter's id, its gradient's id and version, which tell whether that has changed without reading it.
Stamps = dict[int, tuple[int, int]]


def _gradients_of(optimizer: Optimizer) -> dict[int, torch.Tensor]:
    return with_gradients(parameters_of(getattr(optimizer, "param_groups", ())))


def _stamps(gradients: dict[int, torch.Tensor]) -> Stamps:
    return {key: (id(gradient), local(gradient)._version) for key, gradient in gradients.items()}


def _is_sharded(optimizer: Optimizer) -> bool:
    return any(local(parameter) is not parameter for parameter in parameters_of(optimizer.param_groups)[:1])


class _Account:
    """One optimizer's."""

    def __init__(self, losses: list[Loss], fetcher: Fetcher) -> None:
        self.entries: list[Entry] = [*losses]
        self._fetcher = fetcher
        self._stamps: Stamps = {}
        self._changed: list[int] = []  # by the last pass that changed any
        self._witnesses: list[int] = []
        self._witnessed_norms = [1.0]  # as the last pass left them

    def begin_pass(self, gradients: dict[int, torch.Tensor]) -> None:
        """`grad.data.zero_()` changes no stamp, so only values can show it."""
        self._stamps = _stamps(gradients)
        if not gradients or len(self.entries) > 2 * _MOST_WAITING:
            self.entries = []
        elif self.entries:
            witnesses = [gradients[key] for key in self._witnesses or gradients if key in gradients]
            self.entries.append(Change(self._witnessed_norms, fetch_norms(self._fetcher, witnesses)))

    def add(self, loss: Loss, reached: Set[int]) -> None:
        """`reached` has the ids of all the optimizers that its pass did."""
        self.entries = [entry for entry in self.entries if isinstance(entry, Change) or entry.users <= reached]
        self.entries.append(loss)

    def changed_by_the_pass(self, gradients: dict[int, torch.Tensor]) -> list[int]:
        changed = [key for key, stamp in _stamps(gradients).items() if self._stamps.get(key) != stamp]
        if changed and changed != self._changed:
            self._changed = changed
            self._witnesses = heapq.nsmallest(_WITNESSES, changed, key=lambda key: gradients[key].numel())
        if changed:
            self._witnessed_norms = fetch_norms(self._fetcher, [gradients[key] for key in self._witnesses])
        return changed


class Passes:
    """Those of one thread."""

    def __init__(self, optimizers: Optimizers) -> None:
        self.clips: list[Clip] = []  # in the order of the calls
        self._optimizers = optimizers
        self._accounts: WeakKeyDictionary[Optimizer, _Account] = WeakKeyDictionary()
        self._unclaimed: list[Loss] = []  # that reached no optimizer's gradients, as with master weights
        self._is_watching = True
        self.count_taken = 1  # by the last step
        self._count = 0  # since then
        self._may_be_plain = True  # one pass for each step, which needs no watching

    def begin(self) -> None:
        self._count += 1
        self._may_be_plain = self._may_be_plain and self._count == 1
        self._is_watching = self._is_watching or self._optimizers.has_several or not self._may_be_plain
        if self._unclaimed and (self._unclaimed[-1].users or len(self._unclaimed) > _MOST_WAITING):
            self._unclaimed = []
        if self._is_watching:
            for optimizer in self._optimizers.of_this_thread():
                self._account_of(optimizer).begin_pass(_gradients_of(optimizer))

    def _account_of(self, optimizer: Optimizer) -> _Account:
        """A pass that was not watched is put down to it."""
        if optimizer not in self._accounts:
            unwatched = [loss for loss in self._unclaimed if loss.is_unwatched]
            self._accounts[optimizer] = _Account(unwatched, self._optimizers.fetcher)
        return self._accounts[optimizer]

    def end(self, loss: Loss) -> bool:
        """Returns whether the pass may have reached an optimizer."""
        if not self._is_watching:
            loss.is_unwatched = True
            self._unclaimed.append(loss)
            self.clips = []
            return True
        changed: set[int] = set()
        reached = {}
        for optimizer in self._optimizers.of_this_thread():
            account = self._account_of(optimizer)
            if keys := account.changed_by_the_pass(_gradients_of(optimizer)):
                changed.update(keys)
                reached[id(optimizer)] = account
        for account in reached.values():
            account.add(loss, reached.keys())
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

    def take(self, optimizer: Optimizer) -> tuple[Sequence[Entry], Sequence[Clip]]:
        """For its step."""
        account = self._accounts.get(optimizer) if self._is_watching else None
        entries: list[Entry] = []
        if account and account.entries:
            entries = account.entries
            account.entries = []
            if self._unclaimed and _is_sharded(optimizer):  # its gradients appear only with the last pass
                entries += [loss for loss in self._unclaimed if not (loss.users or loss.is_unwatched)]
        elif self._unclaimed and id(optimizer) not in self._unclaimed[-1].users:
            entries += self._unclaimed
        for entry in (*entries, *self._unclaimed):
            if isinstance(entry, Loss):
                entry.users.add(id(optimizer))
        clips = self.clips
        if not entries:  # then no backward pass will come to clear them
            self.clips = []
        self.count_taken = self._count
        self._count = 0
        if self._is_watching and self._may_be_plain and len(self._accounts) == 1:
            self._is_watching = False
            self._accounts.clear()
        return entries, clips
