"""One rank's snapshots, within a budget of memory."""

from __future__ import annotations

import os
import time
from collections.abc import Iterable
from typing import Any, NamedTuple
from weakref import WeakSet

from torch.nn import Module
from torch.optim import Optimizer

from ..switch import described
from ..training.names import outermost_modules
from ..training.settings import parameters_of
from .copies import CannotCopyError
from .snapshot import Contents, Snapshot
from .steered import SteeredOptimizers

BUDGET_VARIABLE = "OPTIVIZ_SNAPSHOT_MB"
_USUAL_MEGABYTES = "1000"
_MEGABYTE = 1_000_000
_MOST_SNAPSHOTS = 64
_LEAST_THAT_FIT = 2  # the last good one stays while the next is copied


class Taken(NamedTuple):
    kept: list[int]  # the steps of all that there are now
    obstacle: str  # to this one
    seconds: float


def least_missed(steps: list[int], now: int) -> int:
    """The one whose loss leaves the smallest gap for its age. The first and the latest are the last to go."""

    def gap_for_its_age(place: int) -> float:
        return (steps[place + 1] - steps[place - 1]) / (now - steps[place])

    return steps[min(range(1, len(steps) - 1), key=gap_for_its_age, default=0)]


class Snapshots:
    """They go by the count of all optimizers' steps."""

    def __init__(self, made: Iterable[Optimizer], steered: SteeredOptimizers) -> None:
        self.scalers: WeakSet[Any] = WeakSet()
        self._made = made
        self._steered = steered
        self._kept: dict[int, Snapshot] = {}
        self._models: WeakSet[Module] = WeakSet()
        self._keys: set[int] = set()  # of the parameters for which those were found

    def _find_models(self, optimizers: list[Optimizer]) -> None:
        """It takes tens of milliseconds, once."""
        keys = {id(parameter) for optimizer in optimizers for parameter in parameters_of(optimizer.param_groups)}
        if not keys <= self._keys:
            self._keys = keys
            models = outermost_modules()
            self._models = WeakSet(each for each in models if not keys.isdisjoint(map(id, Module.parameters(each))))

    def usable(self) -> list[int]:
        if len(self._steered.threads) > 1:
            self._kept = {}
        stepped = list(self._steered.all)
        # An older one covers no more than a newer one does.
        while self._kept and not self._kept[min(self._kept)].covers(stepped):
            del self._kept[min(self._kept)]
        return list(self._kept)

    def keep_only(self, steps: list[int]) -> None:
        self._kept = {step: snapshot for step, snapshot in self._kept.items() if step in steps}

    def take(self, now: int, ranks: int) -> Taken:
        optimizers = [each for each in self._made if hasattr(each, "param_groups")]
        self._find_models(optimizers)
        started = time.perf_counter()
        self.usable()
        try:
            obstacle = self._add(now, Contents(optimizers, self._models, self.scalers), ranks)
        except CannotCopyError as error:
            obstacle = str(error)
        except (MemoryError, RuntimeError, ValueError) as error:
            obstacle = f"the weights could not be copied ({described(error)})"
        return Taken(list(self._kept), obstacle, time.perf_counter() - started)

    def _add(self, now: int, contents: Contents, ranks: int) -> str:
        """Returns any obstacle."""
        if len(self._steered.threads) > 1:
            return "the script trains in several threads, so its weights are never still"
        megabytes = os.environ.get(BUDGET_VARIABLE, _USUAL_MEGABYTES)
        if not megabytes.isdecimal():
            return f"{BUDGET_VARIABLE} must be a whole number of megabytes"
        budget = int(megabytes) * _MEGABYTE // ranks
        if _LEAST_THAT_FIT * contents.size > budget:
            needed = -(-_LEAST_THAT_FIT * contents.size * ranks // _MEGABYTE)
            return f"this model's snapshots do not fit in {megabytes} MB; start it with {BUDGET_VARIABLE}={needed}"
        self._make_room(budget - contents.size, now)
        snapshot = Snapshot(contents)
        is_worse = bool(self._kept) and snapshot.broken_tensors > self._kept[max(self._kept)].broken_tensors
        if snapshot.has_nan_weights or is_worse:
            return "the weights or their state are not finite"
        self._kept[now] = snapshot
        return ""

    def _make_room(self, most_bytes: int, now: int) -> None:
        while len(self._kept) >= _MOST_SNAPSHOTS or sum(each.size for each in self._kept.values()) > most_bytes:
            del self._kept[least_missed(list(self._kept), now)]

    def restore(self, step: int) -> None:
        self._kept[step].restore(self._steered.all)
