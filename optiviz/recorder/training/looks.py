"""The looks that are under way in one thread."""

from __future__ import annotations

import math
import time
from collections.abc import Set
from functools import cache
from typing import Any

import torch

from ..format import MOST_RUNS
from .losses import as_sequence
from .optimizers import Optimizers
from .probes.first_nan import Origin, origin_of
from .probes.look import Look
from .probes.survey import Survey
from .settings import HasGroups, parameters_of
from .update import Optimization

_MOST_AT_ONCE = 8
_MOST_ORIGINS = 10


class Looks:
    def __init__(self, optimizers: Optimizers) -> None:
        self.open: list[Look] = []
        self.origin: Origin | None = None  # of a loss that is not finite, until the next step
        self._optimizers = optimizers
        self._first_looks = 0
        self._origins = 0
        self._was_finite = True

    def _add(self, look: Look) -> None:
        """The oldest make room: their optimizers may have stepped for the last time."""
        self.open.append(look)
        while len(self.open) > _MOST_AT_ONCE:
            self._close(self.open[0])

    def _close(self, look: Look) -> None:
        look.stop_listening()
        self.open.remove(look)

    def optimizer_made(self, optimizer: HasGroups) -> None:
        if self._first_looks < MOST_RUNS and not self._look_at(optimizer):  # a trial makes it twice
            self._first_looks += 1
            self._add(Look(optimizer))

    def begin_pass(self, roots: Any) -> None:
        if type(roots) is torch.Tensor and roots.is_cpu and not roots.dim() and roots.is_floating_point():
            is_finite = math.isfinite(roots.item())
            if self._was_finite and not is_finite and self._origins < _MOST_ORIGINS:
                self._origins += 1
                self.origin = self.origin or origin_of([roots])
            self._was_finite = is_finite
        if not self.open:
            return
        survey = cache(lambda: Survey(as_sequence(roots)))
        for look in list(self.open):
            if look.optimizer() is None:
                self._close(look)
            elif look.wants_passes:
                started = time.perf_counter()
                look.begin_pass(survey)
                look.seconds += time.perf_counter() - started

    def _look_at(self, optimizer: HasGroups) -> Look | None:
        return next((look for look in self.open if look.optimizer() is optimizer), None)

    def take_gradient(self, optimizer: HasGroups) -> None:
        if look := self._look_at(optimizer):
            look.take_gradient()

    def _held(self) -> Set[int]:
        """Weights that were trained earlier and are now left alone are taken to be meant so."""
        optimizers = [*self._optimizers.known, self._optimizers.by_hand]
        held = {id(each) for known in optimizers for each in parameters_of(getattr(known, "param_groups", ()))}
        return held.union(*(optimization.naming.names for optimization in self._optimizers.begun))

    def end_update(self, optimizer: HasGroups, optimization: Optimization) -> None:
        started = time.perf_counter()
        probe = optimization.probe
        probe.run = optimization.run
        probe.naming = optimization.naming
        step = optimization.steps
        if self.origin:
            probe.note_origin(step, self.origin)
            self.origin = None
        look = self._look_at(optimizer)
        if look:
            self._close(look)
        probe.conclude(step, look, optimizer, self._held)
        if following := probe.next_look(step, optimizer, self._optimizers.tell):
            self._add(following)
            optimization.budget.step_looked_at = step + 1
        optimization.budget.pay_for_look(step, time.perf_counter() - started + (look.seconds if look else 0.0))

    def finish(self) -> None:
        while self.open:
            self._close(self.open[0])
