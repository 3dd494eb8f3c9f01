"""Spells values as TOML 1.0. tomlkit's own strings can hold escapes that Python's reader refuses, such as \\e."""

import math
import re
from typing import Any

from optiviz.text import exact, printable

_ESCAPES = {'"': '\\"', "\\": "\\\\", "\n": "\\n", "\r": "\\r", "\t": "\\t"}


def _escaped_character(character: str) -> str:
    if character in _ESCAPES:
        return _ESCAPES[character]
    return character if printable(character) == character else f"\\u{ord(character):04x}"


def _escaped(text: str) -> str:
    return "".join(map(_escaped_character, text))


def _key_part(part: str) -> str:
    is_bare = re.fullmatch(r"[A-Za-z0-9_-]+", part)
    return part if is_bare else f'"{_escaped(part)}"'


def spelled_key(*parts: str) -> str:
    return ".".join(map(_key_part, parts))


def spelled(value: Any) -> str:
    if isinstance(value, str):
        if "\n" in value:
            return '"""\n' + "\n".join(map(_escaped, value.split("\n"))) + '"""'
        return f'"{_escaped(value)}"'
    if isinstance(value, dict):
        return "{" + ", ".join(f"{spelled_key(key)} = {spelled(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(spelled, value)) + "]"
    if isinstance(value, float):
        digits = exact(float(value))
        return f"{digits}.0" if digits.lstrip("-").isdigit() else digits
    return exact(value)


def as_comment(text: str) -> str:
    return "".join(f"# {printable(line)}".rstrip() + "\n" for line in text.splitlines())


def same(one: Any, other: Any) -> bool:
    """Whether two values mean the same in a scenario, where keys have no case and a schedule may be just its kind."""
    if isinstance(one, dict) and isinstance(other, dict):
        one = {key.lower(): item for key, item in one.items()}
        other = {key.lower(): item for key, item in other.items()}
        return one.keys() == other.keys() and all(same(one[key], other[key]) for key in one)
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(same, one, other))
    if isinstance(one, str) and isinstance(other, dict):
        return same({"kind": one}, other)
    if isinstance(one, float) and isinstance(other, float) and math.isnan(one):
        return math.isnan(other)
    return one == other and isinstance(one, bool) == isinstance(other, bool)
