"""A script's data."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from optiviz.arrays import Array
from optiviz.problems.data.generators import mean_and_deviation, split_rows, standardised


class Data(NamedTuple):
    """The first `train_count` rows are for training, and the rest for validation."""

    inputs: Array
    targets: Array
    train_count: int


def prepared(
    table: tuple[Array, Array],
    has_classes: bool,
    validation: float,
    stratify: bool,
    standardise: bool,
    seed: int,
    dtype: str,
) -> Data:
    inputs, targets = table
    if has_classes:
        _, targets = np.unique(targets, return_inverse=True)
    train, held = split_rows(targets, validation, stratify, seed)
    if standardise:
        inputs = standardised(inputs, *mean_and_deviation(inputs[train]))
        if not has_classes:
            targets = standardised(targets, *mean_and_deviation(targets[train]))
    order = np.concatenate([train, held])
    return Data(inputs[order].astype(dtype), targets[order].astype("int64" if has_classes else dtype), len(train))


def saved_data(path: Path, train_count: int) -> Data:
    with np.load(path) as arrays:
        return Data(arrays["X"], arrays["Y"], train_count)


def with_integer_inputs(data: Data) -> Data:
    """For a model that looks its inputs up."""
    return data._replace(inputs=data.inputs.astype("int64"))
