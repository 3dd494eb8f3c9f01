"""Sweeps as pictures: a heat map over two settings, and curves over one."""

from collections.abc import Sequence

import numpy as np

from optiviz.arrays import Array
from optiviz.charts.axes import Axes, titled
from optiviz.charts.cells import Cells, as_text
from optiviz.charts.map_parts import (
    Drawn,
    KeyEntry,
    axis_scale,
    cells_behind,
    diverged_entry,
    draw_key,
    no_value_entry,
    paint_outcomes,
)
from optiviz.charts.palette import Palette, marker
from optiviz.charts.scales import Scale, fitted
from optiviz.record.maps import OutcomeMap
from optiviz.record.outcome import BROKEN, RUNNING
from optiviz.text import number

MEASURES = {"steps": "steps to converge", "loss": "final loss", "val_loss": "validation loss"}
_SHADES = np.array([ord(shade) for shade in "░▒▓█"])  # from worst to best, without colour
_NARROWEST_RAMP = 4
_WIDEST_RAMP = 24
_ROOM_FOR_A_NUMBER = 10
_CURVE_MARGIN = 0.08
_GUIDE_STRENGTH = 0.6


def _scale_for(values: Sequence[Array], margin: float) -> Scale:
    has_negatives = any((part < 0).any() for part in values)
    return fitted(values, is_log=not has_negatives, margin=margin)


def _shades(goodness: Array) -> Array:
    return _SHADES[np.minimum(goodness * len(_SHADES), len(_SHADES) - 1).astype(int)]


def _framed(axes: Axes, title: str, width: int, height: int) -> Cells:
    """The axes, with room for a key below them."""
    cells = Cells.blank(width, height, axes.palette)
    cells.paste(axes.base)
    titled(cells, title, axes.palette)
    return cells


def heat_map(outcomes: OutcomeMap, name: str, measure: str, width: int, height: int, palette: Palette) -> Drawn:
    x = outcomes.x
    y = outcomes.y
    assert y is not None
    axes = Axes(width, height - 2, axis_scale(x), axis_scale(y), palette)
    cells = _framed(axes, f"{name}: {x.name} across, {y.name} up", width, height)
    if not axes.width:
        return Drawn(cells, axes)

    inside = axes.inside(cells)
    values = outcomes.measured(measure)
    behind = cells_behind(axes, outcomes)
    goodness = np.nan_to_num(1 - _scale_for([values], margin=0).share(values[behind])).clip(0, 1)
    has_value = ~np.isnan(values[behind])
    paint_outcomes(inside, outcomes.worst_code[behind], palette.heat(goodness), _shades(goodness), has_value, palette)

    entries = [diverged_entry(palette)]
    if measure == "steps":
        entries.append(no_value_entry("out of steps", palette))
    if limit := outcomes.stability_limit:
        axes.line(inside, limit[x.name], limit[y.name], palette.text)
        entries.append(KeyEntry("⠔", palette.text, "limit"))
    if best := outcomes.best_in_theory:
        axes.mark(inside, best[x.name], best[y.name], "★", palette.bad, arrow_if_outside=False)
        entries.append(KeyEntry("★", palette.bad, "Polyak"))
    draw_key(cells, entries, palette)
    if not np.isnan(values).all():
        _draw_ramp(cells.part(0, height - 2, width, 1), MEASURES[measure], values, palette)
    return Drawn(cells, axes)


def _draw_ramp(line: Cells, label: str, values: Array, palette: Palette) -> None:
    """The colours from the best value to the worst."""
    x = line.write(1, 0, f"{label}: {number(np.nanmin(values))} ", palette.muted)
    width = max(_NARROWEST_RAMP, min(_WIDEST_RAMP, line.width - x - _ROOM_FOR_A_NUMBER))
    goodness = np.linspace(1, 0, width)
    if palette.has_colour:
        for colour in palette.heat(goodness).tolist():
            x = line.write(x, 0, "█", colour)
    else:
        x = line.write(x, 0, as_text(_shades(goodness)), palette.text)
    line.write(x, 0, f" {number(np.nanmax(values))}", palette.muted)


def range_curves(
    maps: Sequence[OutcomeMap], styles: Sequence[int], measure: str, width: int, height: int, palette: Palette
) -> Drawn:
    """One curve for each run, over one setting. A cross near the top edge marks values that diverged."""
    setting = maps[0].x
    measured = [outcomes.measured(measure) for outcomes in maps]
    axes = Axes(width, height - 1, axis_scale(setting), _scale_for(measured, _CURVE_MARGIN), palette)
    cells = _framed(axes, f"{MEASURES[measure]} against {setting.name}", width, height)
    inside = axes.inside(cells)
    for row, (outcomes, style, values) in enumerate(zip(maps, styles, measured)):
        colour = palette.run(style)
        if outcomes.stability_limit:
            rate = outcomes.stability_limit["lr"][0]
            faded = palette.faded(colour, _GUIDE_STRENGTH)
            axes.line(inside, [rate, rate], [axes.y.low, axes.y.high], faded, dashed=True)
        has_run = outcomes.endings.code != RUNNING
        axes.line(inside, setting.values[has_run], values[has_run], colour)
        _mark_broken(axes, inside, outcomes, row, colour)
        if not np.isnan(values).all():
            axes.mark(inside, setting.values[np.nanargmin(values)], np.nanmin(values), marker(style), colour)

    entries = [KeyEntry("×", palette.muted, "diverged")]
    if any(outcomes.stability_limit for outcomes in maps):
        entries.append(KeyEntry("⠅", palette.muted, "stability limit"))
    entries.append(KeyEntry(marker(styles[0]), palette.muted, "best"))
    draw_key(cells, entries, palette)
    return Drawn(cells, axes)


def _mark_broken(axes: Axes, inside: Cells, outcomes: OutcomeMap, row: int, colour: int) -> None:
    broken = outcomes.x.values[np.isin(outcomes.worst_code, BROKEN)]
    level = axes.y.value(1 - (row + 0.5) / max(1, axes.height))
    axes.scatter(inside, broken, np.full(len(broken), level), ord("×"), colour)
