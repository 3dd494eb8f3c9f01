"""The script's optimizers, and the run that each is recorded as. All threads share this."""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Iterable
from dataclasses import dataclass
from weakref import WeakKeyDictionary, WeakSet

import torch
from torch.optim import Optimizer

from ..format import MOST_RUNS
from ..patches import Function
from ..runs import Runs
from .by_hand import ByHand
from .fetcher import Fetcher
from .settings import HasGroups, parameters_of
from .state import rule_of
from .update import Optimization

HAS_CUDA = torch.backends.cuda.is_built()


def is_capturing_a_graph() -> bool:
    return torch.cuda.is_initialized() and torch.cuda.is_current_stream_capturing()


def has_a_process_group() -> bool:
    return torch.distributed.is_available() and torch.distributed.is_initialized()


def _is_first_rank() -> bool:
    if has_a_process_group():
        return torch.distributed.get_rank() == 0
    return "WORLD_SIZE" not in os.environ or os.environ.get("RANK", "0") == "0"


@dataclass
class _Use:
    optimization: Optimization | None
    thread: int = 0  # that stepped it last


class Optimizers:
    def __init__(self, runs: Runs, earlier: Iterable[Optimizer], tell: Function) -> None:
        self.tell = tell
        self.runs = runs
        self.fetcher = Fetcher()
        self.known = WeakSet(earlier)
        self.has_made_one = False
        self.has_several = len(self.known) > 1  # as of the last that was made
        self.by_hand: ByHand | None = ByHand(Optimization("no optimizer", "", runs, self.fetcher))  # until one steps
        self._uses: WeakKeyDictionary[Optimizer, _Use] = WeakKeyDictionary()
        self._threads: set[int] = set()  # that train
        self.begun: list[Optimization] = []
        self.updated_at = time.time()  # by any of them, so that their budgets share the time

    def is_followed(self) -> bool:
        """One rank stands for all. A capture for a CUDA graph runs nothing, and allows no copies."""
        if HAS_CUDA and is_capturing_a_graph():
            return False
        return self.by_hand is None or _is_first_rank()

    def add(self, optimizer: Optimizer) -> None:
        self.known.add(optimizer)
        self.has_made_one = True
        self.has_several = len(self.known) > 1
        if self.by_hand:
            self.by_hand.optimizer_made()

    def behind(self, given: HasGroups) -> Optimizer | None:
        """A scaler may be given a wrapper round the optimizer."""
        return next((each for each in self.known if each.param_groups is given.param_groups), None)

    def of_this_thread(self) -> list[Optimizer]:
        """Reading a gradient while another thread clears it can crash the process."""
        thread = threading.get_ident()
        self._threads.add(thread)
        if len(self._threads) == 1:
            return list(self.known)
        return [optimizer for optimizer, use in self._uses.items() if use.thread == thread]

    def optimization_of(self, optimizer: Optimizer) -> Optimization | None:
        """For one that is about to step."""
        use = self._uses.get(optimizer)
        if use is None:
            self.by_hand = None
            self.known.add(optimizer)
            use = self._uses[optimizer] = _Use(self._begin(optimizer))
        use.thread = threading.get_ident()
        self._threads.add(use.thread)
        return use.optimization

    def _begin(self, optimizer: Optimizer) -> Optimization | None:
        name = type(optimizer).__name__
        if len(self.begun) < MOST_RUNS:
            self.begun.append(Optimization(name, rule_of(optimizer), self.runs, self.fetcher))
            return self.begun[-1]
        keys = set(map(id, parameters_of(optimizer.param_groups)))
        for earlier in reversed(self.begun):  # some scripts make their optimizer anew for each epoch
            if earlier.name == name and earlier.naming.names.keys() == keys:
                return earlier
        self.runs.notice(f"only the first {MOST_RUNS} optimizers were recorded")
        return None
