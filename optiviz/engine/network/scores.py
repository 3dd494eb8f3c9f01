"""A network's loss and accuracy on the training rows, and on any validation rows."""

import numpy as np

from optiviz.arrays import Array
from optiviz.problems.network.losses import Loss


class Scorer:
    """From float64 outputs (lanes, units, rows) to scores (lanes, parts). The training rows are the first part."""

    def __init__(self, loss: Loss, targets: Array, train_count: int) -> None:
        self._loss = loss
        self._targets = targets
        self._encoded = np.ascontiguousarray(loss.encode(targets, np.dtype(float)).T, float)
        self._part_starts = [0]
        self.loss_names = ["loss"]
        self.accuracy_names = ["train_accuracy"]
        if len(targets) > train_count:
            self._part_starts.append(train_count)
            self.loss_names.append("val_loss")
            self.accuracy_names.append("val_accuracy")
        if not loss.classes:
            self.accuracy_names = []
        self._part_sizes = np.diff([*self._part_starts, len(targets)])

    def _means(self, by_row: Array) -> Array:
        return np.add.reduceat(by_row, self._part_starts, axis=1, dtype=float) / self._part_sizes

    def losses(self, outputs: Array) -> Array:
        return self._means(self._loss.by_row(outputs, self._encoded))

    def accuracies(self, outputs: Array) -> Array:
        return self._means(outputs.argmax(axis=1) == self._targets)
