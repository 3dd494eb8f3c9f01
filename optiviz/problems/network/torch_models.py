"""Networks as torch modules: the built-in one, and what any module has in common with it."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import nn

from optiviz.arrays import Array
from optiviz.problems.network.activations import ACTIVATIONS


class TorchMlp(nn.Module):
    """Takes its dropout masks from outside, so that both engines drop the same units."""

    def __init__(self, sizes: Sequence[int], activation: str) -> None:
        super().__init__()
        self.linears = nn.ModuleList(nn.Linear(fan_in, fan_out) for fan_in, fan_out in pairwise(sizes))
        self.activation = getattr(nn, ACTIVATIONS[activation].torch_name)()

    def forward(self, values: torch.Tensor, masks: Sequence[torch.Tensor] = ()) -> torch.Tensor:
        *hidden, last = self.linears
        for index, linear in enumerate(hidden):
            values = self.activation(linear(values))
            if masks:
                values = values * masks[index]
        return last(values)


def default_weights(sizes: Sequence[int], seed: int) -> Array:
    """nn.Linear's own initial weights, right after torch.manual_seed."""
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        return nn.utils.parameters_to_vector(TorchMlp(sizes, "relu").parameters()).detach().numpy()


def trainable(module: nn.Module) -> list[torch.Tensor]:
    return [weights for weights in module.parameters() if weights.requires_grad]


def fill(tensors: Sequence[torch.Tensor], values: Array) -> None:
    pieces = torch.tensor(values).split([tensor.numel() for tensor in tensors])
    for tensor, piece in zip(tensors, pieces):
        tensor.detach().copy_(piece.view(tensor.shape))


def set_gradients(params: Sequence[torch.Tensor], values: Array) -> None:
    """A sparse gradient keeps to its rows, and a parameter with no gradient is given none."""
    for weights, piece in zip(params, torch.tensor(values).split([weights.numel() for weights in params])):
        if weights.grad is not None:
            dense = piece.view(weights.shape).to(weights.dtype)
            weights.grad = dense.sparse_mask(weights.grad.coalesce()) if weights.grad.is_sparse else dense


def make_dense(params: Sequence[torch.Tensor]) -> None:
    for weights in params:
        if weights.grad is not None and weights.grad.is_sparse:
            weights.grad = weights.grad.to_dense()


def sparse_layers(model: nn.Module) -> list[nn.Embedding | nn.EmbeddingBag]:
    return [part for part in model.modules() if isinstance(part, nn.Embedding | nn.EmbeddingBag) and part.sparse]


def sparse_parameters(model: nn.Module) -> list[torch.Tensor]:
    return [layer.weight for layer in sparse_layers(model)]


def dropout_rates(model: torch.nn.Module) -> list[tuple[torch.nn.Module, str]]:
    """Each layer that can drop units, with the attribute that holds its rate."""
    found: list[tuple[torch.nn.Module, str]] = []
    for part in model.modules():
        is_stacked = isinstance(part, torch.nn.RNNBase) and part.num_layers > 1  # it drops between its layers
        if isinstance(part, torch.nn.modules.dropout._DropoutNd):
            found.append((part, "p"))
        elif is_stacked or isinstance(part, torch.nn.MultiheadAttention):
            found.append((part, "dropout"))
    return found


def layer_slices(module: nn.Module) -> dict[str, slice]:
    """Where each submodule's parameters lie in the flat vector."""
    layers: dict[str, slice] = {}
    end = 0
    for path, weights in module.named_parameters():
        if weights.requires_grad:
            owner = path.rpartition(".")[0]
            name = f"{owner} {type(module.get_submodule(owner)).__name__}".strip()
            start = layers[name].start if name in layers else end
            end += weights.numel()
            layers[name] = slice(start, end)
    return layers


def torch_loss(outputs: torch.Tensor, targets: torch.Tensor, classes: int, scale: float) -> torch.Tensor:
    if classes:
        return nn.functional.cross_entropy(outputs, targets)
    loss = nn.functional.mse_loss(outputs.reshape(-1), targets)
    return loss if scale == 1 else scale * loss
