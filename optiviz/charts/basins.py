"""A sweep over starting points as a picture."""

from string import ascii_lowercase

import numpy as np

from optiviz.arrays import Array
from optiviz.charts.axes import Axes
from optiviz.charts.cells import Cells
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
from optiviz.charts.palette import Palette
from optiviz.charts.scales import Scale
from optiviz.formula.printer import named_point
from optiviz.record.maps import OutcomeMap
from optiviz.record.outcome import DIVERGED

NO_BASIN = -1
_LETTERS = np.array([ord(letter) for letter in ascii_lowercase])
_MOST_IN_THE_KEY = 6  # after which the colours repeat
_STRENGTH_OF_THE_FASTEST = 0.9
_FADING_OF_THE_SLOWEST = 0.6
_FADING_POWER = 3  # most of the fading is kept for starts that use most of their steps


def basin_of(ends: Array, minima: Array, reach: float) -> Array:
    """The index of the minimum that each end lies at, or NO_BASIN."""
    found = np.full(len(ends), NO_BASIN)
    with np.errstate(invalid="ignore"):
        for index, minimum in enumerate(minima):
            distance = np.abs(ends[:, : len(minimum)] - minimum).max(axis=1)
            found[distance < reach] = index
    return found


def basin_name(index: int) -> str:
    return ascii_lowercase[index % len(ascii_lowercase)]


def basin_map(
    outcomes: OutcomeMap, minima: Array, reach: float, names: tuple[str, ...], width: int, height: int, palette: Palette
) -> Drawn:
    """Each start in the colour of the minimum that it reaches: the brighter, the sooner."""
    up = axis_scale(outcomes.y) if outcomes.y else Scale(0, 1)
    axes = Axes(width, height, axis_scale(outcomes.x), up, palette, y_labels=outcomes.y is not None)
    cells = axes.base.copy()
    if not axes.width:
        return Drawn(cells, axes)

    inside = axes.inside(cells)
    endings = outcomes.endings
    behind = cells_behind(axes, outcomes)
    basins = np.where(endings.code == DIVERGED, NO_BASIN, basin_of(endings.position, minima, reach))[behind]
    slowness = (np.log1p(endings.steps[behind]) / np.log1p(outcomes.budget)).clip(0, 1)
    strength = _STRENGTH_OF_THE_FASTEST - _FADING_OF_THE_SLOWEST * slowness**_FADING_POWER
    colours = palette.faded(np.take(palette.runs, basins, mode="wrap"), strength)
    letters = _LETTERS.take(basins, mode="wrap")
    paint_outcomes(inside, endings.code[behind], colours, letters, basins != NO_BASIN, palette)

    for letter, minimum in zip(ascii_lowercase.upper(), minima):
        x, y = minimum if outcomes.y else (*minimum, up.value(0.5))
        axes.mark(inside, x, y, letter, palette.text, arrow_if_outside=False)
    axes.name(cells, names)
    return Drawn(cells, axes)


def basin_key(cells: Cells, minima: Array, names: tuple[str, ...], palette: Palette) -> None:
    """On the last two rows."""
    basins = []
    for index, minimum in enumerate(minima[:_MOST_IN_THE_KEY]):
        place = named_point(names, minimum.round(4), digits=2)
        basins.append(KeyEntry("█", palette.run(index), f"{basin_name(index).upper()} {place}"))
    draw_key(cells.part(0, 0, cells.width, cells.height - 1), basins, palette)
    others = [
        diverged_entry(palette),
        no_value_entry("elsewhere", palette),
        KeyEntry("▓", palette.muted, "the stronger the colour, the fewer the steps"),
    ]
    draw_key(cells, others, palette)
