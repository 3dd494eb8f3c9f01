"""Gradient noise on a surface: a pure function of the seed and the step, so every run meets the same."""

from functools import lru_cache

import numpy as np

_STEPS_IN_A_BLOCK = 1024  # making a generator costs as much as many steps


@lru_cache(maxsize=16)
def _noise_block(seed: int, block: int, dimensions: int) -> list[list[float]]:
    return np.random.default_rng([seed, block]).standard_normal((_STEPS_IN_A_BLOCK, dimensions)).tolist()


def noise_draws(seed: int, done: int, dimensions: int) -> list[float]:
    block = _noise_block(seed, done // _STEPS_IN_A_BLOCK, dimensions)
    return block[done % _STEPS_IN_A_BLOCK]
