"""Mistakes in a scenario's surface or data."""

import math
from collections.abc import Iterator
from pathlib import Path

from pydantic import ValidationError

from optiviz.errors import InputError, unknown
from optiviz.files import check_readable
from optiviz.problems.datasets import BUNDLED
from optiviz.problems.named_surfaces import SURFACES
from optiviz.problems.surface import parse_surface, surface_for
from optiviz.scenario import tables
from optiviz.scenario.faults import Fault
from optiviz.scenario.raw import Raw, items_in, table_in
from optiviz.scenario.tables import tidy_name
from optiviz.text import point


def problem_faults(raw: Raw) -> Iterator[Fault]:
    if ("surface" in raw) == ("data" in raw):
        yield (), "a scenario needs either [surface] (--formula, --surface) or [data] (--data), and not both"
        return
    is_network = "data" in raw
    kind, other_keys = ("network", ["steps"]) if is_network else ("surface", ["epochs", "network", "batch_size"])
    for key in other_keys:
        if key in raw:
            yield (key,), f"does not apply to a {kind}, which counts {'epochs' if is_network else 'steps'}"
    if is_network and table_in(raw, "stop").get("gradient_below"):
        yield ("stop", "gradient_below"), "does not apply to a network; a run's patience stops it early"
    panels = tables.NETWORK_PANELS if is_network else tables.SURFACE_PANELS
    for index, panel in items_in(raw, "panels"):
        if isinstance(panel, str) and tidy_name(panel) not in panels:
            yield ("panels", index), unknown(f"{kind} panel", panel, panels)
    if isinstance(raw.get("data" if is_network else "surface"), dict):
        yield from _data_faults(raw["data"]) if is_network else _surface_faults(raw["surface"])


def _surface_faults(surface: Raw) -> Iterator[Fault]:
    name, formula = tidy_name(surface.get("name")), surface.get("formula")
    if (name is None) == (formula is None):
        yield ("surface",), "needs either a formula or a name, and not both"
    if isinstance(name, str) and name not in SURFACES:
        yield ("surface", "name"), unknown("surface", name, SURFACES)
    named = SURFACES.get(name) if isinstance(name, str) else None
    formula = named.formula if named else formula
    if not isinstance(formula, str):
        return
    try:
        _, needed = parse_surface(formula)
        table = tables.SurfaceTable.model_validate(surface)
    except InputError as error:
        yield ("surface", "formula"), str(error)
        return
    except ValidationError:
        return
    start = table.start if table.start is not None else list(named.start if named else [1.0] * needed)
    if not needed <= len(start) <= 2:
        yield ("surface", "start"), f"needs {('1 coordinate', '2 coordinates')[needed - 1]}, not {len(start)}"
    elif not math.isfinite(surface_for(formula, len(start)).loss(*start)):
        yield ("surface", "start"), f"the formula has no finite value at {point(start)}; start somewhere else"
    spans_fit = all(len(span) == 2 and 0 < span[1] - span[0] < math.inf for span in table.view or ())
    if table.view and (len(table.view) != len(start) or not spans_fit):
        yield ("surface", "view"), "needs one [low, high] pair for each coordinate"


def _data_faults(data: Raw) -> Iterator[Fault]:
    name, file = tidy_name(data.get("name")), data.get("file")
    if sum(key in data for key in ("name", "file", "arrays")) != 1:
        yield ("data",), "needs either a name, or a file and a target"
    if isinstance(name, str) and name not in BUNDLED:
        yield ("data", "name"), unknown("data set", name, BUNDLED)
    elif not (isinstance(name, str) and BUNDLED[name].generate):
        yield from ((("data", key), "applies only to generated data") for key in ("samples", "noise") if key in data)
    if file is None:
        yield from ((("data", key), "applies only to a data file") for key in ("target", "decimal") if key in data)
    elif isinstance(file, str):
        if "target" not in data:
            yield ("data", "target"), "is missing: name the column to predict (--target)"
        try:
            check_readable(Path(file), "bytes in a data file")
        except InputError as error:
            yield ("data", "file"), str(error)
