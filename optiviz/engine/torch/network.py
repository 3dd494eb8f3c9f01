"""One run of a network on torch: the built-in network, or the user's own module."""

from contextlib import AbstractContextManager
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.nn.attention import SDPBackend, sdpa_kernel

from optiviz.arrays import Array, Value
from optiviz.engine import watchdog
from optiviz.engine.network.epochs import EpochStepper, Evaluator
from optiviz.engine.network.setup import initial_weights, mlp_for
from optiviz.engine.network.stepper import MlpEvaluator
from optiviz.engine.plan import Plan
from optiviz.engine.stepper import Snapshot
from optiviz.engine.torch.driver import Driver, checkpoint, optimizer_source, restored, surroundings
from optiviz.engine.torch.users_model import users_model
from optiviz.optimizers.torch.adapter import flat
from optiviz.optimizers.torch.state import GlobalRandomness, SideEffects, exact_copy
from optiviz.problems.network.torch_models import (
    TorchMlp,
    dropout_rates,
    fill,
    layer_slices,
    sparse_layers,
    torch_loss,
    trainable,
)
from optiviz.scenario.runs import Phase

_ROWS_AT_ONCE = 8192
_DIFFERENCE_STEP = 1e-6  # in float64, along a direction of length 1


def _outputs(model: nn.Module, inputs: torch.Tensor) -> Array:
    """(units, rows). A model may write to what it is given, so that is a copy."""
    with torch.no_grad():
        parts = [model(part.clone()).detach().numpy().reshape(len(part), -1) for part in inputs.split(_ROWS_AT_ONCE)]
    return np.concatenate(parts).T


class ModuleEvaluator:
    """A user's module, with the buffers (BatchNorm's statistics) that it had when the evaluator was made."""

    def __init__(self, stepper: "TorchNetworkStepper") -> None:
        self.stepper = stepper
        self.model = exact_copy(stepper.model)
        self.params = trainable(self.model)
        for layer in sparse_layers(self.model):
            layer.sparse = False

    def _same_draws(self) -> AbstractContextManager[None]:
        return surroundings(self.stepper.plan, GlobalRandomness(0))

    def outputs(self, weights: Array, inputs: Array) -> Array:
        fill(self.params, weights)
        known = self.stepper.inputs
        given = torch.tensor(inputs)
        if not known.is_floating_point():
            given = given.round().clamp(known.amin(0), known.amax(0))
        with self._same_draws():
            return _outputs(self.model, given.to(known.dtype))

    def _gradient(self, model: nn.Module, weights: Array, rows: int) -> torch.Tensor:
        params = trainable(model)
        fill(params, weights)
        inputs, targets = (
            part[:rows].to(params[0].dtype if part.is_floating_point() else part.dtype, copy=True)
            for part in (self.stepper.inputs, self.stepper.targets)
        )
        with self._same_draws(), sdpa_kernel(SDPBackend.MATH):  # the other backends have no second derivatives
            loss = self.stepper.batch_loss(model(inputs), targets)
        gradients = torch.autograd.grad(loss, params, create_graph=True, materialize_grads=True)
        return torch.cat([part.to_dense().reshape(-1) for part in gradients])

    def hessian_product(self, weights: Array, direction: Array, rows: int) -> Array:
        gradient = self._gradient(self.model, weights, rows)
        along = gradient @ torch.tensor(direction, dtype=gradient.dtype)
        try:
            return flat(torch.autograd.grad(along, self.params, materialize_grads=True)).astype(float)
        except RuntimeError:  # some layers, such as EmbeddingBag, have no second derivative in torch
            precise = exact_copy(self.model).double()
            ahead = self._gradient(precise, weights + _DIFFERENCE_STEP * direction, rows)
            behind = self._gradient(precise, weights - _DIFFERENCE_STEP * direction, rows)
            return (ahead - behind).detach().numpy() / (2 * _DIFFERENCE_STEP)


