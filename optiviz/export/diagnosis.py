"""What `optiviz diagnose` prints."""

import textwrap
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from optiviz.analysis.findings.wording import Told, as_json
from optiviz.record.outcome import spoken
from optiviz.record.source import Source
from optiviz.text import counted, number, printable, strict

if TYPE_CHECKING:
    from optiviz.jobs.experiment import Experiment

Diagnosed = Mapping[str, Any]  # one run, as JSON has it

_WIDTH = 78
_NO_LOSS = "it has no loss, so little can be judged"
_FINDING_FOR_A_VERDICT = {
    "unstable": "rate_too_high",
    "blew_up": "rate_too_high",
    "left_domain": "not_finite",
    "no_gradient": "no_gradient",
    "rate_too_low": "rate_too_low",
    "schedule_collapsed": "schedule_collapsed",
}


def of_logged(source: Source) -> dict[str, Any]:
    runs = []
    for index, run in enumerate(source.runs):
        history = run.history
        outcome = history.outcome
        diagnosed = {
            "name": run.name,
            "steps": history.last,
            "loss": history.value("loss", history.last),
            "status": outcome.status if outcome else "running",
            "reason": outcome.message if outcome else "",
            "remarks": [*source.facts(index), *([] if "loss" in history else [_NO_LOSS])],
            "findings": list(map(as_json, source.findings(index))),
        }
        runs.append(diagnosed)
    return strict({"runs": runs})


def _on_a_surface(run: Diagnosed) -> list[Told]:
    """There the verdict has the cause already."""
    verdict = run["verdict"]
    kind = _FINDING_FOR_A_VERDICT.get(verdict["kind"], "rate_too_high" if "limit" in verdict else None)
    if kind is None:
        return []
    message = f"{spoken(kind)}: {run['reason']}"
    step = verdict.get("step", run["steps"])
    return [{"kind": kind, "step": step, "where": None, "message": message, "advice": "", "cause": None}]


def of_simulated(experiment: "Experiment") -> dict[str, Any]:
    from optiviz.analysis.results import results  # and the engine, which a recording has no need of

    runs = []
    for run in results(experiment)["runs"]:
        diagnosed = {key: run[key] for key in ("name", "steps", "loss", "status")}
        diagnosed["reason"] = run["reason"] if run["status"] == "failed" else ""
        diagnosed["remarks"] = []
        diagnosed["findings"] = run["findings"] if experiment.scenario.is_network else _on_a_surface(run)
        runs.append(diagnosed)
    return {"runs": runs}


def _indented(text: str, indent: str) -> str:
    return textwrap.fill(
        text, _WIDTH, initial_indent=indent, subsequent_indent=" " * len(indent), break_on_hyphens=False
    )


def _lines(run: Diagnosed) -> Iterator[str]:
    loss = "" if run["loss"] is None else f", loss {number(run['loss'])}"
    status = f", {spoken(run['status'])}" if run["status"] in ("running", "failed", "interrupted") else ""
    findings = run["findings"]
    count = counted(len(findings), "finding") if findings else "no findings"
    yield f"{run['name']}: {counted(run['steps'], 'update')}{loss}{status}: {count}"
    for remark in filter(None, [run["reason"], *run["remarks"]]):
        yield _indented(remark, "  ")
    for finding in findings:
        if finding["cause"]:
            yield _indented(finding["message"], "    ↳ ")
            continue
        yield _indented(finding["message"], "  ! ")
        if finding["advice"]:
            yield _indented(finding["advice"], "    → ")


def diagnosis_text(diagnosis: Mapping[str, Any]) -> str:
    return printable("\n".join(line for run in diagnosis["runs"] for line in _lines(run)))
