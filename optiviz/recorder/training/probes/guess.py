"""A batch's loss over that of the best constant guess. At 1, the model has learnt nothing of its inputs."""

from __future__ import annotations

import torch
from torch.nn import functional

from .graph import Node, operation_of, saved

_FEWEST_ROWS = 8  # fewer say too little of how the targets vary


def _entropy(shares: torch.Tensor) -> torch.Tensor:
    return -torch.xlogy(shares, shares)


def _of_classes(node: Node, log_chances: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    """Bad labels are left for the script to meet: it has computed this loss already."""
    counts_it = targets != node._saved_ignore_index
    labels = targets.long() * counts_it
    weights = counts_it / counts_it.sum()
    losses = log_chances.gather(1, labels.unsqueeze(1)).squeeze(1).float().neg_().masked_fill_(~counts_it, 0)
    shares = weights.new_zeros(log_chances.shape[1]).scatter_add_(0, labels.flatten(), weights.flatten())
    unseen = ((shares > 0).sum() - 1) / (2 * counts_it.sum())  # by about this much, a sample's entropy is too low
    return (losses * weights).sum() / (_entropy(shares).sum() + unseen)


def _of_numbers(node: Node, outputs: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    return functional.mse_loss(outputs.float(), targets.float()) / targets.float().var(0).mean()


def _of_yes_or_no(node: Node, outputs: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    chances = outputs.float().sigmoid() if operation_of(node).endswith("Logits") else outputs.float()
    targets = targets.float()
    loss = -(torch.xlogy(targets, chances) + torch.xlogy(1 - targets, 1 - chances)).mean()
    shares = targets.mean(0)
    least = (_entropy(targets) + _entropy(1 - targets)).mean()  # above 0 for soft targets
    return (loss - least) / ((_entropy(shares) + _entropy(1 - shares)).mean() - least)


CRITERIA = {
    "NllLoss": _of_classes,
    "NllLoss2D": _of_classes,
    "MseLoss": _of_numbers,
    "BinaryCrossEntropy": _of_yes_or_no,
    "BinaryCrossEntropyWithLogits": _of_yes_or_no,
}


def loss_over_guess(node: Node) -> torch.Tensor | None:
    """For a node of one of the `CRITERIA`. It is not finite if all the targets are the same."""
    outputs = saved(node, "self")
    targets = saved(node, "target")
    if outputs is None or targets is None or not targets.dim():
        return None
    criterion = CRITERIA[operation_of(node)]
    rows = targets.numel() if criterion is _of_classes else len(targets)
    return criterion(node, outputs, targets) if rows >= _FEWEST_ROWS else None
