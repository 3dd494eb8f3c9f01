"""What a rule does, found by feeding it gradients. A copy under any name, with any names inside, does the same."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from optiviz.arrays import Array, Value
from optiviz.optimizers.rule import Rule, array_update

LATE_STEP = 1000  # by which a rule's first steps and corrections are behind it
_WARMING_STEPS = 8
_STEPS_TO_FULL_MOMENTUM = 200


class Bench:
    """A rule and its settings, stepped on made-up weights. Each entry of the arrays is a separate trial."""

    def __init__(self, rule: Rule, settings: Mapping[str, Value]) -> None:
        self.rule = rule
        self.settings = settings
        self._update = array_update(rule, rule.switches(settings), "float64")

    def step(self, t: int, w: Array, g: Array, state: list[Array]) -> tuple[Array, list[Array]]:
        with np.errstate(all="ignore"):
            moved, *state = self._update(float(t), *(self.settings[name] for name in self.rule.settings), w, g, *state)
        return moved, state

    def warmed(self, w: Array, g: Array, steps: int = _WARMING_STEPS) -> tuple[Array, list[Array]]:
        """The last move and the state, after the same weights and gradient at every step."""
        state = self.rule.initial_state(self.settings, w)
        for t in range(1, steps + 1):
            moved, state = self.step(t, w, g, state)
        return moved - w, state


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
    settings["lr"] = settings["lr"] or 1.0
    bench = Bench(rule, settings)
    zero, one = np.zeros(1), np.ones(1)
    _, warm = bench.warmed(zero, one)
    coasting, _ = bench.step(LATE_STEP, zero, zero, warm)
    momentum, scales = [], []
    for index, name in enumerate(rule.state):
        reversed_state = [-value if place == index else value for place, value in enumerate(warm)]
        coasting_back, _ = bench.step(LATE_STEP, zero, zero, reversed_state)
        doubled_state = [2 * value if place == index else value for place, value in enumerate(warm)]
        _, usual = bench.step(LATE_STEP, zero, one, warm)
        _, remembered = bench.step(LATE_STEP, zero, one, doubled_state)
        follows_the_gradient = np.allclose(bench.warmed(zero, -one)[1][index], -warm[index], atol=0)
        if follows_the_gradient and np.any(coasting_back != coasting):
            momentum.append(name)
        elif np.any(remembered[index] != usual[index]):
            scales.append(name)
    if rule.momentum_state in rule.live_state(rule.switches(settings)):
        momentum = [rule.momentum_state]
        scales = [name for name in scales if name != rule.momentum_state]
    idle_move, idle = bench.warmed(one, zero)
    _, at_origin = bench.warmed(zero, zero)
    filled = {name for name, ours, theirs in zip(rule.state, idle, at_origin) if np.any(np.abs(ours - theirs) > 0)}
    decays = bool(np.any(np.abs(idle_move) > 0))
    return Behaviour(tuple(momentum), tuple(scales), decays, decays and bool(filled.intersection(momentum)))


def momentum_setting(rule: Rule, settings: Mapping[str, Value]) -> str | None:
    """The setting that decides whether a run keeps going when its gradient turns round."""
    little_and_much = np.array([0.05, 0.95])
    zero, one = np.zeros(2), np.ones(2)
    for name, default in rule.settings.items():
        is_off = not default and not settings[name]
        if name == "lr" or isinstance(default, bool) or is_off:
            continue
        bench = Bench(rule, {**settings, "lr": 1.0, name: little_and_much})
        _, state = bench.warmed(zero, one, _STEPS_TO_FULL_MOMENTUM)
        (with_little, with_much), _ = bench.step(LATE_STEP, zero, -0.5 * one, state)
        if with_much < 0 < with_little:
            return name
    return None
