"""Builds torch optimizers, ours and other people's, and reads and changes them in one way."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import torch

from optiviz.arrays import Array
from optiviz.errors import InputError, unknown
from optiviz.optimizers.rule import Rule, array_update

PAIRS = {"betas": ("beta1", "beta2"), "etas": ("eta_minus", "eta_plus"), "step_sizes": ("step_min", "step_max")}
Parameters = Sequence[torch.Tensor]


def flat(tensors: Sequence[torch.Tensor]) -> Array:
    return np.concatenate([tensor.detach().numpy().ravel() for tensor in tensors])


def torch_class(name: str) -> type[Any]:
    classes = {
        key: value
        for key, value in vars(torch.optim).items()
        if isinstance(value, type) and issubclass(value, torch.optim.Optimizer) and key != "Optimizer"
    }
    if name not in classes:
        raise InputError(unknown("torch.optim class", name, classes))
    if name == "SparseAdam":
        raise InputError("torch.optim.SparseAdam needs sparse gradients, and these are dense; use adam")
    return classes[name]


def takes_only_matrices(source: object) -> bool:
    return isinstance(source, type) and issubclass(source, torch.optim.Muon)


def torch_options(factory: Callable[..., Any], settings: Mapping[str, Any]) -> dict[str, Any]:
    """Settings as the class spells them: pairs joined, and whole numbers as floats where it wants floats."""
    accepted = dict(list(inspect.signature(factory).parameters.items())[1:])
    options: dict[str, Any] = {
        name: tuple(value) if isinstance(value, list) else value for name, value in settings.items()
    }
    for pair, names in PAIRS.items():
        if pair in accepted and (pair in options or options.keys() & set(names)):
            usual = options.get(pair, accepted[pair].default)
            if isinstance(usual, tuple) and len(usual) == 2:
                options[pair] = tuple(float(options.pop(name, value)) for name, value in zip(names, usual))
    takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in accepted.values())
    for name, value in options.items():
        if name not in accepted and not takes_any:
            raise InputError(f"{getattr(factory, '__name__', 'optimizer')}: {unknown('setting', name, accepted)}")
        if name in accepted and type(value) is int and isinstance(accepted[name].default, float):
            options[name] = float(value)
    if factory is torch.optim.LBFGS and options.get("line_search_fn"):
        # With torch's own allowance, a line search inside one iteration never moves.
        options.setdefault("max_eval", max(25, options.get("max_iter", 20) * 5 // 4))
    return options


def twin_options(rule: Rule, settings: Mapping[str, Any]) -> dict[str, Any]:
    renamed = {"momentum" if name == "beta" else name: value for name, value in settings.items()}
    options = torch_options(torch_class(rule.twin["name"]), renamed | dict(rule.twin.get("fixed", {})))
    if "nesterov" in options and not options["momentum"]:
        options["nesterov"] = False  # the same arithmetic, in the form that torch accepts
    return options


class RuleOptimizer(torch.optim.Optimizer):
    """Runs a rule that has no twin in torch.optim, on the tensors' own memory."""

    def __init__(self, params: Parameters, rule: Rule, settings: Mapping[str, Any]) -> None:
        super().__init__(params, dict(settings))
        self.rule, self.updates = rule, 0
        for weights in params:
            initial = rule.initial_state(settings, weights.detach().numpy())
            self.state[weights] = dict(zip(rule.state, initial))

    def step(self, closure: Any = None) -> Any:
        self.updates += 1
        group = self.param_groups[0]
        settings, switches = [group[name] for name in self.rule.settings], self.rule.switches(group)
        for weights in group["params"]:
            if weights.grad is not None:
                w, state = weights.detach().numpy(), self.state[weights]
                update = array_update(self.rule, switches, w.dtype.name)
                moved, *after = update(float(self.updates), *settings, w, weights.grad.numpy(), *state.values())
                state.update(zip(self.rule.state, map(np.array, after)))
                w[...] = moved


