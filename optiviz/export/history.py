"""Every run's record as CSV, one row for each step."""

import csv
import io

from optiviz.analysis.results import shown_columns
from optiviz.jobs.experiment import Experiment


def _as_text(cell: str) -> str:
    """Spreadsheets run a cell that begins like a formula."""
    return "'" + cell if cell.startswith(("=", "+", "-", "@")) else cell


def history_csv(experiment: Experiment) -> str:
    scenario, out = experiment.scenario, io.StringIO()
    columns = list(dict.fromkeys(name for trace in experiment.traces for name in trace.columns))
    has_seeds = scenario.table.seeds > 1
    shown = shown_columns(experiment.plans[0], columns).values()
    headings = [name.replace("norm of ", "norm_").replace(" ", "_") for name in shown]
    csv.writer(out, lineterminator="\n").writerow(["run", *["seed"] * has_seeds, "step", *headings])
    for name, traces in zip(scenario.names, experiment.seed_traces):
        quoted = '"' + _as_text(name).replace('"', '""') + '"'  # always, since some spreadsheets split at semicolons
        for seed, trace in enumerate(traces):
            label = f"{quoted},{seed}" if has_seeds else quoted
            cells = [
                map(
                    repr,
                    (trace[c].astype(int) if c in ("updates", "evaluations") and c in trace else trace[c]).tolist(),
                )
                for c in columns
            ]
            out.writelines(
                f"{label},{step},{','.join(row).replace('nan', '')}\n" for step, row in enumerate(zip(*cells))
            )
    return out.getvalue()
