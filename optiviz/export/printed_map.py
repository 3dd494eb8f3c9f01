"""A sweep as text for a terminal or a pipe."""

import numpy as np
from rich.console import Console
from rich.text import Text

from optiviz.charts.cells import style_of
from optiviz.charts.maps import heat_map, range_curves
from optiviz.charts.palette import choose_palette
from optiviz.search.sweep import Grid
from optiviz.text import number

_IN_ASCII = str.maketrans("░▒▓█╱·─│┌┐└┘┤┬★×●…", ":+%#/.-|++++++*xo~")


def printed_map(grid: Grid, name: str) -> str:
    console, measure = Console(), grid.measures[0]
    palette = choose_palette("dark", None if console.no_color else console.color_system)
    size = min(console.width, 120), max(14, min(console.height - 3, 36))
    cells = (
        heat_map(grid, name, measure, *size, palette) if grid.y else range_curves([grid], [0], measure, *size, palette)
    ).cells
    is_unicode = console.encoding.startswith("utf")
    cells.replace_braille("braille" if is_unicode else "ascii")
    with console.capture() as capture:
        for row in range(cells.height):
            console.print(Text.assemble(*((text, style_of(fg, bg)) for text, fg, bg in cells.stretches(row))))
    text = capture.get() + _best_cell(grid, measure)
    # A variable may have a Greek name, which the terminal's encoding may lack.
    return (
        text if is_unicode else text.translate(_IN_ASCII).encode(console.encoding, "replace").decode(console.encoding)
    )


def _best_cell(grid: Grid, measure: str) -> str:
    if np.isnan(values := grid.measured(measure)).all():
        return "every cell diverged or failed"
    best = int(np.nanargmin(values))
    return (
        "best: "
        + " ".join(f"{name}={number(value, 6)}" for name, value in grid.values_at(best).items())
        + f": {grid.reading(best)}"
    )