class Adapter:
    """One optimizer over some parameters. For Muon, AdamW takes those that are not matrices."""

    def __init__(self, source: Rule | Callable[..., Any], params: Parameters, settings: Mapping[str, Any]) -> None:
        self.source, self.params, self.remark = source, list(params), ""
        self.optimizers: list[Any] = []
        if isinstance(source, Rule):
            factory = torch_class(source.twin["name"]) if source.twin else None
            built = factory(params, **self._options(settings)) if factory else RuleOptimizer(params, source, settings)
            self.optimizers = [built]
        elif takes_only_matrices(source):
            self.optimizers = [source([p for p in params if p.ndim == 2], **self._options(settings))]
            if others := [p for p in params if p.ndim != 2]:
                shared = {name: self.optimizers[0].defaults[name] for name in ("lr", "weight_decay")}
                self.optimizers.append(torch.optim.AdamW(others, **shared))
                self.remark = "Muon updates matrices only, so AdamW (same lr and decay) updates the rest"
        else:
            self.optimizers = [source(self.params, **self._options(settings))]
        self.groups = [group for optimizer in self.optimizers for group in getattr(optimizer, "param_groups", [])]
        self.default_lr = self.groups[0].get("lr") if self.groups else None
        step = self.optimizers[0].step
        self.takes_closure = not isinstance(source, Rule) and bool(inspect.signature(step).parameters)
        self.applied = self._options(settings)

    def _options(self, settings: Mapping[str, Any]) -> dict[str, Any]:
        if not isinstance(self.source, Rule):
            return torch_options(self.source, settings)
        return twin_options(self.source, settings) if self.source.twin else dict(settings)

    def change(self, settings: Mapping[str, Any]) -> None:
        """Takes new settings and keeps the state."""
        options = self._options(settings)
        for name, value in options.items():
            if value != self.applied.get(name):
                self.set(name, value)
        self.applied = options
        if isinstance(self.source, Rule) and self.source.twin:
            # torch makes state only for the options that are on at the first step.
            optimizer = self.optimizers[0]
            for name in self.source.live_state(self.source.switches(settings)):
                for weights, state in optimizer.state.items():
                    state.setdefault(self.source.twin["state"][name], torch.zeros_like(weights))

    def set(self, name: str, value: Any) -> None:
        holders = [group for group in self.groups if name in group]
        if not holders:
            raise InputError(f"this optimizer does not keep '{name}' in its param_groups, so it cannot change mid-run")
        for group in holders:
            group[name] = value

    def step(self, closure: Callable[[], torch.Tensor]) -> None:
        first, *others = self.optimizers
        first.step(*[closure] * self.takes_closure)
        for optimizer in others:
            optimizer.step()

    def state(self) -> dict[str, Any]:
        """A copy of the state: one flat array for each entry that has a value for every weight."""
        held: list[dict[Any, Any]] = [
            next((o.state[p] for o in self.optimizers if p in getattr(o, "state", {})), {}) for p in self.params
        ]
        entries: dict[str, Any] = {}
        for name in dict.fromkeys(name for state in held for name in state):
            values = [state.get(name) for state in held]
            some = next((value for value in values if value is not None), None)
            if all(value is None or getattr(value, "shape", None) == p.shape for value, p in zip(values, self.params)):
                if some is not None:
                    filled = [torch.full_like(p, np.nan) if v is None else v for v, p in zip(values, self.params)]
                    entries[str(name)] = flat([torch.as_tensor(value) for value in filled])
            elif isinstance(some, int | float) or getattr(some, "shape", None) == ():
                entries[str(name)] = float(some)  # type: ignore[arg-type]
            elif isinstance(some, torch.Tensor):
                entries[str(name)] = f"{some.numel()} values, norm {float(some.detach().double().norm()):.4g}"
            else:
                entries[str(name)] = f"{len(some)} items" if isinstance(some, list) else type(some).__name__
        if isinstance(self.source, Rule) and self.source.twin:
            return {ours: entries[theirs] for ours, theirs in self.source.twin["state"].items() if theirs in entries}
        return entries
