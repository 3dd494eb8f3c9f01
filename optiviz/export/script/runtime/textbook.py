"""The short script for rules on a surface.

A script has its own constants, loss and gradient in place of these. It has `descend` once for each rule, with printed
equations in place of the comments in angle brackets.
"""

from itertools import count

import numpy as np

from optiviz.arrays import Array
from optiviz.engine.surface.noise import noise_draws

START = [8.0, 4.0]
STEPS = 1000
GRADIENT_BELOW = 1e-8
DIVERGED_ABOVE = 1e6
CENTRE = START
SEED = 0


def loss(x: float, y: float) -> float:
    return x * x + y * y


def gradient(x: float, y: float) -> Array:
    return np.array([2 * x, 2 * y])


def random_draw(t: int) -> Array:
    return np.array(noise_draws(SEED, t - 1, len(START)))


def ending(steps: int, w: Array, g: Array) -> str | None:
    slope = np.linalg.norm(g)
    if not (np.linalg.norm(w - CENTRE) <= DIVERGED_ABOVE and np.isfinite(loss(*w) + slope)):
        return "diverged"
    if steps == STEPS:
        return "out_of_steps"
    return "converged" if slope < GRADIENT_BELOW else None


def descend(name: str) -> None:
    w = np.array(START, float)
    # <state>
    for t in count(1):
        g = gradient(*w)
        # <penalty>
        if status := ending(t - 1, w, g):
            break
        # <update>
    print(f"{name}: {status}, steps {t - 1}, loss {float(loss(*w))}, position {w.tolist()}")
