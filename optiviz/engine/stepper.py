"""What every engine does for one plan: step, report, save and restore."""

import math
from abc import ABC, abstractmethod
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Any, NamedTuple

from optiviz.arrays import Array
from optiviz.engine.plan import Plan
from optiviz.record.history import About, Figure
from optiviz.record.outcome import Outcome
from optiviz.scenario.runs import Phase


@dataclass
class Update:
    """One update in full. Each array is flat, with one value for each weight."""

    t: int
    phase: Phase
    lr: float | None
    weights: Array
    gradient: Array  # of the loss alone
    fed: Array  # what the optimizer was given: with any penalty, noise and clipping
    clip_scale: float
    state: dict[str, Any]
    new_state: dict[str, Any]
    new_weights: Array
    # On a network:
    loss: float = math.nan  # of the batch, with any penalty
    unclipped: Array | None = None  # the gradient with any penalty and noise


class Snapshot(NamedTuple):
    content: Any
    size: int  # in bytes


class Stepper(ABC):
    columns: tuple[Figure, ...]
    layers: dict[str, slice]
    stride = 1  # steps that are worth taking between two looks at the clock
    about = About()

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.done = 0
        self.outcomes: list[Outcome | None] = [None] * len(plan.lanes)
        self.watched: Update | None = None

    @property
    def finished(self) -> bool:
        return None not in self.outcomes

    def active(self) -> AbstractContextManager[object]:
        """Entered around all stepping and saving."""
        return nullcontext()

    def updates_in_step(self, done: int) -> int:
        return 1

    @abstractmethod
    def begin(self) -> Array:
        """The row of step 0. Rows are (steps, lanes, columns)."""

    @abstractmethod
    def advance(self, until: int, watch: int | None = None) -> Array:
        """Takes at most `stride` steps and returns their rows. Keeps update number `watch` in `watched`."""

    @abstractmethod
    def weights(self) -> Array:
        """The first lane's weights, flat."""

    @abstractmethod
    def save(self) -> Snapshot | None:
        """None if the state cannot be copied; rewinding then replays from the start."""

    @abstractmethod
    def restore(self, snapshot: Snapshot) -> None: ...
