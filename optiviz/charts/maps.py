"""Sweeps as pictures: a heat map over two settings, and curves over one."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from optiviz.arrays import Array
from optiviz.charts.axes import Axes, titled
from optiviz.charts.cells import Cells
from optiviz.charts.palette import Palette, marker
from optiviz.charts.scales import Scale, fitted
from optiviz.record.outcome import DIVERGED, FAILED, RUNNING
from optiviz.search.axis import Axis
from optiviz.search.sweep import Grid
from optiviz.search.theory import best_in_theory, stability_limit
from optiviz.text import number

_SHADES = "░▒▓█"
MEASURES = {"steps": "steps to converge", "loss": "final loss", "val_loss": "validation loss"}


def axis_scale(axis: Axis) -> Scale:
    """Each cell gets an equal stretch, with its value in the middle."""
    margin = 0.5 / max(1, axis.count - 1)
    return fitted([axis.values.astype(float)], axis.is_log, margin)


def _scale_for(values: Sequence[Array], margin: float) -> Scale:
    return fitted(values, not any((part < 0).any() for part in values), margin)


def cells_behind(axes: Axes, grid: Grid) -> Array:
    """The cell behind each half of each terminal cell."""
    assert grid.y is not None
    x, y = axes.grid()
    return grid.stand_ins()[grid.y.nearest(y), grid.x.nearest(x)]


def draw_key(cells: Cells, entries: list[tuple[str, int, str]], start: int, palette: Palette) -> None:
    for glyph, colour, label in entries:
        if start + len(label) + 2 <= cells.width:
            start = cells.write(
                cells.write(start, cells.height - 1, glyph, colour), cells.height - 1, f" {label}  ", palette.muted
            )


def paint_outcomes(
    inside: Cells, code: Array, colours: Array, shades: Array, has_value: Array, palette: Palette
) -> None:
    is_broken = np.isin(code, (DIVERGED, FAILED))
    if palette.has_colour:
        plain = np.where(is_broken | (code == RUNNING), palette.background, palette.frame)
        inside.paint(np.where(has_value, colours, plain))
    else:
        inside.glyph[:] = np.where(has_value, shades, np.where(code == RUNNING, ord(" "), ord("·")))[::2]
    hatched = is_broken[::2] & is_broken[1::2]
    inside.glyph[hatched], inside.fg[hatched] = ord("╱"), palette.faded(palette.bad, 0.4)


class Drawn(NamedTuple):
    cells: Cells
    axes: Axes


def heat_map(grid: Grid, name: str, measure: str, width: int, height: int, palette: Palette) -> Drawn:
    assert grid.y is not None
    axes = Axes(width, height - 2, axis_scale(grid.x), axis_scale(grid.y), palette)
    cells = Cells.blank(width, height, palette)
    cells.paste(axes.base)
    titled(cells, f"{name}: {grid.x.name} across, {grid.y.name} up", palette)
    if not axes.width:
        return Drawn(cells, axes)
    inside, values, pixels = axes.inside(cells), grid.measured(measure), cells_behind(axes, grid)
    scale = _scale_for([values], 0)
    goodness = np.nan_to_num(1 - scale.share(values[pixels])).clip(0, 1)
    shades = np.array([ord(shade) for shade in _SHADES])[(goodness * 3.999).astype(int)]
    paint_outcomes(inside, grid.worst_code[pixels], palette.heat(goodness), shades, ~np.isnan(values[pixels]), palette)
    entries = [("╱", palette.bad, "diverged")]
    if measure == "steps":
        entries.append(("█" if palette.has_colour else "·", palette.frame, "out of steps"))
    if limit := stability_limit(grid):
        inside.dots(axes.trail(limit[grid.x.name], limit[grid.y.name]).bits(), palette.text)
        entries.append(("⠔", palette.text, "limit"))
    if best := best_in_theory(grid):
        axes.mark(inside, best[grid.x.name], best[grid.y.name], "★", palette.bad, arrow_if_outside=False)
        entries.append(("★", palette.bad, "Polyak"))
    draw_key(cells, entries, 1, palette)
    if not np.isnan(values).all():
        end = cells.write(1, height - 2, f"{MEASURES[measure]}: {number(np.nanmin(values))} ", palette.muted)
        for share in np.linspace(1, 0, max(4, min(24, width - end - 10))):
            glyph, colour = (
                ("█", int(palette.heat(np.array(share))))
                if palette.has_colour
                else (_SHADES[int(share * 3.999)], palette.text)
            )
            end = cells.write(end, height - 2, glyph, colour)
        cells.write(end, height - 2, f" {number(np.nanmax(values))}", palette.muted)
    return Drawn(cells, axes)


def range_curves(
    grids: Sequence[Grid], styles: Sequence[int], measure: str, width: int, height: int, palette: Palette
) -> Drawn:
    """One curve for each run, over one setting. A cross on the top edge marks values that diverged."""
    measured = [grid.measured(measure) for grid in grids]
    axes = Axes(width, height - 1, axis_scale(grids[0].x), _scale_for(measured, 0.08), palette)
    cells = Cells.blank(width, height, palette)
    cells.paste(axes.base)
    titled(cells, f"{MEASURES[measure]} against {grids[0].x.name}", palette)
    inside, entries = axes.inside(cells), [("×", palette.muted, "diverged")]
    for row, (grid, style, values) in enumerate(zip(grids, styles, measured)):
        colour, has_run = palette.run(style), grid.endings.code != RUNNING
        if (limit := stability_limit(grid)) and grid.x.name == "lr":
            guide = axes.trail([limit["lr"][0]] * 2, [axes.y.low, axes.y.high], dashed=True)
            inside.dots(guide.bits(), palette.faded(colour, 0.6))
            entries[1:] = [("⠅", palette.muted, "stability limit")]
        inside.dots(axes.trail(grid.x.values[has_run], values[has_run]).bits(), colour)
        broken = grid.x.values[np.isin(grid.worst_code, (DIVERGED, FAILED))]
        axes.scatter(
            inside, broken, np.full(len(broken), axes.y.value(1 - (row + 0.5) / max(1, axes.height))), ord("×"), colour
        )
        if not np.isnan(values).all():
            axes.mark(inside, grid.x.values[np.nanargmin(values)], np.nanmin(values), marker(style), colour)
    draw_key(cells, [*entries, (marker(styles[0]), palette.muted, "best")], 1, palette)
    return Drawn(cells, axes)
