"""Cuts an epoch into batches."""

from collections.abc import Sequence
from itertools import pairwise

from optiviz.arrays import Array
from optiviz.engine.network.randomness import Randomness


def batch_starts(rows: int, batch_size: int, smallest: int) -> range:
    """Last rows that are fewer than `smallest` join the batch before them."""
    return range(0, max(1, rows - smallest + 1), batch_size)


def batches(rows: int, batch_size: int, smallest: int, randomness: Randomness) -> Sequence[Array | None]:
    """The row numbers of each, as (lanes, batch). An epoch's only batch is None: all rows, unshuffled."""
    starts = batch_starts(rows, batch_size, smallest)
    if len(starts) == 1:
        return [None]
    order = randomness.permutations(rows)
    return [order[:, start:end] for start, end in pairwise([*starts, rows])]
