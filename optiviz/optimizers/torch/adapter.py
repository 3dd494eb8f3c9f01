"""Builds torch optimizers, ours and other people's, and reads and changes them in one way."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch.optim import lr_scheduler

from optiviz.arrays import Array
from optiviz.errors import InputError
from optiviz.optimizers.catalogue import PAIRS
from optiviz.optimizers.rule import Rule
from optiviz.optimizers.torch.copying import reachable
from optiviz.optimizers.torch.groups import Group, GroupSettings, groups_of, write_groups
from optiviz.optimizers.torch.rule_optimizer import RuleOptimizer
from optiviz.optimizers.torch.settings import Constructor, Factory, Parameters, twin_class, twin_options
from optiviz.optimizers.torch.watch import Watch

# torch's other schedulers go on from whatever rate a group holds.
_SCHEDULERS_THAT_OVERWRITE = (
    lr_scheduler.LambdaLR,
    lr_scheduler.OneCycleLR,
    lr_scheduler.CyclicLR,
    lr_scheduler.CosineAnnealingWarmRestarts,
)
_MATRIX_DIMENSIONS = 2


def flat(tensors: Sequence[torch.Tensor]) -> Array:
    return np.concatenate([tensor.detach().to_dense().numpy().ravel() for tensor in tensors])


def takes_only_matrices(source: object) -> bool:
    return isinstance(source, type) and issubclass(source, getattr(torch.optim, "Muon", ()))


class Partner(NamedTuple):
    """The optimizer for the parameters that the run's own cannot update."""

    factory: Factory
    places: list[int]  # of its parameters, among all
    shared: tuple[str, ...]  # the settings that it takes from the run's own
    remark: str


