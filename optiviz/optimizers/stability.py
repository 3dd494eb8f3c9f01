"""What theory says of plain descent and momentum on a quadratic."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from optiviz.arrays import Value


@dataclass(frozen=True)
class Linear:
    """A rule whose step is linear in the gradient."""

    beta: Value
    looks_ahead: bool
    gain: Value = 1.0  # what dampening leaves of the rate

    @property
    def limit(self) -> Value:
        """The largest lr x curvature at which it converges."""
        with np.errstate(divide="ignore"):
            return np.divide(2 * (1 + self.beta), (1 + 2 * self.beta * self.looks_ahead) * self.gain)

    def contraction(self, lr: float, curvature: float) -> float:
        """The factor by which the error along a direction of this curvature shrinks each step, in the end."""
        pull = self.gain * lr * curvature
        kept = self.beta * (1 - pull) if self.looks_ahead else self.beta
        half_trace = (1 - pull + kept) / 2
        gap = half_trace * half_trace - kept
        return abs(half_trace) + math.sqrt(gap) if gap >= 0 else math.sqrt(kept)


def linear_form(optimizer: object, settings: Mapping[str, Value]) -> Linear | None:
    if optimizer == "sgd":
        gain = 1 - settings["dampening"] * (settings["momentum"] > 0)
        return Linear(settings["momentum"], settings["nesterov"], gain)
    if optimizer in ("momentum", "nesterov"):
        return Linear(settings["beta"], optimizer == "nesterov")
    return None


def polyak(flattest: float, steepest: float) -> tuple[float, float]:
    """The heavy ball's lr and beta with the best rate in the limit."""
    low, high = math.sqrt(flattest), math.sqrt(steepest)
    return 4 / (high + low) ** 2, ((high - low) / (high + low)) ** 2
