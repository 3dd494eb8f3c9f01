"""What a source can tell by going through its steps again."""

from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple, Protocol

from optiviz.arrays import Array, Window
from optiviz.record.answer import Answer
from optiviz.record.explanation import Explanation
from optiviz.record.log import Log
from optiviz.record.series import Series

LAST_UPDATE = -1  # of a step; an epoch has several

# By measure, then by layer. Measures: gradient, ratio and, for a rule, data, decay and perhaps carried.
LayerStatistics = dict[str, dict[str, float]]


class Points(NamedTuple):
    """Some rows of the data."""

    x: Array
    y: Array
    is_validation: Array


class Boundary(NamedTuple):
    """Of a classifier with two inputs."""

    window: Window
    points: Points
    true_classes: Array  # of the points
    classes: Array  # predicted on a grid, top row first
    confidence: Array  # on the same grid


class Confusion(NamedTuple):
    counts: Array  # (true, predicted)


class FitKind(Enum):
    CURVE = auto()  # one input across, and the target up
    AGAINST_TRUE = auto()  # the target across, and the prediction up


class Fit(NamedTuple):
    """Of a regression. A perfect model has its points on the line."""

    kind: FitKind
    window: Window
    points: Points
    line: Array  # (2, points)


Predictions = Boundary | Confusion | Fit


class Landscape(NamedTuple):
    """Runs on the plane of their first two principal components."""

    steps: list[list[int]]  # for each run
    paths: list[Array]  # for each run: (2, steps)
    losses_on_plane: list[list[float]]  # for each run: under each point of its path
    explained: tuple[float, float]  # each component's share of the variance
    window: Window
    loss: Array  # the true loss on the plane, top row first; NaN where it is not yet known


class Sharpness(NamedTuple):
    curvature: Series  # the Hessian's top eigenvalue, plus what decay adds
    limit: Series | None  # the most curvature at which the update is stable
    includes_decay: bool
    limit_is_two_over_lr: bool


class Replay(Protocol):
    """Nothing here waits. Each method gives its newest answer, which may be to an earlier question, or else None.

    `run` is an index into the source's runs, and `update` picks one of a step's updates.
    """

    def explanation(self, run: int, step: int, update: int) -> Answer[Explanation] | None: ...

    def layer_statistics(self, run: int, step: int, update: int) -> Answer[LayerStatistics] | None: ...

    def updates(self, run: int) -> Answer[Log] | None:
        """Of a network's first seed, by update from 1. It is one log, which grows for as long as it is asked for.

        Every update has epoch, loss, rate and gradient_norm, and one that was clipped has clipped. The weight_norm, and
        each layer's weight_norm, gradient_norm and update_norm, are thinned in a very long run.
        """

    def predictions(self, run: int, step: int, columns: int, rows: int) -> Answer[Predictions] | None:
        """Any grid has this many columns and rows."""

    def weights(self, run: int, step: int) -> Answer[Array] | None:
        """In rising order. Of very many, evenly spaced ones."""

    def landscape(self, runs: Sequence[int]) -> Answer[Landscape] | None:
        """Of runs that have ended. Never the answer for other runs."""

    def sharpness(self, run: int) -> Answer[Sharpness] | None: ...

    def distance(self, run: int, other: int) -> Answer[Series] | None:
        """Between the weights of two runs."""
