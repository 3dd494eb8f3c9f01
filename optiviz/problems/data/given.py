"""Data that is given in Python: a DataFrame, a pair of inputs and targets, or a torch Dataset."""

import sys
from collections.abc import Mapping
from dataclasses import replace
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from optiviz.arrays import Array
from optiviz.errors import InputError
from optiviz.limits import check_limit
from optiviz.problems.data.datasets import holds_numbers
from optiviz.problems.data.tables.sheet import Sheet, frame_sheet


class Arrays(NamedTuple):
    """One row for each example."""

    inputs: Array
    targets: Array

    @property
    def may_be_tokens(self) -> bool:
        """Whether the inputs are integers. Unsigned bytes are pixels, which nn.Embedding would not take."""
        return self.inputs.dtype.kind in "iu" and self.inputs.dtype != np.uint8


def _is_instance(value: Any, module: str, name: str) -> bool:
    """Imports nothing: a library that has not been imported has made no objects."""
    return module in sys.modules and isinstance(value, attrgetter(name)(sys.modules[module]))


def is_torch(value: Any, name: str) -> bool:
    return _is_instance(value, "torch", name)


def _is_frame(value: Any) -> bool:
    return _is_instance(value, "pandas", "DataFrame")


def _as_array(value: Any, what: str) -> Array:
    try:
        if is_torch(value, "Tensor"):
            tensor = value.detach().cpu().to_dense()
            return (tensor.double() if tensor.is_floating_point() else tensor).numpy().copy()
        if isinstance(value, list | tuple) and value and is_torch(value[0], "Tensor"):
            return np.array([_as_array(part, what) for part in value])
        if isinstance(value, np.ma.MaskedArray):
            return np.where(np.ma.getmaskarray(value), np.nan, value.data)
        if _is_instance(value, "scipy.sparse", "spmatrix") or _is_instance(value, "scipy.sparse", "sparray"):
            check_limit("rows x columns", int(np.prod(value.shape)))
            return value.toarray()
        return np.array(value)
    except (TypeError, ValueError, RuntimeError) as error:
        raise InputError(f"the {what} do not form an array: {error}") from None


def _target_array(value: Any, rows: int) -> Array:
    targets = _as_array(value, "targets")
    has_a_row_each = targets.ndim > 0 and len(targets) == rows
    if not has_a_row_each or targets.size != rows:
        advice = "; for one-hot targets, pass their argmax" if has_a_row_each else ""
        raise InputError(f"{rows:,} rows of inputs need one target each, not shape {targets.shape}{advice}")
    return targets.reshape(rows)


def _checked_targets(targets: Array) -> Array:
    if targets.dtype.kind == "O":
        import pandas as pd

        targets = _as_array(np.where(pd.isna(targets), np.nan, targets).tolist(), "targets")
    are_strings = targets.dtype.kind in "US"
    if not (are_strings or holds_numbers(targets)) or targets.ndim != 1:
        raise InputError("each target must be one real number, or a string")
    if are_strings:
        targets = targets.astype(str)
        is_missing = np.isin(targets, ["nan", ""])  # NumPy turns a NaN among strings into "nan"
    else:
        is_missing = ~np.isfinite(targets)
    if is_missing.any():
        raise InputError(f"row {is_missing.argmax()} has a target that is missing or not finite; leave the row out")
    return targets


def _checked_inputs(inputs: Array) -> Array:
    if not holds_numbers(inputs):
        raise InputError(f"the inputs must be real numbers, not {inputs.dtype}")
    is_infinite = np.isinf(inputs).reshape(len(inputs), -1).any(axis=1)
    if is_infinite.any():
        raise InputError(f"row {is_infinite.argmax()} has an infinite input")
    return inputs


def _frame_of(value: Any) -> Any:
    import pandas as pd

    try:
        frame = value if _is_frame(value) else pd.DataFrame(value)
    except (TypeError, ValueError) as error:
        raise InputError(f"the data does not form a table: {error}") from None
    if frame.empty:
        raise InputError(f"the data is empty: its shape is {frame.shape}")
    check_limit("rows x columns", frame.size)
    return frame


def _sheet_with_targets(frame: Any, targets: Any) -> Sheet:
    """Rows and targets are paired by position, as in scikit-learn."""
    import pandas as pd

    if _is_frame(targets) and targets.shape[1] == 1:
        targets = targets.iloc[:, 0]
    values = _target_array(targets, len(frame))
    series = targets if isinstance(targets, pd.Series) else pd.Series(values)
    series = series.set_axis(frame.index)
    if isinstance(series.name, str) and series.equals(frame.get(series.name)):
        return replace(frame_sheet(frame), target=series.name)  # the target must not be an input too
    name = "target"
    while name in frame.columns:
        name += "_"
    return replace(frame_sheet(pd.concat([frame, series.rename(name)], axis="columns")), target=name)


def _from_pair(inputs: Any, targets: Any) -> Arrays | Sheet:
    if _is_instance(inputs, "pandas", "Series"):
        inputs = inputs.to_frame(inputs.name or "input")
    if _is_frame(inputs):
        return _sheet_with_targets(_frame_of(inputs), targets)
    array = _as_array(inputs, "inputs")
    if not array.ndim or not array.size:
        raise InputError(f"the inputs must be an array with a row for each example, not of shape {array.shape}")
    is_a_table = array.ndim in (1, 2)
    if is_a_table and array.dtype.kind in "OUMV":  # text, dates or None among the numbers
        return _sheet_with_targets(_frame_of(array), targets)
    array = _checked_inputs(array[:, None] if array.ndim == 1 else array)
    return Arrays(array, _checked_targets(_target_array(targets, len(array))))


def _is_pair(value: Any) -> bool:
    return isinstance(value, tuple | list) and len(value) == 2


def _pair_in(dataset: Any) -> tuple[Any, Any]:
    """The inputs and the targets of a torch Dataset."""
    if type(dataset).__name__ == "TensorDataset" and _is_pair(dataset.tensors):
        return dataset.tensors
    if is_torch(dataset, "utils.data.IterableDataset") or not hasattr(dataset, "__len__"):
        raise InputError("this Dataset has no length; collect its examples, and pass data=(inputs, targets)")
    check_limit("rows", len(dataset))
    examples = [dataset[index] for index in range(len(dataset))]
    if not all(map(_is_pair, examples)):
        raise InputError("each example of a Dataset must be a pair: an input and its target")
    inputs = [features for features, _ in examples]
    targets = [target for _, target in examples]
    return inputs, targets


def given_data(data: Any, has_target: bool) -> Arrays | Sheet:
    """A checked copy. `has_target` says whether a column is named as the target."""
    if is_torch(data, "utils.data.DataLoader"):
        raise InputError(
            "optiviz draws the batches itself, so that it can replay them; "
            "pass data=loader.dataset and batch_size=loader.batch_size"
        )
    if is_torch(data, "utils.data.Dataset"):
        return _from_pair(*_pair_in(data))
    if isinstance(data, Mapping) and {"data", "target"} <= data.keys() and not has_target:  # scikit-learn's Bunch
        return _from_pair(data["data"], data["target"])
    if _is_pair(data):
        return _from_pair(*data)
    if _is_frame(data) or (has_target and isinstance(data, Mapping | list | np.ndarray)):
        return frame_sheet(_frame_of(data))
    raise InputError(
        f"data cannot be this {type(data).__name__}; give a file, a bundled set's name, a pandas DataFrame with "
        "target=, a pair (inputs, targets) or a torch Dataset"
    )
