"""What one run did on one seed: its figures, and how it ended."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

import numpy as np

from optiviz.arrays import Array
from optiviz.record.outcome import Outcome
from optiviz.record.series import Series

COORDINATES = ("x", "y")  # the figures that hold a position on a surface, with a value for every step


class LayerFigure(NamedTuple):
    name: str
    layer: str


Figure = str | LayerFigure  # such as "loss", or LayerFigure("weight_norm", "layer 1")


class About(NamedTuple):
    """What a run learns of its data as it loads it."""

    remarks: tuple[str, ...] = ()  # the most telling first
    largest_class_share: float | None = None
    guess_loss: float = np.nan  # of the best constant guess
    parameter_count: int = 0


class Mark(NamedTuple):
    """Something that was done to a run, or pointed out on it."""

    step: int
    text: str


class Observation(NamedTuple):
    """A fact about how a script trains, which no figure shows."""

    step: int
    kind: str
    where: str
    details: Mapping[str, Any]


class History(ABC):
    """It may grow, but what it holds never changes."""

    def __init__(self) -> None:
        self.identity = object()  # for cache keys that must not keep the record alive
        self.outcome: Outcome | None = None
        self.about = About()
        self.marks: list[Mark] = []
        self.observations: list[Observation] = []

    @property
    @abstractmethod
    def figures(self) -> Collection[Figure]:
        """Those recorded so far."""

    @property
    @abstractmethod
    def last(self) -> int:
        """The latest step, or 0 before there is any."""

    @abstractmethod
    def series(self, figure: Figure) -> Series:
        """Empty for a figure that was not recorded."""

    def __contains__(self, figure: Figure) -> bool:
        return figure in self.figures

    @property
    def has_begun(self) -> bool:
        return bool(self.figures)

    @property
    def names(self) -> list[str]:
        """The figures of the whole model."""
        return [figure for figure in self.figures if isinstance(figure, str)]

    @property
    def layer_version(self) -> int:
        """Changes whenever a layer's figure grows."""
        return self.last

    def layers(self, name: str) -> list[str]:
        """The layers for which a figure was recorded."""
        return [figure.layer for figure in self.figures if isinstance(figure, LayerFigure) and figure.name == name]

    def has_ended_by(self, cursor: int) -> bool:
        return self.outcome is not None and cursor >= self.last

    def shown_at(self, cursor: int) -> int:
        """The step whose weights the run holds at the cursor: its best, once early stopping has restored them."""
        if self.outcome and self.outcome.best is not None and cursor >= self.last:
            return self.outcome.best
        return min(cursor, self.last)

    def step_beside(self, step: int, direction: int) -> int | None:
        """The nearest step in this direction at which any figure of the whole model has a value."""
        beside = (self.series(name).step_beside(step, direction) for name in self.names)
        return min((found for found in beside if found is not None), key=lambda found: abs(found - step), default=None)

    def has_value(self, figure: Figure, cursor: int) -> bool:
        return bool(self.series(figure).place_of(cursor) >= 0)

    def value(self, figure: Figure, cursor: int) -> float:
        return float(self.series(figure).at(self.shown_at(cursor)))

    def position_at(self, cursor: int) -> Array | None:
        path = self.path()
        return path[:, self.shown_at(cursor)] if path.size else None

    def path(self) -> Array:
        """The positions on a surface, as (coordinates, steps)."""
        return np.array([self.series(name).values for name in COORDINATES if name in self])
