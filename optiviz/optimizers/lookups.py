"""Tells when other people's code looks a setting up, wherever its name has been passed on to."""

from collections.abc import Callable, Mapping
from typing import Any


class WatchedName(str):
    """A key that reports each lookup. Dicts and keyword arguments both find a name by comparing it."""

    on_lookup: Callable[[str], None]
    __hash__ = str.__hash__

    def __eq__(self, other: object) -> bool:
        is_same = str.__eq__(self, other) is True
        if is_same:
            self.on_lookup(str(self))
        return is_same

    def __reduce__(self) -> tuple[Any, ...]:
        return str, (str(self),)


def watched(name: str, on_lookup: Callable[[str], None]) -> WatchedName:
    key = WatchedName(name)
    key.on_lookup = on_lookup
    return key


def _replace_keys(table: dict[Any, Any], keys: list[Any]) -> None:
    values = list(table.values())
    table.clear()
    table.update(zip(keys, values))


def stop_watching(table: dict[Any, Any]) -> None:
    if WatchedName in map(type, table):
        _replace_keys(table, [str(key) if type(key) is WatchedName else key for key in table])


def watch_keys(table: dict[Any, Any], keys: Mapping[str, WatchedName]) -> None:
    _replace_keys(table, [keys.get(key, key) for key in table])
