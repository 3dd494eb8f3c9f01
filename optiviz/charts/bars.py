"""Horizontal bars that move in eighths of a cell, with their values."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from optiviz.charts.cells import Cells
from optiviz.charts.palette import REVERSE, Palette, marker
from optiviz.text import number

_EIGHTHS = " ▏▎▍▌▋▊▉"
_VALUE_WIDTH = 8


class Bar(NamedTuple):
    style: int
    value: float
    extent: tuple[float, float] | None = None  # over seeds
    label: str = ""


def _share(value: float, top: float) -> float:
    return 0 if math.isnan(value) else min(max(value / top, 0), 1)


def _small_bar(cells: Cells, bar: Bar, top: float, palette: Palette) -> None:
    """With no room beside the value, the bar lies behind it; its last cell fades in."""
    cells.write(0, 0, number(bar.value, 3), palette.text)
    filled = (cells.width * _share(bar.value, top) - np.arange(cells.width)).clip(0, 1)
    if palette.has_colour:
        cells.bg[:] = palette.faded(palette.run(bar.style), 0.45 * filled)
    else:
        cells.fg[:, filled > 0.5] |= REVERSE


def _bar(cells: Cells, bar: Bar, top: float, palette: Palette) -> None:
    if cells.width < 16:
        _small_bar(cells, bar, top, palette)
        return
    text, room, colour = number(bar.value), cells.width - _VALUE_WIDTH - 1, palette.run(bar.style)
    if bar.extent and cells.width >= 40:
        text, room = f"{text} ({number(bar.extent[0], 3)} to {number(bar.extent[1], 3)})", room - 16
    whole, eighths = divmod(round(8 * room * _share(bar.value, top)), 8)
    end = cells.write(0, 0, ("█" * whole + _EIGHTHS[eighths]).rstrip() or "▏", colour)
    if bar.value > top:
        cells.write(room - 1, 0, "→", colour)
    if bar.extent:
        low, high = (int(room * _share(value, top)) for value in bar.extent)
        cells.write(low, 0, "▒" * (whole - low), colour)
        end = cells.write(end, 0, "░" * (high - end), colour)
    cells.write(end + 1, 0, text, palette.text)


def draw_bars(inside: Cells, groups: Mapping[str, Sequence[Bar]], top: float, palette: Palette) -> None:
    """Groups go one below the other if there is room, and otherwise side by side."""
    if count := max(map(len, groups.values()), default=0):
        stacks = len(groups) == 1 or inside.height >= len(groups) * count
        (_stacked if stacks else _side_by_side)(inside, groups, count, top if 0 < top < math.inf else 1.0, palette)


def _stacked(inside: Cells, groups: Mapping[str, Sequence[Bar]], count: int, top: float, palette: Palette) -> None:
    pitch = max(1, min(5, (inside.height - len(groups) + 1) // (len(groups) * count)))  # rows for each bar
    gap = min(2, (inside.height - len(groups) * count * pitch) // (len(groups) - 1)) if len(groups) > 1 else 0
    first = max(0, (inside.height - len(groups) * (count * pitch + gap) + gap + (pitch > 2)) // 2)
    indent = min(inside.width // 3, max(len(name) + 1 for name in groups) if len(groups) > 1 else 0)
    label_width = min(inside.width // 3, max(len(bar.label) for bars in groups.values() for bar in bars))
    left = indent + 2 + label_width + bool(label_width)
    for index, (name, bars) in enumerate(groups.items()):
        inside.write(0, start := first + index * (count * pitch + gap), name, palette.muted, indent - 1)
        for place, bar in enumerate(bars):
            row = start + place * pitch
            inside.write(indent, row, f"{marker(bar.style)} {bar.label}", palette.run(bar.style), 2 + label_width)
            rows = inside.part(left, row, inside.width - left, pitch - (pitch > 2))
            _bar(rows.part(0, 0, rows.width, 1), bar, top, palette)
            is_block = rows.glyph[:1] >> 5 == ord("█") >> 5
            rows.data[:, 1:] = np.where(is_block, rows.data[:, :1], rows.data[:, 1:]) if rows.height else 0


def _side_by_side(inside: Cells, groups: Mapping[str, Sequence[Bar]], _: int, top: float, palette: Palette) -> None:
    left = 2 + max(len(bar.label) + bool(bar.label) for bars in groups.values() for bar in bars)
    shown = list(groups.items())[: max(1, (inside.width - left) // 7)]
    width = (inside.width - left) // len(shown)
    for index, (name, bars) in enumerate(shown):
        column = inside.part(left + index * width, 0, width - 1, inside.height)
        column.write(0, 0, name if len(name) < width - 1 else name.replace("layer ", "L"), palette.muted)
        for row, bar in enumerate(bars, 1):
            inside.write(0, row, f"{marker(bar.style)} {bar.label}", palette.run(bar.style))
            _bar(column.part(0, row, column.width, 1), bar, top, palette)


def draw_columns(inside: Cells, heights: Sequence[float], colour: int) -> None:
    """Upright bars, one to a column, with heights from 0 to 1. None that is above 0 vanishes."""
    eighths = [math.ceil(8 * inside.height * height) for height in heights]
    for row in range(inside.height):
        floor = 8 * (inside.height - 1 - row)
        inside.write(0, row, "".join(" ▁▂▃▄▅▆▇█"[min(max(level - floor, 0), 8)] for level in eighths), colour)
