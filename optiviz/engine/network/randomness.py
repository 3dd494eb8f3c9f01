"""A network's batch order, dropout masks and gradient noise. Every run and both engines get the same."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from optiviz.arrays import Array, Value

_DROPOUT_STREAM = 1
_NOISE_STREAM = 2


class Randomness:
    """Three separate streams for each lane, so that turning one on does not move the others."""

    def __init__(self, seed: int, batch_seed: int, lanes: Sequence[int]) -> None:
        distinct, self.stream_of_lane = np.unique(lanes, return_inverse=True)
        self.seeds = (seed + distinct).tolist()
        self.order = [np.random.default_rng(batch_seed + lane) for lane in distinct.tolist()]

    @cached_property
    def dropout(self) -> "list[np.random.Generator]":
        return [np.random.default_rng([seed, _DROPOUT_STREAM]) for seed in self.seeds]

    @cached_property
    def noise(self) -> "list[np.random.Generator]":
        return [np.random.default_rng([seed, _NOISE_STREAM]) for seed in self.seeds]

    def permutations(self, rows: int) -> Array:
        orders = np.tile(np.arange(rows), (len(self.order), 1))
        for rng, order in zip(self.order, orders):
            rng.shuffle(order)
        return orders[self.stream_of_lane]

    def masks(self, widths: Sequence[int], rows: int, rate: Value, dtype: np.dtype) -> list[Array]:
        """One (lanes, units, rows) array for each hidden layer, scaled to keep the mean."""
        rate = np.reshape(rate, (-1, 1, 1))
        masks = []
        for width in widths:
            draws = np.array([rng.random((width, rows)) for rng in self.dropout])
            is_kept = draws[self.stream_of_lane] >= rate
            masks.append(np.divide(is_kept, 1 - rate).astype(dtype, copy=False))
        return masks

    def draws(self, count: int) -> Array:
        """Standard normal numbers, as (lanes, count)."""
        return np.array([rng.standard_normal(count) for rng in self.noise])[self.stream_of_lane]
