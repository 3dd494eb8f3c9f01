"""What both engines do with a network: cut epochs into batches, measure, and decide when to stop."""

from abc import abstractmethod
from dataclasses import dataclass
from itertools import pairwise
from typing import Protocol

import numpy as np

from optiviz.arrays import Array, Value, squared_lengths
from optiviz.engine.network.randomness import Randomness
from optiviz.engine.network.setup import dataset_for, loss_for
from optiviz.engine.plan import Plan
from optiviz.engine.stepper import Stepper
from optiviz.engine.stopping import Patience, has_blown_up
from optiviz.record.history import About, LayerFigure
from optiviz.record.outcome import DIVERGED, OUT_OF_STEPS, RUNNING, STOPPED_EARLY, Outcome
from optiviz.scenario.runs import Phase


class Evaluator(Protocol):
    """A network at any flat weights, with no dropout."""

    def outputs(self, weights: Array, inputs: Array) -> Array:
        """From (rows, inputs) to (units, rows)."""

    def hessian_product(self, weights: Array, direction: Array, rows: int) -> Array:
        """Of the loss on the first `rows` rows."""


@dataclass
class Progress:
    """The part of a network run's state that is not the engine's own."""

    randomness: Randomness
    patience: Patience | None
    updates: int = 0
    evaluations: int = 0


class EpochStepper(Stepper):
    smallest_batch = 1

    def __init__(self, plan: Plan) -> None:
        super().__init__(plan)
        self.data, self.loss = dataset_for(plan), loss_for(plan)
        self.about = About(self.data.remarks, self.data.largest_class_share)
        self.encoded = self.loss.encode(self.data.targets, self.data.inputs.dtype)
        self._targets = np.ascontiguousarray(self.encoded.T, float)
        count = self.data.train_count
        self._part_starts = [0, count][: 1 + self.data.has_validation]  # of the training and the validation rows
        self._part_sizes = np.diff([*self._part_starts, len(self.encoded)])
        patience = Patience(plan.run.patience, len(plan.lanes)) if plan.run.patience else None
        self.progress = Progress(Randomness(plan.seed, plan.batch_seed, plan.lanes), patience)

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

    def _cuts(self, done: int) -> list[int]:
        count = self.data.train_count
        last_start = max(1, count - self.smallest_batch + 1)
        return [*range(0, last_start, self.plan.run.phase_after(done).batch_size), count]

    def updates_in_step(self, done: int) -> int:
        return len(self._cuts(done)) - 1

    def begin(self) -> Array:
        parts = len(self._part_starts)
        accuracies = ["train_accuracy", "val_accuracy"][:parts] if self.data.classes else []
        norms = [LayerFigure("weight_norm", layer) for layer in self.layers]
        self.columns = (
            *["loss", "val_loss"][:parts],
            *accuracies,
            "updates",
            *norms,
            "weight_norm",
            "rate",
            "evaluations",
        )
        return self._measure(np.nan)

    def advance(self, until: int, watch: int | None = None) -> Array:
        phase, cuts = self.plan.run.phase_after(self.done), self._cuts(self.done)
        order = self.progress.randomness.permutations(self.data.train_count) if len(cuts) > 2 else None
        for index, (start, end) in enumerate(pairwise(cuts)):
            self.progress.updates += 1
            rate = self.update(phase, None if order is None else order[:, start:end], index == watch)
        self.done += 1
        return self._measure(rate)

    def _measure(self, rate: Value) -> Array:
        outputs, weights, parts = self.outputs().astype(float, copy=False), self.all_weights(), len(self._part_starts)
        row = np.empty((len(weights), len(self.columns)))
        row[:, :parts] = (
            np.add.reduceat(self.loss.by_row(outputs, self._targets), self._part_starts, 1) / self._part_sizes
        )
        if self.data.classes:
            is_right = outputs.argmax(axis=1) == self.data.targets
            row[:, parts : 2 * parts] = np.add.reduceat(is_right, self._part_starts, 1, float) / self._part_sizes
        precise, norms = weights.astype(float, copy=False), row[:, -3 - len(self.layers) : -2]
        for index, layer in enumerate(self.layers.values()):
            norms[:, index] = squared_lengths(precise[:, layer])
        norms[:, -1] = norms[:, :-1].sum(axis=1)
        np.sqrt(norms, out=norms)
        row[:, -2:-1], row[:, -1] = np.nan if rate is None else rate, self.progress.evaluations
        row[:, -4 - len(self.layers)] = self.progress.updates
        self._judge(row[:, 0], row[:, parts - 1], row[:, -3])
        return row[None]

    def _judge(self, loss: Array, val_loss: Array, weight_norm: Array) -> None:
        patience, at_budget = self.progress.patience, self.done == self.plan.budget
        if not self.done:
            self._first_loss = loss.copy()
        blown_up = has_blown_up(self.plan.stop, loss, weight_norm, self._first_loss)
        if not (patience or at_budget or blown_up.any()):
            return
        codes = np.where(blown_up, DIVERGED, OUT_OF_STEPS if at_budget else RUNNING)
        if patience:
            codes = np.where(patience.has_run_out(self.done, val_loss) & (codes != DIVERGED), STOPPED_EARLY, codes)
        for lane in np.flatnonzero(codes != RUNNING):
            best = int(patience.best[lane]) if patience and codes[lane] != DIVERGED else None
            self.outcomes[lane] = self.outcomes[lane] or Outcome(int(codes[lane]), self.done, best)
