"""Watches an optimizer of other people's at work: which settings it reads, and which rate it uses."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch

from optiviz.errors import InputError
from optiviz.optimizers.lookups import WatchedName, stop_watching, watch_keys, watched
from optiviz.optimizers.torch.copying import reachable
from optiviz.optimizers.torch.groups import Group
from optiviz.optimizers.torch.settings import Constructor, Parameters
from optiviz.text import counted

_AT_THE_START = 0
_UPDATES_TO_READ_A_SETTING = 1000  # some are read only now and then; a shorter run is judged at its end


def _tables_in(optimizers: Sequence[Any]) -> list[dict[Any, Any]]:
    return [part for part in reachable(optimizers) if type(part) is dict]


class _RateMeter:
    """The rate that a group holds when its weights move. A step may set it just before that, or just after.

    So at each lookup of the rate, the group's smallest parameter tells whether they have moved yet.
    """

    def __init__(self, group: Group, key: WatchedName) -> None:
        self.group = group
        self.key = key
        self.witness = min(group["params"], key=torch.Tensor.numel)
        self._view = self.witness.detach().numpy()
        self._address = self.witness.data_ptr()
        self.start()

    def __deepcopy__(self, memo: object) -> None:
        """A copy of the group has plain keys, so it needs a new meter."""

    def _weights(self) -> bytes:
        if self.witness.data_ptr() != self._address:
            self._view = self.witness.detach().numpy()
            self._address = self.witness.data_ptr()
        return self._view.tobytes()

    def start(self) -> None:
        self.at_start = self._weights()
        self.used: float | None = None

    def look(self) -> None:
        if self.used is None and self._weights() != self.at_start:
            rate = self.group[self.key]  # the key itself is found with no comparison
            self.used = None if rate is None else float(rate)

    def reading(self) -> float | None:
        if self.group.get("warmup_steps") and "scheduled_lr" in self.group:
            return float(self.group["scheduled_lr"])  # where schedule-free optimizers report their own warm-up
        return self.used


class Watch:
    def __init__(self, constructor: Constructor) -> None:
        self.constructor = constructor
        self.updates = 0
        # Settings that have yet to be read, with the update at which each was given.
        self.unread: dict[str, int] = {}
        self.read: set[str] = set()
        self._is_stepping = False
        self._meter: _RateMeter | None = None

    def build(self, params: Parameters, options: Mapping[str, Any]) -> Any:
        """Makes the optimizer, and follows the settings that only its **kwargs accept."""
        constructor = self.constructor
        extras = [name for name in options if name not in constructor.named]
        read: set[str] = set()
        keys = {name: watched(name, read.add) for name in extras}
        keywords = {keys.get(name, name): value for name, value in options.items()}
        try:
            optimizer = constructor.factory(params, **keywords)
        except TypeError as error:
            for name in extras:
                if f"unexpected keyword argument '{name}'" in str(error):
                    raise constructor.unknown_setting(name, list(constructor.defaults(options))) from None
            raise
        self.unread = {name: _AT_THE_START for name in extras if name not in read}
        if not extras:
            return optimizer
        tables = _tables_in([optimizer])
        for table in tables:
            stop_watching(table)
        for name in self.unread:
            if not any(name in table for table in tables):
                raise constructor.unknown_setting(name)
        return optimizer

    def expect(self, name: str) -> None:
        """Notes a setting that has changed since the first update."""
        if self.updates and name not in self.read:
            self.unread.setdefault(name, self.updates)

    def _note(self, name: str) -> None:
        if not self._is_stepping:
            return
        given_at = self.unread.pop(name, _AT_THE_START)
        if given_at != _AT_THE_START:  # so it reads this again after a change
            self.read.add(name)
        if name == "lr" and self._meter:
            self._meter.look()

    def closure_was_called(self) -> None:
        if self._meter:
            self._meter.start()  # moves so far only chose where to evaluate

    def _put_keys_in(self, optimizers: Sequence[Any], groups: list[Group]) -> list[dict[Any, Any]]:
        """Returns the tables that now hold watched keys."""
        keys = {name: watched(name, self._note) for name in ("lr", *self.unread)}
        if _AT_THE_START in self.unread.values():  # what came through **kwargs may be kept anywhere
            tables = [table for table in _tables_in(optimizers) if any(name in table for name in keys)]
        elif self.unread:
            tables = groups
        else:
            tables = groups[:1]  # only its rate is measured
        for table in tables:
            watch_keys(table, keys)
        first = groups[0] if groups else {}
        self._meter = _RateMeter(first, keys["lr"]) if "lr" in first and first["params"] else None
        return tables

    def step(self, optimizers: Sequence[Any], groups: list[Group], call: Callable[[Any], object]) -> float | None:
        """Returns the rate that the first group used, if it moved."""
        has_unread = bool(self.unread)
        tables = []
        if has_unread or self._meter is None or self._meter.group is not groups[0]:
            tables = self._put_keys_in(optimizers, groups)
        meter = self._meter
        if meter:
            meter.start()
        self._is_stepping = True
        call(optimizers[0])
        self._is_stepping = False
        self.updates += 1
        if meter:
            meter.look()
        if has_unread:
            for table in tables:
                stop_watching(table)
            self._meter = None
            self.refuse_unread(_UPDATES_TO_READ_A_SETTING)
        return meter.reading() if meter else None

    def refuse_unread(self, after_updates: int = 1) -> None:
        for name, given_at in self.unread.items():
            if self.updates - given_at < after_updates:
                continue
            if given_at == _AT_THE_START:
                raise self.constructor.unknown_setting(name)
            way_out = "take away the schedule or the change" if name == "lr" else "set it from the start"
            raise InputError(
                f"{self.constructor.name} does not read '{name}' again in the "
                f"{counted(self.updates - given_at, 'update')} after it changes, so that has no effect; {way_out}"
            )
