"""How each of many runs ended."""

import numpy as np

from optiviz.arrays import Array
from optiviz.record.outcome import RUNNING


class Endings:
    def __init__(self, count: int) -> None:
        self.code = np.full(count, RUNNING)
        self.steps = np.zeros(count, int)
        self.loss = np.full(count, np.nan)
        self.val_loss = np.full(count, np.nan)
        self.position = np.full((count, 2), np.nan)
        self.failure = ""  # what the user's code raised, if it did

    @property
    def finished(self) -> int:
        return int(np.count_nonzero(self.code))

    def fill(self, cells: Array, part: "Endings") -> None:
        for name in ("code", "steps", "loss", "val_loss", "position"):
            getattr(self, name)[cells] = getattr(part, name)
        self.failure = part.failure or self.failure
