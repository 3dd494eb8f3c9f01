"""An optimizer's parameter groups."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Protocol

import torch

Groups = Sequence[Mapping[str, Any]]

_MOST_GROUPS_DESCRIBED = 200
_LONGEST_SETTING = 60  # characters, or numbers in a list
_NOT_SETTINGS = ("params", "param_names")


class HasGroups(Protocol):
    """An optimizer, or what stands for one where the script updates by hand."""

    param_groups: list[dict[str, Any]]


def parameters_of(groups: Groups) -> list[torch.Tensor]:
    parameters = []
    for group in groups:
        parameters += group["params"]
    return parameters


def _plain(value: Any) -> Any:
    """None for anything that is not a short setting."""
    if isinstance(value, torch.Tensor):
        return value.item() if value.is_cpu and value.numel() == 1 else None
    if isinstance(value, (list, tuple)):
        items = [_plain(item) for item in value[:_LONGEST_SETTING]]
        return None if None in items else items
    if isinstance(value, str):
        return value[:_LONGEST_SETTING]
    return value if isinstance(value, (bool, int, float)) else None


def describe_groups(groups: Groups) -> list[dict[str, Any]]:
    described = []
    for group in groups[:_MOST_GROUPS_DESCRIBED]:
        settings = {str(name): _plain(value) for name, value in group.items() if name not in _NOT_SETTINGS}
        kept = {name: value for name, value in settings.items() if value is not None}
        described.append({"tensors": len(group["params"]), "settings": kept})
    return described
