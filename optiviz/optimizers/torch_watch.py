"""Watches an optimizer of other people's at work: which settings it reads, and which rate it uses."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import torch

from optiviz.errors import InputError
from optiviz.optimizers.lookups import WatchedName, stop_watching, watched, watching
from optiviz.optimizers.torch_groups import Group, groups_of
from optiviz.optimizers.torch_settings import Constructor, Parameters
from optiviz.optimizers.torch_state import reachable

_UPDATES_TO_READ_A_SETTING = 1000  # some are read only now and then; a shorter run is judged at its end


def _tables_in(optimizers: Sequence[Any]) -> list[dict[Any, Any]]:
    return [part for part in reachable(optimizers) if type(part) is dict]


class _RateMeter:
    """The rate that a group holds when its weights move. A step may set it just before that, or just after."""

    def __init__(self, group: Group, key: WatchedName) -> None:
        self.group = group
        self.key = key
        self.witness = min(group["params"], key=torch.Tensor.numel)
        self.start()

    def start(self) -> None:
        self.weights = self.witness.detach().numpy().tobytes()
        self.used: float | None = None

    def look(self) -> None:
        if self.used is None and self.witness.detach().numpy().tobytes() != self.weights:
            rate = self.group[self.key]  # the key itself is found with no comparison
            self.used = None if rate is None else float(rate)


class Watch:
    def __init__(self, constructor: Constructor) -> None:
        self.constructor = constructor
        self.updates = 0
        # Settings that have yet to be read, with the update at which each was given.
        self.unread: dict[str, int] = {}
        self.read: set[str] = set()
        self.rate_used: float | None = None
        self._meter: _RateMeter | None = None

    def build(self, params: Parameters, options: Mapping[str, Any]) -> Any:
        """Makes the optimizer, and follows the settings that only its **kwargs accept."""
        constructor = self.constructor
        extras = [name for name in options if name not in constructor.named]
        read: set[str] = set()
        keywords = {watched(name, read.add) if name in extras else name: value for name, value in options.items()}
        try:
            optimizer = constructor.factory(params, **keywords)
        except TypeError as error:
            for name in extras:
                if f"unexpected keyword argument '{name}'" in str(error):
                    raise constructor.unknown_setting(name, list(constructor.defaults(options))) from None
            raise
        self.unread = {name: 0 for name in extras if name not in read}
        tables = _tables_in([optimizer]) if extras else []
        for table in tables:
            if WatchedName in map(type, table):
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
        if self.unread.pop(name, 0):
            self.read.add(name)
        if name == "lr" and self._meter:
            self._meter.look()

    def closure_was_called(self) -> None:
        if self._meter:
            self._meter.start()  # moves so far only chose where to evaluate

    @contextmanager
    def stepping(self, optimizers: Sequence[Any]) -> Iterator[None]:
        groups = groups_of(optimizers)
        names = {name: watched(name, self._note) for name in ("lr", *self.unread)}
        tables = groups if self.unread else groups[:1]
        if 0 in self.unread.values():  # what came through **kwargs may be kept anywhere
            tables = [table for table in _tables_in(optimizers) if any(name in table for name in names)]
        has_a_rate = groups and "lr" in groups[0] and groups[0]["params"]
        meter = _RateMeter(groups[0], names["lr"]) if has_a_rate else None
        self.rate_used = None
        with watching(tables, names.values()):
            self._meter = meter
            yield
            self._meter = None
            if meter:
                meter.look()
                self.rate_used = meter.used
        self.updates += 1
        self.refuse_unread(_UPDATES_TO_READ_A_SETTING)

    def refuse_unread(self, after_updates: int = 1) -> None:
        for name, given_at in self.unread.items():
            if self.updates - given_at < after_updates:
                continue
            if not given_at:
                raise self.constructor.unknown_setting(name)
            way_out = "take away the schedule or the change" if name == "lr" else "set it from the start"
            raise InputError(
                f"{self.constructor.name} does not read '{name}' again once it has started, "
                f"so changing it has no effect; {way_out}"
            )
