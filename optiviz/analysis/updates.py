"""A network's figures at every update. A run records only its epochs, so these come from a replay, piece by piece."""

import math
import time
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from optiviz.arrays import Array
from optiviz.engine.network.epochs import EpochStepper
from optiviz.engine.plan import Plan
from optiviz.engine.runner import describe_exception
from optiviz.engine.runner_cache import Question, RunnerCache
from optiviz.engine.stepper import Update
from optiviz.engine.watchdog import Hung
from optiviz.errors import InputError
from optiviz.jobs.experiment import Experiment
from optiviz.jobs.job import SECONDS_BETWEEN_REPORTS
from optiviz.record.answer import Answer
from optiviz.record.history import Figure, LayerFigure
from optiviz.record.log import Log
from optiviz.record.outcome import FAILED
from optiviz.record.trace import Trace

MOST_LAYER_VALUES = 1_000_000  # for one run, of all layers together; with their steps that is 16 MB
_MODEL_FIGURES = ("epoch", "loss", "rate", "gradient_norm", "clipped", "weight_norm")
_LAYER_FIGURES = ("weight_norm", "gradient_norm", "update_norm")
_SECONDS_IN_A_PIECE = 0.04  # other questions wait for it


class Piece(NamedTuple):
    """The figures of some epochs in a row."""

    points: dict[Figure, Array]  # each is (2, points): steps, then values
    epochs_done: int
    is_last: bool
    failure: str = ""


