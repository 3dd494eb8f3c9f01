"""A verdict is a kind and its values. `wording.py` alone turns it into words."""

from enum import StrEnum, auto
from typing import Any


class Kind(StrEnum):
    # At or near a point with no slope.
    MINIMUM = auto()
    LOCAL_MINIMUM = auto()
    FLAT_GROUND = auto()
    SADDLE = auto()
    MAXIMUM = auto()
    # Diverged, or on the way to it.
    UNSTABLE = auto()
    BLEW_UP = auto()
    NO_FLOOR = auto()
    LEFT_DOMAIN = auto()
    NO_GRADIENT = auto()
    # Out of steps.
    CYCLING = auto()
    OSCILLATING = auto()
    RATE_TOO_LOW = auto()
    SCHEDULE_COLLAPSED = auto()
    HELD_BY_DECAY = auto()
    NOISY = auto()
    CRAWLING = auto()
    DESCENDING = auto()
    BUDGET_SPENT = auto()
    # On a network.
    BEST_RESTORED = auto()
    OVERFITTING = auto()
    WORSE_THAN_START = auto()
    # The user's code raised or hung.
    FAILED = auto()


STUCK = (Kind.LOCAL_MINIMUM, Kind.FLAT_GROUND, Kind.SADDLE, Kind.MAXIMUM)


class Verdict:
    def __init__(self, kind: Kind, variables: tuple[str, ...] = (), **values: Any) -> None:
        self.kind = kind
        self.variables = variables  # the formula's names for the coordinates of any point among the values
        self.values = {name: value for name, value in values.items() if value is not None}

    def with_values(self, **more: Any) -> "Verdict":
        return Verdict(self.kind, self.variables, **self.values | more)

    def as_json(self) -> dict[str, Any]:
        return {"kind": str(self.kind), **self.values}

    def __repr__(self) -> str:
        return f"Verdict({self.as_json()})"
