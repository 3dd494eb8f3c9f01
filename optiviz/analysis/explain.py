"""One step's arithmetic in words and numbers, for the inspector and for `optiviz explain`."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from optiviz.analysis.arithmetic import Arithmetic
from optiviz.analysis.rates import quadratic_rates
from optiviz.arrays import Array
from optiviz.engine.plan import Plan
from optiviz.engine.runner_cache import RunnerCache
from optiviz.errors import InputError
from optiviz.formula.printer import show
from optiviz.formula.tree import names_in, variable
from optiviz.jobs.experiment import Experiment
from optiviz.scenario.scenario import Scenario
from optiviz.text import number


@dataclass
class Explanation:
    step: int
    heading: str
    updates_in_step: int
    # Each equation, with a worked line for each coordinate or layer.
    equations: list[tuple[str, list[str]]] = field(default_factory=list)
    table: list[list[str]] = field(default_factory=list)
    footnote: str = ""
    origin: Array | None = None  # on a surface: where the step began, and its parts
    arrows: dict[str, Array] = field(default_factory=dict)

    def __str__(self) -> str:
        worked = [line for equation, lines in self.equations for line in (equation, *("  " + line for line in lines))]
        return "\n\n".join(
            filter(None, [self.heading, "\n".join(worked), "\n".join(self.table_lines()), self.footnote])
        )

    def table_lines(self, room: int = 120) -> list[str]:
        """Columns that do not fit go on in another block."""
        label_width = max(len(row[0]) for row in self.table)
        width = 2 + max(len(cell) for row in self.table for cell in row[1:] if len(cell) < 16 or row is self.table[0])
        fitting = max(1, (room - label_width) // width)
        return [
            row[0].ljust(label_width) + "".join(f" {cell}".rjust(width) for cell in row[first : first + fitting])
            for first in range(1, len(self.table[0]), fitting)
            for row in self.table
            if row[first:]
        ]


def shown_layers(plan: Plan, layers: dict[str, slice]) -> dict[str, slice]:
    """A surface's coordinates go by the formula's names for them."""
    return layers if plan.data else dict(zip(plan.surface.names, layers.values()))


def explain(runners: RunnerCache, plan: Plan, step: int, index: int, digits: int) -> Explanation:
    """Step 1 is the first update. On a network `step` is an epoch, and `index` picks one of its updates."""
    runner, rule = runners.runner(plan), plan.run.rule
    update = runner.update_of(step, index)
    stepper = runner.at(step)
    layers = shown_layers(plan, stepper.layers)
    count = stepper.updates_in_step(step - 1)
    moved = update.new_weights.astype(float) - update.weights
    heading = f"epoch {step}, update {index % count + 1} of {count} (t = {update.t})" if plan.data else f"step {step}"
    if update.lr is not None:
        heading += f", rate used {number(float(update.lr), digits)}"
    if update.clip_scale < 1:
        heading += f", gradient clipped to {number(update.clip_scale, 3)} of its length"
    result = Explanation(step, heading, count)
    rows: dict[str, Any] = {"w before": update.weights, "gradient": update.gradient}
    if update.phase.l2 or update.phase.noise or update.phase.clip:
        rows["g given"] = update.fed
    pulls: dict[str, Array] = {}
    if rule:
        arithmetic = Arithmetic(rule, update)
        picked = {name: part.start + int(np.abs(np.nan_to_num(moved[part])).argmax()) for name, part in layers.items()}
        result.equations = _worked(arithmetic, picked, digits)
        rows |= {f"state {name}": arithmetic.stages[-1][name] for name in arithmetic.state_in_use}
        pulls = arithmetic.pulls()
        rows["effective rate"] = arithmetic.effective_rate()
        rows |= {f"{name}'s pull": pull for name, pull in pulls.items() if len(pulls) > 1}
    else:
        rows |= {f"state {name}": value for name, value in update.new_state.items()}
        rows["effective rate"] = np.abs(moved / update.fed)
    rows |= {"step": moved, "w after": update.new_weights}

    def summary(name: str, values: Array) -> str:
        if not plan.data:
            return number(values[0], digits)
        known = values[~np.isnan(values)].astype(float)
        return (
            number(float(np.median(known) if name == "effective rate" else np.linalg.norm(known)), digits)
            if len(known)
            else "-"
        )

    result.table = [["", *layers]]
    for name, value in rows.items():
        if np.ndim(value):
            result.table.append([name, *(summary(name, value[part]) for part in layers.values())])
        else:
            result.table.append([name, value if isinstance(value, str) else number(float(value), digits)])
    if plan.data:
        result.footnote = "Table: norms by layer; the effective rate is a median."
        if rule:
            result.footnote += " Equations: the weight that moved most in each layer."
    else:
        result.origin, result.arrows = update.weights, pulls | {"step": moved}
    return result


def _worked(arithmetic: Arithmetic, picked: dict[str, int], digits: int) -> list[tuple[str, list[str]]]:
    worked = []
    for (target, tree), before, after in zip(arithmetic.equations, arithmetic.stages, arithmetic.stages[1:]):
        lines = []
        for label, index in picked.items() if np.ndim(after[target]) else [("", 0)]:

            def text(value: Any, index: int = index) -> str:
                return number(float(value[index] if np.ndim(value) else value), digits)

            filled = show(tree, {variable(name): text(before[name]) for name in names_in(tree)})
            line = " = ".join(dict.fromkeys([filled, text(after[target])]))
            lines.append(f"{label}: {line}" if label else line)
        worked.append((f"{target} = {show(tree)}", lines))
    return worked


def explain_step(scenario: Scenario, run: str | None, step: int, update: int | None, isolate: bool = True) -> str:
    """The inspector's text for one step of one run. Steps and updates count from 1."""
    index = scenario.run_index(run)
    name = scenario.names[index]
    with Experiment(scenario.with_only(index), isolate=isolate) as experiment:
        (plan,), (trace,) = experiment.plans, experiment.traces
        while not experiment.done and (trace.last < step or plan.is_light):
            experiment.work(0.02)
        if not 1 <= step <= trace.last:
            last = trace.last if trace.outcome else scenario.budget
            failure = f" ({trace.outcome.message})" if trace.outcome and trace.outcome.message else ""
            raise InputError(f"there is no {scenario.unit} {step}: '{name}' has {scenario.unit}s 1 to {last}{failure}")
        explanation = experiment.wait_for(explain, plan, step, (update or 0) - 1, 10)
    if update is not None and not 1 <= update <= explanation.updates_in_step:
        raise InputError(
            f"there is no update {update}: this {scenario.unit} has updates 1 to {explanation.updates_in_step}"
        )
    return "\n\n".join(filter(None, [f"{name}: {explanation}", str(quadratic_rates(plan, trace) or "")]))
