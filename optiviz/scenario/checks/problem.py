"""Mistakes in what kind of problem a scenario poses."""

from collections.abc import Iterator, Sequence

from optiviz.errors import unknown
from optiviz.scenario import tables
from optiviz.scenario.checks.data import data_faults
from optiviz.scenario.checks.faults import Fault
from optiviz.scenario.checks.surface import surface_faults
from optiviz.scenario.raw import Raw, list_in, table_in
from optiviz.scenario.tables import tidy_name


def problem_faults(raw: Raw) -> Iterator[Fault]:
    if ("surface" in raw) == ("data" in raw):
        yield Fault((), "a scenario needs either [surface] (--formula, --surface) or [data] (--data), and not both")
    elif "data" in raw:
        yield from _faults_as_network(raw)
    else:
        yield from _faults_as_surface(raw)


def _faults_as_network(raw: Raw) -> Iterator[Fault]:
    if "steps" in raw:
        yield Fault(("steps",), "does not apply to a network, which counts epochs")
    if table_in(raw, "stop").get("gradient_below"):
        yield Fault(("stop", "gradient_below"), "does not apply to a network; a run's patience stops it early")
    yield from _panel_faults(raw, "network panel", tables.NETWORK_PANELS)
    if isinstance(raw["data"], dict):
        yield from data_faults(raw["data"])


def _faults_as_surface(raw: Raw) -> Iterator[Fault]:
    for key in ("epochs", "network", "batch_size"):
        if key in raw:
            yield Fault((key,), "does not apply to a surface, which counts steps")
    yield from _panel_faults(raw, "surface panel", tables.SURFACE_PANELS)
    if isinstance(raw["surface"], dict):
        yield from surface_faults(raw["surface"])


def _panel_faults(raw: Raw, kind: str, known: Sequence[str]) -> Iterator[Fault]:
    for index, panel in enumerate(list_in(raw, "panels")):
        if isinstance(panel, str) and tidy_name(panel) not in known:
            yield Fault(("panels", index), unknown(kind, panel, known))
