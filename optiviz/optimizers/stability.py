"""What theory says on a quadratic, for any rule whose step is linear in the gradient."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from optiviz.arrays import Array, Value
from optiviz.optimizers.behaviour import LATE_STEP, Bench
from optiviz.optimizers.rule import Rule

_SIZES_TRIED = (1e-6, -1e-2, 1.0, -1e3, 1e9)  # so that a sign, a root or a clip shows itself
_SHARES_OF_THE_LIMIT = (0.01, 0.5, 0.999)


@dataclass(frozen=True)
class Linear:
    """One step as a matrix on (w, *state). The first axis has an entry for each set of settings."""

    lr: Array
    carry: Array  # (sets, size, size): the step with no gradient
    response: Array  # (sets, size): what a gradient of 1 adds to it
    decay: Array  # the curvature that weight decay adds; what cannot be counted that way is in `carry`

    def _step_matrix(self, curvature: Value) -> Array:
        matrix = self.carry.copy()
        matrix[:, :, 0] += self.response * np.reshape(curvature, (-1, 1))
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
            unit = 1 / np.abs(self.response[:, 0])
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
    bench = Bench(rule, {name: np.reshape(v, (-1, 1)) if np.ndim(v) else v for name, v in settings.items()})
    fed = np.tile([0.0, 1.0], (sets, 1))
    _, warm = bench.warmed(fed, fed)
    # State that neither the weights nor the gradient can reach is held where it settles.
    reached = [index for index, value in enumerate(warm) if not np.array_equal(value[:, 0], value[:, 1])]
    size = 1 + len(reached)
    mixtures = np.random.default_rng(0).standard_normal((size + 1, len(_SIZES_TRIED))) * _SIZES_TRIED
    trials = np.hstack([np.eye(size + 1), mixtures])  # a column for each trial, and rows for g, w and the state

    def stepped(t: int) -> Array:
        g, w, *given = np.tile(trials[:, None], (1, sets, 1))
        state = [np.repeat(value[:, :1], trials.shape[1], axis=1) for value in warm]
        for index, value in zip(reached, given):
            state[index] = value
        moved, state = bench.step(t, w, g, state)
        return np.stack([moved, *(state[index] for index in reached)], axis=1)

    found = stepped(LATE_STEP)
    matrix = found[..., : size + 1]
    with np.errstate(all="ignore"):
        rounding = 1e-12 * np.abs(matrix) @ np.abs(trials)
        is_linear = np.all(np.abs(matrix @ trials - found) <= rounding)
        is_steady = np.all(np.abs(stepped(2 * LATE_STEP + 1) - found) <= rounding)
    if not (is_linear and is_steady):
        return None
    return _with_decay_apart(np.broadcast_to(settings["lr"], sets), matrix[..., 1:], matrix[..., 0])


def _with_decay_apart(lr: Array, carry: Array, response: Array) -> Linear:
    """Decay that enters as the gradient does is the same as more curvature."""
    pull = carry[:, :, 0].copy()
    pull[:, 0] -= 1
    with np.errstate(all="ignore"):
        decay = pull[:, 0] / response[:, 0]
        is_like_the_gradient = np.isclose(pull, decay[:, None] * response, rtol=1e-6, atol=1e-14).all(axis=1)
    decay = np.where(is_like_the_gradient, decay, 0.0)
    carry[:, :, 0] -= decay[:, None] * response
    return Linear(lr, carry, response, decay)


def polyak(flattest: float, steepest: float) -> tuple[float, float]:
    """The heavy ball's lr and beta with the best rate in the limit."""
    low, high = math.sqrt(flattest), math.sqrt(steepest)
    return 4 / (high + low) ** 2, ((high - low) / (high + low)) ** 2
