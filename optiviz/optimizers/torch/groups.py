"""What each parameter group holds under a run's later settings."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch

from optiviz.errors import InputError
from optiviz.optimizers.torch.settings import Constructor

Group = dict[str, Any]
Rebuild = Callable[[Mapping[str, Any]], list[Any]]  # from options to spare optimizers

# Groups keep their ratios in these, so a group at 0 stays there.
_PROPORTIONAL = ("lr", "weight_decay")
_NOT_A_SETTING = object()
_SHAPES_OF_ONE_NUMBER = ((), (1,))


def write_groups(optimizers: Sequence[Any], changes: Sequence[Mapping[str, Any]]) -> None:
    """Changes each group, and makes the state that torch.optim makes only for options that are on from the start."""
    groups = [(optimizer, group) for optimizer in optimizers for group in getattr(optimizer, "param_groups", [])]
    for (optimizer, group), change in zip(groups, changes):
        for name, value in change.items():
            if isinstance(group.get(name), torch.Tensor):
                group[name].fill_(value)
            else:
                group[name] = value
        if "decoupled_weight_decay" in change and type(optimizer) in (torch.optim.Adam, torch.optim.AdamW):
            optimizer.__class__ = torch.optim.AdamW if change["decoupled_weight_decay"] else torch.optim.Adam
        needs = {}
        if isinstance(optimizer, torch.optim.RMSprop):
            needs = {"momentum": "momentum_buffer", "centered": "grad_avg"}
        elif isinstance(optimizer, torch.optim.Adam | torch.optim.AdamW):
            needs = {"amsgrad": "max_exp_avg_sq"}
        for option in needs.keys() & change.keys():
            for weights in group["params"]:
                if change[option] and optimizer.state.get(weights):
                    optimizer.state[weights].setdefault(needs[option], torch.zeros_like(weights))


def groups_of(optimizers: Sequence[Any]) -> list[Group]:
    return [group for optimizer in optimizers for group in getattr(optimizer, "param_groups", [])]


def _plain(value: Any) -> Any:
    """A setting as Python's own numbers and words. A group may hold other things too."""
    if isinstance(value, tuple | list):
        members = tuple(map(_plain, value))
        return _NOT_A_SETTING if _NOT_A_SETTING in members else members
    if hasattr(value, "item"):
        return value.item() if getattr(value, "shape", None) in _SHAPES_OF_ONE_NUMBER else _NOT_A_SETTING
    return value if isinstance(value, int | float | str | None) else _NOT_A_SETTING


def _settings_of(group: Group) -> Group:
    plain = {name: _plain(group[name]) for name in group if name != "params"}
    if "initial_lr" in plain:  # a scheduler has already taken its first step from this
        plain["lr"] = plain["initial_lr"]
    return {name: value for name, value in plain.items() if value is not _NOT_A_SETTING}


def settings_in(optimizers: Sequence[Any]) -> list[Group]:
    return [_settings_of(group) for group in groups_of(optimizers)]


def rates_in(optimizers: Sequence[Any]) -> list[float]:
    return [float(group["lr"]) for group in groups_of(optimizers)]


class GroupSettings:
    def __init__(self, constructor: Constructor, options: Mapping[str, Any], optimizers: Sequence[Any]) -> None:
        self.constructor = constructor
        self.first_options = dict(options)
        self.at_first = settings_in(optimizers)

    def _held(self, name: str) -> list[Any]:
        """At first, by each group that has the setting."""
        return [group[name] for group in self.at_first if name in group]

    def first_value(self, name: str) -> Any:
        """The run's own value: as given, or the constructor's default, or else the first group's that is not 0."""
        held = self._held(name)
        not_zero = [value for value in held if value]
        for value in (self.first_options.get(name), _plain(self.constructor.default(name)), *not_zero, *held):
            if value is not None and value is not _NOT_A_SETTING:
                return value
        return None

    def _has_changed(self, name: str, value: Any) -> bool:
        return value != self.first_options.get(name, self.first_value(name))

    def _is_proportional(self, name: str, value: Any) -> bool:
        held = self._held(name)
        are_numbers = all(isinstance(each, int | float) for each in (value, self.first_value(name), *held))
        return name in _PROPORTIONAL and are_numbers and any(held) and self.first_value(name) != 0

    def _needs_the_constructor(self, name: str, value: Any) -> bool:
        """Whether only the constructor knows which groups the setting reaches, and as what."""
        if self._is_proportional(name, value) or not self.constructor.takes(name):
            return False
        is_held_as_given = len(self.at_first) == 1 and self._held(name) == [self.first_value(name)]
        return not is_held_as_given

    def under(self, options: Mapping[str, Any], rebuild: Rebuild) -> list[Group]:
        """A change is direct if it can be written into the groups, and indirect if it needs the constructor."""

        def built_with(changes: Mapping[str, Any]) -> list[Group]:
            return settings_in(rebuild({**self.first_options, **changes}))

        changed = {name: value for name, value in options.items() if self._has_changed(name, value)}
        indirect = {name: value for name, value in changed.items() if self._needs_the_constructor(name, value)}
        direct = {name: value for name, value in changed.items() if name not in indirect}
        for name, value in indirect.items():
            if built_with({name: value}) == self.at_first:
                raise self._fixed_at_the_start(name)
        with_indirect = built_with(indirect) if indirect else self.at_first
        groups = [dict(group) for group in with_indirect]
        for name, value in direct.items():
            self._set_directly(groups, name, value)
        if direct and indirect:
            # After `lr=0.2 head_lr=0.05`, the head has the rate that it was given, and no multiple of it.
            with_all = built_with({name: value for name, value in changed.items() if self.constructor.takes(name)})
            for group, first, moved, built in zip(groups, self.at_first, with_indirect, with_all):
                group |= {name: built[name] for name in first if moved.get(name) != first[name]}
        return groups

    def _set_directly(self, groups: list[Group], name: str, value: Any) -> None:
        """A group that was given a value of its own keeps it, or keeps its ratio."""
        holders = [group for group in groups if name in group]
        if not holders:
            raise self._fixed_at_the_start(name)
        for group in holders:
            if self._is_proportional(name, value):
                group[name] = value * (group[name] / self.first_value(name))
            elif group[name] == self.first_value(name):
                group[name] = value

    def _fixed_at_the_start(self, name: str) -> InputError:
        if name not in self.constructor.named and name not in self.first_options:
            return self.constructor.unknown_setting(name, [key for group in self.at_first for key in group])
        return InputError(
            f"{self.constructor.name} does not keep '{name}' in its param_groups, so it cannot change mid-run; "
            "set it from the start"
        )
