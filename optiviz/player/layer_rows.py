"""Fits any number of named layers into a few rows, by grouping them as their dotted names do."""

import math
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import pairwise, takewhile
from typing import NamedTuple

from optiviz.record.layer_table import Measure

Layers = tuple[str, ...]


class Row(NamedTuple):
    label: str
    layers: Layers
    is_span: bool = False  # of neighbours that had to share a row

    @property
    def is_group(self) -> bool:
        return len(self.layers) > 1


def _shared_parts(layers: Layers) -> list[str]:
    columns = zip(*(layer.split(".") for layer in layers))
    return [parts[0] for parts in takewhile(lambda parts: len(set(parts)) == 1, columns)]


def _row(layers: Layers) -> Row:
    return Row(".".join(_shared_parts(layers)), layers)


def _children(layers: Layers) -> list[Row]:
    depth = len(_shared_parts(layers))
    by_next_part: dict[tuple[str, ...], list[str]] = {}
    for layer in layers:
        by_next_part.setdefault(tuple(layer.split(".")[depth : depth + 1]), []).append(layer)
    return [_row(tuple(members)) for members in by_next_part.values()]


def _span(rows: list[Row], depth: int) -> Row:
    if len(rows) == 1:
        return rows[0]
    first = rows[0].label.split(".")[: depth + 1]
    last = rows[-1].label.split(".")[depth : depth + 1]
    layers = tuple(layer for row in rows for layer in row.layers)
    return Row(f"{'.'.join(first)}–{''.join(last)}", layers, is_span=True)


def _split(row: Row, most: int) -> list[Row]:
    """Into its children or, if those are too many, into spans of them."""
    children = _children(row.layers)
    count = math.ceil(len(children) / math.ceil(len(children) / most))  # the fewest spans that are as short
    bounds = [index * len(children) // count for index in range(count + 1)]
    depth = len(_shared_parts(row.layers))
    return [_span(children[start:end], depth) for start, end in pairwise(bounds)]


@lru_cache(maxsize=32)
def fitted_rows(layers: Layers, room: int) -> list[Row]:
    """The largest groups are opened first, and equal ones together, so that like parts look alike."""
    if not layers or room < 1:
        return []
    rows = _split(_row(layers), room)
    while groups := [row for row in rows if row.is_group and not row.is_span]:
        largest = max(len(row.layers) for row in groups)
        opened = {row for row in groups if len(row.layers) == largest}
        most = 1 + (room - len(rows)) // len(opened)
        would_be_cut_up = len(opened) > 1 and any(len(_children(row.layers)) > most for row in opened)
        if most < 2 or would_be_cut_up:
            break
        rows = [part for row in rows for part in (_split(row, most) if row in opened else [row])]
    return _without_shared_start(rows, layers)


def shared_start(layers: Layers) -> str:
    """What the labels of their rows leave out."""
    parts = _shared_parts(layers)
    following = "".join(layers[:1]).split(".")[len(parts) : len(parts) + 1]
    would_say_too_little = ".".join(parts) in layers or "".join(following).isdigit()
    return ".".join(parts[:-1] if would_say_too_little else parts)


def _without_shared_start(rows: list[Row], layers: Layers) -> list[Row]:
    start = shared_start(layers)
    return [row._replace(label=row.label.removeprefix(f"{start}.")) for row in rows] if start else rows


@lru_cache(maxsize=8)
def _matching(layers: Layers, words: str) -> Layers:
    def suits(layer: str, word: str) -> bool:
        return word[1:] not in layer if word.startswith("-") and word[1:] else word in layer

    return tuple(layer for layer in layers if all(suits(layer.lower(), word) for word in words.lower().split()))


@dataclass
class LayerView:
    """Which layers the map, the bars and the inspector show, and how the map shows them."""

    measure: Measure = Measure.GRADIENT
    is_relative: bool = False  # each row against its own median
    filter: str = ""  # words that a name must hold, or with a minus in front must not
    opened: list[Layers] = field(default_factory=list)  # each inside the one before
    chosen: str = ""  # a layer in the chosen row

    def shown_of(self, layers: list[str]) -> Layers:
        """A group that was opened in another model does not count."""
        scope = tuple(layers)
        if self.opened and self.opened[-1][0] in scope:
            scope = self.opened[-1]
        return _matching(scope, self.filter)

    def chosen_among(self, rows: list[Row]) -> int:
        return next((index for index, row in enumerate(rows) if self.chosen in row.layers), 0)