class _Thinning:
    """Half of the room is for every one of the first updates, so that a run that ends early loses nothing."""

    def __init__(self, planned: int, layer_count: int) -> None:
        values_in_an_update = len(_LAYER_FIGURES) * layer_count + 1  # the total weight norm is the one more
        self._planned = planned
        self._dense = max(1, MOST_LAYER_VALUES // values_in_an_update // 2)
        self._stride = max(1, math.ceil((planned - self._dense) / self._dense))

    def keeps(self, t: int) -> bool:
        return t <= self._dense or (self._planned - t) % self._stride == 0


def _lengths(vectors: Array) -> Array:
    """Along the last axis. Not by BLAS, whose threads would fight torch's for the cores at every update."""
    return np.sqrt(np.einsum("...i,...i", vectors, vectors))


class _Collector:
    def __init__(self, network: EpochStepper) -> None:
        self._network = network
        self._thinning = _Thinning(network.planned_updates(network.plan.run.phases[-1]), len(network.layers))
        self._points: dict[Figure, list[tuple[int, float]]] = defaultdict(list)

    def add(self, update: Update, epoch: float) -> None:
        for figure, value in self._figures(update, epoch):
            self._points[figure].append((update.t, value))

    def _figures(self, update: Update, epoch: float) -> Iterator[tuple[Figure, float]]:
        assert update.unclipped is not None
        gradient = update.unclipped.astype(float, copy=False)
        yield "epoch", epoch
        yield "loss", update.loss
        yield "rate", math.nan if update.lr is None else update.lr
        yield "gradient_norm", float(_lengths(gradient))
        if update.clip_scale < 1:
            yield "clipped", 1
        if self._thinning.keeps(update.t):
            weights = update.new_weights.astype(float, copy=False)
            yield "weight_norm", float(_lengths(weights))
            vectors = np.array([weights, gradient, weights - update.weights])
            for layer, part in self._network.layers.items():
                for name, length in zip(_LAYER_FIGURES, _lengths(vectors[:, part]).tolist()):
                    yield LayerFigure(name, layer), length

    def points(self) -> dict[Figure, Array]:
        return {figure: np.array(points, float).T for figure, points in self._points.items()}


def _replay(network: EpochStepper, collector: _Collector, until: int) -> None:
    deadline = time.perf_counter() + _SECONDS_IN_A_PIECE
    with network.active(), network.reporting_to(collector.add):
        while network.done < until and not network.finished:
            network.advance(until)
            if time.perf_counter() > deadline:
                return


def next_piece(runners: RunnerCache, plan: Plan, epochs_held: int, until: int) -> Piece:
    """At least one epoch, or what there was of it before it failed."""
    runner = runners.runner(plan)
    network = runner.take_watcher(epochs_held)
    assert isinstance(network, EpochStepper)
    collector = _Collector(network)
    try:
        _replay(network, collector, until)
    except (Exception, SystemExit, Hung) as error:  # a replay runs users' code
        return Piece(collector.points(), network.done, is_last=True, failure=describe_exception(error).message)
    runner.keep_watcher(network)
    return Piece(collector.points(), network.done, is_last=network.finished)


class UpdateLog:
    """Fills a log behind a run's record. It asks only for what it lacks, so nothing is sent twice."""

    def __init__(self, plan: Plan, trace: Trace) -> None:
        self._plan = plan
        self._trace = trace
        self._log = Log()
        self._epochs_held = 0
        self._until: int | None = None  # of the question that is out, which must stay the same until it is answered
        self._has_ended = False
        self._failure = ""

    def ask(self, experiment: Experiment) -> Answer[Log]:
        """Never waits for a worker. The value is always the same log."""
        if self._until is not None:
            self._take_answer(experiment)
        if self._until is None and not self._has_ended:
            self._ask_for_more(experiment)
        return Answer(self._trace.identity, self._log, self._has_ended, self._failure)

    def finish(self, experiment: Experiment) -> Log:
        while not self.ask(experiment).is_final:
            if experiment.questions.unsent or self._trace.outcome is None:
                experiment.work(SECONDS_BETWEEN_REPORTS)
        if self._failure:
            raise InputError(self._failure)
        return self._log

    @property
    def _is_at_a_failure(self) -> bool:
        """Whether the next epoch is one in which the run failed."""
        outcome = self._trace.outcome
        if outcome is None or not self._trace.has_begun:
            return False
        return outcome.code == FAILED and self._epochs_held == outcome.last

    def _ask_for_more(self, experiment: Experiment) -> None:
        # An epoch that fails has a question to itself, since it may take the worker down.
        until = self._trace.last + 1 if self._is_at_a_failure else self._trace.last
        if self._epochs_held < until:
            self._until = until
            self._take_answer(experiment)
        elif self._trace.outcome:
            self._has_ended = True

    def _take_answer(self, experiment: Experiment) -> None:
        arguments = self._plan, self._epochs_held, self._until
        answer = experiment.ask(("updates", self._plan), next_piece, *arguments)
        if answer is None or answer.question != Question(next_piece, arguments):
            return
        self._until = None
        piece = answer.value or Piece({}, self._epochs_held, is_last=True, failure=answer.failure)
        if not self._is_at_a_failure:  # the run's own failure is no fault of the replay
            self._failure = piece.failure
        for figure, (steps, values) in piece.points.items():
            self._log.extend(figure, steps, values)
        self._epochs_held = piece.epochs_done
        self._has_ended = piece.is_last


def update_logs(experiment: Experiment) -> list[Log]:
    """The finished log of each run's first seed. It waits, and leaves closing the experiment to the caller."""
    if not experiment.scenario.is_network:
        raise InputError("on a surface every step is one update, so the figures by step are those by update")
    return [UpdateLog(plan, trace).finish(experiment) for plan, trace in zip(experiment.plans, experiment.traces)]


def _column_name(figure: Figure) -> str:
    """A layer's weight norm is named as in a history."""
    if isinstance(figure, str):
        return figure
    name = "norm" if figure.name == "weight_norm" else figure.name
    return f"{name} of {figure.layer}"


def update_columns(log: Log) -> dict[str, Array]:
    """A value for every update in each column: NaN where it was thinned out, and 0 or 1 for clipped."""
    columns: dict[str, Array] = {"step": np.arange(1, log.last + 1)}
    for figure in dict.fromkeys([*_MODEL_FIGURES, *log.figures]):
        series = log.series(figure)
        column = np.full(log.last, 0.0 if figure == "clipped" else np.nan)
        if series.steps is not None:
            column[series.steps - 1] = series.values
        columns[_column_name(figure)] = column
    return columns
