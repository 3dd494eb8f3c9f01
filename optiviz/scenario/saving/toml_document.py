"""Gives a TOML text new content by changing only what differs."""

import tomllib
from collections.abc import Callable, Mapping
from typing import Any

from optiviz.scenario.raw import Raw, origins_in
from optiviz.scenario.saving.toml_pieces import Piece, Place, comments_in, joined, lower_case, pieces_of
from optiviz.scenario.saving.toml_spelling import as_comment, same, spelled, spelled_key
from optiviz.scenario.saving.toml_values import Origins, kept_in, old_keys, with_value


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
    keys = []
    tables = []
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
        text = joined(self._pieces)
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
        if not place:
            return len(self._pieces)
        index = self._pieces.index(self._within(place)[-1]) + 1
        for later, piece in enumerate(self._pieces[index:], index):
            if piece.kind == "header":
                break
            if piece.kind == "key":
                index = later + 1
        return index

    def _change_table(self, place: Place, old: Raw, new: Raw) -> None:
        shared = old_keys(old, new)
        for key, value in new.items():
            old_key = shared.get(key)
            if old_key is None:
                self._add((*place, key), value)
            elif not same(old[old_key], value) or lower_case((*place, key)) in self._origins:
                self._change((*place, old_key), old[old_key], value)
        for key in old:
            if key not in shared.values():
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
        kept = kept_in(origins)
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
        if _needs_a_header(place, value):
            at = self._index_for_table(place, value)
            self._pieces[at:at] = _new_tables(place, value)
        else:
            self._add_key(place, value)

    def _index_for_table(self, place: Place, value: Any) -> int:
        """A table such as [stop] reads best before the runs and notes."""
        repeated = [piece for piece in self._pieces if piece.is_header_of_repeated_table]
        if repeated and len(place) == 1 and isinstance(value, dict):
            return self._start_of(repeated[0].place)
        return self._end_of(place[:-1])

    def _add_key(self, place: Place, value: Any) -> None:
        """After its last sibling, under the nearest header that the text has."""
        table = place[:-1]
        while table and not self._find("header", table):
            table = table[:-1]
        keys = [piece for piece in self._pieces if piece.kind == "key" and piece.table == table]
        siblings = [piece for piece in keys if piece.is_within(place[:-1])] or keys
        last = siblings[-1] if siblings else self._find("header", table)
        if last:
            self._pieces.insert(self._pieces.index(last) + 1, _new_key(place, table, value, last.indent))
        else:
            at = next((index for index, piece in enumerate(self._pieces) if piece.place), len(self._pieces))
            self._pieces.insert(at, _new_key(place, table, value))

    def _remove(self, place: Place) -> None:
        removed = self._within(place)
        if not self._stays_as_comment(lower_case(place), joined(removed)):
            self._pieces = [piece for piece in self._pieces if not piece.is_within(place)]
            return
        for piece in removed:
            piece.place = place[:-1]
            if piece.kind in ("header", "key"):
                piece.kind = "comment"
                piece.text = as_comment(piece.text)
