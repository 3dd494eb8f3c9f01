"""Cuts valid TOML into headers, keys, comments and blank lines, each with the place that it belongs to.

tomlkit files a comment above a header under the table before it, and regroups tables that are out of order.
"""

import re
import tomllib
from collections.abc import Iterable, Iterator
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

    @property
    def indent(self) -> str:
        return self.text.removesuffix(self.text.lstrip())

    @property
    def is_header_of_repeated_table(self) -> bool:
        return self.kind == "header" and isinstance(self.place[-1], int)

    def is_within(self, place: Place) -> bool:
        return self.place[: len(place)] == place


def joined(pieces: Iterable[Piece]) -> str:
    return "".join(piece.text for piece in pieces)


def lower_case(place: Place) -> Place:
    return tuple(key.lower() if isinstance(key, str) else key for key in place)


def comments_in(text: str) -> list[str]:
    return [token for token in _TOKEN.findall(text) if token.startswith("#")]


def value_span(statement: str) -> tuple[int, int]:
    """Where the value starts and ends in `key = value  # comment`."""
    tokens = list(_TOKEN.finditer(statement.removesuffix("\n")))
    equals = next(token for token in tokens if token.group() == "=")
    from_the_value = statement[equals.end() :].lstrip()
    last = tokens[-1]
    without_comment = statement[: last.start()] if last.group().startswith("#") else statement
    return len(statement) - len(from_the_value), len(without_comment.rstrip())


def _statements(text: str) -> Iterator[str]:
    """Each with the line feed that ends it."""
    if text and not text.endswith("\n"):
        text += "\n"
    start = 0
    depth = 0
    for token in _TOKEN.finditer(text):
        if token.group() in ("[", "{"):
            depth += 1
        elif token.group() in ("]", "}"):
            depth -= 1
        elif token.group() == "\n" and depth == 0:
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
        if place in last_index:  # [[run.change]] belongs to the latest [[run]]
            place = (*place, last_index[place])
        place = (*place, key)
    if statement.lstrip().startswith("[["):
        last_index[place] = last_index.get(place, -1) + 1
        return (*place, last_index[place])
    return place


def _assign(gap: list[Piece], table: Place, following: Piece | None) -> None:
    """Comments belong to what they touch: the next key or header, or else the table that they end."""
    blanks = [index for index, piece in enumerate(gap) if piece.kind == "blank"]
    is_before_a_key = following is not None and following.kind == "key"
    if blanks and not is_before_a_key:
        touching_table = gap[: blanks[0]]
        touching_following = gap[blanks[-1] :]
    else:
        touching_table = gap
        touching_following = gap
    for piece in touching_table:
        piece.place = table
    if following:
        for piece in touching_following:
            piece.place = following.place


def _piece(statement: str, table: Place, last_index: dict[Place, int]) -> Piece:
    content = statement.strip()
    if not content:
        return Piece("blank", statement)
    if content.startswith("#"):
        return Piece("comment", statement)
    if content.startswith("["):
        return Piece("header", statement, _header_place(statement, last_index))
    start, _ = value_span(statement)
    keys = _keys(statement[:start] + "0")
    return Piece("key", statement, (*table, *keys), table)


def pieces_of(text: str) -> list[Piece]:
    """Their texts add up to the text, with a line feed at its end."""
    pieces: list[Piece] = []
    gap: list[Piece] = []
    table: Place = ()
    last_index: dict[Place, int] = {}  # of each list of tables
    for statement in _statements(text):
        piece = _piece(statement, table, last_index)
        if piece.kind in ("blank", "comment"):
            gap.append(piece)
            continue
        if pieces:  # the comments at the top are about the whole file
            _assign(gap, table, piece)
        if piece.kind == "header":
            table = piece.place
        pieces += [*gap, piece]
        gap = []
    _assign(gap, table, None)
    return pieces + gap
