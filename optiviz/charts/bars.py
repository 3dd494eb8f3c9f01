"""Panels of bars: where each bar goes, its colour and its value. plotext draws the bars themselves."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from optiviz.charts.cells import FULL_BLOCK, SPACE, Cells, shortened_at_the_start
from optiviz.charts.palette import REVERSE, Palette, marker
from optiviz.charts.plotter import BLOCKS, DOTS, Marker, horizontal_bar, vertical_bar
from optiviz.text import number

_BELOW_THE_VALUE = Marker("▒")  # the two parts of the range over seeds
_ABOVE_THE_VALUE = Marker("░")
_MARKER_WIDTH = 2  # a run's marker and a space
_VALUE_WIDTH = 9  # with the space before it
_RANGE_WIDTH = 16
_SHORT_DIGITS = 3
_LEAST_WIDTH_FOR_A_VALUE_BESIDE = 16
_LEAST_WIDTH_FOR_A_RANGE = 40
_LEAST_GROUP_WIDTH = 7
_MOST_ROWS_FOR_A_BAR = 5
_LEAST_ROWS_FOR_A_GAP = 3  # a bar with this many leaves its last row empty
_MOST_ROWS_BETWEEN_GROUPS = 2
_LEAST_ROWS_FOR_SOLID_COLUMNS = 4  # in fewer, half blocks give too few heights, and braille gives twice as many
_STRENGTH_BEHIND_TEXT = 0.45


class Bar(NamedTuple):
    style: int
    value: float
    extent: tuple[float, float] | None = None  # over seeds
    label: str = ""


Groups = Mapping[str, Sequence[Bar]]


def draw_bars(inside: Cells, groups: Groups, top: float, palette: Palette) -> None:
    """Groups go one below the other if there is room, and otherwise side by side. A bar of `top` fills its room."""
    if not any(groups.values()):
        return
    if not 0 < top < math.inf:
        top = 1.0
    if len(groups) == 1 or inside.height >= len(groups) * _group_size(groups):
        _draw_stacked(inside, groups, top, palette)
    else:
        _draw_side_by_side(inside, groups, top, palette)


def draw_columns(inside: Cells, heights: Sequence[float], colour: int) -> None:
    """Upright bars, one to a column, with heights from 0 to 1. None that is above 0 vanishes."""
    if not inside.height:
        return
    look = BLOCKS if inside.height >= _LEAST_ROWS_FOR_SOLID_COLUMNS else DOTS
    for column, height in enumerate(heights[: inside.width]):
        if height > 0:
            length = math.ceil(look.down * inside.height * min(height, 1))
            inside.glyph[:, column] = vertical_bar(length, inside.height, look)
    inside.fg[:] = colour


def _group_size(groups: Groups) -> int:
    return max(map(len, groups.values()))


def _longest_label(groups: Groups) -> int:
    return max(len(bar.label) for bars in groups.values() for bar in bars)


def _legend_width(label_width: int) -> int:
    return _MARKER_WIDTH + label_width + 1 if label_width else _MARKER_WIDTH


def _write_legend(cells: Cells, bar: Bar, palette: Palette) -> None:
    cells.write(0, 0, f"{marker(bar.style)} {bar.label}", palette.run(bar.style))


def _rows_for_each(bars: int, rows: int) -> int:
    return max(1, min(_MOST_ROWS_FOR_A_BAR, rows // max(1, bars)))


def _thickness(rows: int) -> int:
    return rows - 1 if rows >= _LEAST_ROWS_FOR_A_GAP else rows


def _draw_stacked(inside: Cells, groups: Groups, top: float, palette: Palette) -> None:
    size = _group_size(groups)
    gaps = len(groups) - 1
    pitch = _rows_for_each(len(groups) * size, inside.height - gaps)
    thickness = _thickness(pitch)
    spare_rows = inside.height - len(groups) * size * pitch
    gap = min(_MOST_ROWS_BETWEEN_GROUPS, spare_rows // gaps) if gaps else 0
    first_row = max(0, (spare_rows - gaps * gap + pitch - thickness) // 2)

    widest_text = inside.width // 3
    indent = min(widest_text, max(map(len, groups)) + 1) if gaps else 0
    label_width = min(widest_text, _longest_label(groups))
    left = indent + _legend_width(label_width)
    for index, (name, bars) in enumerate(groups.items()):
        group_row = first_row + index * (size * pitch + gap)
        inside.write(0, group_row, shortened_at_the_start(name, indent - 1), palette.muted)
        for place, bar in enumerate(bars):
            row = group_row + place * pitch
            _write_legend(inside.part(indent, row, _MARKER_WIDTH + label_width, 1), bar, palette)
            _draw_bar(inside.part(left, row, inside.width - left, thickness), bar, top, palette)


def _draw_side_by_side(inside: Cells, groups: Groups, top: float, palette: Palette) -> None:
    left = _legend_width(_longest_label(groups))
    room = inside.width - left
    shown = list(groups.items())[: max(1, room // _LEAST_GROUP_WIDTH)]
    pitch = room // len(shown)
    width = pitch - 1
    # A group may lack some run's bar, so rows go by the legend and not by position.
    legends = dict.fromkeys((bar.style, bar.label) for _, bars in shown for bar in bars)
    row_pitch = 1
    if width >= _LEAST_WIDTH_FOR_A_VALUE_BESIDE:
        row_pitch = _rows_for_each(len(legends), inside.height - 1)
    rows = {legend: 1 + place * row_pitch for place, legend in enumerate(legends)}
    for index, (name, bars) in enumerate(shown):
        column = inside.part(left + index * pitch, 0, width, inside.height)
        column.write(0, 0, name if len(name) < width else name.replace("layer ", "L"), palette.muted)
        for bar in bars:
            row = rows[bar.style, bar.label]
            _write_legend(inside.part(0, row, inside.width, 1), bar, palette)
            _draw_bar(column.part(0, row, column.width, _thickness(row_pitch)), bar, top, palette)


def _draw_bar(cells: Cells, bar: Bar, top: float, palette: Palette) -> None:
    if not cells.data.size:
        return
    if cells.width < _LEAST_WIDTH_FOR_A_VALUE_BESIDE:
        _draw_behind_value(cells, bar, top, palette)
    else:
        _draw_beside_value(cells, bar, top, palette)


def _draw_beside_value(cells: Cells, bar: Bar, top: float, palette: Palette) -> None:
    colour = palette.run(bar.style)
    text = number(bar.value)
    room = cells.width - _VALUE_WIDTH
    if bar.extent and cells.width >= _LEAST_WIDTH_FOR_A_RANGE:
        low, high = bar.extent
        text += f" ({number(low, _SHORT_DIGITS)} to {number(high, _SHORT_DIGITS)})"
        room -= _RANGE_WIDTH

    length = _length(bar.value, top, room)
    if length == 0 and bar.value > 0:
        end = _place(cells, 0, 1, DOTS, colour)  # a hairline, so that no value above 0 vanishes
    else:
        end = _place(cells, 0, length, BLOCKS, colour)
    if bar.extent:
        first, last = (int(room * _share(value, top)) for value in bar.extent)
        _place(cells, first, end - first, _BELOW_THE_VALUE, colour)
        end = _place(cells, end, last - end, _ABOVE_THE_VALUE, colour)
    if bar.value > top:
        for row in range(cells.height):
            cells.write(room - 1, row, "→", colour)
    cells.write(end + 1, 0, text, palette.text)


def _draw_behind_value(cells: Cells, bar: Bar, top: float, palette: Palette) -> None:
    """Where the value covers the bar, the bar's colour goes behind the digits."""
    colour = palette.run(bar.style)
    _place(cells, 0, _length(bar.value, top, cells.width), BLOCKS, palette.faded(colour, _STRENGTH_BEHIND_TEXT))
    text = number(bar.value, _SHORT_DIGITS)
    digits = cells.part(0, 0, len(text), 1)
    covered = digits.glyph[0].copy()
    digits.write(0, 0, text, palette.text)
    if palette.has_colour:
        digits.bg[:, covered != SPACE] = palette.faded(colour, _STRENGTH_BEHIND_TEXT / 2)
        digits.bg[:, covered == FULL_BLOCK] = palette.faded(colour, _STRENGTH_BEHIND_TEXT)
    else:
        digits.fg[:, covered == FULL_BLOCK] |= REVERSE


def _share(value: float, top: float) -> float:
    return 0 if math.isnan(value) else min(max(value / top, 0), 1)


def _length(value: float, top: float, room: int) -> int:
    """In half cells."""
    return round(BLOCKS.across * room * _share(value, top))


def _place(cells: Cells, left: int, length: int, look: Marker, colour: int) -> int:
    """Puts a bar on all the rows, and returns the column after it."""
    if length <= 0:
        return left
    glyphs = horizontal_bar(length, cells.height, look)
    right = left + glyphs.shape[1]
    cells.glyph[:, left:right] = glyphs
    cells.fg[:, left:right] = colour
    return right
