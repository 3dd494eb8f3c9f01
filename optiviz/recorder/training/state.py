"""What an optimizer's state says of a parameter: its effective rate, and the pull of decay.

Both depend on the rule, so they are given only for rules that are known by name.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import torch

from .fetcher import local
from .norms import norms, wide_type

_SECOND_MOMENTS = {"Adam": "exp_avg_sq", "AdamW": "exp_avg_sq", "RMSprop": "square_avg", "Adagrad": "sum"}
_SECOND_MOMENTS.update(NAdam="exp_avg_sq", SparseAdam="exp_avg_sq")
_DECOUPLED = ("AdamW", "Lion", "Muon")
_KNOWN = {*_SECOND_MOMENTS, *_DECOUPLED, "SGD"}


def rule_of(optimizer: object) -> str:
    return next((kind.__name__ for kind in type(optimizer).__mro__ if kind.__name__ in _KNOWN), "")


def _second_moment(rule: str, group: Mapping[str, Any], state: Mapping[str, Any]) -> torch.Tensor | None:
    moment = state.get("max_exp_avg_sq" if group.get("amsgrad") else _SECOND_MOMENTS.get(rule, ""))
    is_usable = isinstance(moment, torch.Tensor) and moment.is_floating_point() and not group.get("centered")
    return local(moment) if is_usable else None  # type: ignore[arg-type]


def _bias_correction(group: Mapping[str, Any], state: Mapping[str, Any]) -> Any:
    if "betas" not in group or "step" not in state:
        return 1.0
    step = state["step"]
    return 1 - group["betas"][1] ** (step.item() if isinstance(step, torch.Tensor) and step.is_cpu else step)


def _momentum_gain(group: Mapping[str, Any]) -> Any:
    """How many times a steady gradient comes to count."""
    momentum = group.get("momentum", 0)
    return (1 - group.get("dampening", 0)) / (1 - momentum) if 0 < momentum < 1 else 1.0


def state_figures(
    rule: str, group: Mapping[str, Any], state: Mapping[str, Any], weights: torch.Tensor, weight_norm: torch.Tensor
) -> dict[str, Any]:
    """By figure, a number or a tensor that holds one."""
    if not rule or group.get("lr") is None:
        return {}
    rate = group["lr"]
    decay = group.get("weight_decay", 0)
    moment = _second_moment(rule, group, state)
    figures = {}
    if moment is not None:
        correction = _bias_correction(group, state)
        epsilon = group.get("eps", 0.0)
        typical = (moment.mean(dtype=wide_type(moment)) / correction).sqrt()
        figures["effective_rate"] = rate * _momentum_gain(group) / (typical + epsilon)
    elif rule == "SGD":
        figures["effective_rate"] = rate * _momentum_gain(group)
    if not decay:
        return figures
    if rule in _DECOUPLED or group.get("decoupled_weight_decay"):
        figures["decay_pull"] = rate * decay * weight_norm
    elif moment is not None:
        divisors = (moment.to(wide_type(moment)) / correction).sqrt_().add_(epsilon)
        (length,) = norms([divisors.reciprocal_().mul_(weights)])
        figures["decay_pull"] = rate * _momentum_gain(group) * decay * length
    elif rule == "SGD":
        figures["decay_pull"] = figures["effective_rate"] * decay * weight_norm
    return figures
