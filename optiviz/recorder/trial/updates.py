"""Counts a trial's updates, sets the rates for each, and ends the script after the last."""

from __future__ import annotations

import atexit
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, NoReturn
from weakref import WeakKeyDictionary

import torch
from torch.optim import Optimizer

from ..training.optimizers import has_a_process_group
from ..training.settings import parameters_of
from .breaking import BreakWatch, rate_at
from .plan import Plan
from .rates import Loan, leading_rate, number_in
from .swap import Swapper, held_by
from .sweep import Sweep
from .voice import Voice

_SECONDS_FOR_ITS_THREADS = 0.3  # gloo's abort the process if they still need Python as that exits


@dataclass
class _Progress:
    keys: set[int]  # the ids of the optimizer's parameters
    steps: int
    leading_rate: float | None
    shares: list[float]  # each group's multiple of that rate, before any schedule
    watch: BreakWatch


def _leave_the_process_group() -> None:
    if has_a_process_group():
        torch.distributed.destroy_process_group()
        time.sleep(_SECONDS_FOR_ITS_THREADS)


def _share(group: dict[str, Any], leading: float | None) -> float:
    return (number_in(group.get("lr")) or 0.0) / leading if leading else 1.0


class Updates:
    def __init__(self, plan: Plan, swapper: Swapper | None, voice: Voice, on_training: Callable[[], None]) -> None:
        self.sweep = Sweep() if plan.is_range_test else None
        self._most = plan.steps
        self._swapper = swapper
        self._voice = voice
        self._on_training = cache(on_training)  # which is thus called once
        self._progress: WeakKeyDictionary[Optimizer, _Progress] = WeakKeyDictionary()
        self._latest: _Progress | None = None  # it outlives its optimizer
        self._passes_by_hand: int | None = 0  # None once there is an optimizer
        self._has_broken = False

    def add(self, optimizer: Optimizer, passed_rate: float | None = None) -> None:
        """One that is made anew for the same parameters, as for each epoch, goes on with the count."""
        groups = optimizer.param_groups
        keys = set(map(id, parameters_of(groups)))
        others = filter(None, [self._latest, *self._progress.values()])
        earlier = max((each for each in others if each.keys & keys), key=lambda each: each.steps, default=None)
        leading = leading_rate(groups, passed_rate)
        shares = [_share(group, leading) for group in groups]
        watch = earlier.watch if earlier and earlier.steps else BreakWatch(self._most or 0)
        self._progress[optimizer] = _Progress(keys, earlier.steps if earlier else 0, leading, shares, watch)
        self._passes_by_hand = None

    def _behind(self, optimizer: Any) -> list[Optimizer]:
        """Itself, or those that it wraps."""
        if optimizer in self._progress:
            return [optimizer]
        return [each for held in held_by(optimizer) for each in self._behind(held)]

    def _end(self) -> NoReturn:
        atexit.register(_leave_the_process_group)
        self._voice.end()

    def before_backward(self, roots: Any, weights: Any, is_in_a_step: bool) -> None:
        """The end comes here, and not straight after the last update, so that the script can still report that."""
        if self._passes_by_hand is not None:
            self._count_pass_by_hand(self._passes_by_hand)
        elif not is_in_a_step and (self._has_broken or self._all_are_done()):
            self._end()
        if self.sweep:
            self.sweep.hear(roots, weights, is_in_a_step)

    def _all_are_done(self) -> bool:
        return self._most is not None and min((each.steps for each in self._progress.values()), default=0) >= self._most

    def _count_pass_by_hand(self, passes: int) -> None:
        if passes == self._most:
            if self._swapper or self.sweep:
                self._voice.fail(f"the script made no torch optimizer in {passes:,} backward passes")
            self._end()
        self._passes_by_hand = passes + 1
        self._on_training()

    def begin(self, stepped: Any) -> tuple[list[Optimizer], list[Loan]]:
        self._on_training()
        optimizers = self._behind(stepped)
        if not optimizers and self._swapper:
            name = type(stepped).__name__
            self._voice.fail(f"the script's {name} cannot be replaced: it was loaded or copied whole, and not made")
        if not optimizers:
            self.add(stepped)
            optimizers = [stepped]
        is_one_too_many = any(self._progress[each].steps == self._most for each in optimizers)
        if is_one_too_many or self._has_broken:
            self._end()
        return optimizers, [loan for each in optimizers for loan in self._loans(each)]

    def _loans(self, optimizer: Optimizer) -> list[Loan]:
        groups = optimizer.param_groups
        if self.sweep:
            progress = self._progress[optimizer]
            progress.shares += [_share(group, progress.leading_rate) for group in groups[len(progress.shares) :]]
            rate = rate_at(progress.steps + 1, self._most or 0)
            shared = zip(groups, progress.shares)
            return [Loan(group, {"lr": rate * share}, None) for group, share in shared if "lr" in group]
        if self._swapper is None:
            return []
        self._swapper.before_step(optimizer)
        converted = zip(groups, self._swapper.swapped[optimizer].conversions)
        return [Loan(group, conversion.of_group(group), conversion) for group, conversion in converted if conversion]

    def finish(self, optimizers: Sequence[Optimizer], loans: Sequence[Loan], has_updated: bool) -> None:
        for loan in reversed(loans):
            loan.end()
        if not has_updated:
            return
        for optimizer in optimizers:
            self._latest = self._progress[optimizer]
            self._latest.steps += 1
        if self.sweep and self._latest:
            device = parameters_of(optimizers[0].param_groups)[0].device
            self._has_broken = self.sweep.has_broken(self._latest.watch, device)
