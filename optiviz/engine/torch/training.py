"""The passes through a network on torch, whether it is the built-in one or a user's module."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol

import numpy as np
import torch
from torch import nn

from optiviz.arrays import Array
from optiviz.engine.network.randomness import Randomness
from optiviz.engine.treatment import penalty
from optiviz.optimizers.torch.side_effects import SideEffects
from optiviz.problems.network.losses import Loss
from optiviz.problems.network.torch_models import TorchMlp, dropout_rates, fill, torch_loss, trainable

Forward = Callable[[], torch.Tensor]

_ROWS_AT_ONCE = 8192  # bounds the memory of a measuring pass
_ROWS_FOR_BATCH_NORM = 2  # it has no variance on one row


class Network(Protocol):
    model: nn.Module
    smallest_batch: int

    def begin_epoch(self, dropout: float | None) -> None:
        """With None, the model keeps its own rates."""

    def forward_pass(self, inputs: torch.Tensor, randomness: Randomness) -> Forward:
        """The training pass over one batch, which an optimizer may ask for several times."""

    def outputs(self, inputs: torch.Tensor) -> Array:
        """(units, rows), with no dropout and no effect on the run."""


def outputs_of(model: nn.Module, inputs: torch.Tensor) -> Array:
    """(units, rows). A model may write to what it is given, so that is a copy."""
    parts = []
    with torch.no_grad():
        for rows in inputs.split(_ROWS_AT_ONCE):
            parts.append(model(rows.clone()).detach().numpy().reshape(len(rows), -1))
    return np.concatenate(parts).T


class BuiltInNetwork:
    smallest_batch = 1

    def __init__(self, sizes: Sequence[int], activation: str, weights: Array) -> None:
        _, *self.hidden, _ = sizes
        self.dtype = weights.dtype
        self.dropout: float | None = None
        self.model: nn.Module = TorchMlp(sizes, activation).to(getattr(torch, self.dtype.name))
        fill(trainable(self.model), weights)

    def begin_epoch(self, dropout: float | None) -> None:
        self.dropout = dropout

    def forward_pass(self, inputs: torch.Tensor, randomness: Randomness) -> Forward:
        masks = []
        if self.dropout:
            for (mask,) in randomness.masks(self.hidden, len(inputs), self.dropout, self.dtype):
                masks.append(torch.from_numpy(mask.T))
        return lambda: self.model(inputs.flatten(1), masks)

    def outputs(self, inputs: torch.Tensor) -> Array:
        return outputs_of(self.model, inputs.flatten(1))


class UsersNetwork:
    def __init__(self, model: nn.Module) -> None:
        self.model = model
        has_batch_norm = any(isinstance(part, nn.modules.batchnorm._BatchNorm) for part in model.modules())
        self.smallest_batch = _ROWS_FOR_BATCH_NORM if has_batch_norm else 1

    def begin_epoch(self, dropout: float | None) -> None:
        self.model.train()
        if dropout is not None:
            for layer, attribute in dropout_rates(self.model):
                setattr(layer, attribute, dropout)

    def forward_pass(self, inputs: torch.Tensor, randomness: Randomness) -> Forward:
        return lambda: self.model(inputs.clone())

    def outputs(self, inputs: torch.Tensor) -> Array:
        self.model.eval()
        side_effects = SideEffects(self.model)
        outputs = outputs_of(self.model, inputs)
        side_effects.undo()
        return outputs


def make_ready(model: nn.Module, dtype: torch.dtype) -> None:
    """Puts a user's model on the CPU, in this dtype and in eval mode."""
    dtypes = {weights.dtype for weights in model.parameters() if weights.is_floating_point()}
    model.cpu()
    if dtypes != {dtype}:
        model.to(dtype)
    model.eval()


def try_out(model: nn.Module, inputs: torch.Tensor) -> Any:
    """What the model gives for the first rows. Lazy layers draw their weights now, as in any first pass."""
    is_lazy = any(map(nn.parameter.is_lazy, [*model.parameters(), *model.buffers()]))
    side_effects = None if is_lazy else SideEffects(model)
    with torch.no_grad():
        outputs = model(inputs[:_ROWS_FOR_BATCH_NORM].clone())
    if side_effects:
        side_effects.undo()
    return outputs


def batch_index(rows: Array | None, train_count: int) -> slice | torch.Tensor:
    """Picks one of `batches` out of the data. On torch there is one lane."""
    return slice(train_count) if rows is None else torch.from_numpy(rows[0])


def backpropagate(
    outputs: torch.Tensor, targets: torch.Tensor, loss: Loss, params: Sequence[torch.Tensor], l2: float
) -> torch.Tensor:
    """The penalty goes through the loss, since an optimizer's closure returns that too."""
    total = torch_loss(outputs, targets, loss.classes, loss.scale)
    if l2:
        total = total + penalty(l2, sum((weights**2).sum() for weights in params))
    total.backward()
    return total.detach()


def add_gradient(position: torch.Tensor, gradient: Array) -> None:
    """As a backward pass would, for a gradient that is known already."""
    added = torch.from_numpy(gradient.reshape(position.shape))
    position.grad = added if position.grad is None else position.grad + added
