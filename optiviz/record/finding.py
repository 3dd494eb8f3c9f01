"""Something that went wrong in a network's training. `analysis/findings/` finds and words them."""

from enum import StrEnum, auto
from typing import NamedTuple


class Fault(StrEnum):
    STALE_GRADIENTS = auto()
    NOT_IN_OPTIMIZER = auto()
    NO_GRADIENT = auto()
    DOUBLE_SOFTMAX = auto()
    EVAL_MODE = auto()
    NOT_FINITE = auto()
    RATE_TOO_HIGH = auto()
    RATE_TOO_LOW = auto()
    SCHEDULE_COLLAPSED = auto()
    DEAD_UNITS = auto()
    VANISHING_GRADIENTS = auto()
    LOSS_SPIKE = auto()
    EPS_DOMINATES = auto()
    DECAY_DOMINATES = auto()
    UPDATES_ROUNDED_AWAY = auto()
    OVERFITTING = auto()


class Finding(NamedTuple):
    kind: Fault
    step: int  # the update from which it holds
    evidence: str
    advice: str
    where: str = ""  # a module or a parameter; empty for the whole model
    cause: Fault | None = None  # the kind of the earlier finding from which it follows
    has_own_cause: bool = False  # such as bad data, so that no earlier finding explains it
    epoch: int | None = None  # in which that update lies, where the player counts epochs

    @property
    def at(self) -> int:
        """Its place on the timeline."""
        return self.step if self.epoch is None else self.epoch

    @property
    def title(self) -> str:
        return self.kind.replace("_", " ")

    @property
    def message(self) -> str:
        return f"{self.title}: {self.evidence}"
