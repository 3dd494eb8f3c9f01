"""What both engines do with a network: go through an epoch's batches, measure, and decide when to stop."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import pairwise
from typing import Protocol

import numpy as np

from optiviz.arrays import Array, Value, squared_lengths
from optiviz.engine.network.batches import batch_starts, batches
from optiviz.engine.network.looking import Seen
from optiviz.engine.network.randomness import Randomness
from optiviz.engine.network.scores import Scorer
from optiviz.engine.network.setup import dataset_for, loss_for
from optiviz.engine.plan import Plan
from optiviz.engine.stepper import Stepper, Update
from optiviz.engine.stopping import EpochStop, Patience, limit_for
from optiviz.record.history import About, Figure, LayerFigure
from optiviz.scenario.runs import Phase

# Is told of an update, and of the epochs done by its end, such as 2.25.
Listener = Callable[[Update, float], None]


class Evaluator(Protocol):
    """A network at any flat weights, with no dropout."""

    def outputs(self, weights: Array, inputs: Array) -> Array:
        """From (rows, inputs) to (units, rows)."""

    def hessian_product(self, weights: Array, direction: Array, rows: int) -> Array:
        """Of the loss on the first `rows` rows."""

    def look(self, weights: Array, rows: int) -> Seen:
        """On the first `rows` rows."""


@dataclass
class Progress:
    """The part of a network run's state that is not the engine's own."""

    randomness: Randomness
    patience: Patience | None
    updates: int = 0
    evaluations: int = 0


class _Columns:
    """Where each figure lies in a row."""

    def __init__(self, scorer: Scorer, layers: Iterable[str]) -> None:
        self.figures: list[Figure] = []
        self.losses = self._add_several(scorer.loss_names)
        self.accuracies = self._add_several(scorer.accuracy_names)
        self.updates = self._add("updates")
        self.layer_norms = self._add_several([LayerFigure("weight_norm", layer) for layer in layers])
        self.weight_norm = self._add("weight_norm")
        self.rate = self._add_several(["rate"])  # as a column, which is how a sweep holds its rates
        self.evaluations = self._add("evaluations")
        self.loss = self.figures.index("loss")
        self.val_loss = self.figures.index("val_loss") if "val_loss" in self.figures else self.loss

    def _add(self, figure: Figure) -> int:
        return self._add_several([figure]).start

    def _add_several(self, figures: Sequence[Figure]) -> slice:
        start = len(self.figures)
        self.figures += figures
        return slice(start, len(self.figures))


class EpochStepper(Stepper):
    smallest_batch = 1
    listener: Listener | None = None

    def __init__(self, plan: Plan) -> None:
        super().__init__(plan)
        self.data = dataset_for(plan)
        self.loss = loss_for(plan)
        guess_loss = self.loss.of_a_guess(self.data.targets[: self.data.train_count])
        self.about = About(self.data.remarks, self.data.largest_class_share, guess_loss)
        self.encoded = self.loss.encode(self.data.targets, self.data.inputs.dtype)
        patience = Patience(plan.run.patience, len(plan.lanes)) if plan.run.patience else None
        self.progress = Progress(Randomness(plan.seed, plan.batch_seed, plan.lanes), patience)
        self._scorer = Scorer(self.loss, self.data.targets, self.data.train_count)
        self._stop = EpochStop(limit_for(plan.stop), plan.budget)

    @abstractmethod
    def begin_epoch(self, phase: Phase) -> None: ...

    @abstractmethod
    def update(self, phase: Phase, rows: Array | None, watch: bool) -> Value:
        """One update on these (lanes, batch) rows, or on all training rows. Returns the rate used."""

    @abstractmethod
    def outputs(self) -> Array:
        """(lanes, units, rows) for all rows, with no dropout."""

    @abstractmethod
    def all_weights(self) -> Array:
        """(lanes, parameters)."""

    @abstractmethod
    def evaluator(self) -> Evaluator: ...

    def weights(self) -> Array:
        return self.all_weights()[0]

    def updates_in_step(self, done: int) -> int:
        batch_size = self.plan.run.phase_after(done).batch_size
        return len(batch_starts(self.data.train_count, batch_size, self.smallest_batch))

    def planned_updates(self, phase: Phase) -> int:
        """In the whole budget, if no change came after this phase."""
        starts = [each.at for each in self.plan.run.phases if each.at <= phase.at and each.at < self.plan.budget]
        return sum((end - at) * self.updates_in_step(at) for at, end in pairwise([*starts, self.plan.budget]))

    def with_length(self, phase: Phase) -> Phase:
        """Later changes have no say in a schedule's default length, since a branch shares its parent's past."""
        return phase.lasting(self.planned_updates(phase)) if phase.lacks_length else phase

    def schedule_count(self, phase: Phase) -> int:
        """The epochs, or the updates, that were finished before the update in hand."""
        return self.progress.updates - 1 if phase.counts_updates else self.done

    @contextmanager
    def reporting_to(self, listener: Listener) -> Iterator[None]:
        """Meanwhile every update is watched, though the optimizer's state may be left out."""
        self.listener = listener
        try:
            yield
        finally:
            self.listener = None

    def begin(self) -> Array:
        self.about = self.about._replace(parameter_count=max(part.stop for part in self.layers.values()))
        self._column = _Columns(self._scorer, self.layers)
        self.columns = tuple(self._column.figures)
        return self._end_epoch(rate=None)

    def advance(self, until: int, watch: int | None = None) -> Array:
        phase = self.with_length(self.plan.run.phase_after(self.done))
        self.begin_epoch(phase)
        epoch = batches(self.data.train_count, phase.batch_size, self.smallest_batch, self.progress.randomness)
        for index, rows in enumerate(epoch):
            self.progress.updates += 1
            rate = self.update(phase, rows, watch=index == watch or self.listener is not None)
            if self.listener and self.watched:
                self.listener(self.watched, self.done + (index + 1) / len(epoch))
        self.done += 1
        return self._end_epoch(rate)

    def _end_epoch(self, rate: Value) -> Array:
        row = self._measure(rate)
        self._judge(row)
        return row[None]

    def _measure(self, rate: Value) -> Array:
        """(lanes, columns)."""
        column = self._column
        outputs = self.outputs().astype(float, copy=False)
        weights = self.all_weights().astype(float, copy=False)
        row = np.empty((len(weights), len(self.columns)))
        row[:, column.losses] = self._scorer.losses(outputs)
        if self.data.classes:
            row[:, column.accuracies] = self._scorer.accuracies(outputs)
        squared_norms = np.empty((len(weights), len(self.layers)))
        for index, layer in enumerate(self.layers.values()):
            squared_norms[:, index] = squared_lengths(weights[:, layer])
        row[:, column.layer_norms] = np.sqrt(squared_norms)
        row[:, column.weight_norm] = np.sqrt(squared_norms.sum(axis=1))
        row[:, column.rate] = np.nan if rate is None else rate
        row[:, column.updates] = self.progress.updates
        row[:, column.evaluations] = self.progress.evaluations
        return row

    def _judge(self, row: Array) -> None:
        column = self._column
        ended = self._stop.ended(
            self.done, row[:, column.loss], row[:, column.val_loss], row[:, column.weight_norm], self.progress.patience
        )
        for lane, outcome in ended.items():
            if self.outcomes[lane] is None:  # a lane that has ended is carried along with the others
                self.outcomes[lane] = outcome
