"""A sweep as text for a terminal or a pipe."""

import numpy as np
from rich.console import Console
from rich.text import Text

from optiviz.charts.cells import Cells, style_of
from optiviz.charts.maps import heat_map, range_curves
from optiviz.charts.palette import choose_palette
from optiviz.search.sweep import Grid
from optiviz.text import number

_IN_ASCII = str.maketrans("░▒▓█╱·─│┌┐└┘┤┬★×●…", ":+%#/.-|++++++*xo~")
_WIDEST = 120
_SHORTEST = 14
_TALLEST = 36
_OTHER_ROWS = 3  # the command, the best cell and the next prompt


def printed_map(grid: Grid, name: str) -> str:
    console = Console()
    measure = grid.measures[0]
    cells = _picture(grid, name, measure, console)
    is_unicode = console.encoding.startswith("utf")
    if not is_unicode:
        cells.replace_braille("ascii")
    text = _with_colours(cells, console) + _best_cell(grid, measure)
    if is_unicode:
        return text
    # A variable may have a Greek name, which the terminal's encoding may lack.
    return text.translate(_IN_ASCII).encode(console.encoding, "replace").decode(console.encoding)


def _picture(grid: Grid, name: str, measure: str, console: Console) -> Cells:
    palette = choose_palette("dark", None if console.no_color else console.color_system)
    width = min(console.width, _WIDEST)
    height = max(_SHORTEST, min(console.height - _OTHER_ROWS, _TALLEST))
    if grid.y:
        return heat_map(grid.outcomes(), name, measure, width, height, palette).cells
    return range_curves([grid.outcomes()], [0], measure, width, height, palette).cells


def _with_colours(cells: Cells, console: Console) -> str:
    with console.capture() as capture:
        for row in range(cells.height):
            stretches = [(text, style_of(fg, bg)) for text, fg, bg in cells.stretches(row)]
            console.print(Text.assemble(*stretches))
    return capture.get()


def _best_cell(grid: Grid, measure: str) -> str:
    values = grid.outcomes().measured(measure)
    if np.isnan(values).all():
        return "every cell diverged or failed"
    best = int(np.nanargmin(values))
    settings = " ".join(f"{name}={number(value, 6)}" for name, value in grid.values_at(best).items())
    return f"best: {settings}: {grid.reading(best)}"
