"""Learning-rate schedules, as pure functions of the step."""

import math
from typing import Any

# The settings of each kind, with their defaults. A length of None is the rest of the budget.
KINDS: dict[str, dict[str, Any]] = {
    "constant": {},
    "step": {"every": 100, "factor": 0.1},
    "exponential": {"factor": 0.99},
    "cosine": {"length": None, "min_lr": 0.0},
    "warm_restarts": {"every": 100, "growth": 1, "min_lr": 0.0},
    "one_cycle": {"length": None, "rise": 0.3},
}


def scheduled_rate(lr: Any, done: int, schedule: dict[str, Any]) -> Any:
    """The rate for the step (or epoch) that follows `done` finished ones."""

    def glide(start: Any, end: Any, share: float) -> Any:
        return end + (start - end) * (1 + math.cos(math.pi * min(share, 1))) / 2

    kind, warmup = schedule["kind"], schedule["warmup"]
    if done < warmup:
        return scheduled_rate(lr, warmup, schedule) * (done + 1) / warmup
    done -= warmup
    if kind == "step":
        return lr * schedule["factor"] ** (done // schedule["every"])
    if kind == "exponential":
        return lr * schedule["factor"] ** done
    if kind == "cosine":
        return glide(lr, schedule["min_lr"], done / schedule["length"])
    if kind == "warm_restarts":
        period = schedule["every"]
        while schedule["growth"] > 1 and done >= period:
            done, period = done - period, period * schedule["growth"]
        return glide(lr, schedule["min_lr"], done % period / period)
    if kind == "one_cycle":
        peak = schedule["rise"] * schedule["length"] - 1
        if done < peak:
            return glide(lr / 25, lr, done / peak)
        return glide(lr, lr / 25e4, (done - peak) / (schedule["length"] - 1 - peak))
    return lr
