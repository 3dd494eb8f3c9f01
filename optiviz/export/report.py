"""The results as a plain table, with each run's verdict below it."""

import math
from collections.abc import Iterator
from statistics import median
from typing import Any

from rich.cells import cell_len

from optiviz.analysis.seeds import breakages_text
from optiviz.formula.printer import named_point
from optiviz.record.history import COORDINATES
from optiviz.record.outcome import spoken
from optiviz.text import number, percent, printable

Result = dict[str, Any]  # one run's entry in the JSON results

_HEADINGS = {
    "steps": "steps",
    "evaluations": "evals",
    "loss": "loss",
    "val_loss": "val loss",
    "train_accuracy": "acc",
    "val_accuracy": "val acc",
    "largest_class_share": "majority",
    "weight_norm": "norm",
    "position": "position",
}
_COUNTS = ("steps", "evaluations")
_SHARES = ("train_accuracy", "val_accuracy", "largest_class_share")
_NO_VALUE = "-"
_DIGITS_OF_A_POSITION = 3
_DIGITS_ON_A_SURFACE = 4
_DIGITS_ON_A_NETWORK = 5


def _seeds(run: Result) -> list[Result]:
    return run.get("seeds", [run])


def _median_over_seeds(run: Result, key: str) -> float:
    """A seed with no value counts as the highest."""
    values = [seed.get(key) for seed in _seeds(run)]
    return median(math.inf if value is None else value for value in values)


def _cell(run: Result, key: str, variables: list[str]) -> str:
    if key == "position":
        return _NO_VALUE if None in run[key] else named_point(variables, run[key], _DIGITS_OF_A_POSITION)
    value = _median_over_seeds(run, key)
    if value == math.inf:
        return _NO_VALUE
    if key in _COUNTS:
        return f"{value:.0f}"
    if key in _SHARES:
        return percent(value)
    return number(value, _DIGITS_ON_A_SURFACE if "position" in run else _DIGITS_ON_A_NETWORK)


def _broken_seeds(run: Result) -> str:
    counts = {"diverged": run.get("seeds_diverged"), "failed": run.get("seeds_failed")}
    return breakages_text({status: count for status, count in counts.items() if count}, len(_seeds(run)))


def _headings(runs: list[Result], variables: list[str]) -> dict[str, str]:
    """For the figures that these runs have, less any that another column already tells."""
    headings = {key: heading for key, heading in _HEADINGS.items() if any(key in run for run in runs)}
    if "position" in headings:
        del headings["weight_norm"]
    elif all(run["steps"] == run["evaluations"] for run in runs):
        del headings["evaluations"]
    if len(variables) > 1 and tuple(variables) != COORDINATES:
        headings["position"] = f"({', '.join(variables)})"
    return headings


def _aligned(column: list[str], to_the_right: bool) -> list[str]:
    """By the room that the cells take in a terminal, where some characters are wide."""
    width = max(map(cell_len, column))
    cells = []
    for cell in column:
        padding = " " * (width - cell_len(cell))
        cells.append(padding + cell if to_the_right else cell + padding)
    return cells


def _table(runs: list[Result], variables: list[str]) -> list[str]:
    names = [run["name"] for run in runs]
    statuses = [_broken_seeds(run) or run["status"] for run in runs]
    columns = [_aligned(["run", *names], to_the_right=False), _aligned(["status", *statuses], to_the_right=False)]
    for key, heading in _headings(runs, variables).items():
        cells = [_cell(run, key, variables) for run in runs]
        columns.append(_aligned([heading, *cells], to_the_right=True))
    return ["  ".join(row) for row in zip(*columns)]


def _verdicts(runs: list[Result]) -> Iterator[str]:
    baseline = runs[0]["name"]
    for run in runs:
        first_seed, *_ = _seeds(run)
        verdict = f"{spoken(first_seed['status'])}: {first_seed['reason']}"
        if broken := _broken_seeds(run):
            verdict = f"{broken}; first seed: {verdict}"
        yield f"{run['name']}: {verdict}"
        for finding in run.get("agreement", []):
            yield f"  against {baseline}: {finding}"


def results_text(results: dict[str, Any]) -> str:
    runs = results["runs"]
    lines = [*_table(runs, results.get("variables", [])), "", *_verdicts(runs)]
    remarks = list(results.get("remarks", []))
    seeds = len(_seeds(runs[0]))
    if seeds > 1:
        remarks.append(f"figures are medians over {seeds} seeds, and verdicts are the first seed's")
    if remarks:
        lines += ["", "; ".join(remarks)]
    return printable("\n".join(lines))
