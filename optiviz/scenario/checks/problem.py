"""Mistakes in what kind of problem a scenario poses."""

from collections.abc import Iterator

from optiviz.errors import unknown
from optiviz.scenario import tables
from optiviz.scenario.checks.data import data_faults
from optiviz.scenario.checks.faults import Fault
from optiviz.scenario.checks.surface import surface_faults
from optiviz.scenario.raw import Raw, items_in, table_in
from optiviz.scenario.tables import tidy_name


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
        yield from data_faults(raw["data"]) if is_network else surface_faults(raw["surface"])
