"""Changes the value of one `key = value` statement, and leaves as much of its spelling as can stay."""

import tomllib
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from optiviz.scenario.saving.toml_pieces import comments_in, value_span
from optiviz.scenario.saving.toml_spelling import same, spelled

# For each item of a new list, its index in the old one, or None if it is new.
Origins = Sequence[int | None]


def _parsed(value: Any) -> Any:
    import tomlkit

    return tomlkit.value(spelled(value))


def _are_alike(old: Any, new: Any) -> bool:
    return isinstance(old, dict | list) and type(old) is type(new)


def _change_item(container: Any, key: str | int, old: Any, new: Any) -> None:
    if same(old, new):
        return
    if _are_alike(old, new):
        _change_container(container[key], old, new, None)
    else:
        container[key] = _parsed(new)


def _change_container(container: Any, old: Any, new: Any, origins: Origins | None) -> None:
    if isinstance(old, dict):
        unclaimed = {key.lower(): key for key in old}
        for key, value in new.items():
            if (old_key := unclaimed.pop(key.lower(), None)) is None:
                container[key] = _parsed(value)
            else:
                _change_item(container, old_key, old[old_key], value)
        for key in unclaimed.values():
            del container[key]
        return
    kept = [origin for origin in origins or () if origin is not None]
    if origins is None or kept != sorted(kept):
        origins = [index if index < len(old) else None for index in range(len(new))]
    for index in reversed(range(len(old))):
        if index not in origins:
            del container[index]
    for index, (origin, value) in enumerate(zip(origins, new)):
        if origin is None:
            container.insert(index, _parsed(value))
        else:
            _change_item(container, index, old[origin], value)


def _respelled(text: str, old: Any, new: Any, origins: Origins | None) -> str:
    if isinstance(old, str) and list(new if isinstance(new, dict) else ()) == ["kind"]:
        return spelled(new["kind"])  # a schedule that was written as its kind stays so
    if _are_alike(old, new):
        import tomlkit

        # After some edits of inline tables, tomlkit leaves a comma too many or too few.
        with suppress(tomlkit.exceptions.TOMLKitError, tomllib.TOMLDecodeError):
            container = tomlkit.value(text)
            _change_container(container, old, new, origins)
            if same(tomllib.loads(f"value = {container.as_string()}")["value"], new):
                return container.as_string()
    return spelled(new)


def with_value(statement: str, old: Any, new: Any, origins: Origins | None = None) -> str:
    """A comment inside the value that has lost its place moves above the statement."""
    start, end = value_span(statement)
    before = statement[start:end]
    after = _respelled(before, old, new, origins)
    displaced = Counter(comments_in(before)) - Counter(comments_in(after))
    above = "".join(f"{comment}\n" for comment in displaced.elements())
    return above + statement[:start] + after + statement[end:]
