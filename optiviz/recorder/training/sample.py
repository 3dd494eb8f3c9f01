"""Every parameter's figures at one update."""

from __future__ import annotations

import statistics
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import torch

from .fetcher import Fetcher, is_on_host, local
from .norms import fetch_norms
from .settings import Groups, parameters_of
from .state import GroupState

# An update's length takes a copy of the weights. A larger model's parameters take turns, and a larger tensor has none.
_MOST_BYTES_COPIED = 1 << 28
_MOST_BYTES_COPIED_ON_A_DEVICE = 1 << 26
# A device's work cannot be timed without waiting for it. This is a dozen passes over float32 at 500 GB a second.
_DEVICE_SECONDS_FOR_A_WEIGHT = 1e-10
_HALVES = (torch.bfloat16, torch.float16)


def _weights_of(parameter: torch.Tensor) -> torch.Tensor:
    return local(parameter.detach())


def is_measurable(parameter: torch.Tensor) -> bool:
    """Not a quantised tensor, nor one of a lazy module that has yet to run."""
    is_number = parameter.is_floating_point() or parameter.is_complex()
    return is_number and not torch.nn.parameter.is_lazy(parameter)


def _may_round_updates_away(parameter: torch.Tensor) -> bool:
    return parameter.dtype in _HALVES and parameter.grad is not None and not parameter.grad.is_sparse


class Copier:
    def __init__(self) -> None:
        self._first = 0  # the parameter whose turn is next

    def copies(self, parameters: Sequence[torch.Tensor]) -> dict[int, torch.Tensor]:
        copies = {}
        copied = 0
        for place in [*range(self._first, len(parameters)), *range(min(self._first, len(parameters)))]:
            weights = _weights_of(parameters[place])
            size = weights.numel() * weights.element_size()
            room = _MOST_BYTES_COPIED if is_on_host(weights) else _MOST_BYTES_COPIED_ON_A_DEVICE
            if size > room:
                continue
            copied += size
            if copied > room:
                self._first = place
                break
            copies[id(parameters[place])] = weights.clone()
        return copies


class Sample:
    """Taken just after the update. Read it once the fetcher has delivered."""

    def __init__(
        self,
        rule: str,
        groups: Groups,
        states: Mapping[torch.Tensor, Any],
        copies: dict[int, torch.Tensor],
        fetcher: Fetcher,
    ) -> None:
        """`copies` are of the weights before it, and are used up."""
        weights = {id(each): _weights_of(each) for each in parameters_of(groups) if is_measurable(each)}
        away = sum(each.numel() for each in weights.values() if not is_on_host(each))
        self.unseen_seconds = _DEVICE_SECONDS_FOR_A_WEIGHT * away
        self._keys = list(weights)
        self._weight_norms = fetch_norms(fetcher, list(weights.values()))
        self._copied_keys = list(copies)
        self._update_norms = fetch_norms(fetcher, [copy.sub_(weights[key]) for key, copy in copies.items()])
        narrow = [each for each in parameters_of(groups) if id(each) in copies and _may_round_updates_away(each)]
        self._moved = fetcher.fetch(copies[id(each)].count_nonzero() for each in narrow)
        self._pushed = fetcher.fetch(local(each.grad).count_nonzero() for each in narrow if each.grad is not None)
        copies.clear()
        self._states = []
        for group in groups if rule else ():
            updated = [each for each in group["params"] if id(each) in weights and each.grad is not None]
            if group.get("lr") is not None:
                self._states.append(GroupState(rule, group, updated, states, fetcher))

    def add_to(self, figures: Mapping[int, dict[str, float]]) -> None:
        """`figures` are by the parameter's id, and then by name."""
        weight_norms = dict(zip(self._keys, self._weight_norms))
        for key, norm in weight_norms.items():
            figures[key]["weight_norm"] = norm
        for key, norm in zip(self._copied_keys, self._update_norms):
            figures[key]["update_norm"] = norm
        for state in self._states:
            for key, name, value in state.figures(weight_norms):
                figures[key][name] = value

    def of_the_model(self) -> Iterator[tuple[str, float]]:
        if sum(self._pushed):
            yield "unmoved_share", max(0.0, 1 - sum(self._moved) / sum(self._pushed))
        shares = [share for state in self._states for share in state.eps_shares()]
        if shares:
            yield "eps_share", statistics.median(shares)
