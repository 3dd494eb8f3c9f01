"""One run of a network on torch: the built-in network, or the user's own module."""

import copy
import inspect
from contextlib import AbstractContextManager
from typing import Any

import numpy as np
import torch
from torch import nn

from optiviz.arrays import Array, Value
from optiviz.engine import watchdog
from optiviz.engine.epochs import EpochStepper, Lens
from optiviz.engine.network_setup import initial_weights, mlp_for
from optiviz.engine.network_stepper import MlpLens
from optiviz.engine.plan import Plan
from optiviz.engine.stepper import Snapshot
from optiviz.engine.torch_driver import Driver, GlobalRandomness, checkpoint, deep_copy, optimizer_source
from optiviz.errors import InputError
from optiviz.limits import check_limit
from optiviz.optimizers.torch_adapter import flat
from optiviz.problems.torch_models import TorchMlp, fill, layer_slices, torch_loss, trainable
from optiviz.scenario.runs import Phase

_ROWS_AT_ONCE = 8192


def _outputs(model: nn.Module, inputs: torch.Tensor) -> Array:
    with torch.no_grad():
        return np.concatenate([model(part).numpy().reshape(len(part), -1) for part in inputs.split(_ROWS_AT_ONCE)]).T


class ModuleLens:
    """A user's module, with the buffers (BatchNorm's statistics) that it had when the lens was made."""

    def __init__(self, stepper: "TorchNetworkStepper") -> None:
        self.model, self.stepper = copy.deepcopy(stepper.model).eval(), stepper
        self.params = trainable(self.model)

    def outputs(self, weights: Array, inputs: Array) -> Array:
        fill(self.params, weights)
        return _outputs(self.model, torch.tensor(inputs, dtype=self.params[0].dtype))

    def hessian_product(self, weights: Array, direction: Array, rows: int) -> Array:
        fill(self.params, weights)
        loss = self.stepper.batch_loss(self.model(self.stepper.inputs[:rows]), self.stepper.targets[:rows])
        gradients = torch.autograd.grad(loss, self.params, create_graph=True, materialize_grads=True)
        along = torch.cat([part.reshape(-1) for part in gradients]) @ torch.tensor(direction, dtype=loss.dtype)
        return flat(torch.autograd.grad(along, self.params, materialize_grads=True)).astype(float)


class TorchNetworkStepper(EpochStepper):
    def __init__(self, plan: Plan) -> None:
        super().__init__(plan)
        self.randomness = GlobalRandomness(plan.seed + plan.lanes[0])
        self.is_built_in = plan.network.model is None
        self.inputs, self.targets = torch.from_numpy(self.data.inputs), torch.from_numpy(self.data.targets)

    def active(self) -> AbstractContextManager[None]:
        return self.randomness.active()

    def begin(self) -> Array:
        source = optimizer_source(self.plan)
        self.model = self._built_in_model() if self.is_built_in else self._users_model()
        self.driver = Driver(self.plan, source, trainable(self.model))
        self.description = "; ".join(filter(None, [self.driver.adapter.remark, self.description]))
        return super().begin()

    def _built_in_model(self) -> nn.Module:
        mlp = mlp_for(self.plan)
        self.layers, self.inputs = mlp.layers, self.inputs.flatten(1)
        model = TorchMlp(mlp.sizes, self.plan.network.activation).to(self.inputs.dtype)
        fill(trainable(model), initial_weights(self.plan, self.plan.lanes[0]))
        return model

    def _users_model(self) -> nn.Module:
        reference, units = self.plan.network.model, self.data.classes or 1
        source: Any = reference.resolve()
        torch.manual_seed(self.plan.seed + self.plan.lanes[0])
        model = source
        if isinstance(source, nn.Module):
            model = copy.deepcopy(source)
            for part in model.modules() if self.plan.lanes[0] else ():  # other seeds get other weights
                getattr(part, "reset_parameters", lambda: None)()
        elif callable(source):
            parameters = inspect.signature(source).parameters.values()
            needed = sum(p.default is p.empty and p.kind <= p.POSITIONAL_OR_KEYWORD for p in parameters)
            model = source(*(self.data.inputs[0].size, units)[:needed])
        if not isinstance(model, nn.Module):
            raise InputError(f"{reference} must give an nn.Module, not {type(model).__name__}")
        given = model.to("cpu", self.inputs.dtype).eval()(self.inputs[:2])
        if not isinstance(given, torch.Tensor) or given[0].numel() != units:
            found = given[0].numel() if isinstance(given, torch.Tensor) else f"a {type(given).__name__}"
            raise InputError(f"{reference} must give {units} output(s) for each row of this data, not {found}")
        if not trainable(model):
            raise InputError(f"{reference} has no parameters to train")
        check_limit("parameters", sum(weights.numel() for weights in trainable(model)))
        self.layers = layer_slices(model)
        if any(isinstance(part, nn.modules.batchnorm._BatchNorm) for part in model.modules()):
            self.smallest_batch = 2  # BatchNorm cannot train on one row, so a last row joins the batch before
        return model

    def batch_loss(self, outputs: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
        return torch_loss(outputs, targets, self.data.classes, self.loss.scale)

    def _dropout_arguments(self, rate: float, rows: int) -> list[Any]:
        if self.is_built_in:
            masks = self.progress.randomness.masks(self.plan.network.hidden, rows, rate, self.data.inputs.dtype)
            return [[torch.from_numpy(mask[0].T) for mask in masks]]
        layers = [part for part in self.model.modules() if isinstance(part, nn.Dropout)]
        if not layers:
            raise InputError(f"dropout is set, but {self.plan.network.model} has no nn.Dropout layer")
        for layer in layers:
            layer.p = rate
        return []

    def update(self, phase: Phase, rows: Array | None, watch: bool) -> Value:
        progress, params = self.progress, self.driver.params
        batch = slice(self.data.train_count) if rows is None else torch.from_numpy(rows[0])
        inputs, targets = self.inputs[batch], self.targets[batch]
        extra = self._dropout_arguments(phase.dropout, len(inputs)) if phase.dropout else []
        if not self.model.training:
            self.model.train()

        def evaluate() -> torch.Tensor:
            for weights in params:
                weights.grad = None
            loss = self.batch_loss(self.model(inputs, *extra), targets)
            if phase.l2:
                loss = loss + 0.5 * phase.l2 * sum((weights**2).sum() for weights in params)
            loss.backward()
            return loss.detach()

        draws = progress.randomness.draws(sum(p.numel() for p in params))[0] if phase.noise else None
        rate, watched = self.driver.update(progress.updates, self.done, phase, evaluate, draws, watch)
        self.watched, progress.evaluations = watched or self.watched, self.driver.evaluations
        return rate

    def outputs(self) -> Array:
        if not self.is_built_in:
            watchdog.allow(self.driver.seconds_allowed and max(self.driver.seconds_allowed, watchdog.LOADING_SECONDS))
            self.model.eval()
        return _outputs(self.model, self.inputs)[None]

    def all_weights(self) -> Array:
        return flat(self.driver.params)[None]

    def lens(self) -> Lens:
        return MlpLens(self.plan) if self.is_built_in else ModuleLens(self)

    def save(self) -> Snapshot | None:
        return checkpoint(self.driver, self.done, self.model, self.progress)

    def restore(self, snapshot: Snapshot) -> None:
        self.driver, self.randomness.states, self.done, self.model, self.progress = deep_copy(*snapshot.content).content
        self.outcomes = [None]
