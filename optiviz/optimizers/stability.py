"""What theory says on a quadratic, for any rule whose step is linear in the gradient."""

import math
import random
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from optiviz.arrays import Array, Value
from optiviz.optimizers.behaviour import LATE_STEP, DryRun
from optiviz.optimizers.rule import Rule

_SIZES_TRIED = (1e-6, 1e-2, 1.0, 1e3, 1e9)  # with either sign, so that a sign, a root or a clip shows itself
_LATER_STEP = 2 * LATE_STEP + 1  # odd, so that a rule that alternates shows itself
_ROUNDING = 1e-12  # of the terms of a step
_SHARES_OF_THE_LIMIT = (0.01, 0.5, 0.999)  # at which a rule must be stable, for the limit to be its edge
# How closely the pull of a decay must follow that of the gradient.
_ALIKE_WITHIN = 1e-6
_NO_PULL = 1e-14
_W = 0  # the place of the weight in (w, *state)


@dataclass(frozen=True)
class Linear:
    """One step as a matrix on (w, *state). The first axis has an entry for each set of settings."""

    lr: Array
    carry: Array  # (sets, size, size): the step with no gradient
    response: Array  # (sets, size): what a gradient of 1 adds to it
    decay: Array  # the curvature that weight decay adds; what cannot be counted that way is in `carry`

    def _step_matrix(self, curvature: Value) -> Array:
        matrix = self.carry.copy()
        matrix[:, :, _W] += self.response * np.reshape(curvature, (-1, 1))
        return np.nan_to_num(matrix)

    def contraction(self, curvature: Value) -> Array:
        """The factor by which the error shrinks at each step, in the end. The curvature includes the decay."""
        return np.abs(np.linalg.eigvals(self._step_matrix(curvature))).max(axis=1)

    @property
    def steepest(self) -> Array:
        """The curvature, decay included, past which every step overshoots further. NaN if there is no such edge."""
        identity = np.eye(self.carry.shape[-1])
        with np.errstate(all="ignore"):
            # At the edge an eigenvalue is -1, and this determinant is linear in the curvature.
            unit = 1 / np.abs(self.response[:, _W])
            on_flat = np.linalg.det(identity + self._step_matrix(0.0))
            at_unit = np.linalg.det(identity + self._step_matrix(unit))
            edge = unit * on_flat / (on_flat - at_unit)
            is_stable_below = np.all([self.contraction(share * edge) < 1 for share in _SHARES_OF_THE_LIMIT], axis=0)
        return np.where(is_stable_below & (edge > 0), edge, np.nan)

    @property
    def limit(self) -> Array:
        """The largest lr x curvature at which it converges."""
        return self.lr * self.steepest


def linear_form(rule: Rule, settings: Mapping[str, Value]) -> Linear | None:
    """None unless the rule is linear, and the same at every late step. Settings may be arrays of one length."""
    sets = max(np.size(value) for value in settings.values())
    columns = {name: np.reshape(value, (-1, 1)) for name, value in settings.items() if np.ndim(value)}
    dry_run = DryRun(rule, {**settings, **columns})
    zeros = np.zeros((sets, 1))
    ones = np.ones((sets, 1))
    at_rest = dry_run.warmed(w=zeros, g=zeros).state
    driven = dry_run.warmed(w=ones, g=ones).state
    # State that neither the weights nor the gradient can reach is held where it settles.
    reached = [name for name in rule.state if not np.array_equal(at_rest[name], driven[name])]
    inputs = len(["g", "w", *reached])
    trials = _trials(inputs)

    def stepped(t: int) -> Array:
        """As (sets, outputs, trials), where the outputs are w and the state that is reached."""
        g, w, *given = np.tile(trials[:, None], (1, sets, 1))
        held = {name: np.broadcast_to(value, w.shape) for name, value in at_rest.items()}
        moved, state = dry_run.step(t, w, g, held | dict(zip(reached, given)))
        return np.stack([moved, *(state[name] for name in reached)], axis=1)

    found = stepped(LATE_STEP)
    matrix = found[..., :inputs]
    with np.errstate(all="ignore"):
        rounding = _ROUNDING * np.abs(matrix) @ np.abs(trials)
        is_linear = np.all(np.abs(matrix @ trials - found) <= rounding)
        is_steady = np.all(np.abs(stepped(_LATER_STEP) - found) <= rounding)
    if not (is_linear and is_steady):
        return None
    return _with_decay_apart(np.broadcast_to(settings["lr"], sets), carry=matrix[..., 1:], response=matrix[..., 0])


def _trials(inputs: int) -> Array:
    """A row for each input, and a column for each trial: first each input alone, then mixtures of them all."""
    generator = random.Random(0)  # NumPy's takes longer to import than a verdict to reach
    mixtures = np.array([[generator.gauss(0, size) for size in _SIZES_TRIED] for _ in range(inputs)])
    return np.hstack([np.eye(inputs), mixtures, -mixtures])


def _with_decay_apart(lr: Array, carry: Array, response: Array) -> Linear:
    """Decay that enters as the gradient does is the same as more curvature."""
    pull = carry[:, :, _W].copy()
    pull[:, _W] -= 1
    with np.errstate(all="ignore"):
        decay = pull[:, _W] / response[:, _W]
        is_like_the_gradient = np.isclose(pull, decay[:, None] * response, _ALIKE_WITHIN, _NO_PULL).all(axis=1)
    decay = np.where(is_like_the_gradient, decay, 0.0)
    carry[:, :, _W] -= decay[:, None] * response
    return Linear(lr, carry, response, decay)


def polyak(flattest: float, steepest: float) -> tuple[float, float]:
    """The heavy ball's lr and beta with the best rate in the limit."""
    low = math.sqrt(flattest)
    high = math.sqrt(steepest)
    lr = 4 / (high + low) ** 2
    beta = ((high - low) / (high + low)) ** 2
    return lr, beta
