"""Networks as torch modules: the built-in one, and what any module has in common with it."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import nn

from optiviz.arrays import Array

TORCH_ACTIVATIONS = {"tanh": nn.Tanh, "relu": nn.ReLU, "sigmoid": nn.Sigmoid, "gelu": nn.GELU}


class TorchMlp(nn.Module):
    """Takes its dropout masks from outside, so that both engines drop the same units."""

    def __init__(self, sizes: Sequence[int], activation: str) -> None:
        super().__init__()
        self.linears = nn.ModuleList(nn.Linear(fan_in, fan_out) for fan_in, fan_out in pairwise(sizes))
        self.activation = TORCH_ACTIVATIONS[activation]()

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
        model = TorchMlp(sizes, "relu")
    return nn.utils.parameters_to_vector(model.parameters()).detach().numpy()


def trainable(module: nn.Module) -> list[torch.Tensor]:
    return [weights for weights in module.parameters() if weights.requires_grad]


def _shaped_like(tensors: Sequence[torch.Tensor], values: Array) -> list[torch.Tensor]:
    pieces = torch.tensor(values).split([tensor.numel() for tensor in tensors])
    return [piece.view(tensor.shape) for tensor, piece in zip(tensors, pieces)]


def fill(tensors: Sequence[torch.Tensor], values: Array) -> None:
    for tensor, piece in zip(tensors, _shaped_like(tensors, values)):
        tensor.detach().copy_(piece)


def gradients_of(params: Sequence[torch.Tensor]) -> list[torch.Tensor]:
    return [torch.zeros_like(weights) if weights.grad is None else weights.grad for weights in params]


def set_gradients(params: Sequence[torch.Tensor], values: Array) -> None:
    """A sparse gradient keeps to its rows, and a parameter with no gradient is given none."""
    for weights, piece in zip(params, _shaped_like(params, values)):
        if weights.grad is not None:
            dense = piece.to(weights.dtype)
            weights.grad = dense.sparse_mask(weights.grad.coalesce()) if weights.grad.is_sparse else dense


def make_dense(params: Sequence[torch.Tensor]) -> None:
    for weights in params:
        if weights.grad is not None and weights.grad.is_sparse:
            weights.grad = weights.grad.to_dense()


def sparse_layers(model: nn.Module) -> list[nn.Embedding | nn.EmbeddingBag]:
    return [part for part in model.modules() if isinstance(part, nn.Embedding | nn.EmbeddingBag) and part.sparse]


def sparse_parameters(model: nn.Module) -> list[torch.Tensor]:
    return [layer.weight for layer in sparse_layers(model)]


def dropout_rates(model: nn.Module) -> list[tuple[nn.Module, str]]:
    """Each layer that can drop units, with the attribute that holds its rate."""
    found: list[tuple[nn.Module, str]] = []
    for part in model.modules():
        is_stacked = isinstance(part, nn.RNNBase) and part.num_layers > 1  # it drops between its layers
        if isinstance(part, nn.modules.dropout._DropoutNd):
            found.append((part, "p"))
        elif is_stacked or isinstance(part, nn.MultiheadAttention):
            found.append((part, "dropout"))
    return found


def layer_name(module: nn.Module, parameter: str) -> str:
    owner, _, _ = parameter.rpartition(".")
    return f"{owner} {type(module.get_submodule(owner)).__name__}".strip()


def layer_slices(module: nn.Module) -> dict[str, slice]:
    """Where each submodule's parameters lie in the flat vector."""
    layers: dict[str, slice] = {}
    end = 0
    for path, weights in module.named_parameters():
        if weights.requires_grad:
            name = layer_name(module, path)
            start = layers[name].start if name in layers else end
            end += weights.numel()
            layers[name] = slice(start, end)
    return layers


def torch_loss(outputs: torch.Tensor, targets: torch.Tensor, classes: int, scale: float) -> torch.Tensor:
    if classes:
        return nn.functional.cross_entropy(outputs, targets)
    loss = nn.functional.mse_loss(outputs.reshape(-1), targets)
    return loss if scale == 1 else scale * loss
