"""Changes the value of one `key = value` statement, and leaves as much of its spelling as can stay."""

import tomllib
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

from optiviz.scenario.raw import Raw
from optiviz.scenario.saving.toml_pieces import comments_in, value_span
from optiviz.scenario.saving.toml_spelling import same, spelled

# For each item of a new list, its index in the old one, or None if it is new.
Origins = Sequence[int | None]


def _parsed(value: Any) -> Any:
    import tomlkit

    return tomlkit.value(spelled(value))


def _are_alike(old: Any, new: Any) -> bool:
    return isinstance(old, dict | list) and type(old) is type(new)


def old_keys(old: Iterable[str], new: Iterable[str]) -> dict[str, str]:
    """How the old table spells each key that the new one shares with it."""
    unclaimed = {key.lower(): key for key in old}
    shared = {}
    for key in new:
        if key.lower() in unclaimed:
            shared[key] = unclaimed.pop(key.lower())
    return shared


def kept_in(origins: Origins) -> list[int]:
    return [origin for origin in origins if origin is not None]


def _change_item(container: Any, key: str | int, old: Any, new: Any) -> None:
    if same(old, new):
        return
    if _are_alike(old, new):
        _change_container(container[key], old, new, None)
    else:
        container[key] = _parsed(new)


def _change_container(container: Any, old: Any, new: Any, origins: Origins | None) -> None:
    if isinstance(old, dict):
        _change_table(container, old, new)
    else:
        _change_array(container, old, new, origins)


def _change_table(table: Any, old: Raw, new: Raw) -> None:
    shared = old_keys(old, new)
    for key, value in new.items():
        if key in shared:
            _change_item(table, shared[key], old[shared[key]], value)
        else:
            table[key] = _parsed(value)
    for key in old:
        if key not in shared.values():
            del table[key]


def _change_array(array: Any, old: list[Any], new: list[Any], origins: Origins | None) -> None:
    """Items cannot be moved, so those of a list with a new order are changed where they stand."""
    if origins is None or kept_in(origins) != sorted(kept_in(origins)):
        origins = [index if index < len(old) else None for index in range(len(new))]
    for index in reversed(range(len(old))):
        if index not in origins:
            del array[index]
    for index, (origin, value) in enumerate(zip(origins, new)):
        if origin is None:
            array.insert(index, _parsed(value))
        else:
            _change_item(array, index, old[origin], value)


def _respelled(text: str, old: Any, new: Any, origins: Origins | None) -> str:
    if isinstance(old, str) and isinstance(new, dict) and list(new) == ["kind"]:
        return spelled(new["kind"])  # a schedule that was written as its kind stays so
    if _are_alike(old, new):
        import tomlkit

        # After some edits of inline tables, tomlkit leaves a comma too many or too few.
        with suppress(tomlkit.exceptions.TOMLKitError, tomllib.TOMLDecodeError):
            container = tomlkit.value(text)
            _change_container(container, old, new, origins)
            changed = container.as_string()
            if same(tomllib.loads(f"value = {changed}")["value"], new):
                return changed
    return spelled(new)


def with_value(statement: str, old: Any, new: Any, origins: Origins | None = None) -> str:
    """A comment inside the value that has lost its place moves above the statement."""
    start, end = value_span(statement)
    before = statement[start:end]
    after = _respelled(before, old, new, origins)
    displaced = Counter(comments_in(before)) - Counter(comments_in(after))
    above = "".join(f"{comment}\n" for comment in displaced.elements())
    return above + statement[:start] + after + statement[end:]
