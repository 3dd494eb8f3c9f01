"""A scenario's [surface], with every default filled in."""

from optiviz.arrays import Window, contains
from optiviz.formula.reading import read_formula
from optiviz.problems.surface.function import surface_for
from optiviz.problems.surface.minima import fitting_view
from optiviz.problems.surface.named import SURFACES
from optiviz.scenario.tables import SurfaceTable


def formula_of(table: SurfaceTable) -> str:
    if table.name in SURFACES:
        return SURFACES[table.name].formula
    return table.formula or ""


def start_of(table: SurfaceTable) -> tuple[float, ...]:
    if table.start is not None:
        return tuple(map(float, table.start))
    if table.name in SURFACES:
        return tuple(map(float, SURFACES[table.name].start))
    return (1.0,) * len(read_formula(formula_of(table)).names)


def view_of(table: SurfaceTable) -> Window:
    """The window that is written, or else the named surface's, provided that it shows the start."""
    start = start_of(table)
    windows = []
    if table.view:
        windows.append(tuple((low, high) for low, high in table.view))
    if table.name:
        windows.append(SURFACES[table.name].view)
    for window in windows:
        if len(window) == len(start) and contains(window, start):
            return window
    return fitting_view(surface_for(formula_of(table), len(start)), start)
