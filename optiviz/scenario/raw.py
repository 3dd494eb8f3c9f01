"""A scenario's content before it is checked, when any key may hold anything."""

from typing import Any

Raw = dict[str, Any]


def table_in(raw: Raw, key: str) -> Raw:
    return value if isinstance(value := raw.get(key), dict) else {}


def items_in(raw: Raw, key: str) -> list[tuple[int, Any]]:
    return list(enumerate(value)) if isinstance(value := raw.get(key), list) else []


def forget_lesson(raw: Raw) -> None:
    """Drops a bundled lesson's prose, which an edit makes untrue. Users' own prose is theirs to keep."""
    if raw.pop("order", None):
        raw.pop("note", None)
        raw.pop("summary", None)
