"""Lays out Python's statements. The parts are source already: text from a scenario must come through `repr`."""

from collections.abc import Iterable, Mapping
from textwrap import indent
from typing import Any

_INDENT = "    "
_WIDEST_CALL = 100  # which leaves room for what stands before it


def indented(lines: Iterable[str]) -> list[str]:
    return [indent(line, _INDENT) for line in lines]


def _bracketed(opening: str, items: list[str], closing: str) -> str:
    one_line = opening + ", ".join(items) + closing
    if len(one_line) <= _WIDEST_CALL:
        return one_line
    return "\n".join([opening, *indented(f"{item}," for item in items), closing])


def call(function: str, /, *arguments: str, **keywords: str) -> str:
    named = [f"{name}={value}" for name, value in keywords.items()]
    return _bracketed(f"{function}(", [*arguments, *named], ")")


def list_of(items: Iterable[str]) -> str:
    return _bracketed("[", list(items), "]")


def literals(values: Mapping[str, Any]) -> dict[str, str]:
    return {name: repr(value) for name, value in values.items()}


def assignments(values: Mapping[str, str]) -> list[str]:
    return [f"{name} = {value}" for name, value in values.items()]


def function(name: str, parameters: Iterable[str], body: Iterable[str]) -> str:
    return "\n".join([f"def {name}({', '.join(parameters)}):", *indented(body)])


def blocks(*pieces: str) -> str:
    return "\n\n\n".join(piece for piece in pieces if piece)


class Functions:
    """Printed functions. Those that are the same are written once, and others of the same name are numbered."""

    def __init__(self) -> None:
        self._names: dict[str, str] = {}  # by the source under the name that was wished for
        self.sources: list[str] = []

    def add(self, wished: str, parameters: list[str], body: list[str]) -> str:
        """Returns the name to call it by."""
        key = function(wished, parameters, body)
        if key not in self._names:
            name = wished
            number = 1
            while name in self._names.values():
                number += 1
                name = f"{wished}_{number}"
            self._names[key] = name
            self.sources.append(function(name, parameters, body))
        return self._names[key]
