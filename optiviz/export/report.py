"""The results as a plain table, with each run's verdict below it."""

from statistics import median
from typing import Any

from rich.cells import cell_len

from optiviz.analysis.seeds import breakages_text
from optiviz.formula.printer import named_point
from optiviz.record.outcome import spoken
from optiviz.text import number, percent, printable

_COLUMNS = {
    "steps": "steps", "evaluations": "evals", "loss": "loss", "val_loss": "val loss",
    "train_accuracy": "acc", "val_accuracy": "val acc", "largest_class_share": "majority",
    "weight_norm": "norm", "position": "position",
}  # fmt: skip


def _cell(run: dict[str, Any], key: str, variables: list[str]) -> str:
    if key == "position":
        return "-" if None in run[key] else named_point(variables, run[key], 3)
    values = [seed.get(key) for seed in run.get("seeds", [run])]
    value = median(float("inf") if value is None else value for value in values)
    if value == float("inf"):
        return "-"
    if key in ("steps", "evaluations"):
        return f"{value:.0f}"
    return percent(value) if key.endswith(("accuracy", "share")) else number(value, 4 if "position" in run else 5)


def _broken_seeds(run: dict[str, Any]) -> str:
    counts = {status: run.get(f"seeds_{status}") for status in ("diverged", "failed")}
    return breakages_text({status: count for status, count in counts.items() if count}, len(run.get("seeds", [])))


def _status(run: dict[str, Any]) -> str:
    return _broken_seeds(run) or run["status"]


def _verdict_line(run: dict[str, Any]) -> str:
    first = run.get("seeds", [run])[0]
    verdict = f"{spoken(first['status'])}: {first['reason']}"
    if broken := _broken_seeds(run):
        return f"{run['name']}: {broken}; first seed: {verdict}"
    return f"{run['name']}: {verdict}"


def results_text(results: dict[str, Any]) -> str:
    runs = results["runs"]
    keys = [key for key in _COLUMNS if any(key in run for run in runs)]
    if "position" in keys:
        keys.remove("weight_norm")
    elif all(run["steps"] == run["evaluations"] for run in runs):
        keys.remove("evaluations")
    variables = results.get("variables", [])
    headings = dict(_COLUMNS)
    if len(variables) > 1 and variables != ["x", "y"]:
        headings["position"] = f"({', '.join(variables)})"
    rows = [["run", "status", *(headings[key] for key in keys)]]
    rows += [[run["name"], _status(run), *(_cell(run, key, variables) for key in keys)] for run in runs]
    widths = [max(map(cell_len, column)) for column in zip(*rows)]
    lines = [
        "  ".join(
            cell + pad if index < 2 else pad + cell
            for index, cell in enumerate(row)
            for pad in [" " * (widths[index] - cell_len(cell))]
        )
        for row in rows
    ]
    lines.append("")
    for run in runs:
        lines.append(_verdict_line(run))
        lines += [f"  against {runs[0]['name']}: {finding}" for finding in run.get("agreement", [])]
    remarks = list(results.get("remarks", []))
    if (seeds := len(runs[0].get("seeds", []))) > 1:
        remarks.append(f"figures are medians over {seeds} seeds, and verdicts are the first seed's")
    return printable("\n".join(lines + ["", "; ".join(remarks)] * bool(remarks)))
