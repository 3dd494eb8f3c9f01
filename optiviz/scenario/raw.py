"""A scenario's content before it is checked, when any key may hold anything."""

import operator
from collections.abc import Callable, Sequence
from typing import Any

Raw = dict[str, Any]


class TypedTable(dict[str, Any]):
    """A table that keeps the TOML it was typed as, so that saving can keep the comments."""

    text = ""


def table_in(raw: Raw, key: str) -> Raw:
    value = raw.get(key)
    return value if isinstance(value, dict) else {}


def list_in(raw: Raw, key: str) -> list[Any]:
    value = raw.get(key)
    return value if isinstance(value, list) else []


def forget_lesson(raw: Raw) -> None:
    """Marks a bundled lesson as edited. Its notes may be untrue now, so they are saved but no longer shown."""
    raw.pop("order", None)


def _agree_on(key: str) -> Callable[[Raw, Raw], bool]:
    return lambda one, other: key in one and one[key] == other.get(key)


def _are_both_left_over(_one: Raw, _other: Raw) -> bool:
    return True


# The surest first.
_LIKENESSES = (
    operator.is_,
    operator.eq,
    _agree_on("name"),
    _agree_on("optimizer"),
    _agree_on("at"),
    _are_both_left_over,
)


def origins_in(old: Sequence[Raw], new: Sequence[Raw]) -> list[int | None]:
    """For each new table, the index of the old one that it most likely is, or None."""
    origins: list[int | None] = [None] * len(new)
    unclaimed = list(range(len(old)))
    for are_alike in _LIKENESSES:
        for index, table in enumerate(new):
            if origins[index] is not None:
                continue
            origin = next((each for each in unclaimed if are_alike(old[each], table)), None)
            if origin is not None:
                origins[index] = origin
                unclaimed.remove(origin)
    return origins
