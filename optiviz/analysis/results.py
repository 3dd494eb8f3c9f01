"""What a finished run comes to, in the form of the JSON results."""

from collections.abc import Iterable
from typing import Any

from optiviz.analysis.findings.simulated import SimulatedDiagnosis
from optiviz.analysis.findings.wording import as_json
from optiviz.analysis.rates import quadratic_rates
from optiviz.analysis.seeds import agreement, breakages, breakages_text
from optiviz.analysis.updates import UpdateLog
from optiviz.analysis.verdicts.advice import rates_to_try, working_rate
from optiviz.analysis.verdicts.judge import judge
from optiviz.analysis.verdicts.network import with_findings
from optiviz.analysis.verdicts.wording import sentence
from optiviz.engine.plan import Plan
from optiviz.jobs.experiment import Experiment
from optiviz.record.history import Figure
from optiviz.record.outcome import CONVERGED
from optiviz.record.trace import Trace
from optiviz.record.verdict import Verdict
from optiviz.scenario.runs import Run
from optiviz.text import strict

COUNTS = ("updates", "evaluations")  # the columns of a history that hold whole numbers
_NETWORK_FIGURES = ("val_loss", "train_accuracy", "val_accuracy")


def settings_of(run: Run) -> dict[str, Any]:
    """The settings that the scenario gives, with the rate even if it is the default."""
    first = run.phases[0].settings
    rate = {"lr": first["lr"]} if "lr" in first else {}
    return rate | {name: first.get(name, value) for name, value in run.written.items()}


def shown_columns(plan: Plan, columns: Iterable[Figure]) -> dict[Figure, str]:
    """The name of each column in a history. Coordinates go by the formula's names, unless those mean something else."""
    shown = {column: column if isinstance(column, str) else f"norm of {column.layer}" for column in columns}
    if plan.data or not shown:
        return shown
    surface = plan.surface
    taken = {"run", "seed", "step", *shown} - set(surface.axes)
    if taken.isdisjoint(surface.names):
        shown.update(zip(surface.axes, surface.names))
    return shown


def _advised(experiment: Experiment, plan: Plan, trace: Trace) -> Verdict:
    verdict = judge(plan, trace)
    rates = rates_to_try(plan, trace, verdict)
    if not rates:
        return verdict
    advice = experiment.wait_for(working_rate, plan, rates, experiment.scenario.table.seeds)
    return verdict.with_values(advice=advice)


def run_result(plan: Plan, trace: Trace, name: str, verdict: Verdict) -> dict[str, Any]:
    outcome = trace.outcome
    assert outcome is not None
    evaluations = int(trace["evaluations"][-1]) if trace.length else 0
    if outcome.code == CONVERGED:
        evaluations += 1  # the gradient that showed it
    result = {
        "name": name,
        "optimizer": str(plan.run.optimizer),
        "settings": settings_of(plan.run),
        "status": outcome.status,
        "reason": sentence(verdict),
        "verdict": verdict.as_json(),
        "steps": trace.updates,
        "evaluations": evaluations,
        "loss": trace.value("loss", trace.last),
    }
    if plan.data is None:
        result["position"] = [trace.value(axis, trace.last) for axis in plan.surface.axes]
    result["weight_norm"] = trace.value("weight_norm", trace.last)
    result |= {figure: trace.value(figure, trace.last) for figure in _NETWORK_FIGURES if figure in trace}
    if plan.data:
        result["epochs"] = trace.last
    if trace.about.largest_class_share is not None:
        result["largest_class_share"] = trace.about.largest_class_share
    if outcome.best is not None:
        result["best_epoch"] = outcome.best
    if outcome.traceback:
        result["traceback"] = outcome.traceback
    if rates := quadratic_rates(plan, trace):
        result |= rates._asdict()
    return result


def _over_seeds(experiment: Experiment, index: int) -> dict[str, Any]:
    """The first seed's result, with what all the seeds add to it."""
    plan = experiment.plans[index]
    name = experiment.scenario.names[index]
    traces = experiment.seed_traces[index]
    first, *others = traces
    if plan.data:
        findings = SimulatedDiagnosis(plan, first, UpdateLog(plan, first)).finish(experiment)
        result = run_result(plan, first, name, with_findings(judge(plan, first), findings))
        result["findings"] = list(map(as_json, findings))
    else:
        result = run_result(plan, first, name, _advised(experiment, plan, first))
    if "seeds" not in experiment.scenario.raw:
        return result
    counts = breakages(traces)
    broken = breakages_text(counts, len(traces))
    return result | {
        "reason": f"{broken}; {result['reason']}" if broken else result["reason"],
        "seeds": [result, *(run_result(plan, trace, name, judge(plan, trace)) for trace in others)],
        "seeds_diverged": counts.get("diverged", 0),
        "seeds_failed": counts.get("failed", 0),
        "agreement": agreement(experiment.seed_traces, index),
    }


def results(experiment: Experiment) -> dict[str, Any]:
    scenario = experiment.scenario
    runs = [_over_seeds(experiment, index) for index in range(len(scenario.runs))]
    remarks = [remark for trace in experiment.traces for remark in trace.about.remarks]
    found: dict[str, Any] = {"scenario": scenario.name, "runs": runs}
    if not scenario.is_network:
        found["variables"] = list(scenario.surface.names)
    if remarks:
        found["remarks"] = list(dict.fromkeys(remarks))
    return strict(found)
