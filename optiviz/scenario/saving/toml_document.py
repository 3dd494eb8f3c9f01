"""Gives a TOML text new content by changing only what differs."""

import tomllib
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from optiviz.scenario.raw import Raw, origins_in
from optiviz.scenario.saving.toml_pieces import Piece, Place, comments_in, lower_case, pieces_of
from optiviz.scenario.saving.toml_spelling import as_comment, same, spelled, spelled_key
from optiviz.scenario.saving.toml_values import Origins, with_value


def _is_list_of_tables(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(item, dict) for item in value)


def _needs_a_header(place: Place, value: Any) -> bool:
    """As [surface], [rule.NAME] and [[run]] do. Other tables are written inline."""
    is_table = isinstance(value, dict) and (len(place) == 1 or place[:-1] == ("rule",))
    return is_table or _is_list_of_tables(value)


def _dotted(place: Place) -> str:
    return spelled_key(*(key for key in place if isinstance(key, str)))


def _new_key(place: Place, table: Place, value: Any, indent: str = "") -> Piece:
    return Piece("key", f"{indent}{_dotted(place[len(table) :])} = {spelled(value)}\n", place, table)


def _new_tables(place: Place, value: Any) -> list[Piece]:
    if isinstance(value, list):
        return [piece for index, item in enumerate(value) for piece in _new_tables((*place, index), item)]
    keys, tables = [], []
    for key, item in value.items():
        if _needs_a_header((*place, key), item):
            tables += _new_tables((*place, key), item)
        else:
            keys.append(_new_key((*place, key), place, item))
    if isinstance(place[-1], int):
        header = f"[[{_dotted(place)}]]\n"
    elif tables and not keys:
        return tables
    else:
        header = f"[{_dotted(place)}]\n"
    return [Piece("blank", "\n", place), Piece("header", header, place), *keys, *tables]


def _has_comments(_: Place, text: str) -> bool:
    return bool(comments_in(text))


