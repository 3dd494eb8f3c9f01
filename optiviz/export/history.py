"""Every run's record as CSV, one row for each step."""

import csv
import io
from collections.abc import Iterator

from optiviz.analysis.results import COUNTS, shown_columns
from optiviz.engine.plan import Plan
from optiviz.jobs.experiment import Experiment
from optiviz.record.history import Figure, LayerFigure
from optiviz.record.trace import Trace


def quoted(name: str) -> str:
    """Always, since some spreadsheets split at semicolons."""
    if name.startswith(("=", "+", "-", "@")):  # a spreadsheet would run it as a formula
        name = "'" + name
    return '"' + name.replace('"', '""') + '"'


def _headings(plan: Plan, columns: list[Figure]) -> Iterator[str]:
    for column, shown in shown_columns(plan, columns).items():
        heading = f"norm_{column.layer}" if isinstance(column, LayerFigure) else shown
        yield heading.replace(" ", "_")


def _cells(trace: Trace, column: Figure) -> Iterator[str]:
    values = trace[column]
    if column in COUNTS and column in trace:
        values = values.astype(int)
    return map(repr, values.tolist())


def _lines(label: str, trace: Trace, columns: list[Figure]) -> Iterator[str]:
    rows = zip(*(_cells(trace, column) for column in columns))
    for step, row in enumerate(rows):
        figures = ",".join(row).replace("nan", "")  # an empty cell, for a figure that has no value
        yield f"{label},{step},{figures}\n"


def history_csv(experiment: Experiment) -> str:
    scenario = experiment.scenario
    columns = list(dict.fromkeys(column for trace in experiment.traces for column in trace.columns))
    has_seeds = scenario.table.seeds > 1
    labels = ["run", "seed"] if has_seeds else ["run"]
    out = io.StringIO()
    csv.writer(out, lineterminator="\n").writerow([*labels, "step", *_headings(experiment.plans[0], columns)])
    for name, traces in zip(scenario.names, experiment.seed_traces):
        for seed, trace in enumerate(traces):
            label = f"{quoted(name)},{seed}" if has_seeds else quoted(name)
            out.writelines(_lines(label, trace, columns))
    return out.getvalue()
