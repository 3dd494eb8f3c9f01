"""Data made ready for training: split, filled in and scaled, with a note of what was done."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from optiviz.arrays import Array, Value
from optiviz.errors import InputError
from optiviz.limits import check_limit
from optiviz.problems.data import generators
from optiviz.text import counted, percent


class Bundled(NamedTuple):
    has_classes: bool
    generate: Callable[..., tuple[Array, Array]] | None = None  # None: a table that ships with scikit-learn
    samples: int = 0
    noise: float = 0.0


BUNDLED = {
    "moons": Bundled(has_classes=True, generate=generators.moons, samples=300, noise=0.2),
    "circles": Bundled(has_classes=True, generate=generators.circles, samples=300, noise=0.1),
    "blobs": Bundled(has_classes=True, generate=generators.blobs, samples=300, noise=1.0),
    "spirals": Bundled(has_classes=True, generate=generators.spirals, samples=300, noise=0.04),
    "interactions": Bundled(has_classes=False, generate=generators.interactions, samples=120, noise=0.05),
    "cubic": Bundled(has_classes=False, generate=generators.cubic, samples=20, noise=0.0),
    "iris": Bundled(has_classes=True),
    "wine": Bundled(has_classes=True),
    "breast-cancer": Bundled(has_classes=True),
    "diabetes": Bundled(has_classes=False),
    "digits": Bundled(has_classes=True),
}
_LEAST_CLASSES = 2
MOST_CLASSES = 100
_MOST_NUMBERED_CLASSES = 20  # whole numbers with more values than this are a quantity
_LEAST_ROWS = 2
_LEAST_ROWS_IN_A_CLASS = 2  # one for each side of a stratified split


@dataclass
class Table:
    """Data as it was read. An input may be NaN; targets may be text."""

    inputs: Array
    targets: Array
    has_classes: bool | None = None  # None: infer it
    remarks: list[str] = field(default_factory=list)
    generator: Any = None  # the random generator as drawing the data left it


class Scaling(NamedTuple):
    """What the network sees is (value - mean) / deviation."""

    mean: Value
    deviation: Value


UNSCALED = Scaling(0.0, 1.0)


@dataclass(frozen=True, eq=False)
class Dataset:
    """The first `train_count` rows are for training, and the rest for validation."""

    inputs: Array
    targets: Array
    train_count: int
    classes: int  # 0 for regression
    remarks: tuple[str, ...]
    is_stratified: bool
    generator: Any = None
    input_scaling: Scaling = UNSCALED
    target_scaling: Scaling = UNSCALED
    labels: tuple[Any, ...] = ()  # what each class is called in the data

    @property
    def has_validation(self) -> bool:
        return len(self.targets) > self.train_count

    @property
    def largest_class_share(self) -> float | None:
        """The accuracy of always giving one answer: on the validation rows, or else on the training rows."""
        if not self.classes:
            return None
        scored = self.targets[self.train_count :] if self.has_validation else self.targets
        return float(np.bincount(scored).max() / len(scored))


def holds_numbers(values: Any) -> bool:
    """Whether an array or a Series has a type of real numbers or Booleans."""
    return values.dtype.kind in "fiub"


def bundled_table(name: str, samples: int | None, noise: float | None, seed: int) -> Table:
    bundled = BUNDLED[name]
    rng = np.random.default_rng(seed)
    if noise is None:
        noise = bundled.noise
    if bundled.generate is None:
        inputs, targets = generators.from_scikit_learn(name.replace("-", "_"))
    else:
        inputs, targets = bundled.generate(samples or bundled.samples, noise, rng, seed)
    return Table(inputs, targets, bundled.has_classes, generator=rng)


def prepare(table: Table, validation: float, stratify: bool, standardise: bool, seed: int, dtype: str) -> Dataset:
    inputs = _checked_inputs(table)
    targets, labels = _numbered_targets(table)
    has_classes = bool(labels)
    remarks = list(table.remarks)

    held_count = _held_count(validation, len(targets))
    stratify = stratify and has_classes and validation > 0
    if stratify and not _can_stratify(targets, held_count):
        stratify = False
        remarks.append("too few rows in some class to stratify the split")
    train, held = generators.split_rows(targets, validation, stratify, seed)

    if empty_count := int(np.isnan(inputs).sum()):
        inputs = _filled_with_means(inputs, train)
        remarks.append(f"{counted(empty_count, 'empty cell')} filled with the column's training mean")

    input_scaling = UNSCALED
    target_scaling = UNSCALED
    if standardise:
        inputs, input_scaling = _standardised(inputs, train)
        if not has_classes:
            targets, target_scaling = _standardised(targets, train)
        remarks.append("inputs standardised" if has_classes else "inputs and target standardised")

    order = np.concatenate([train, held])
    dataset = Dataset(
        inputs=inputs[order].astype(dtype, copy=False),
        targets=targets[order].astype(np.int64 if has_classes else dtype),
        train_count=len(train),
        classes=len(labels),
        remarks=(),
        is_stratified=stratify,
        generator=table.generator,
        input_scaling=input_scaling,
        target_scaling=target_scaling,
        labels=labels,
    )
    return replace(dataset, remarks=(*_outline(dataset), *remarks))


def _checked_inputs(table: Table) -> Array:
    inputs = np.asarray(table.inputs, float)
    check_limit("rows", len(inputs))
    check_limit("rows x columns", inputs.size)
    if len(inputs) < _LEAST_ROWS:
        raise InputError(f"the data has {counted(len(inputs), 'row')}, too few to train on")
    return inputs


def _looks_like_classes(targets: Array) -> bool:
    if targets.dtype.kind not in "fiu":
        return True
    are_whole = bool((targets == np.round(targets)).all())
    return are_whole and len(np.unique(targets)) <= min(_MOST_NUMBERED_CLASSES, len(targets) // 2)


def _class_numbers(targets: Array) -> Array:
    """Numbers keep their order; words go by first appearance, so their spelling cannot change a result."""
    _, first_seen, numbers = np.unique(targets, return_index=True, return_inverse=True)
    if not _LEAST_CLASSES <= len(first_seen) <= MOST_CLASSES:
        distinct = counted(len(first_seen), "distinct value")
        raise InputError(f"the target has {distinct}; classes must number {_LEAST_CLASSES} to {MOST_CLASSES}")
    if holds_numbers(targets):
        return numbers
    rank_by_appearance = np.argsort(np.argsort(first_seen))
    return rank_by_appearance[numbers]


def _numbered_targets(table: Table) -> tuple[Array, tuple[Any, ...]]:
    """The targets as numbers, and the label of each class. Regression has no labels."""
    has_classes = _looks_like_classes(table.targets) if table.has_classes is None else table.has_classes
    if has_classes:
        numbers = _class_numbers(table.targets)
        _, first_of_each = np.unique(numbers, return_index=True)
        return numbers, tuple(table.targets[first_of_each].tolist())
    if not holds_numbers(table.targets):
        raise InputError("the target holds text, so it cannot be used for regression")
    return table.targets.astype(float), ()


def _held_count(validation: float, rows: int) -> int:
    count = int(np.ceil(validation * rows))
    if count >= rows:
        raise InputError(f"validation = {validation} leaves none of the {rows} rows for training")
    return count


def _can_stratify(class_numbers: Array, held_count: int) -> bool:
    class_sizes = np.bincount(class_numbers)
    smaller_side = min(held_count, len(class_numbers) - held_count)
    return class_sizes.min() >= _LEAST_ROWS_IN_A_CLASS and len(class_sizes) <= smaller_side


def _filled_with_means(inputs: Array, train: Array) -> Array:
    is_empty = np.isnan(inputs)
    known_counts = np.maximum(1, (~is_empty[train]).sum(axis=0))
    means = np.nansum(inputs[train], axis=0) / known_counts
    return np.where(is_empty, means, inputs)


def _standardised(values: Array, train: Array) -> tuple[Array, Scaling]:
    scaling = Scaling(*generators.mean_and_deviation(values[train]))
    return generators.standardised(values, scaling.mean, scaling.deviation), scaling


def _outline(data: Dataset) -> list[str]:
    held_count = len(data.targets) - data.train_count
    held = f"{held_count:,}" if held_count else "no"
    sizes = f"{counted(data.inputs[0].size, 'input')}, {data.train_count:,} training and {held} validation rows"
    if data.largest_class_share is None:
        return ["regression", sizes]
    part = "validation" if held_count else "training"
    largest = f"the largest class is {percent(data.largest_class_share)} of the {part} rows"
    return [f"classification, {data.classes} classes", sizes, largest]
