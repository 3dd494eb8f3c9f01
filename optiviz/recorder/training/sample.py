"""Every parameter's figures at one update."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import torch

from .fetcher import Fetcher, is_on_host, local
from .norms import norms
from .state import state_figures

# An update's length takes a copy of the weights. A larger model's parameters take turns, and a larger tensor has none.
_MOST_BYTES_COPIED = 1 << 28
_MOST_BYTES_COPIED_ON_A_DEVICE = 1 << 26
# A device's work cannot be timed without waiting for it. This is a dozen passes over float32 at 500 GB a second.
_DEVICE_SECONDS_FOR_A_WEIGHT = 1e-10


class Reading(NamedTuple):
    figure: str
    key: int  # the parameter's id
    value: float


def _weights_of(parameter: torch.Tensor) -> torch.Tensor:
    return local(parameter.detach())


def is_measurable(parameter: torch.Tensor) -> bool:
    """Not a quantised tensor, nor one of a lazy module that has yet to run."""
    is_number = parameter.is_floating_point() or parameter.is_complex()
    return is_number and not torch.nn.parameter.is_lazy(parameter)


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
        groups: Sequence[Mapping[str, Any]],
        states: Mapping[torch.Tensor, Any],
        copies: dict[int, torch.Tensor],
        fetcher: Fetcher,
    ) -> None:
        self.unseen_seconds = 0.0
        self._labels: list[tuple[str, int]] = []
        scalars: list[Any] = []
        for group in groups:
            parameters = list(filter(is_measurable, group["params"]))
            all_weights = list(map(_weights_of, parameters))
            for parameter, weights, weight_norm in zip(parameters, all_weights, norms(all_weights)):
                figures = {"weight_norm": weight_norm}
                if id(parameter) in copies:
                    (figures["update_norm"],) = norms([copies.pop(id(parameter)).sub_(weights)])
                if parameter.requires_grad and parameter.grad is not None:
                    figures.update(state_figures(rule, group, states.get(parameter, {}), weights, weight_norm))
                self._labels += [(figure, id(parameter)) for figure in figures]
                scalars += figures.values()
                if not is_on_host(weights):
                    self.unseen_seconds += _DEVICE_SECONDS_FOR_A_WEIGHT * weights.numel()
        self._values = fetcher.fetch(scalars)

    def readings(self) -> Iterator[Reading]:
        for (figure, key), value in zip(self._labels, self._values):
            yield Reading(figure, key, value)
