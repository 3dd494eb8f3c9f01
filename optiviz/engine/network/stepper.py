"""Networks on NumPy, with a lane for each seed or setting."""

import copy

import numpy as np

from optiviz.arrays import Array, Value, transposed
from optiviz.engine.network.epochs import EpochStepper, Evaluator
from optiviz.engine.network.setup import dataset_for, initial_weights, loss_for, mlp_for
from optiviz.engine.plan import Plan
from optiviz.engine.stepper import Snapshot, Update, is_on, treated
from optiviz.optimizers.rule import array_update
from optiviz.problems.network.mlp import Pass
from optiviz.scenario.runs import Phase


class MlpEvaluator:
    def __init__(self, plan: Plan) -> None:
        self.mlp, self.loss, self.data = mlp_for(plan), loss_for(plan), dataset_for(plan)

    def outputs(self, weights: Array, inputs: Array) -> Array:
        return self.mlp.forward(weights[None], inputs.reshape(len(inputs), -1).T.astype(weights.dtype)).outputs[0]

    def hessian_product(self, weights: Array, direction: Array, rows: int) -> Array:
        """By a complex step: exact to rounding, and blind to ReLU's corners as autograd is."""
        shifted = (weights.astype(float) + 1e-30j * direction)[None]
        forward = self.mlp.forward(shifted, self.data.inputs[:rows].reshape(rows, -1).T.astype(complex))
        targets = self.loss.encode(self.data.targets[:rows], np.dtype(float)).T
        return self.mlp.backward(shifted, forward, self.loss.slope(forward.outputs, targets))[0].imag * 1e30


class NetworkStepper(EpochStepper):
    def __init__(self, plan: Plan) -> None:
        super().__init__(plan)
        assert plan.run.rule is not None
        self.rule, self.mlp = plan.run.rule, mlp_for(plan)
        self.layers = self.mlp.layers
        starts = {lane: initial_weights(plan, lane) for lane in set(plan.lanes)}
        self.w = np.array([starts[lane] for lane in plan.lanes])
        self.state = self.rule.initial_state(plan.run.phases[0].settings, self.w)
        self.rows = self.data.inputs.reshape(len(self.encoded), -1)
        count = self.data.train_count
        self.train_inputs, self.val_inputs, self.train_targets = (
            np.ascontiguousarray(part.T) for part in (self.rows[:count], self.rows[count:], self.encoded[:count])
        )
        self._phase: Phase | None = None
        self._measured: Pass | None = None  # the measuring pass, which the next full-batch update can reuse

    def update(self, phase: Phase, rows: Array | None, watch: bool) -> Value:
        if phase is not self._phase:
            self._phase, self._settings = phase, [phase.settings[name] for name in self.rule.settings]
            self._update = array_update(self.rule, self.rule.switches(phase.settings), self.w.dtype.name)
        w, state, progress = self.w, self.state, self.progress
        inputs, targets, forward = self.train_inputs, self.train_targets, self._measured
        if rows is not None:
            inputs = transposed(self.rows.take(rows, 0))
            targets = transposed(self.encoded.take(rows, 0))
            forward = None
        if is_on(phase.dropout):
            masks = progress.randomness.masks(self.mlp.sizes[1:-1], inputs.shape[-1], phase.dropout, w.dtype)
            forward = self.mlp.forward(w, inputs, masks)
        forward = forward or self.mlp.forward(w, inputs)
        gradient = self.mlp.backward(w, forward, self.loss.slope(forward.outputs, targets))
        draws = progress.randomness.draws(w.shape[1]) if is_on(phase.noise) else None
        fed, scale = treated(gradient, w, phase, draws)
        lr = phase.rate_from(self._settings[0], self.done)
        self.w, *self.state = self._update(float(progress.updates), lr, *self._settings[1:], w, fed, *state)
        self._measured = None
        progress.evaluations += 1
        if watch:
            old, new = ({name: v[0] for name, v in zip(self.rule.state, held)} for held in (state, self.state))
            self.watched = Update(
                progress.updates, phase, lr, w[0], gradient[0], fed[0], float(np.max(scale)), old, new, self.w[0]
            )
        return lr

    def outputs(self) -> Array:
        forward = self.mlp.forward(self.w, self.train_inputs)
        self._measured = forward if self.plan.run.phase_after(self.done).batch_size >= self.data.train_count else None
        if not self.data.has_validation:
            return forward.outputs
        return np.concatenate([forward.outputs, self.mlp.forward(self.w, self.val_inputs).outputs], axis=-1)

    def all_weights(self) -> Array:
        return self.w

    def evaluator(self) -> Evaluator:
        return MlpEvaluator(self.plan)

    def save(self) -> Snapshot:
        # Updates make new arrays and never write to old ones, so these need no copy.
        content = self.done, self.w, self.state, copy.deepcopy(self.progress)
        return Snapshot(content, 2000 + self.w.nbytes * (1 + len(self.state)))

    def restore(self, snapshot: Snapshot) -> None:
        self.done, self.w, self.state, progress = snapshot.content
        self.progress, self._measured, self.outcomes = copy.deepcopy(progress), None, [None] * len(self.w)
