"""Shares the room among panels."""

import math
from collections.abc import Callable, Sequence

from textual.geometry import Region

LEAST_ROWS = 8  # for a chart


def _stack(wanted: Sequence[int | None], area: Region) -> list[Region]:
    """Panels of a fixed height get it, and charts share the rest."""
    charts = sum(rows is None for rows in wanted)
    spare = area.height - sum(rows or 0 for rows in wanted)
    heights = [rows + (0 if charts else spare // len(wanted)) if rows else spare // charts for rows in wanted]
    heights[wanted.index(None) if charts else 0] += area.height - sum(heights)
    return [Region(area.x, area.y + sum(heights[:index]), area.width, height) for index, height in enumerate(heights)]


def panes(count: int, area: Region) -> list[Region]:
    """A grid whose panes are as near to a pleasant shape as they can be."""

    def poorness(columns: int) -> float:
        rows = math.ceil(count / columns)
        shape = max(area.width / columns - 6, 1) / max(area.height / rows - 3, 0.5)
        return abs(math.log(shape / 2.6)) + 0.6 * (rows * columns - count)

    if not count:
        return []
    columns = min(range(1, count + 1), key=poorness)
    width, height = area.width // columns, area.height // math.ceil(count / columns)
    return [
        Region(area.x + index % columns * width, area.y + index // columns * height, width, height)
        for index in range(count)
    ]


def arrange(
    count: int, selected: int, rows: Callable[[int, int], Sequence[int | None]], area: Region, left_share: float
) -> dict[int, Region]:
    """The first panel on the left and the others beside it, as far as they fit. The selected one always does.

    `rows(panel, width)` lists the heights that suit a panel, least first; None is "as much as there is".
    """
    if count == 1 or area.width < 64:
        return {selected: area}
    left, right = area.split_vertical(round(area.width * left_share))
    least = LEAST_ROWS if area.height < 24 else 10
    beside: dict[int, int | None] = {}
    below: dict[int, int | None] = {0: None}

    def fits(held: dict[int, int | None]) -> bool:
        first_needs = area.height if area.height < 30 else area.height // 2
        return sum(height or (least if index else first_needs) for index, height in held.items()) <= area.height

    for index in sorted(range(1, count), key=lambda index: index != selected):
        columns = [(right, beside), (left, below)]
        for region, held in columns[::-1] if count > 3 and len(beside) > 1 else columns:
            height = rows(index, region.width)[0]
            if not held or fits(held | {index: height}):
                held[index] = height
                break
    placed: dict[int, Region] = {}
    for region, held in ((right, beside), (left, below)):
        for index in held:
            if index and fits(held | {index: (most := rows(index, region.width)[-1])}):
                held[index] = most
        order = sorted(held)
        placed |= dict(zip(order, _stack([held[index] for index in order], region)))
    return placed