class Document:
    """`origins` says, for lists of tables that it names, which old table each new one is.

    `stays_as_comment` is asked about each thing that is removed, with its place in lower case and its text.
    """

    def __init__(
        self,
        text: str,
        origins: Mapping[Place, Origins] | None = None,
        stays_as_comment: Callable[[Place, str], bool] = _has_comments,
    ) -> None:
        self._original = text
        self._pieces = pieces_of(text)
        self._origins = origins or {}
        self._stays_as_comment = stays_as_comment

    def changed_to(self, content: Raw) -> str:
        self._change_table((), tomllib.loads(self._original), content)
        text = _joined(self._pieces)
        if not self._original.startswith("\n"):
            text = text.lstrip("\n")
        if self._original and not self._original.endswith("\n"):
            return text.removesuffix("\n")
        return text

    def _within(self, place: Place) -> list[Piece]:
        return [piece for piece in self._pieces if piece.is_within(place)]

    def _find(self, kind: str, place: Place) -> Piece | None:
        return next((piece for piece in self._pieces if piece.kind == kind and piece.place == place), None)

    def _start_of(self, place: Place) -> int:
        return self._pieces.index(self._within(place)[0])

    def _end_of(self, place: Place) -> int:
        """The index after all of it, where a header can go without capturing the keys of another table."""
        index = self._pieces.index(self._within(place)[-1]) + 1 if place else len(self._pieces)
        for later, piece in enumerate(self._pieces[index:], index):
            if piece.kind == "header":
                break
            if piece.kind == "key":
                index = later + 1
        return index

    def _change_table(self, place: Place, old: Raw, new: Raw) -> None:
        unclaimed = {key.lower(): key for key in old}
        for key, value in new.items():
            if (old_key := unclaimed.pop(key.lower(), None)) is None:
                self._add((*place, key), value)
            elif not same(old[old_key], value) or lower_case((*place, key)) in self._origins:
                self._change((*place, old_key), old[old_key], value)
        for key in unclaimed.values():
            self._remove((*place, key))

    def _change(self, place: Place, old: Any, new: Any) -> None:
        origins = None
        if _is_list_of_tables(old) and _is_list_of_tables(new):
            origins = self._origins.get(lower_case(place)) or origins_in(old, new)
        if statement := self._find("key", place):
            statement.text = with_value(statement.text, old, new, origins)
        elif origins:
            self._change_list(place, old, new, origins)
        elif isinstance(old, dict) and isinstance(new, dict) and (new or self._find("header", place)):
            self._change_table(place, old, new)
        else:
            self._remove(place)
            self._add(place, new)

    def _change_list(self, place: Place, old: list[Raw], new: list[Raw], origins: Origins) -> None:
        kept = [origin for origin in origins if origin is not None]
        if kept != sorted(kept):
            self._reorder(place, kept)
        previous: Place | None = None
        for index, (origin, table) in enumerate(zip(origins, new)):
            if origin is None:
                at = self._start_of(place) if previous is None else self._end_of(previous)
                previous = (*place, len(old) + index)
                self._pieces[at:at] = _new_tables(previous, table)
            else:
                previous = (*place, origin)
                self._change_table(previous, old[origin], table)
        for index in range(len(old)):
            if index not in kept:
                self._remove((*place, index))

    def _reorder(self, place: Place, order: list[int]) -> None:
        at = self._start_of(place)
        moved = [piece for index in order for piece in self._within((*place, index))]
        self._pieces = [piece for piece in self._pieces if piece not in moved]
        self._pieces[at:at] = moved

    def _add(self, place: Place, value: Any) -> None:
        if not _needs_a_header(place, value):
            self._add_key(place, value)
            return
        at = self._end_of(place[:-1])
        if len(place) == 1 and isinstance(value, dict):  # a new table reads best before the runs and notes
            repeated = [p for p in self._pieces if p.kind == "header" and isinstance(p.place[-1], int)]
            at = self._start_of(repeated[0].place) if repeated else at
        self._pieces[at:at] = _new_tables(place, value)

    def _add_key(self, place: Place, value: Any) -> None:
        table = place[:-1]
        while table and not self._find("header", table):
            table = table[:-1]
        keys = [piece for piece in self._pieces if piece.kind == "key" and piece.table == table]
        siblings = [piece for piece in keys if piece.is_within(place[:-1])] or keys
        if last := (siblings[-1] if siblings else self._find("header", table)):
            indent = last.text[: len(last.text) - len(last.text.lstrip())]
            self._pieces.insert(self._pieces.index(last) + 1, _new_key(place, table, value, indent))
        else:
            at = next((index for index, piece in enumerate(self._pieces) if piece.place), len(self._pieces))
            self._pieces.insert(at, _new_key(place, table, value))

    def _remove(self, place: Place) -> None:
        removed = self._within(place)
        if not self._stays_as_comment(lower_case(place), _joined(removed)):
            self._pieces = [piece for piece in self._pieces if not piece.is_within(place)]
            return
        for piece in removed:
            piece.place = place[:-1]
            if piece.kind in ("header", "key"):
                piece.kind = "comment"
                piece.text = as_comment(piece.text)


def _pieces_at(pieces: list[Piece], place: Place) -> list[Piece]:
    return [piece for piece in pieces if lower_case(piece.place[: len(place)]) == place]


def _joined(pieces: Iterable[Piece]) -> str:
    return "".join(piece.text for piece in pieces)


def say_the_same(text: str, other: str) -> bool:
    try:
        return same(tomllib.loads(text), tomllib.loads(other))
    except tomllib.TOMLDecodeError:
        return False


def text_at(text: str, place: Place) -> str:
    """The lines of the table at this place, which is given in lower case, with their comments."""
    return _joined(_pieces_at(pieces_of(text), place)).lstrip("\n")


def with_text_at(text: str, place: Place, lines: str) -> str:
    """The text with another spelling of the table at the place."""
    pieces = pieces_of(text)
    inside = _pieces_at(pieces, place)
    start = pieces.index((inside or _pieces_at(pieces, place[:-1]))[0])
    before = _joined(pieces[:start])
    after = _joined(piece for piece in pieces[start:] if piece not in inside)
    spliced = f"{before}\n{lines.strip()}\n{after}"
    if say_the_same(_joined(inside), lines) and say_the_same(spliced, text):
        return spliced
    # One of the two spells the table inline or with dotted keys, so only the comments can be taken over.
    known = comments_in(text)
    comments = "".join(f"{comment}\n" for comment in comments_in(lines) if comment not in known)
    return before + comments + _joined(pieces[start:])
