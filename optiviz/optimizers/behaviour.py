"""What a rule does, found by feeding it gradients. A copy under any name, with any names inside, does the same."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from optiviz.arrays import Array, Value
from optiviz.optimizers.rule import Rule, array_update

LATE_STEP = 1000  # by which a rule's first steps and corrections are behind it
_WARMING_STEPS = 8
_STEPS_TO_FULL_MOMENTUM = 200
_LITTLE_AND_MUCH_MOMENTUM = (0.05, 0.95)
_OPPOSING_GRADIENT = -0.5  # after gradients of 1: enough to turn a run with little momentum, and not one with much
_ZERO = np.zeros(1)
_ONE = np.ones(1)

State = dict[str, Array]  # in the rule's order


class Stepped(NamedTuple):
    w: Array
    state: State


class DryRun:
    """A rule and its settings, stepped on made-up weights. Each entry of the arrays is a separate trial."""

    def __init__(self, rule: Rule, settings: Mapping[str, Value]) -> None:
        self.rule = rule
        self.settings = settings
        self._update = array_update(rule, rule.switches(settings), "float64")

    def step(self, t: int, w: Array, g: Array, state: State) -> Stepped:
        settings = [self.settings[name] for name in self.rule.settings]
        with np.errstate(all="ignore"):
            moved, *new_state = self._update(float(t), *settings, w, g, *state.values())
        return Stepped(moved, dict(zip(state, new_state)))

    def warmed(self, w: Array, g: Array, steps: int = _WARMING_STEPS) -> Stepped:
        """The last of some steps that all begin at the same weights, with the same gradient."""
        stepped = Stepped(w, dict(zip(self.rule.state, self.rule.initial_state(self.settings, w))))
        for t in range(1, steps + 1):
            stepped = self.step(t, w, g, stepped.state)
        return stepped


@dataclass(frozen=True)
class Behaviour:
    momentum: tuple[str, ...]  # the state that keeps the weights moving once the gradient is gone
    scales: tuple[str, ...]  # the other state that remembers
    decays: bool  # whether the weights move when there has never been a gradient
    decay_is_carried: bool  # whether that decay enters the momentum


def behaviour_of(rule: Rule, settings: Mapping[str, Value]) -> Behaviour:
    return _behaviour(rule, tuple(settings[name] for name in rule.settings))


@lru_cache(maxsize=64)
def _behaviour(rule: Rule, values: tuple[Value, ...]) -> Behaviour:
    settings = dict(zip(rule.settings, values))
    settings["lr"] = settings["lr"] or 1.0  # at 0 nothing would show
    dry_run = DryRun(rule, settings)
    warm = dry_run.warmed(w=_ZERO, g=_ONE).state
    opposite = dry_run.warmed(w=_ZERO, g=-_ONE).state
    follows_the_gradient = [name for name in rule.state if np.allclose(opposite[name], -warm[name], atol=0)]
    momentum = [name for name in follows_the_gradient if _steers(dry_run, warm, name)]
    scales = [name for name in rule.state if name not in momentum and _remembers(dry_run, warm, name)]
    if rule.momentum_state in rule.live_state(rule.switches(settings)):
        momentum = [rule.momentum_state]
        scales = [name for name in scales if name != rule.momentum_state]
    away_from_origin = dry_run.warmed(w=_ONE, g=_ZERO)
    at_origin = dry_run.warmed(w=_ZERO, g=_ZERO)
    decays = _differ(away_from_origin.w, _ONE)
    weights_enter_momentum = any(_differ(away_from_origin.state[name], at_origin.state[name]) for name in momentum)
    return Behaviour(tuple(momentum), tuple(scales), decays, decay_is_carried=decays and weights_enter_momentum)


def _differ(one: Array, other: Array) -> bool:
    """NaN, as from 0/0 in a rule that is given no gradient, differs from nothing."""
    return bool(np.any(np.abs(one - other) > 0))


def _steers(dry_run: DryRun, state: State, name: str) -> bool:
    """Whether this state decides where the weights go once the gradient is gone."""
    coasting = dry_run.step(LATE_STEP, _ZERO, _ZERO, state)
    coasting_back = dry_run.step(LATE_STEP, _ZERO, _ZERO, state | {name: -state[name]})
    return bool(np.any(coasting_back.w != coasting.w))


def _remembers(dry_run: DryRun, state: State, name: str) -> bool:
    """Whether this state's next value depends on its last."""
    usual = dry_run.step(LATE_STEP, _ZERO, _ONE, state)
    from_double = dry_run.step(LATE_STEP, _ZERO, _ONE, state | {name: 2 * state[name]})
    return bool(np.any(from_double.state[name] != usual.state[name]))


def momentum_setting(rule: Rule, settings: Mapping[str, Value]) -> str | None:
    """The setting that decides whether a run keeps going when its gradient turns round."""
    values = np.array(_LITTLE_AND_MUCH_MOMENTUM)
    w = np.zeros_like(values)
    g = np.ones_like(values)
    for name, default in rule.settings.items():
        is_off = not default and not settings[name]
        if name == "lr" or isinstance(default, bool) or is_off:
            continue
        dry_run = DryRun(rule, {**settings, "lr": 1.0, name: values})
        state = dry_run.warmed(w, g, _STEPS_TO_FULL_MOMENTUM).state
        with_little, with_much = dry_run.step(LATE_STEP, w, _OPPOSING_GRADIENT * g, state).w
        if with_much < 0 < with_little:
            return name
    return None
