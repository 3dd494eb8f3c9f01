"""A scenario's mistakes, and the message that lists them with their places."""

from collections.abc import Mapping
from typing import NamedTuple

from optiviz.scenario.saving.toml_pieces import Place, lower_case, pieces_of
from optiviz.text import counted


class Fault(NamedTuple):
    place: Place
    message: str

    @property
    def key(self) -> str | int:
        return self.place[-1]


def _lines_by_place(text: str) -> dict[Place, int]:
    """The line of each table and key. tomllib keeps no positions."""
    lines: dict[Place, int] = {}
    line = 1
    for piece in pieces_of(text):
        if piece.kind in ("header", "key"):
            lines.setdefault(lower_case(piece.place), line)
        line += piece.text.count("\n")
    return lines


def _line_of(place: Place, lines: Mapping[Place, int]) -> int:
    """That of the key, or else of the nearest table that holds it. 0 if the text has neither."""
    while place and place not in lines:
        place = place[:-1]
    return lines.get(place, 0)


def _spelled(place: Place) -> str:
    """As in: run 2, lr"""
    parts = [f" {key + 1}" if isinstance(key, int) else f", {key}" for key in place]
    return "".join(parts).removeprefix(", ")


def _entry(fault: Fault, line: int) -> str:
    parts = [f"line {line}" if line else "", _spelled(fault.place), fault.message]
    return ": ".join(filter(None, parts))


def report(faults: list[Fault], file_name: str = "", text: str = "") -> str:
    lines = _lines_by_place(text)
    in_order = sorted(faults, key=lambda fault: _line_of(fault.place, lines))
    entries = [_entry(fault, _line_of(fault.place, lines)) for fault in in_order]
    if not file_name and len(entries) == 1:
        return entries[0]
    heading = f"{file_name or 'the scenario'} has {counted(len(entries), 'mistake')}:"
    indented = [entry.replace("\n", "\n  ") for entry in entries]
    return "\n  ".join([heading, *indented])
