"""What an optimizer's state says of a group's parameters: their effective rates, and the pull of decay.

Both depend on the rule, so they are given only for rules that are known by name.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import torch

from .fetcher import Fetcher, local
from .norms import fetch_norms, norm, wide_type

_SECOND_MOMENTS = {
    **dict.fromkeys(["Adam", "AdamW", "NAdam", "SparseAdam"], "exp_avg_sq"),
    "RMSprop": "square_avg",
    "Adagrad": "sum",
}
_DECOUPLED = ("AdamW", "Lion", "Muon")
_KNOWN = {*_SECOND_MOMENTS, *_DECOUPLED, "SGD"}


def rule_of(optimizer: object) -> str:
    return next((kind.__name__ for kind in type(optimizer).__mro__ if kind.__name__ in _KNOWN), "")


def _name_of_second_moment(rule: str, group: Mapping[str, Any]) -> str:
    """Empty unless the rule divides by just that moment's root."""
    if group.get("centered") or group.get("lr_decay") or rule not in _SECOND_MOMENTS:
        return ""
    return "max_exp_avg_sq" if group.get("amsgrad") else _SECOND_MOMENTS[rule]


def _momentum_gain(group: Mapping[str, Any]) -> float:
    """How many times a steady gradient comes to count."""
    momentum = group.get("momentum", 0)
    return (1 - group.get("dampening", 0)) / (1 - momentum) if 0 < momentum < 1 else 1.0


def _divided_by_root(weights: torch.Tensor, moment: torch.Tensor, correction: Any, epsilon: float) -> torch.Tensor:
    divisors = (moment.to(wide_type(moment)) / correction).sqrt_().add_(epsilon)
    return norm(divisors.reciprocal_().mul_(weights))


class GroupState:
    """Made just after an update, of the parameters that took part. Read it once the fetcher has delivered."""

    def __init__(
        self,
        rule: str,
        group: Mapping[str, Any],
        parameters: Sequence[torch.Tensor],
        states: Mapping[torch.Tensor, Any],
        fetcher: Fetcher,
    ) -> None:
        self._rule = rule
        self._keys = list(map(id, parameters))
        self._gain = _momentum_gain(group)
        self._epsilon = group.get("eps", 0.0)
        self._is_decoupled = rule in _DECOUPLED or bool(group.get("decoupled_weight_decay"))
        decay = group.get("weight_decay", 0)
        beta = group["betas"][1] if "betas" in group else 0.0
        self._settings = fetcher.fetch([group["lr"], decay, beta])

        name = _name_of_second_moment(rule, group)
        held = [(parameter, states.get(parameter, {})) for parameter in parameters if name]
        held = [(parameter, state) for parameter, state in held if name in state and state[name].is_floating_point()]
        moments = [local(state[name]) for _, state in held]
        steps = [state.get("step", math.inf) for _, state in held]
        self._places = {id(parameter): place for place, (parameter, _) in enumerate(held)}
        self._sizes = [moment.numel() for moment in moments]
        self._sums = fetch_norms(fetcher, moments, order=1)
        self._steps = fetcher.fetch(steps)
        self._divided_weights: list[float] = []
        if not self._is_decoupled and decay:
            self._divided_weights = fetcher.fetch(
                _divided_by_root(local(parameter.detach()), moment, 1 - beta**step, self._epsilon)
                for (parameter, _), moment, step in zip(held, moments, steps)
            )

    def _root_of_moment(self, key: int) -> float | None:
        _, _, beta = self._settings
        place = self._places.get(key)
        if place is None or not (self._sizes[place] and self._steps[place]):
            return None
        return math.sqrt(self._sums[place] / self._sizes[place] / (1 - beta ** self._steps[place]))

    def _effective_rate(self, key: int) -> float | None:
        rate, _, _ = self._settings
        if self._rule == "SGD":
            return rate * self._gain
        root = self._root_of_moment(key)
        if root is None:
            return None
        divisor = root + self._epsilon
        return rate * self._gain / divisor if divisor else math.inf

    def eps_shares(self) -> list[float]:
        """For each parameter that has had a gradient, how much of its divisor is eps."""
        roots = map(self._root_of_moment, self._places)
        return [self._epsilon / (root + self._epsilon) for root in roots if root and math.isfinite(root)]

    def _pull(self, key: int, weight_norm: float) -> float | None:
        rate, decay, _ = self._settings
        if not decay:
            return None
        if self._is_decoupled:
            return rate * decay * weight_norm
        if self._rule == "SGD":
            return rate * self._gain * decay * weight_norm
        return rate * self._gain * decay * self._divided_weights[self._places[key]] if key in self._places else None

    def figures(self, weight_norms: Mapping[int, float]) -> Iterator[tuple[int, str, float]]:
        for key in self._keys:
            rate = self._effective_rate(key)
            if rate is not None:
                yield key, "effective_rate", rate
            pull = self._pull(key, weight_norms[key])
            if pull is not None:
                yield key, "decay_pull", pull
