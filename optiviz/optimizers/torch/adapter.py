"""Builds torch optimizers, ours and other people's, and reads and changes them in one way."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch.optim import lr_scheduler

from optiviz.arrays import Array
from optiviz.errors import InputError
from optiviz.optimizers.catalogue import MOMENTUM_SETTINGS, PAIRS
from optiviz.optimizers.rule import Rule, array_update
from optiviz.optimizers.torch.groups import Group, GroupSettings, groups_of, settings_in, write_groups
from optiviz.optimizers.torch.settings import Constructor, Factory, Parameters, twin_class, twin_options
from optiviz.optimizers.torch.state import reachable
from optiviz.optimizers.torch.watch import Watch

# torch's other schedulers go on from whatever rate a group holds.
_SCHEDULERS_THAT_OVERWRITE = (
    lr_scheduler.LambdaLR,
    lr_scheduler.OneCycleLR,
    lr_scheduler.CyclicLR,
    lr_scheduler.CosineAnnealingWarmRestarts,
)
_TRIAL_MOMENTUM = 0.625


def flat(tensors: Sequence[torch.Tensor]) -> Array:
    return np.concatenate([tensor.detach().to_dense().numpy().ravel() for tensor in tensors])


def takes_only_matrices(source: object) -> bool:
    return isinstance(source, type) and issubclass(source, getattr(torch.optim, "Muon", ()))


def default_settings(source: Factory, settings: Mapping[str, Any]) -> dict[str, Any]:
    """The numbers that a sweep could set, with the constructor's defaults filled in and `betas` as beta1 and beta2."""
    constructor = Constructor(source)
    found = constructor.defaults(settings) | constructor.options(settings)
    for pair, names in PAIRS.items():
        if isinstance(found.get(pair), tuple | list):
            found |= {name: value for name, value in zip(names, found[pair]) if name not in constructor.named}
    return {name: value for name, value in found.items() if type(value) in (int, float)}


def foreign_momentum_setting(source: Factory, settings: Mapping[str, Any]) -> str | None:
    """The setting that is torch's momentum or first beta, or that the constructor passes on as one."""
    defaults = default_settings(source, {})
    in_use = [name for name, value in default_settings(source, settings).items() if value or defaults.get(name)]
    if named := [name for name in MOMENTUM_SETTINGS if name in in_use]:
        return named[0]
    constructor = Constructor(source)
    for name in in_use:
        example = constructor.example(constructor.options({**settings, name: _TRIAL_MOMENTUM}))
        for group in settings_in([example]):
            first_beta, *_ = group["betas"] if isinstance(group.get("betas"), tuple) else [None]
            if _TRIAL_MOMENTUM in (first_beta, group.get("momentum")):
                return name
    return None


class RuleOptimizer(torch.optim.Optimizer):
    """Runs a rule that has no twin in torch.optim, on the tensors' own memory."""

    def __init__(self, params: Parameters, rule: Rule, settings: Mapping[str, Any]) -> None:
        super().__init__(params, dict(settings))
        self.rule = rule
        self.updates = 0
        for weights in params:
            initial = rule.initial_state(settings, weights.detach().numpy())
            self.state[weights] = dict(zip(rule.state, initial))

    def step(self, closure: Any = None) -> Any:
        self.updates += 1
        group = self.param_groups[0]
        settings = [group[name] for name in self.rule.settings]
        switches = self.rule.switches(group)
        for weights in group["params"]:
            if weights.grad is not None:
                w = weights.detach().numpy()
                state = self.state[weights]
                update = array_update(self.rule, switches, w.dtype.name)
                moved, *after = update(float(self.updates), *settings, w, weights.grad.numpy(), *state.values())
                state.update(zip(self.rule.state, map(np.array, after)))
                w[...] = moved


class Partner(NamedTuple):
    """The optimizer for the parameters that the run's own cannot update."""

    factory: Factory
    places: list[int]  # of its parameters, among all
    shared: tuple[str, ...]  # the settings that it takes from the run's own
    remark: str


