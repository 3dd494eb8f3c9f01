"""What happens to a gradient before the optimizer sees it: the penalty, then noise, then clipping.

Like a rule, it is written once, as equations. The surface kernel compiles them in with the rule, `treated` runs them
on arrays, and exported scripts print them.
"""

from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

import numpy as np

from optiviz.arrays import Array, Value, squared_lengths
from optiviz.formula.compiler import Compiled, evaluate, for_arrays
from optiviz.formula.parser import parse
from optiviz.formula.tree import apply, variable
from optiviz.scenario.runs import Phase

# `draw` is a standard normal number for each weight. `length` is the norm of the whole gradient, as it then stands.
_NAMES = ("g", "w", "draw", "length", "l2", "noise", "clip")
_CLIP_SCALE = parse("where(clip > 0, where(length > clip, clip / length, 1), 1)", _NAMES)

# The new g under each option, in the order in which they apply.
EQUATIONS = {
    "l2": parse("g + l2*w", _NAMES),
    "noise": parse("g + noise*draw", _NAMES),
    "clip": apply("*", variable("g"), _CLIP_SCALE),
}


def penalty(l2: float, sum_of_squares: Value) -> Value:
    """What `l2` adds to the loss."""
    return 0.5 * l2 * sum_of_squares


def is_on(amount: Value) -> bool:
    return isinstance(amount, np.ndarray) or amount > 0


def active_options(phase: Phase) -> dict[str, Value]:
    """The amounts of those that are on, in order."""
    amounts = {option: getattr(phase, option) for option in EQUATIONS}
    return {option: amount for option, amount in amounts.items() if is_on(amount)}


class Treated(NamedTuple):
    gradient: Array
    unclipped: Array
    length: Array | None  # just before clipping, if there was any

    def clip_scale(self, clip: float) -> float:
        """The factor by which a single run's gradient was clipped."""
        if self.length is None:
            return 1.0
        scale = evaluate(_CLIP_SCALE, {"clip": clip, "length": self.length})
        return float(scale.astype(self.gradient.dtype).max())


@cache
def _compiled(option: str, dtype: np.dtype) -> Compiled:
    arrays = ["g", "w", "draw"]
    return for_arrays([option, *arrays, "length"], [EQUATIONS[option]], arrays, dtype.name)


def treated(gradient: Array, options: Mapping[str, Value], weights: Value = None, draws: Value = None) -> Treated:
    """The gradient is (..., weights). Only the penalty needs `weights`, and only noise needs `draws`."""
    length = None
    unclipped = gradient
    if "noise" in options:
        draws = np.asarray(draws, gradient.dtype)
    for option, amount in options.items():
        if option == "clip":
            length = np.sqrt(squared_lengths(gradient))[..., None].astype(float)
        (gradient,) = _compiled(option, gradient.dtype)(amount, gradient, weights, draws, length)
        if option != "clip":
            unclipped = gradient
    return Treated(gradient, unclipped, length)
