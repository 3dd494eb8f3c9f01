"""A user's module at any weights."""

from contextlib import AbstractContextManager

import torch
from torch import nn
from torch.nn.attention import SDPBackend, sdpa_kernel

from optiviz.arrays import Array
from optiviz.engine.network.looking import Seen
from optiviz.engine.network.setup import loss_for
from optiviz.engine.plan import Plan
from optiviz.engine.torch.driver import surroundings
from optiviz.engine.torch.looking import look_at
from optiviz.engine.torch.training import outputs_of
from optiviz.optimizers.torch.adapter import flat
from optiviz.optimizers.torch.copying import exact_copy
from optiviz.optimizers.torch.side_effects import GlobalRandomness
from optiviz.problems.network.torch_models import fill, sparse_layers, torch_loss, trainable

_DIFFERENCE_STEP = 1e-6  # in float64, along a direction of length 1


def _copy_as(values: torch.Tensor, dtype: torch.dtype) -> torch.Tensor:
    """Integers stay integers."""
    return values.to(dtype if values.is_floating_point() else values.dtype, copy=True)


class ModuleEvaluator:
    """A user's module, with the buffers (BatchNorm's statistics) that it had when the evaluator was made."""

    def __init__(self, plan: Plan, model: nn.Module, inputs: torch.Tensor, targets: torch.Tensor) -> None:
        self.plan = plan
        self.loss = loss_for(plan)
        self.inputs = inputs
        self.targets = targets
        self.model = exact_copy(model)
        self.params = trainable(self.model)
        for layer in sparse_layers(self.model):
            layer.sparse = False

    def _same_draws(self) -> AbstractContextManager[None]:
        return surroundings(self.plan, GlobalRandomness(0))

    def outputs(self, weights: Array, inputs: Array) -> Array:
        fill(self.params, weights)
        known = self.inputs
        given = torch.tensor(inputs)
        if not known.is_floating_point():
            given = given.round().clamp(known.amin(0), known.amax(0))
        with self._same_draws():
            return outputs_of(self.model, given.to(known.dtype))

    def _gradient(self, model: nn.Module, weights: Array, rows: int) -> torch.Tensor:
        params = trainable(model)
        fill(params, weights)
        dtype = params[0].dtype
        inputs = _copy_as(self.inputs[:rows], dtype)
        targets = _copy_as(self.targets[:rows], dtype)
        with self._same_draws(), sdpa_kernel(SDPBackend.MATH):  # the other backends have no second derivatives
            loss = torch_loss(model(inputs), targets, self.loss.classes, self.loss.scale)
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

    def look(self, weights: Array, rows: int) -> Seen:
        fill(self.params, weights)
        self.model.train()

        def loss() -> torch.Tensor:
            outputs = self.model(self.inputs[:rows].clone())
            return torch_loss(outputs, self.targets[:rows], self.loss.classes, self.loss.scale)

        with self._same_draws():
            return look_at(self.model, loss)
