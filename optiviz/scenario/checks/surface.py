"""Mistakes in a scenario's [surface]."""

import math
from collections.abc import Iterator

from pydantic import ValidationError

from optiviz.errors import InputError, unknown
from optiviz.formula.printer import named_point
from optiviz.formula.reading import read_formula
from optiviz.problems.surface.function import surface_for
from optiviz.problems.surface.named import SURFACES
from optiviz.scenario import tables
from optiviz.scenario.checks.faults import Fault
from optiviz.scenario.raw import Raw
from optiviz.scenario.tables import tidy_name
from optiviz.text import counted


def surface_faults(surface: Raw) -> Iterator[Fault]:
    name, formula = tidy_name(surface.get("name")), surface.get("formula")
    if (name is None) == (formula is None):
        yield ("surface",), "needs either a formula or a name, and not both"
    if isinstance(name, str) and name not in SURFACES:
        yield ("surface", "name"), unknown("surface", name, SURFACES)
    if isinstance(formula, str) and tidy_name(formula) in SURFACES:
        yield ("surface", "formula"), f"'{formula}' is a surface's name; give it as --surface, or as name in a file"
        return
    named = SURFACES.get(name) if isinstance(name, str) else None
    formula = named.formula if named else formula
    if not isinstance(formula, str):
        return
    try:
        names = read_formula(formula).names
        table = tables.SurfaceTable.model_validate(surface)
    except InputError as error:
        yield ("surface", "formula"), str(error)
        return
    except ValidationError:
        return
    start = table.start if table.start is not None else list(named.start if named else [1.0] * len(names))
    if not len(names) <= len(start) <= 2:
        yield ("surface", "start"), f"needs {counted(len(names), 'coordinate')}, not {len(start)}"
    elif not math.isfinite(surface_for(formula, len(start)).loss(*start)):
        place = named_point(names, start)
        yield ("surface", "start"), f"the formula has no finite value at {place}; start somewhere else"
    spans_fit = all(len(span) == 2 and 0 < span[1] - span[0] < math.inf for span in table.view or ())
    if table.view and (len(table.view) != len(start) or not spans_fit):
        yield ("surface", "view"), "needs one [low, high] pair for each coordinate"