def _partner(source: object, params: Parameters, sparse: Parameters) -> Partner | None:
    if takes_only_matrices(source):
        places = [place for place, weights in enumerate(params) if weights.ndim != _MATRIX_DIMENSIONS]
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
        self.has_modes = all(callable(getattr(self.own, mode, None)) for mode in ("train", "eval"))

    @property
    def own(self) -> Any:
        """The run's own optimizer. Any partner comes after it."""
        return self.optimizers[0]

    def _rule_options(self, settings: Mapping[str, Any]) -> dict[str, Any]:
        return twin_options(self.rule, settings) if self.rule and self.rule.twin else dict(settings)

    def _for_rule(self, rule: Rule, settings: Mapping[str, Any]) -> Any:
        if not rule.twin:
            return RuleOptimizer(self.params, rule, settings)
        self.constructor = Constructor(twin_class(rule, settings))
        self.options = {name: value for name, value in self.options.items() if self.constructor.takes(name)}
        return self.constructor.factory(self.params, **self.options)

    def _build(self, params: Parameters, options: Mapping[str, Any], watch: Watch | None = None) -> list[Any]:
        partners_places = self.partner.places if self.partner else []
        own = [weights for place, weights in enumerate(params) if place not in partners_places]
        optimizer = watch.build(own, options) if watch else self.constructor.factory(own, **options)
        if not self.partner:
            return [optimizer]
        shared = {name: optimizer.defaults[name] for name in self.partner.shared}
        return [optimizer, self.partner.factory([params[place] for place in partners_places], **shared)]

    def _check_what_was_built(self) -> None:
        name = self.constructor.name
        if not callable(getattr(self.own, "step", None)):
            raise InputError(f"{name} must give an optimizer, not {type(self.own).__name__}")
        if self.watch and groups_of(self.optimizers):
            held = {id(part) for part in reachable(self.own)}
            if held.isdisjoint(map(id, self.params)):
                raise InputError(f"{name} must use the parameters that it is given: each run trains its own copy")

    def _spare(self, options: Mapping[str, Any]) -> list[Any]:
        watch = Watch(self.constructor)
        return self.constructor.spare(lambda params: self._build(params, options, watch))

    def groups_under(self, settings: Mapping[str, Any]) -> list[Group]:
        """What each group holds under these settings, before any schedule. Refuses those that cannot apply."""
        if self.rule:
            return [self._rule_options(settings)]
        at_first = self.group_settings.at_first
        options = self.constructor.options(settings, in_use=at_first[0] if at_first else None)
        groups = self.group_settings.under(options, self._spare)
        if self.watch and any(new.get("lr") != old.get("lr") for old, new in zip(at_first, groups)):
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
        return [_differences(old, new) for old, new in zip(before, self.in_force)]

    def rate_shares(self, settings: Mapping[str, Any]) -> tuple[float, list[float]]:
        """The rate that a schedule starts from, and each group's multiple of it."""
        rates: list[Any] = [group.get("lr") for group in self.in_force]
        if not rates or None in rates:
            raise InputError(f"{self.constructor.name} has no lr for a schedule to change; take away the schedule")
        lr = settings.get("lr")
        if lr is None:
            lr = self.group_settings.first_value("lr")
        lr = lr or max(rates)
        shares = [rate / lr if lr else 1.0 for rate in rates]
        return lr, shares

    def write(self, changes: Sequence[Group]) -> None:
        write_groups(self.optimizers, changes)
        if self.watch:
            for name in {name for change in changes for name in change}:
                if name in ("lr", *PAIRS, *self.given):  # the others are derived from these
                    self.watch.expect(name)

    def set_mode(self, is_training: bool) -> None:
        """Schedule-free optimizers step at one point and are measured at another."""
        if not self.has_modes:
            return
        if is_training:
            self.own.train()
        else:
            self.own.eval()

    def zero_grad(self) -> None:
        """An optimizer with a zero_grad of its own may want to keep the gradients of its parameters."""
        to_clear = self.params
        if getattr(type(self.own), "zero_grad", None) not in (None, torch.optim.Optimizer.zero_grad):
            self.own.zero_grad()
            its_own = {id(weights) for group in groups_of([self.own]) for weights in group["params"]}
            if not its_own:  # with no groups, it answers for them all
                return
            to_clear = [weights for weights in self.params if id(weights) not in its_own]
        for weights in to_clear:
            weights.grad = None

    def step(self, call: Callable[[Any], object]) -> float | None:
        """`call` steps the run's own optimizer. Returns the rate that the first group used."""
        own, *partners = self.optimizers
        groups = groups_of(self.optimizers)
        rate = _first_rate(groups)
        if self.watch:
            seen = self.watch.step(self.optimizers, groups, call)
            rate = rate if seen is None else seen
        else:
            call(own)
        for partner in partners:
            partner.step()
        return rate

    def state(self) -> dict[str, Any]:
        """A copy of the state: one flat array for each entry that has a value for every weight."""
        states = [self._state_of(weights) for weights in self.params]
        entries: dict[str, Any] = {}
        for name in dict.fromkeys(name for state in states for name in state):
            values = [state.get(name) for state in states]
            if any(value is not None for value in values):
                entries[str(name)] = _shown(values, self.params)
        return self._in_the_rules_names(entries, self.rule.twin) if self.rule and self.rule.twin else entries

    def _state_of(self, weights: torch.Tensor) -> Mapping[Any, Any]:
        for optimizer in self.optimizers:
            if weights in getattr(optimizer, "state", {}):
                state = optimizer.state[weights]
                return state if isinstance(state, Mapping) else {"state": state}
        return {}

    def _in_the_rules_names(self, entries: dict[str, Any], twin: Mapping[str, Any]) -> dict[str, Any]:
        found = {ours: entries[theirs] for ours, theirs in twin["state"].items() if theirs in entries}
        size = sum(weights.numel() for weights in self.params)
        for ours, theirs in twin.get("made", {}).items():
            found[ours] = np.ones(size) if theirs in entries else np.zeros(size)
        return found


def _differences(old: Group, new: Group) -> Group:
    return {name: value for name, value in new.items() if value != old.get(name)}


def _first_rate(groups: list[Group]) -> float | None:
    rate = groups[0].get("lr") if groups else None
    return None if rate is None else float(rate)


def _like(weights: torch.Tensor, value: Any) -> torch.Tensor:
    return torch.full_like(weights, np.nan) if value is None else torch.as_tensor(value).to(weights.dtype)


def _shown(values: list[Any], params: Parameters) -> Array | float | str:
    """One entry of the state, from its value (or None) for each parameter."""
    pairs = list(zip(params, values))
    if all(value is None or getattr(value, "shape", None) == weights.shape for weights, value in pairs):
        return flat([_like(weights, value) for weights, value in pairs])
    some = next(value for value in values if value is not None)
    if isinstance(some, int | float) or getattr(some, "shape", None) == ():
        return float(some)
    if isinstance(some, torch.Tensor):
        return f"{some.numel()} values, norm {float(some.detach().double().norm()):.4g}"
    return f"{len(some)} items" if isinstance(some, list) else type(some).__name__
