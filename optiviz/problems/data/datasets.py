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
    "moons": Bundled(True, generators.moons, 300, 0.2),
    "circles": Bundled(True, generators.circles, 300, 0.1),
    "blobs": Bundled(True, generators.blobs, 300, 1.0),
    "spirals": Bundled(True, generators.spirals, 300, 0.04),
    "interactions": Bundled(False, generators.interactions, 120, 0.05),
    "cubic": Bundled(False, generators.cubic, 20, 0.0),
    "iris": Bundled(True),
    "wine": Bundled(True),
    "breast-cancer": Bundled(True),
    "diabetes": Bundled(False),
    "digits": Bundled(True),
}
MOST_CLASSES = 100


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


def bundled_table(name: str, samples: int | None, noise: float | None, seed: int) -> Table:
    source, rng = BUNDLED[name], np.random.default_rng(seed)
    if source.generate is None:
        inputs, targets = generators.from_scikit_learn(name.replace("-", "_"))
    else:
        inputs, targets = source.generate(
            samples or source.samples, source.noise if noise is None else noise, rng, seed
        )
    return Table(inputs, targets, source.has_classes, generator=rng)


def _looks_like_classes(targets: Array) -> bool:
    if targets.dtype.kind not in "fiu":
        return True
    distinct = len(np.unique(targets))
    return bool((targets == np.round(targets)).all()) and distinct <= min(20, len(targets) // 2)


def _class_numbers(targets: Array) -> Array:
    """Numbers keep their order; words go by first appearance, so their spelling cannot change a result."""
    _, first_seen, numbers = np.unique(targets, return_index=True, return_inverse=True)
    if not 2 <= len(first_seen) <= MOST_CLASSES:
        raise InputError(
            f"the target has {counted(len(first_seen), 'distinct value')}; classes must number 2 to {MOST_CLASSES}"
        )
    return numbers if targets.dtype.kind in "fiub" else np.argsort(np.argsort(first_seen))[numbers]


def prepare(table: Table, validation: float, stratify: bool, standardise: bool, seed: int, dtype: str) -> Dataset:
    inputs = np.asarray(table.inputs, float)
    targets = table.targets
    remarks = list(table.remarks)
    check_limit("rows", len(inputs))
    check_limit("rows x columns", inputs.size)
    if len(inputs) < 2:
        raise InputError(f"the data has {counted(len(inputs), 'row')}, too few to train on")
    has_classes = _looks_like_classes(targets) if table.has_classes is None else table.has_classes
    if not has_classes and targets.dtype.kind not in "fiub":
        raise InputError("the target holds text, so it cannot be used for regression")
    targets = _class_numbers(targets) if has_classes else targets.astype(float)
    labels = tuple(table.targets[np.unique(targets, return_index=True)[1]].tolist()) if has_classes else ()
    classes = len(labels)
    held_count = int(np.ceil(validation * len(targets)))
    if held_count >= len(targets):
        raise InputError(f"validation = {validation} leaves none of the {len(targets)} rows for training")
    stratify = stratify and has_classes and validation > 0
    if stratify and (np.bincount(targets).min() < 2 or classes > min(held_count, len(targets) - held_count)):
        stratify = False
        remarks.append("too few rows in some class to stratify the split")
    train, held = generators.split_rows(targets, validation, stratify, seed)
    if (empty := np.isnan(inputs)).any():
        known = np.maximum(1, (~empty[train]).sum(axis=0))
        inputs = np.where(empty, np.nansum(inputs[train], axis=0) / known, inputs)
        remarks.append(f"{counted(int(empty.sum()), 'empty cell')} filled with the column's training mean")
    input_scaling = target_scaling = UNSCALED
    if standardise:
        input_scaling = Scaling(*generators.mean_and_deviation(inputs[train]))
        inputs = generators.standardised(inputs, *input_scaling)
        if not has_classes:
            target_scaling = Scaling(*generators.mean_and_deviation(targets[train]))
            targets = generators.standardised(targets, *target_scaling)
        remarks.append("inputs standardised" if has_classes else "inputs and target standardised")
    order = np.concatenate([train, held])
    dataset = Dataset(
        inputs[order].astype(dtype, copy=False),
        targets[order].astype(np.int64 if has_classes else dtype),
        len(train),
        classes,
        (),
        stratify,
        table.generator,
        input_scaling,
        target_scaling,
        labels,
    )
    return replace(dataset, remarks=(*_outline(dataset), *remarks))


def _outline(data: Dataset) -> list[str]:
    held_count = len(data.targets) - data.train_count
    held = f"{held_count:,}" if held_count else "no"
    sizes = f"{counted(data.inputs[0].size, 'input')}, {data.train_count:,} training and {held} validation rows"
    if data.largest_class_share is None:
        return ["regression", sizes]
    part = "validation" if held_count else "training"
    largest = f"the largest class is {percent(data.largest_class_share)} of the {part} rows"
    return [f"classification, {data.classes} classes", sizes, largest]
