"""What the pictures of maps share: their scales, the painting of cells, and the key."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from optiviz.arrays import Array
from optiviz.charts.axes import Axes
from optiviz.charts.cells import SPACE, Cells
from optiviz.charts.palette import Palette
from optiviz.charts.scales import Scale, fitted
from optiviz.record.maps import MapAxis, OutcomeMap
from optiviz.record.outcome import BROKEN, RUNNING

_HATCH = "╱"
_HATCH_STRENGTH = 0.4
_NO_VALUE = "·"  # without colour


class Drawn(NamedTuple):
    cells: Cells
    axes: Axes


class KeyEntry(NamedTuple):
    glyph: str
    colour: int
    label: str


def axis_scale(axis: MapAxis) -> Scale:
    """Each cell gets an equal stretch, with its value in the middle."""
    margin = 0.5 / max(1, axis.count - 1)
    return fitted([axis.values.astype(float)], axis.is_log, margin)


def cells_behind(axes: Axes, outcomes: OutcomeMap) -> Array:
    """The map's cell behind each half of each terminal cell. A map along one axis is the same all the way up."""
    x, y = axes.grid()
    rows = outcomes.y.nearest(y) if outcomes.y else np.zeros(y.shape, int)
    return outcomes.stand_ins[rows, outcomes.x.nearest(x)]


def paint_outcomes(
    inside: Cells, code: Array, colours: Array, shades: Array, has_value: Array, palette: Palette
) -> None:
    """The arrays have two rows for each row of cells. Without colour, the glyphs in `shades` replace `colours`."""
    is_broken = np.isin(code, BROKEN)
    is_waiting = code == RUNNING
    if palette.has_colour:
        plain = np.where(is_broken | is_waiting, palette.background, palette.frame)
        inside.paint(np.where(has_value, colours, plain))
    else:
        plain = np.where(is_waiting, SPACE, ord(_NO_VALUE))
        inside.glyph[:] = np.where(has_value, shades, plain)[::2]
    is_hatched = is_broken[::2] & is_broken[1::2]
    inside.glyph[is_hatched] = ord(_HATCH)
    inside.fg[is_hatched] = palette.faded(palette.bad, _HATCH_STRENGTH)


def diverged_entry(palette: Palette) -> KeyEntry:
    return KeyEntry(_HATCH, palette.bad, "diverged")


def no_value_entry(label: str, palette: Palette) -> KeyEntry:
    return KeyEntry("█" if palette.has_colour else _NO_VALUE, palette.frame, label)


def draw_key(cells: Cells, entries: Iterable[KeyEntry], palette: Palette) -> None:
    """On the last row. An entry that does not fit is left out."""
    row = cells.height - 1
    x = 1
    for glyph, colour, label in entries:
        if x + len(f"{glyph} {label}") <= cells.width:
            x = cells.write(x, row, glyph, colour)
            x = cells.write(x, row, f" {label}  ", palette.muted)
