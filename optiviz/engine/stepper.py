"""What every engine does for one plan: step, report, save and restore."""

from abc import ABC, abstractmethod
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from optiviz.arrays import Array, Value, squared_lengths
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


def treated(gradient: Array, weights: Array, phase: Phase, draws: Value) -> tuple[Array, Value]:
    """The gradient with the penalty, the noise and then clipping applied, and the factor of the clipping."""
    for amount, term in ((phase.l2, weights), (phase.noise, draws)):
        if is_on(amount):
            gradient = gradient + np.asarray(amount, gradient.dtype) * np.asarray(term, gradient.dtype)
    if not is_on(phase.clip):
        return gradient, 1.0
    length = np.sqrt(squared_lengths(gradient))[..., None].astype(float)
    scale = np.where((length > phase.clip) & (phase.clip > 0), phase.clip / length, 1).astype(gradient.dtype)
    return gradient * scale, scale


def is_on(option: Value) -> bool:
    return isinstance(option, np.ndarray) or option > 0