def _partner(source: object, params: Parameters, sparse: Parameters) -> Partner | None:
    if takes_only_matrices(source):
        places = [place for place, weights in enumerate(params) if weights.ndim != 2]
        remark = "Muon updates matrices only, so AdamW (same lr and decay) updates the rest"
        return Partner(torch.optim.AdamW, places, ("lr", "weight_decay"), remark) if places else None
    if source is torch.optim.SparseAdam and sparse:
        places = [place for place, weights in enumerate(params) if all(weights is not each for each in sparse)]
        remark = "SparseAdam updates sparse embeddings only, so Adam (same settings) updates the rest"
        return Partner(torch.optim.Adam, places, ("lr", "betas", "eps", "maximize"), remark) if places else None
    return None


class Adapter:
    """One optimizer over some parameters, with a partner if it cannot take them all."""

    def __init__(
        self,
        source: Rule | Factory,
        params: Parameters,
        settings: Mapping[str, Any],
        sparse: Parameters = (),
        is_foreign: bool = False,
    ) -> None:
        """`sparse` are the parameters with sparse gradients. A foreign optimizer is one from outside torch.optim."""
        self.params = list(params)
        self.partner = _partner(source, params, sparse)
        self.rule = source if isinstance(source, Rule) else None
        self.watch: Watch | None = None
        if isinstance(source, Rule):
            self.options = self._rule_options(settings)
            self.optimizers: list[Any] = [self._for_rule(source, settings)]
        else:
            self.constructor = Constructor(source, self.params)
            self.options = self.constructor.options(settings)
            self.constructor.check(self.options)
            self.watch = Watch(self.constructor) if is_foreign else None
            self.optimizers = self._build(self.params, self.options, self.watch)
            self._check_what_was_built()
            self.group_settings = GroupSettings(self.constructor, self.options, self.optimizers)
        self.in_force = self.groups_under(settings)
        self.given = list(settings)
        self.has_modes = all(callable(getattr(self.optimizers[0], mode, None)) for mode in ("train", "eval"))

    def _rule_options(self, settings: Mapping[str, Any]) -> dict[str, Any]:
        return twin_options(self.rule, settings) if self.rule and self.rule.twin else dict(settings)

    def _for_rule(self, rule: Rule, settings: Mapping[str, Any]) -> Any:
        if not rule.twin:
            return RuleOptimizer(self.params, rule, settings)
        self.constructor = Constructor(twin_class(rule, settings))
        self.options = {name: value for name, value in self.options.items() if self.constructor.takes(name)}
        return self.constructor.factory(self.params, **self.options)

    def _build(self, params: Parameters, options: Mapping[str, Any], watch: Watch | None = None) -> list[Any]:
        left = self.partner.places if self.partner else []
        own = [weights for place, weights in enumerate(params) if place not in left]
        optimizer = watch.build(own, options) if watch else self.constructor.factory(own, **options)
        if not self.partner:
            return [optimizer]
        shared = {name: optimizer.defaults[name] for name in self.partner.shared}
        return [optimizer, self.partner.factory([params[place] for place in left], **shared)]

    def _check_what_was_built(self) -> None:
        name, optimizer = self.constructor.name, self.optimizers[0]
        if not callable(getattr(optimizer, "step", None)):
            raise InputError(f"{name} must give an optimizer, not {type(optimizer).__name__}")
        if self.watch and groups_of(self.optimizers):
            held = {id(part) for part in reachable(optimizer)}
            if held.isdisjoint(map(id, self.params)):
                raise InputError(f"{name} must use the parameters that it is given: each run trains its own copy")

    def _spare(self, options: Mapping[str, Any]) -> list[Any]:
        watch = Watch(self.constructor)
        return self.constructor.spare(lambda params: self._build(params, options, watch))

    def groups_under(self, settings: Mapping[str, Any]) -> list[Group]:
        """What each group holds under these settings, before any schedule. Refuses those that cannot apply."""
        if self.rule:
            return [self._rule_options(settings)]
        first = self.group_settings.first
        groups = self.group_settings.under(self.constructor.options(settings, first[0] if first else None), self._spare)
        if self.watch and any(new.get("lr") != old.get("lr") for old, new in zip(first, groups)):
            self._check_a_new_rate_would_last()
        return groups

    def _check_a_new_rate_would_last(self) -> None:
        for part in reachable(self.optimizers):
            if isinstance(part, _SCHEDULERS_THAT_OVERWRITE):
                raise InputError(
                    f"{self.constructor.name} has a {type(part).__name__}, which would overwrite a new rate at "
                    "its next step; set the rate from the start"
                )

    def changes_to(self, settings: Mapping[str, Any]) -> list[Group]:
        """Moves on to these settings, and returns what `write` has to change in each group."""
        before = self.in_force
        self.in_force = self.groups_under(settings)
        self.given = list(settings)
        return [
            {name: value for name, value in new.items() if value != old.get(name)}
            for old, new in zip(before, self.in_force)
        ]

    def rate_shares(self, settings: Mapping[str, Any]) -> tuple[float, list[float]]:
        """The rate that a schedule starts from, and each group's multiple of it."""
        rates: list[Any] = [group.get("lr") for group in self.in_force]
        if not rates or None in rates:
            raise InputError(f"{self.constructor.name} has no lr for a schedule to change; take away the schedule")
        lr = settings["lr"] if settings.get("lr") is not None else self.group_settings.first_value("lr")
        lr = lr or max(rates)
        return lr, [rate / lr if lr else 1.0 for rate in rates]

    def write(self, changes: Sequence[Group]) -> None:
        write_groups(self.optimizers, changes)
        if self.watch:
            for name in {name for change in changes for name in change}:
                if name in ("lr", *PAIRS, *self.given):  # the others are derived from these
                    self.watch.expect(name)

    def set_mode(self, is_training: bool) -> None:
        """Schedule-free optimizers step at one point and are measured at another."""
        if self.has_modes:
            getattr(self.optimizers[0], "train" if is_training else "eval")()

    def zero_grad(self) -> None:
        optimizer = self.optimizers[0]
        cleared = self.params
        if getattr(type(optimizer), "zero_grad", None) not in (None, torch.optim.Optimizer.zero_grad):
            optimizer.zero_grad()
            its_own = {id(weights) for group in groups_of([optimizer]) for weights in group["params"]}
            cleared = [weights for weights in self.params if its_own and id(weights) not in its_own]
        for weights in cleared:
            weights.grad = None

    def step(self, call: Callable[[Any], object]) -> float | None:
        """`call` steps the run's own optimizer. Returns the rate that the first group used."""
        groups = groups_of(self.optimizers)
        rate = groups[0].get("lr") if groups else None
        rate = None if rate is None else float(rate)
        if self.watch:
            seen = self.watch.step(self.optimizers, groups, call)
            rate = rate if seen is None else seen
        else:
            call(self.optimizers[0])
        if self.partner:
            self.optimizers[1].step()
        return rate

    def state(self) -> dict[str, Any]:
        """A copy of the state: one flat array for each entry that has a value for every weight."""
        states = [getattr(optimizer, "state", {}) for optimizer in self.optimizers]
        held: list[Any] = [next((state[p] for state in states if p in state), {}) for p in self.params]
        held = [state if isinstance(state, Mapping) else {"state": state} for state in held]
        entries: dict[str, Any] = {}
        for name in dict.fromkeys(name for state in held for name in state):
            values = [state.get(name) for state in held]
            if any(value is not None for value in values):
                entries[str(name)] = _shown(values, self.params)
        if not (self.rule and self.rule.twin):
            return entries
        twin = self.rule.twin
        found = {ours: entries[theirs] for ours, theirs in twin["state"].items() if theirs in entries}
        for ours, theirs in twin.get("made", {}).items():
            found[ours] = np.full(sum(p.numel() for p in self.params), float(theirs in entries))
        return found


def _shown(values: list[Any], params: Parameters) -> Array | float | str:
    """One entry of the state, from its value (or None) for each parameter."""
    if all(value is None or getattr(value, "shape", None) == p.shape for value, p in zip(values, params)):
        filled = [torch.full_like(p, np.nan) if value is None else value for value, p in zip(values, params)]
        return flat([torch.as_tensor(value).to(p.dtype) for value, p in zip(filled, params)])
    some = next(value for value in values if value is not None)
    if isinstance(some, int | float) or getattr(some, "shape", None) == ():
        return float(some)
    if isinstance(some, torch.Tensor):
        return f"{some.numel()} values, norm {float(some.detach().double().norm()):.4g}"
    return f"{len(some)} items" if isinstance(some, list) else type(some).__name__
