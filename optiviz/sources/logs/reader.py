"""What the readers of all kinds of log have in common."""

from abc import ABC, abstractmethod
from pathlib import Path

import numpy as np

from optiviz.arrays import Array
from optiviz.errors import InputError
from optiviz.limits import check_limit
from optiviz.sources.logs.names import listed
from optiviz.sources.logs.track import Track

SECONDS_FOR_A_LINE_END = 1.0
WAITING = "waiting"  # the subject of a remark on a last line that is held back
_LARGEST_STEP = 2**53 - 1  # past it, a float cannot tell steps apart


class Reader(ABC):
    def __init__(self) -> None:
        self.tracks: dict[str, Track] = {}  # by the run's name, which is "" if it has none
        self.beginnings: list[int] = []  # the places where a writer began: a new file, or the header again
        self.settings: dict[str, object] = {}
        self.remarks: dict[str, str] = {}  # by their subject, so that each is made once
        self.changed_at = 0.0
        self.is_behind = False  # whether another slice is waiting
        self._left_out: dict[str, None] = {}

    @abstractmethod
    def read(self, paths: list[Path]) -> bool:
        """Takes in a slice, if there is one. Raises Rewritten if a new reader must begin again."""

    def track(self, name: str) -> Track:
        if name not in self.tracks:
            check_limit("runs", len(self.tracks) + 1)
            self.tracks[name] = Track(self.beginnings)
        return self.tracks[name]

    def leave_out(self, name: str) -> None:
        self._left_out[name] = None
        self.remarks["text"] = f"left out, as not numbers: {listed(self._left_out)}"

    def checked_steps(self, steps: Array) -> Array:
        if steps.max(initial=0) > _LARGEST_STEP:
            raise InputError(f"step {steps.max():.6g} is past the largest, which is {_LARGEST_STEP:,}")
        if steps.min(initial=0) < 0:
            self.remarks["negative steps"] = "points at steps below 0 are shown at step 0"
        return np.maximum(steps, 0).astype(np.int64)
