"""How each of many runs ended."""

import numpy as np

from optiviz.arrays import Array
from optiviz.record.history import COORDINATES
from optiviz.record.outcome import FAILED, RUNNING


class Endings:
    def __init__(self, count: int) -> None:
        self.code = np.full(count, RUNNING)
        self.steps = np.zeros(count, int)
        self.loss = np.full(count, np.nan)
        self.val_loss = np.full(count, np.nan)
        self.position = np.full((count, len(COORDINATES)), np.nan)
        self.failure = ""  # what the user's code raised, if it did

    @property
    def finished(self) -> int:
        return int(np.count_nonzero(self.code))  # RUNNING is 0

    def fill(self, cells: Array, part: "Endings") -> None:
        self.code[cells] = part.code
        self.steps[cells] = part.steps
        self.loss[cells] = part.loss
        self.val_loss[cells] = part.val_loss
        self.position[cells] = part.position
        self.failure = part.failure or self.failure

    def fail(self, cells: Array, message: str) -> None:
        self.code[cells] = FAILED
        self.failure = message
