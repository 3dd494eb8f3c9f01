"""Learning-rate schedules, as pure functions of the step."""

import math
from collections.abc import Callable, Mapping
from typing import Any

from optiviz.arrays import Value

# From a run's own rate and the number of finished steps (or epochs) to the rate for the next one.
Schedule = Callable[[Value, int], Value]

# The settings of each kind, with their defaults. A length of None is the rest of the budget.
KINDS: dict[str, dict[str, Any]] = {
    "constant": {},
    "step": {"every": 100, "factor": 0.1},
    "exponential": {"factor": 0.99},
    "cosine": {"length": None, "min_lr": 0.0},
    "warm_restarts": {"every": 100, "growth": 1, "min_lr": 0.0},
    "one_cycle": {"length": None, "rise": 0.3},
}

# How far below its peak one cycle starts and ends, as in OneCycleLR.
_FIRST_DIVISOR = 25
_LAST_DIVISOR = 250_000


def _half_cosine(start: Value, end: Value, share: float) -> Value:
    return end + (start - end) * (1 + math.cos(math.pi * min(share, 1))) / 2


def constant() -> Schedule:
    return lambda lr, done: lr


def step_decay(every: int, factor: float) -> Schedule:
    return lambda lr, done: lr * factor ** (done // every)


def exponential(factor: float) -> Schedule:
    return lambda lr, done: lr * factor**done


def cosine(length: int, min_lr: float) -> Schedule:
    return lambda lr, done: _half_cosine(lr, min_lr, done / length)


def warm_restarts(every: int, growth: int, min_lr: float) -> Schedule:
    def rate(lr: Value, done: int) -> Value:
        period = every
        while growth > 1 and done >= period:
            done -= period
            period *= growth
        return _half_cosine(lr, min_lr, done % period / period)

    return rate


def one_cycle(length: int, rise: float) -> Schedule:
    peak = rise * length - 1

    def rate(lr: Value, done: int) -> Value:
        if done < peak:
            return _half_cosine(lr / _FIRST_DIVISOR, lr, done / peak)
        return _half_cosine(lr, lr / _LAST_DIVISOR, (done - peak) / (length - 1 - peak))

    return rate


def warmed_up(schedule: Schedule, warmup: int) -> Schedule:
    """Rises in a straight line to the first rate of `schedule`, which then begins."""

    def rate(lr: Value, done: int) -> Value:
        if done < warmup:
            return schedule(lr, 0) * (done + 1) / warmup
        return schedule(lr, done - warmup)

    return rate


BUILDERS: dict[str, Callable[..., Schedule]] = {
    "constant": constant,
    "step": step_decay,
    "exponential": exponential,
    "cosine": cosine,
    "warm_restarts": warm_restarts,
    "one_cycle": one_cycle,
}


def settings_of(table: Mapping[str, Any]) -> dict[str, Any]:
    """What the builder of the table's kind takes."""
    return {name: table[name] for name in KINDS[table["kind"]]}


def schedule_from(table: Mapping[str, Any]) -> Schedule:
    schedule = BUILDERS[table["kind"]](**settings_of(table))
    return warmed_up(schedule, table["warmup"]) if table["warmup"] else schedule


def scheduled_rate(lr: Value, done: int, table: Mapping[str, Any]) -> Value:
    return schedule_from(table)(lr, done)
