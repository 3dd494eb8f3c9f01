"""Mistakes in a scenario's [surface]."""

import math
from collections.abc import Iterator

from pydantic import ValidationError

from optiviz.errors import InputError, unknown
from optiviz.formula.coordinates import MOST_VARIABLES
from optiviz.formula.printer import named_point
from optiviz.formula.reading import read_formula
from optiviz.problems.surface.function import surface_for
from optiviz.problems.surface.named import SURFACES
from optiviz.scenario import tables
from optiviz.scenario.checks.faults import Fault
from optiviz.scenario.raw import Raw
from optiviz.scenario.surface import start_of
from optiviz.scenario.tables import tidy_name
from optiviz.text import counted


def surface_faults(surface: Raw) -> Iterator[Fault]:
    name = tidy_name(surface.get("name"))
    formula = surface.get("formula")
    if (name is None) == (formula is None):
        yield Fault(("surface",), "needs either a formula or a name, and not both")
    if isinstance(name, str) and name not in SURFACES:
        yield Fault(("surface", "name"), unknown("surface", name, SURFACES))
    if isinstance(formula, str) and tidy_name(formula) in SURFACES:
        message = f"'{formula}' is a surface's name; give it as --surface, or as name in a file"
        yield Fault(("surface", "formula"), message)
    elif isinstance(name, str) and name in SURFACES:
        yield from _faults_given_formula(surface, SURFACES[name].formula)
    elif isinstance(formula, str):
        yield from _faults_given_formula(surface, formula)


def _faults_given_formula(surface: Raw, formula: str) -> Iterator[Fault]:
    try:
        names = read_formula(formula).names
        table = tables.SurfaceTable.model_validate(surface)
    except InputError as error:
        yield Fault(("surface", "formula"), str(error))
        return
    except ValidationError:
        return  # reported with the other wrong types
    start = start_of(table)
    if not len(names) <= len(start) <= MOST_VARIABLES:
        yield Fault(("surface", "start"), f"needs {counted(len(names), 'coordinate')}, not {len(start)}")
    elif not math.isfinite(surface_for(formula, len(start)).loss(*start)):
        point = named_point(names, start)
        yield Fault(("surface", "start"), f"the formula has no finite value at {point}; start somewhere else")
    if table.view and (len(table.view) != len(start) or not all(map(_is_span, table.view))):
        yield Fault(("surface", "view"), "needs one [low, high] pair for each coordinate")


def _is_span(numbers: list[float]) -> bool:
    match numbers:
        case [low, high]:
            return 0 < high - low < math.inf
        case _:
            return False
