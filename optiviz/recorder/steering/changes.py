"""What can be changed about an optimizer's updates."""

from __future__ import annotations

import math
from typing import NamedTuple

NO_LIMIT = math.inf


def _spelled(value: float) -> str:
    return f"{value:.12g}"


class Changes(NamedTuple):
    """None leaves a thing as the script has it."""

    rate: float | None = None  # a factor
    decay: float | None = None
    clip: float | None = None

    def words(self) -> dict[str, str]:
        """For those in force."""
        words = {}
        if self.rate is not None:
            words["rate"] = f"rate ×{_spelled(self.rate)}"
        if self.decay is not None:
            words["decay"] = f"decay {_spelled(self.decay)}"
        if self.clip is not None:
            words["clip"] = "no clipping" if self.clip == NO_LIMIT else f"clip {_spelled(self.clip)}"
        return words

    def fault(self) -> str:
        """Empty if they make sense."""
        if self.rate is not None and not 0 <= self.rate < math.inf:
            return "the rate's factor must be 0 or more"
        if self.decay is not None and not 0 <= self.decay < math.inf:
            return "weight decay must be 0 or more"
        if self.clip is not None and not self.clip > 0:
            return "the limit for clipping must be above 0"
        return ""


NO_CHANGES = Changes()
