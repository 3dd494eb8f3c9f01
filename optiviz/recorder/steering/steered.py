"""The optimizers that the script steps, and the changes that are laid over each update and then taken off."""

from __future__ import annotations

import threading
from collections.abc import Sequence, Sized
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import torch
from torch.optim import Optimizer

from ..training.fetcher import local
from ..training.names import name_parameters
from ..training.settings import parameters_of
from ..training.update import Optimization
from .changes import NO_CHANGES, NO_LIMIT, Changes

_STEPS_UNTIL_RETIRED = 32  # of other optimizers, beyond one for each


class _Replaced(NamedTuple):
    group: dict[str, Any]
    name: str
    original: Any
    value: Any


class Steered:
    """It keeps neither the optimizer nor its tensors alive."""

    def __init__(self, optimizer: Optimizer, place: int, changes: Changes) -> None:
        self.place = place  # in the order of first steps, which is the same on every rank
        self.changes = changes
        self.optimization: Optimization | None = None  # on the rank that is recorded
        self.keys = set(map(id, parameters_of(optimizer.param_groups)))
        self.stepped_at = 0
        # Prodigy and others keep part of their state among their groups' settings. torch's own never do.
        self.may_keep_state_in_groups = not type(optimizer).__module__.startswith("torch.optim.")
        self.state_in_groups: set[str] = set()
        self._places_in_the_model: dict[int, int] = {}

    @property
    def run(self) -> int | None:
        return self.optimization.run.number if self.optimization and self.optimization.run else None

    def in_the_models_order(self, parameters: list[torch.Tensor]) -> list[torch.Tensor]:
        """That of `model.parameters()`, on which the last bit of their joint norm depends."""
        if self._places_in_the_model.keys() != set(map(id, parameters)):
            naming = name_parameters(parameters)
            order = naming.names if naming.model else map(id, parameters)  # ranks may list several models differently
            self._places_in_the_model = {key: place for place, key in enumerate(order)}
        return sorted(parameters, key=lambda parameter: self._places_in_the_model[id(parameter)])


class Step:
    """One that is under way. Outside it the groups hold the script's own values, which its scheduler builds on."""

    def __init__(self, optimizer: Optimizer, steered: Steered) -> None:
        self.steered = steered
        self.depth = 0  # of steps inside it
        self._replaced: list[_Replaced] = []
        groups = optimizer.param_groups
        if steered.changes is not NO_CHANGES:
            self._lay_over(groups, steered.changes)
        self._groups_before = [(group, dict(group)) for group in groups] if steered.may_keep_state_in_groups else ()

    def _lay_over(self, groups: list[dict[str, Any]], changes: Changes) -> None:
        if changes.rate is not None:
            for group in groups:
                if group.get("lr") is not None:
                    self._replace(group, "lr", group["lr"] * changes.rate)
        if changes.decay is not None:
            able = [group for group in groups if "weight_decay" in group]
            for group in [group for group in able if group["weight_decay"]] or able:
                self._replace(group, "weight_decay", changes.decay)

    def _replace(self, group: dict[str, Any], name: str, value: Any) -> None:
        self._replaced.append(_Replaced(group, name, group[name], value))
        group[name] = value

    def end(self) -> None:
        for group, before in self._groups_before:
            self.steered.state_in_groups.update(name for name, value in group.items() if before.get(name) is not value)
        for group, name, original, value in self._replaced:
            if group[name] is value:
                group[name] = original


def _is_sharded(parameter: torch.Tensor) -> bool:
    return local(parameter) is not parameter or hasattr(parameter, "_fsdp_flattened")


class SteeredOptimizers:
    def __init__(self) -> None:
        self.all: WeakKeyDictionary[Optimizer, Steered] = WeakKeyDictionary()
        self.common_changes = NO_CHANGES  # which an optimizer that is made later gets too
        self.threads: set[int] = set()
        self.clipped_by_the_script: set[int] = set()  # the ids of parameters
        self.has_compiled_clip = False
        self._count = 0
        self._last_of_a_round: Steered | None = None

    def add(self, optimizer: Optimizer) -> Steered:
        self.all[optimizer] = Steered(optimizer, self._count, self.common_changes)
        self._count += 1
        return self.all[optimizer]

    def ends_a_round(self, steered: Steered, now: int, made: Sized) -> bool:
        """A round ends with the optimizer that began last. Before that, a GAN still holds a graph of its weights."""
        self.threads.add(threading.get_ident())
        others_may_follow = not steered.stepped_at and len(self.all) < len(made)
        steered.stepped_at = now
        last = self._last_of_a_round
        if last is None or steered.place > last.place or now - last.stepped_at > _STEPS_UNTIL_RETIRED + self._count:
            self._last_of_a_round = steered
        return steered is self._last_of_a_round and not others_may_follow

    def chosen(self, place: int | None) -> list[tuple[Optimizer, Steered]]:
        return [(optimizer, steered) for optimizer, steered in self.all.items() if place in (None, steered.place)]

    @property
    def changes_in_force(self) -> list[Changes]:
        changes = [self.common_changes, *(steered.changes for steered in self.all.values())]
        return [each for each in changes if each is not NO_CHANGES]

    def obstacle_to(self, settings: dict[str, float | None], place: int | None) -> str:
        """Empty if they can be changed."""
        wanted = Changes(**settings)
        optimizers = [optimizer for optimizer, _ in self.chosen(place)]
        groups = [group for optimizer in optimizers for group in optimizer.param_groups]
        if wanted.rate is not None and all(group.get("lr") is None for group in groups):
            return "this optimizer has no rate to scale"
        if wanted.decay is not None and not any("weight_decay" in group for group in groups):
            return "this optimizer has no weight decay"
        if wanted.clip is not None and self.has_compiled_clip:
            return "the script clips inside compiled code, where that cannot be changed"
        is_added = wanted.clip not in (None, NO_LIMIT) and any(map(self._is_unclipped_and_sharded, optimizers))
        return "clipping cannot be added to sharded parameters, since it takes a collective" if is_added else ""

    def _is_unclipped_and_sharded(self, optimizer: Optimizer) -> bool:
        is_clipped = not self.clipped_by_the_script.isdisjoint(self.all[optimizer].keys)
        return not is_clipped and any(map(_is_sharded, parameters_of(optimizer.param_groups)))

    def change(self, settings: dict[str, float | None], place: int | None) -> None:
        def changed(changes: Changes) -> Changes:
            result = changes._replace(**settings)
            return NO_CHANGES if result == NO_CHANGES else result

        if place is None:
            self.common_changes = changed(self.common_changes)
        for _, steered in self.chosen(place):
            steered.changes = changed(steered.changes)

    def limit_for(self, parameters: Sequence[torch.Tensor]) -> float | None:
        """For a call of the script's that clips these."""
        owners = [steered for steered in self.all.values() if not steered.keys.isdisjoint(map(id, parameters))]
        limits = [steered.changes.clip for steered in owners] or [self.common_changes.clip]
        return next((limit for limit in limits if limit is not None), None)

    def limit_to_add(self, optimizer: Optimizer) -> float | None:
        """Where the script has no call of its own to change."""
        steered = self.all.get(optimizer)
        limit = steered.changes.clip if steered else None
        if steered is None or limit in (None, NO_LIMIT) or not self.clipped_by_the_script.isdisjoint(steered.keys):
            return None
        return None if self._is_unclipped_and_sharded(optimizer) else limit
