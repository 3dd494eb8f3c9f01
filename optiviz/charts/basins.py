"""A sweep over starting points as a picture."""

import numpy as np

from optiviz.arrays import Array
from optiviz.charts.axes import Axes
from optiviz.charts.cells import Cells
from optiviz.charts.maps import Drawn, axis_scale, cells_behind, draw_key, paint_outcomes
from optiviz.charts.palette import Palette
from optiviz.charts.scales import Scale
from optiviz.formula.printer import named_point
from optiviz.record.outcome import DIVERGED
from optiviz.search.sweep import Grid


def basin_of(ends: Array, minima: Array, reach: float) -> Array:
    """The index of the minimum that each end lies at, or -1."""
    found = np.full(len(ends), -1)
    with np.errstate(invalid="ignore"):
        for index, minimum in enumerate(minima):
            found[np.abs(ends[:, : len(minimum)] - minimum).max(axis=1) < reach] = index
    return found


def basin_name(index: int) -> str:
    return chr(ord("a") + index % 26)


def basin_map(grid: Grid, minima: Array, reach: float, width: int, height: int, palette: Palette) -> Drawn:
    """Each start in the colour of the minimum that it reaches: the brighter, the sooner."""
    axes = Axes(width, height, axis_scale(grid.x), axis_scale(grid.y) if grid.y else Scale(0, 1), palette, bool(grid.y))
    cells, endings = axes.base.copy(), grid.endings
    if not axes.width:
        return Drawn(cells, axes)
    inside = axes.inside(cells)
    pixels = (
        cells_behind(axes, grid)
        if grid.y
        else grid.stand_ins()[0, grid.x.nearest(axes.grid()[0])].repeat(2 * axes.height, 0)
    )
    basins = np.where(endings.code == DIVERGED, -1, basin_of(endings.position, minima, reach))[pixels]
    slowness = (np.log1p(endings.steps[pixels]) / np.log1p(grid.plan.budget)).clip(0, 1) ** 3
    colours = palette.faded(np.array(palette.runs)[basins % len(palette.runs)], 0.9 - 0.6 * slowness)
    paint_outcomes(inside, endings.code[pixels], colours, ord("a") + basins % 26, basins >= 0, palette)
    for index, minimum in enumerate(minima[:26]):
        axes.mark(
            inside,
            minimum[0],
            minimum[1] if grid.y else 0.5,
            basin_name(index).upper(),
            palette.text,
            arrow_if_outside=False,
        )
    axes.name(cells, grid.plan.surface.names)
    return Drawn(cells, axes)


def basin_key(cells: Cells, minima: Array, names: tuple[str, ...], palette: Palette) -> None:
    entries = [
        ("█", palette.run(i), f"{basin_name(i).upper()} {named_point(names, at.round(4), 2)}")
        for i, at in enumerate(minima[:6])
    ]
    others = [("╱", palette.bad, "diverged"), ("█" if palette.has_colour else "·", palette.frame, "elsewhere")]
    draw_key(cells.part(0, 0, cells.width, cells.height - 1), entries, 1, palette)
    draw_key(cells, [*others, ("▓", palette.muted, "the stronger the colour, the fewer the steps")], 1, palette)