class TorchNetworkStepper(EpochStepper):
    model: nn.Module

    def __init__(self, plan: Plan) -> None:
        self.randomness = GlobalRandomness(plan.seed + plan.lanes[0])
        self.is_built_in = plan.network.model is None
        with surroundings(plan, self.randomness):
            if self.is_built_in:
                super().__init__(plan)
                self._use_built_in_model()
            else:
                self.model, plan, self.inputs = users_model(plan)
                super().__init__(plan)
                self.layers = layer_slices(self.model)
        self.targets = torch.from_numpy(self.data.targets)
        if any(isinstance(part, nn.modules.batchnorm._BatchNorm) for part in self.model.modules()):
            self.smallest_batch = 2  # BatchNorm cannot train on one row, so a last row joins the batch before

    def _use_built_in_model(self) -> None:
        mlp = mlp_for(self.plan)
        self.layers = mlp.layers
        self.inputs = torch.from_numpy(self.data.inputs).flatten(1)
        self.model = TorchMlp(mlp.sizes, self.plan.network.activation).to(self.inputs.dtype)
        fill(trainable(self.model), initial_weights(self.plan, self.plan.lanes[0]))

    def active(self) -> AbstractContextManager[None]:
        return surroundings(self.plan, self.randomness)

    def begin(self) -> Array:
        self.driver = Driver(self.plan, optimizer_source(self.plan), trainable(self.model), self.model)
        if partner := self.driver.adapter.partner:
            self.about = self.about._replace(remarks=(partner.remark, *self.about.remarks))
        return super().begin()

    def advance(self, until: int, watch: int | None = None) -> Array:
        phase = self.plan.run.phase_after(self.done)
        if not self.is_built_in:
            self.model.train()
            for layer, attribute in dropout_rates(self.model) if phase.sets_dropout else ():
                setattr(layer, attribute, phase.dropout)
        row = super().advance(until, watch)
        self.driver.conclude(self.outcomes[0])
        return row

    def batch_loss(self, outputs: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
        return torch_loss(outputs, targets, self.data.classes, self.loss.scale)

    def _dropout_masks(self, rate: float, rows: int) -> list[torch.Tensor]:
        masks = self.progress.randomness.masks(self.plan.network.hidden, rows, rate, self.data.inputs.dtype)
        return [torch.from_numpy(mask[0].T) for mask in masks]

    def update(self, phase: Phase, rows: Array | None, watch: bool) -> Value:
        progress, params = self.progress, self.driver.params
        batch = slice(self.data.train_count) if rows is None else torch.from_numpy(rows[0])
        inputs, targets = self.inputs[batch], self.targets[batch]
        masks = self._dropout_masks(phase.dropout, len(inputs)) if phase.dropout and self.is_built_in else []

        def backward() -> torch.Tensor:
            outputs: Any = self.model(inputs, masks) if self.is_built_in else self.model(inputs.clone())
            loss = self.batch_loss(outputs, targets)
            if phase.l2:
                loss = loss + 0.5 * phase.l2 * sum((weights**2).sum() for weights in params)
            loss.backward()
            return loss.detach()

        draws = progress.randomness.draws(sum(p.numel() for p in params))[0] if phase.noise else None
        rate, watched = self.driver.update(progress.updates, self.done, phase, backward, draws, watch)
        self.watched = watched or self.watched
        progress.evaluations = self.driver.evaluations
        return rate

    def outputs(self) -> Array:
        self.driver.rest()
        if self.is_built_in:
            return _outputs(self.model, self.inputs)[None]
        watchdog.allow(self.driver.seconds_allowed and max(self.driver.seconds_allowed, watchdog.LOADING_SECONDS))
        self.model.eval()
        side_effects = SideEffects(self.model)
        outputs = _outputs(self.model, self.inputs)
        side_effects.undo()
        return outputs[None]

    def all_weights(self) -> Array:
        self.driver.rest()
        return flat(self.driver.params)[None]

    def evaluator(self) -> Evaluator:
        return MlpEvaluator(self.plan) if self.is_built_in else ModuleEvaluator(self)

    def save(self) -> Snapshot | None:
        return checkpoint(self.driver, self.done, self.model, self.progress)

    def restore(self, snapshot: Snapshot) -> None:
        self.driver, self.randomness.states, self.done, self.model, self.progress = restored(snapshot)
        self.outcomes = [None]
