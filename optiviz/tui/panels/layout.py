"""Shares the room among panels."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from textual.geometry import Region

_LEAST_WIDTH_FOR_TWO = 64  # columns of panels
_CHART_ROWS = 10
_CRAMPED_CHART_ROWS = 8
_CRAMPED_BELOW = 24  # rows
_FIRST_SHARES_FROM = 30  # rows; in fewer, the first panel has its column to itself
_MOST_PANELS_WITH_ONE_ON_THE_LEFT = 3
_PLEASANT_SHAPE = 2.6  # columns to a row, inside a pane's frame
_FRAME_COLUMNS = 6
_FRAME_ROWS = 3
_COST_OF_AN_EMPTY_PANE = 0.6  # as bad as a shape that is e^0.6 times off


class Rows(NamedTuple):
    """The heights that suit a panel. None is "as many as there are"."""

    least: int | None
    most: int | None


AS_MANY_AS_THERE_ARE = Rows(None, None)


def panes(count: int, area: Region) -> list[Region]:
    """A grid whose panes are as near to a pleasant shape as they can be."""

    def poorness(columns: int) -> float:
        rows = math.ceil(count / columns)
        width = max(area.width / columns - _FRAME_COLUMNS, 1)
        height = max(area.height / rows - _FRAME_ROWS, 0.5)
        empty_panes = rows * columns - count
        return abs(math.log(width / height / _PLEASANT_SHAPE)) + _COST_OF_AN_EMPTY_PANE * empty_panes

    if not count:
        return []
    columns = min(range(1, count + 1), key=poorness)
    width = area.width // columns
    height = area.height // math.ceil(count / columns)
    places = (divmod(index, columns) for index in range(count))
    return [Region(area.x + column * width, area.y + row * height, width, height) for row, column in places]


@dataclass
class _Column:
    area: Region
    heights: dict[int, int | None] = field(default_factory=dict)  # by panel

    def _needed(self, panel: int, height: int | None) -> int:
        if height:
            return height
        if panel == 0:
            return self.area.height // 2 if self.area.height >= _FIRST_SHARES_FROM else self.area.height
        return _CRAMPED_CHART_ROWS if self.area.height < _CRAMPED_BELOW else _CHART_ROWS

    def has_room_for(self, panel: int, height: int | None) -> bool:
        heights = self.heights | {panel: height}
        return sum(self._needed(*each) for each in heights.items()) <= self.area.height

    def regions(self) -> dict[int, Region]:
        """Panels of a fixed height get it, and charts share the rest. With no chart, all share it."""
        panels = sorted(self.heights)
        heights = {panel: self.heights[panel] or 0 for panel in panels}
        growing = [panel for panel in panels if self.heights[panel] is None] or panels
        each, left_over = divmod(self.area.height - sum(heights.values()), len(growing))
        for panel in growing:
            heights[panel] += each
        heights[growing[0]] += left_over
        regions = {}
        top = self.area.y
        for panel, height in heights.items():
            regions[panel] = Region(self.area.x, top, self.area.width, height)
            top += height
        return regions


def arrange(
    count: int, selected: int, rows: Callable[[int, int], Rows], area: Region, left_share: float
) -> dict[int, Region]:
    """The first panel on the left and the others beside it, as far as they fit. The selected one always does.

    `rows` is given a panel's index and its width.
    """
    if count == 1 or area.width < _LEAST_WIDTH_FOR_TWO:
        return {selected: area}
    left, right = map(_Column, area.split_vertical(round(area.width * left_share)))
    left.heights[0] = None
    for panel in sorted(range(1, count), key=lambda panel: panel != selected):
        right_is_busy = count > _MOST_PANELS_WITH_ONE_ON_THE_LEFT and len(right.heights) > 1
        by_preference = (left, right) if right_is_busy else (right, left)
        for column in by_preference:
            least = rows(panel, column.area.width).least
            if not column.heights or column.has_room_for(panel, least):
                column.heights[panel] = least
                break
    for column in (right, left):
        for panel in filter(None, column.heights):
            most = rows(panel, column.area.width).most
            if column.has_room_for(panel, most):
                column.heights[panel] = most
    return right.regions() | left.regions()
