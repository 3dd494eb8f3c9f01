"""Lengths of tensors of any kind, left on their devices."""

from __future__ import annotations

import torch

from .fetcher import Fetcher, local

_WIDE_ENOUGH = (torch.float32, torch.float64, torch.complex64, torch.complex128)
_MOST_IN_ONE_SUM = 1 << 20  # on the CPU, torch's float32 norm of 40 million numbers is off by 0.3%


def wide_type(tensor: torch.Tensor) -> torch.dtype:
    """Squares overflow in half precision, and sums lose their digits."""
    return tensor.dtype if tensor.dtype in _WIDE_ENOUGH else torch.float32


def _is_plain(tensor: torch.Tensor) -> bool:
    if type(tensor) is not torch.Tensor or tensor.is_sparse or tensor.requires_grad:
        return False
    return tensor.dtype in _WIDE_ENOUGH and (tensor.numel() <= _MOST_IN_ONE_SUM or not tensor.is_cpu)


def norm(tensor: torch.Tensor, order: int = 2) -> torch.Tensor:
    tensor = local(tensor.detach())
    if tensor.is_sparse:
        tensor = tensor.coalesce().values()  # a copy, in which repeated rows are added up
    if tensor.dim() < 2 or tensor.numel() <= _MOST_IN_ONE_SUM:
        return torch.linalg.vector_norm(tensor, order, dtype=wide_type(tensor))
    rows = torch.linalg.vector_norm(tensor, order, tuple(range(1, tensor.dim())), dtype=wide_type(tensor))
    return torch.linalg.vector_norm(rows, order)


def fetch_norms(fetcher: Fetcher, tensors: list[torch.Tensor], order: int = 2) -> list[float]:
    if tensors and all(map(_is_plain, tensors)):
        return fetcher.fetch(torch._foreach_norm(tensors, order))
    return fetcher.fetch(norm(tensor, order) for tensor in tensors)
