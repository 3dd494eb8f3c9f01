"""Networks as torch modules: the built-in one, and what any module has in common with it."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import nn

from optiviz.arrays import Array
from optiviz.problems.activations import ACTIVATIONS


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
