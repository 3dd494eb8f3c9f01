"""Cuts valid TOML into headers, keys, comments and blank lines, each with the place that it belongs to.

tomlkit files a comment above a header under the table before it, and regroups tables that are out of order.
"""

import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

Place = tuple[str | int, ...]
Kind = Literal["header", "key", "comment", "blank"]

_TOKEN = re.compile(
    r'''"""(?:\\.|[^\\])*?"{3,5}'''
    r"""|'{3}.*?'{3,5}"""
    r'''|"(?:\\.|[^"\\])*"'''
    r"""|'[^']*'"""
    r"|#[^\n]*"
    r"|[\[\]{}=\n]",
    re.DOTALL,
)


@dataclass(eq=False)
class Piece:
    """Whole lines. A comment's place is that of what it is about, or () if it stands apart."""

    kind: Kind
    text: str
    place: Place = ()
    table: Place = ()  # that of the header which a key stands under

    def is_within(self, place: Place) -> bool:
        return self.place[: len(place)] == place


def lower_case(place: Place) -> Place:
    return tuple(key.lower() if isinstance(key, str) else key for key in place)


def comments_in(text: str) -> list[str]:
    return [token for token in _TOKEN.findall(text) if token.startswith("#")]


def value_span(statement: str) -> tuple[int, int]:
    """Where the value lies in `key = value  # comment`."""
    tokens = list(_TOKEN.finditer(statement.removesuffix("\n")))
    equals = next(token for token in tokens if token[0] == "=")
    end = tokens[-1].start() if tokens[-1][0].startswith("#") else len(statement)
    return len(statement) - len(statement[equals.end() :].lstrip()), len(statement[:end].rstrip())


def _statements(text: str) -> Iterator[str]:
    start = depth = 0
    for token in _TOKEN.finditer(text):
        if token[0] in ("[", "{"):
            depth += 1
        elif token[0] in ("]", "}"):
            depth -= 1
        elif token[0] == "\n" and depth == 0:
            yield text[start : token.end()]
            start = token.end()


def _keys(statement: str) -> list[str]:
    """The parts of the dotted name in a header, or in `name = 0`."""
    keys: list[str] = []
    nested = tomllib.loads(statement)
    while isinstance(nested, dict) and nested:
        ((key, nested),) = nested.items()
        keys.append(key)
    return keys


def _header_place(statement: str, last_index: dict[Place, int]) -> Place:
    place: Place = ()
    for key in _keys(statement):
        place = (*place, last_index[place], key) if place in last_index else (*place, key)
    if statement.lstrip().startswith("[["):
        last_index[place] = last_index.get(place, -1) + 1
        return (*place, last_index[place])
    return place


def _assign(gap: list[Piece], table: Place, following: Piece | None) -> None:
    """Comments belong to what they touch: the next key or header, or else the table that they end."""
    if following and following.kind == "key":
        for piece in gap:
            piece.place = following.place
        return
    blanks = [index for index, piece in enumerate(gap) if piece.kind == "blank"]
    for piece in gap[: blanks[0]] if blanks else gap:
        piece.place = table
    if following:
        for piece in gap[blanks[-1] :] if blanks else gap:
            piece.place = following.place


def pieces_of(text: str) -> list[Piece]:
    """Their texts add up to the text, with a line feed at its end."""
    pieces: list[Piece] = []
    gap: list[Piece] = []
    table: Place = ()
    last_index: dict[Place, int] = {}
    for statement in _statements(text if text.endswith("\n") or not text else text + "\n"):
        first = statement.strip()[:1]
        if first in ("", "#"):
            gap.append(Piece("comment" if first else "blank", statement))
            continue
        if first == "[":
            piece = Piece("header", statement, _header_place(statement, last_index))
        else:
            start, _ = value_span(statement)
            piece = Piece("key", statement, (*table, *_keys(statement[:start] + "0")), table)
        if pieces:  # the comments at the top are about the whole file
            _assign(gap, table, piece)
        if piece.kind == "header":
            table = piece.place
        pieces += [*gap, piece]
        gap = []
    _assign(gap, table, None)
    return pieces + gap
