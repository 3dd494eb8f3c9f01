"""Optimizers that torch lacks: a built-in rule with no twin there, and Muon for a whole model."""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch
from torch.optim import Optimizer

_OPERATORS: dict[str, Callable[..., Any]] = {
    "+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv, "^": operator.pow,
    "neg": operator.neg, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "==": operator.eq,
    "!=": operator.ne,
}  # fmt: skip
_MATRIX_DIMENSIONS = 2


def _as_tensor(value: Any) -> torch.Tensor:
    return value if isinstance(value, torch.Tensor) else torch.tensor(value, dtype=torch.float64)


def _apply(operation: str, arguments: Sequence[Any]) -> Any:
    if operation in _OPERATORS:
        return _OPERATORS[operation](*arguments)
    first, *others = map(_as_tensor, arguments)
    return getattr(torch, operation)(first != 0 if operation == "where" else first, *others)


def _run(program: Mapping[str, Any], values: Mapping[str, Any]) -> dict[str, Any]:
    """Each line is a number, a name, or an operation with the places of earlier lines."""
    results: list[Any] = []
    for line in program["lines"]:
        if isinstance(line, list):
            operation, *places = line
            results.append(_apply(operation, [results[place] for place in places]))
        else:
            results.append(values[line] if isinstance(line, str) else line)
    return {name: results[place] for name, place in program["outputs"].items()}


def _evaluate(closure: Callable[[], Any] | None) -> Any:
    with torch.enable_grad():
        return closure() if closure else None


class _Rule(Optimizer):
    rule: Mapping[str, Any]

    def __init__(self, params: Any, **settings: Any) -> None:
        super().__init__(params, settings)

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        loss = _evaluate(closure)
        for group in self.param_groups:
            for weights in group["params"]:
                if weights.grad is not None:
                    self._update(weights, group)
        return loss

    def _update(self, weights: Any, group: Mapping[str, Any]) -> None:
        state = self.state[weights]
        if not state:
            initial = _run(self.rule["initial"], group)
            state.update({name: torch.full_like(weights, float(value)) for name, value in initial.items()}, step=0)
        state["step"] += 1
        values = {**group, **state, "t": state["step"], "w": weights, "g": weights.grad.to_dense()}
        results = _run(self.rule["update"], values)
        moved = results.pop("w")
        state.update({name: _as_tensor(value).clone() for name, value in results.items()})  # one may be w or g itself
        weights.copy_(moved)


class Muon(Optimizer):
    """torch's Muon for the matrices, and AdamW with the same rate and decay for the rest, in the script's groups."""

    def __init__(self, params: Any, **options: Any) -> None:
        self._for_matrices = torch.optim.Muon([torch.zeros(1, 1)], **options)
        self._for_the_rest = torch.optim.AdamW([torch.zeros(1)])
        super().__init__(params, dict(self._for_matrices.defaults))

    def step(self, closure: Any = None) -> Any:
        loss = _evaluate(closure)
        matrices = []
        rest = []
        for group in self.param_groups:
            shared = {name: group[name] for name in ("lr", "weight_decay")}
            matrices.append({**group, "params": [each for each in group["params"] if is_a_matrix(each)]})
            others = [each for each in group["params"] if not is_a_matrix(each)]
            rest.append({**self._for_the_rest.defaults, **shared, "params": others})
        self._step_with(self._for_matrices, matrices)
        self._step_with(self._for_the_rest, rest)
        return loss

    def _step_with(self, part: Optimizer, groups: list[dict[str, Any]]) -> None:
        """Between steps a part holds nothing of the model's, so that the recorder sees one optimizer."""
        idle = part.param_groups, part.state
        part.param_groups, part.state = groups, self.state
        try:
            part.step()
        finally:
            part.param_groups, part.state = idle


def is_a_matrix(weights: torch.Tensor) -> bool:
    return weights.ndim == _MATRIX_DIMENSIONS


def class_for(name: str, rule: Mapping[str, Any]) -> type:
    made = type(name.capitalize(), (_Rule,), {"rule": rule, "__module__": __name__})
    return globals().setdefault(made.__name__, made)  # where pickle looks for it
