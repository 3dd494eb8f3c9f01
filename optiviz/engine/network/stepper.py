"""Networks on NumPy, with a lane for each seed or setting."""

import copy

import numpy as np

from optiviz.arrays import Array, Value, transposed
from optiviz.engine.network.epochs import EpochStepper, Evaluator
from optiviz.engine.network.evaluator import MlpEvaluator
from optiviz.engine.network.setup import initial_weights, mlp_for
from optiviz.engine.plan import Plan
from optiviz.engine.stepper import Snapshot, Update
from optiviz.engine.treatment import active_options, is_on, penalty, treated
from optiviz.optimizers.rule import array_update
from optiviz.optimizers.schedules import constant, schedule_from
from optiviz.problems.network.mlp import Pass
from optiviz.scenario.runs import Phase

_BYTES_OF_PYTHON_OBJECTS = 2000


class NetworkStepper(EpochStepper):
    def __init__(self, plan: Plan) -> None:
        super().__init__(plan)
        assert plan.run.rule is not None
        self.rule = plan.run.rule
        self.mlp = mlp_for(plan)
        self.layers = self.mlp.layers
        starts = {lane: initial_weights(plan, lane) for lane in set(plan.lanes)}
        self.w = np.array([starts[lane] for lane in plan.lanes])
        self.state = self.rule.initial_state(plan.run.phases[0].settings, self.w)
        self.inputs = self.data.inputs.reshape(len(self.encoded), -1)
        count = self.data.train_count
        self.train_inputs = np.ascontiguousarray(self.inputs[:count].T)
        self.train_targets = np.ascontiguousarray(self.encoded[:count].T)
        self.val_inputs = np.ascontiguousarray(self.inputs[count:].T)
        self._phase: Phase | None = None
        self._measured: Pass | None = None  # the measuring pass, which the next full-batch update can reuse

    def _enter(self, phase: Phase) -> None:
        self._phase = phase
        self._settings = {name: phase.settings[name] for name in self.rule.settings}
        self._schedule = schedule_from(phase.schedule) if phase.schedule else constant()
        self._options = active_options(phase)
        self._apply_rule = array_update(self.rule, self.rule.switches(phase.settings), self.w.dtype.name)

    def begin_epoch(self, phase: Phase) -> None:
        if phase is not self._phase:
            self._enter(phase)
        if not phase.counts_updates:
            self._set_rate(phase)

    def _set_rate(self, phase: Phase) -> None:
        self._settings["lr"] = self._schedule(phase.settings["lr"], self.schedule_count(phase))

    def _forward(self, rows: Array | None, dropout: Value) -> tuple[Pass, Array]:
        """The training pass over a batch, and the batch's targets."""
        if rows is None:
            inputs = self.train_inputs
            targets = self.train_targets
        else:
            inputs = transposed(self.inputs.take(rows, axis=0))
            targets = transposed(self.encoded.take(rows, axis=0))
        if is_on(dropout):
            masks = self.progress.randomness.masks(self.plan.network.hidden, inputs.shape[-1], dropout, self.w.dtype)
            forward = self.mlp.forward(self.w, inputs, masks)
        elif rows is None and self._measured:
            forward = self._measured
        else:
            forward = self.mlp.forward(self.w, inputs)
        self.progress.evaluations += 1
        return forward, targets

    def _batch_loss(self, forward: Pass, targets: Array, l2: float) -> float:
        """Of the first lane, with any penalty."""
        by_row = self.loss.by_row(forward.outputs, targets)[0]
        loss = float(by_row.sum()) / len(by_row)
        return loss + penalty(l2, float(self.w[0] @ self.w[0])) if l2 else loss

    def update(self, phase: Phase, rows: Array | None, watch: bool) -> Value:
        t = self.progress.updates
        if phase.counts_updates:
            self._set_rate(phase)
        lr = self._settings["lr"]
        forward, targets = self._forward(rows, phase.dropout)
        gradient = self.mlp.backward(self.w, forward, self.loss.slope(forward.outputs, targets))
        draws = self.progress.randomness.draws(self.mlp.count) if "noise" in self._options else None
        fed = treated(gradient, self._options, self.w, draws)
        w, *state = self._apply_rule(float(t), *self._settings.values(), self.w, fed.gradient, *self.state)
        if watch:
            self.watched = Update(
                t=t,
                phase=phase,
                lr=lr,
                weights=self.w[0],
                gradient=gradient[0],
                fed=fed.gradient[0],
                clip_scale=fed.clip_scale(phase.clip),
                state=self._of_first_lane(self.state),
                new_state=self._of_first_lane(state),
                new_weights=w[0],
                loss=self._batch_loss(forward, targets, phase.l2),
                unclipped=fed.unclipped[0],
            )
        self.w = w
        self.state = state
        self._measured = None
        return lr

    def _of_first_lane(self, state: list[Array]) -> dict[str, Array]:
        return {name: lanes[0] for name, lanes in zip(self.rule.state, state)}

    def outputs(self) -> Array:
        on_training_rows = self.mlp.forward(self.w, self.train_inputs)
        next_is_full_batch = self.plan.run.phase_after(self.done).batch_size >= self.data.train_count
        self._measured = on_training_rows if next_is_full_batch else None
        if not self.data.has_validation:
            return on_training_rows.outputs
        on_validation_rows = self.mlp.forward(self.w, self.val_inputs)
        return np.concatenate([on_training_rows.outputs, on_validation_rows.outputs], axis=-1)

    def all_weights(self) -> Array:
        return self.w

    def evaluator(self) -> Evaluator:
        return MlpEvaluator(self.plan)

    def save(self) -> Snapshot:
        # Updates make new arrays and never write to old ones, so these need no copy.
        content = (self.done, self.w, self.state, copy.deepcopy(self.progress))
        return Snapshot(content, _BYTES_OF_PYTHON_OBJECTS + self.w.nbytes * (1 + len(self.state)))

    def restore(self, snapshot: Snapshot) -> None:
        self.done, self.w, self.state, progress = snapshot.content
        self.progress = copy.deepcopy(progress)
        self.outcomes = [None] * len(self.plan.lanes)
        self._measured = None
