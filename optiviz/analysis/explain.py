"""Explains one step, for the inspector and for `optiviz explain`."""

from typing import Any

import numpy as np

from optiviz.analysis.arithmetic import Arithmetic
from optiviz.analysis.rates import quadratic_rates
from optiviz.arrays import Array, Value
from optiviz.engine.plan import Plan
from optiviz.engine.runner_cache import RunnerCache
from optiviz.engine.stepper import Update
from optiviz.errors import InputError
from optiviz.formula.printer import show
from optiviz.formula.tree import names_in, variable
from optiviz.jobs.experiment import Experiment
from optiviz.record.explanation import Explanation, TableRow, WorkedEquation
from optiviz.record.replay import LAST_UPDATE
from optiviz.scenario.scenario import Scenario
from optiviz.text import number

_EFFECTIVE_RATE = "effective rate"
_PRINTED_DIGITS = 10
_SECONDS_BETWEEN_LOOKS = 0.02  # at how far the run has come


def shown_layers(plan: Plan, layers: dict[str, slice]) -> dict[str, slice]:
    """A surface's coordinates go by the formula's names for them."""
    return layers if plan.data else dict(zip(plan.surface.names, layers.values()))


def explain(runners: RunnerCache, plan: Plan, step: int, index: int, digits: int) -> Explanation:
    """Step 1 is the first update. On a network `step` is an epoch, and `index` picks one of its updates."""
    runner = runners.runner(plan)
    update = runner.update_of(step, index)
    stepper = runner.at(step)
    layers = shown_layers(plan, stepper.layers)
    count = stepper.updates_in_step(step - 1)
    moved = update.new_weights.astype(float) - update.weights

    quantities: dict[str, Any] = {"w before": update.weights, "gradient": update.gradient}
    if update.phase.l2 or update.phase.noise or update.phase.clip:
        quantities["g given"] = update.fed
    pulls: dict[str, Array] = {}
    equations = []
    if plan.run.rule:
        arithmetic = Arithmetic(plan.run.rule, update)
        equations = _worked(arithmetic, _moved_most(moved, layers), digits)
        pulls = arithmetic.pulls()
        quantities |= {f"state {name}": arithmetic.stages[-1][name] for name in arithmetic.state_in_use}
        quantities[_EFFECTIVE_RATE] = arithmetic.effective_rate()
        if len(pulls) > 1:
            quantities |= {f"{name}'s pull": pull for name, pull in pulls.items()}
    else:
        quantities |= {f"state {name}": value for name, value in update.new_state.items()}
        quantities[_EFFECTIVE_RATE] = np.abs(moved / update.fed)
    quantities |= {"step": moved, "w after": update.new_weights}
    rows = [_row(name, value, layers, digits, summarises=bool(plan.data)) for name, value in quantities.items()]

    if plan.data:
        heading = _heading(f"epoch {step}, update {index % count + 1} of {count} (t = {update.t})", update, digits)
        footnote = "Table: norms by layer; the effective rate is a median."
        if plan.run.rule:
            footnote += " Equations: the weight that moved most in each layer."
        return Explanation(heading, count, list(layers), rows, equations, footnote)
    heading = _heading(f"step {step}", update, digits)
    arrows = pulls | {"step": moved}
    return Explanation(heading, count, list(layers), rows, equations, origin=update.weights, arrows=arrows)


def _heading(place: str, update: Update, digits: int) -> str:
    parts = [place]
    if update.lr is not None:
        parts.append(f"rate used {number(float(update.lr), digits)}")
    if update.clip_scale < 1:
        parts.append(f"gradient clipped to {number(update.clip_scale, 3)} of its length")
    return ", ".join(parts)


def _summary(name: str, values: Array, digits: int) -> str:
    known = values[~np.isnan(values)].astype(float)
    if not len(known):
        return "-"
    summarise = np.median if name == _EFFECTIVE_RATE else np.linalg.norm
    return number(float(summarise(known)), digits)


def _row(name: str, value: Any, layers: dict[str, slice], digits: int, summarises: bool) -> TableRow:
    if isinstance(value, str):
        return TableRow(name, [value])
    if not np.ndim(value):
        return TableRow(name, [number(float(value), digits)])
    if summarises:
        return TableRow(name, [_summary(name, value[part], digits) for part in layers.values()])
    return TableRow(name, [number(value[part.start], digits) for part in layers.values()])


def _moved_most(moved: Array, layers: dict[str, slice]) -> dict[str, int]:
    distances = np.abs(np.nan_to_num(moved))
    return {name: part.start + int(distances[part].argmax()) for name, part in layers.items()}


def _spelled(value: Value, index: int, digits: int) -> str:
    return number(float(value[index] if np.ndim(value) else value), digits)


def _worked(arithmetic: Arithmetic, picked: dict[str, int], digits: int) -> list[WorkedEquation]:
    worked = []
    for (target, tree), before, after in zip(arithmetic.equations, arithmetic.stages, arithmetic.stages[1:]):
        is_for_each_weight = np.ndim(after[target]) > 0
        labelled = {f"{name}: ": index for name, index in picked.items()} if is_for_each_weight else {"": 0}
        lines = []
        for label, index in labelled.items():
            filled = show(tree, {variable(name): _spelled(before[name], index, digits) for name in names_in(tree)})
            result = _spelled(after[target], index, digits)
            lines.append(label + result if filled == result else f"{label}{filled} = {result}")
        worked.append(WorkedEquation(f"{target} = {show(tree)}", lines))
    return worked


def explain_step(scenario: Scenario, run: str | None, step: int, update: int | None, isolate: bool = True) -> str:
    """The inspector's text for one step of one run. Steps and updates count from 1."""
    index = scenario.run_index(run)
    name = scenario.names[index]
    unit = scenario.unit
    with Experiment(scenario.with_only(index), isolate=isolate) as experiment:
        (plan,) = experiment.plans
        (trace,) = experiment.traces
        while not experiment.done and (trace.last < step or plan.is_light):
            experiment.work(_SECONDS_BETWEEN_LOOKS)
        if not 1 <= step <= trace.last:
            last = trace.last if trace.outcome else scenario.budget
            failure = f" ({trace.outcome.message})" if trace.outcome and trace.outcome.message else ""
            raise InputError(f"there is no {unit} {step}: '{name}' has {unit}s 1 to {last}{failure}")
        picked = LAST_UPDATE if update is None else update - 1
        explanation = experiment.wait_for(explain, plan, step, picked, _PRINTED_DIGITS)
    if update is not None and not 1 <= update <= explanation.updates_in_step:
        raise InputError(f"there is no update {update}: this {unit} has updates 1 to {explanation.updates_in_step}")
    rates = quadratic_rates(plan, trace)
    return f"{name}: {explanation}\n\n{rates}" if rates else f"{name}: {explanation}"
