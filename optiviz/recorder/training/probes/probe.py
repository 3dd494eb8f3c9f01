"""One optimizer's close looks: when they are due, and what is reported from them."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence, Set
from functools import partial
from typing import Any

import torch

from ...patches import Function
from ...runs import Run, Runs
from ..fetcher import Fetcher
from ..names import Naming
from ..settings import HasGroups, parameters_of
from .cut_off import Calls, can_listen
from .first_nan import Origin
from .left_out import LeftOut
from .look import Look
from .modes import left_in_eval, trained_modules
from .stale import Uncleared
from .survey import Survey
from .units import Units
from .witness import Witness

_FIRST_LOOKS = 10
_LEAST_GAP = 5
_STEPS_FOR_EACH_GAP = 8  # so that a million steps have about 100 looks
_LOOKS_IN_A_ROW = 3  # that must show a fault before it is reported
_MOST_NAMES = 50


class _Streak:
    """Of looks that have shown one fault."""

    def __init__(self) -> None:
        self.since = 0
        self.count = 0

    @property
    def is_open(self) -> bool:
        return 0 < self.count < _LOOKS_IN_A_ROW

    def ends_with(self, step: int, is_shown: bool) -> bool:
        """Whether this look settles it. That happens once."""
        if self.count >= _LOOKS_IN_A_ROW:
            return False
        self.count = self.count + 1 if is_shown else 0
        self.since = (self.since or step) if is_shown else 0
        return self.count == _LOOKS_IN_A_ROW


class Probe:
    def __init__(self, runs: Runs, fetcher: Fetcher) -> None:
        self.run: Run | None = None
        self.naming = Naming({}, "")
        self._runs = runs
        self._fetcher = fetcher
        self._next_look = 1
        self._witness = Witness()
        self._units = Units()
        self._left_out = LeftOut(fetcher, partial(self._observe_names, "left_out"))
        self._squashed = _Streak()
        self._stale = _Streak()
        self._in_eval = _Streak()
        self._empty = _Streak()
        self._cut_off = _Streak()
        self._ever_trained: set[int] = set()
        self._orphans: set[int] = set()  # trainable, and with no gradient at any look
        self._has_listened = False

    def is_due(self, step: int) -> bool:
        """Whether this update was looked at, or the next should be."""
        return self._witness.is_alarmed() or step + 1 >= self._next_look

    def next_look(self, step: int, optimizer: HasGroups, tell: Function) -> Look | None:
        witness = self._witness
        alarms = {
            self._in_eval: witness.has_left_training,
            self._stale: witness.may_be_stale,
            self._empty: witness.has_lost_its_gradient,
        }
        for streak, is_alarmed in alarms.items():
            if is_alarmed and step >= _FIRST_LOOKS:
                streak.since = streak.since or step
                self._next_look = step + 1
        if step + 1 < self._next_look:
            return None
        listens = bool(self._orphans) and (not self._has_listened or self._cut_off.is_open) and can_listen()
        self._has_listened |= listens
        return Look(optimizer, Uncleared(self._fetcher), Calls(tell) if listens else None)

    def conclude(self, step: int, look: Look | None, optimizer: HasGroups, held: Callable[[], Set[int]]) -> None:
        """`held` gives the ids of the parameters that any optimizer holds, or has trained."""
        if look:
            self._take(step, look, parameters_of(optimizer.param_groups), held)
        streaks = self._squashed, self._stale, self._in_eval, self._empty, self._cut_off
        if step < _FIRST_LOOKS or any(streak.is_open for streak in streaks):
            self._next_look = step + 1
        elif step >= self._next_look:
            self._next_look = step + max(_LEAST_GAP, step // _STEPS_FOR_EACH_GAP)

    def _take(self, step: int, look: Look, parameters: Sequence[torch.Tensor], held: Callable[[], Set[int]]) -> None:
        self._ever_trained |= look.trained
        trainable = {id(each) for each in parameters if each.requires_grad}
        self._orphans = trainable - self._ever_trained
        trains_in_eval = self._check_modes(step, look.trained)
        if look.uncleared:
            reached = look.trained if look.has_reached_it else set()  # else the script sets the gradients itself
            self._fetcher.then(self._check_clearing, step, look.uncleared, reached)
        if look.calls:
            cut_off = look.calls.cut_off(self._orphans, look.trained)
            if self._cut_off.ends_with(step, bool(cut_off)):
                self._observe_names("cut_off", 1, self._names_of(cut_off))
        survey = look.survey
        if self._empty.ends_with(step, bool(trainable) and not look.trained):
            self._observe("no_gradients", self._empty.since, had_pass=survey is not None, reached=look.has_reached_it)
        if survey is None:
            return
        trains_a_model = look.has_reached_it and self.naming.holders  # and not an input, or copies of the weights
        if trains_a_model or not look.trained:
            keys = held()
            unheld = [each for each in survey.parameters if id(each) not in keys and each.grad is not None]
            since = step if look.trained else self._empty.since or step
            self._left_out.look(since, unheld, parameters if look.trained else [], trains_in_eval)
        if look.has_reached_it:
            self._take_survey(step, survey)

    def _take_survey(self, step: int, survey: Survey) -> None:
        names = self.naming.names
        squashing = survey.squashing
        if self._squashed.ends_with(step, squashing is not None) and squashing:
            layer = names.get(squashing.after or 0, "")
            self._observe("squashed_twice", self._squashed.since, layer, operation=squashing.operation)
        self._units.add((key, activity) for key, activity in survey.activities if key in names)
        figures = {
            ("dead_share", self._weight_beside(key)): share for key, share in self._units.take_dead_shares().items()
        }
        if survey.loss_over_guess is not None:
            figures["loss_over_guess", ""] = survey.loss_over_guess
        values = self._fetcher.fetch(figures.values())
        self._fetcher.then(self._runs.writer.later, partial(self._write, list(figures), values))

    def _write(self, figures: Sequence[tuple[str, str]], values: Sequence[float]) -> None:
        assert self.run is not None
        for (name, layer), value in zip(figures, values):
            if math.isfinite(value):
                self.run.write(name, value, layer)

    def _check_modes(self, step: int, trained: Set[int]) -> bool:
        """Returns whether the optimizer's own modules are in eval mode."""
        models = [model for holder in self.naming.holders if (model := holder()) is not None]
        witness = next(trained_modules(models, trained), None)
        if witness is not None:
            self._witness.follow(witness)
        in_eval = dict(left_in_eval(models, trained))
        if self._in_eval.ends_with(step, bool(in_eval)):
            self._observe_names("in_eval", self._in_eval.since, list(in_eval), classes=sorted(set(in_eval.values())))
        return witness is not None and not witness.training

    def _check_clearing(self, step: int, uncleared: Uncleared, trained: Set[int]) -> None:
        stale = (uncleared.keys or set()) & trained
        if self._stale.ends_with(step, bool(stale)):
            self._observe_names("uncleared", self._stale.since, self._names_of(stale), is_all=stale == trained)

    def note_origin(self, step: int, origin: Origin) -> None:
        layer = self.naming.names.get(origin.layer or 0, "")
        self._observe("first_not_finite", step, layer, place=origin.place, operation=origin.operation)

    def _weight_beside(self, key: int) -> str:
        name = self.naming.names[key]
        weight = name.removesuffix("bias") + "weight"
        return weight if weight in self.naming.names.values() else name

    def _names_of(self, keys: Set[int]) -> list[str]:
        return [name for key, name in self.naming.names.items() if key in keys]

    def _observe_names(self, kind: str, step: int, names: list[str], **details: Any) -> None:
        self._observe(kind, step, "".join(names[:1]), names=names[:_MOST_NAMES], count=len(names), **details)

    def _observe(self, kind: str, step: int, where: str = "", **details: Any) -> None:
        assert self.run is not None
        self.run.event("observation", step=step, kind=kind, where=where, details=details)
