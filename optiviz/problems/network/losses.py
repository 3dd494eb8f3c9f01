"""Losses of a network's outputs (runs, units, rows) against targets in the same layout."""

from dataclasses import dataclass

import numpy as np

from optiviz.arrays import Array


@dataclass(frozen=True)
class Loss:
    classes: int  # cross-entropy if there are any, or else squared error
    scale: float = 1.0  # of the squared error

    def encode(self, targets: Array, dtype: np.dtype) -> Array:
        """Targets as (rows, units)."""
        if self.classes:
            return np.eye(self.classes, dtype=dtype)[targets]
        return targets[:, None]

    def log_probabilities(self, outputs: Array) -> Array:
        shifted = outputs - outputs.real.max(axis=1, keepdims=True)
        shifted -= np.log(np.exp(shifted).sum(axis=1, keepdims=True))
        return shifted

    def by_row(self, outputs: Array, targets: Array) -> Array:
        if self.classes:
            return -(self.log_probabilities(outputs) * targets).sum(axis=1)
        error = (outputs - targets)[:, 0]
        return self.scale * error * error

    def of_a_guess(self, targets: Array) -> float:
        """Of the best constant output."""
        if not self.classes:
            return self.scale * float(targets.var())
        _, counts = np.unique(targets, return_counts=True)
        shares = counts / len(targets)
        return float(-(shares * np.log(shares)).sum())

    def slope(self, outputs: Array, targets: Array) -> Array:
        """The derivative of the mean loss by the outputs."""
        rows = outputs.shape[-1]
        if self.classes:
            delta = np.exp(self.log_probabilities(outputs)) - targets
            delta *= 1 / rows
        else:
            delta = outputs - targets
            delta *= 2 * self.scale / rows
        return delta
