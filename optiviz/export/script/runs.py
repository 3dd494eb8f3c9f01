"""The runs of a general script: for each, what makes its optimizer, and its phases."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from types import ModuleType
from typing import NamedTuple

from optiviz.engine.plan import Plan
from optiviz.engine.treatment import EQUATIONS, active_options
from optiviz.export.script.equations import PrintedRule, python_name, schedule_call, treatment_lines
from optiviz.export.script.runtime import phases as runtime_phases
from optiviz.export.script.syntax import Functions, call, function, list_of, literals
from optiviz.optimizers import schedules
from optiviz.scenario.runs import Phase


class PrintedRun(NamedTuple):
    phases: str
    modules: Sequence[ModuleType]  # where its names come from
    rule: str = ""  # the name of the printed function, or else:
    make_optimizer: str = ""  # a function from the parameters to a torch optimizer
    shape: tuple[int, ...] = ()  # of its first parameter


def _phases(plan: Plan, for_the_optimizer: Sequence[Mapping[str, str]]) -> str:
    """Options that are off are left out."""
    printed = []
    for phase, own in zip(plan.run.phases, for_the_optimizer):
        options = active_options(phase)
        if plan.data:
            options["batch_size"] = phase.batch_size
            if phase.counts_updates:
                options["counts_updates"] = True
            if phase.sets_dropout:
                options["dropout"] = phase.dropout
        printed.append(call("Phase", at=repr(phase.at), **own, **literals(options)))
    return list_of(printed)


def _by_rule(plan: Plan, functions: Functions) -> PrintedRun:
    assert plan.run.rule is not None
    rule = PrintedRule(plan.run.rule, plan.run.phases)
    initial = rule.initial_state()
    body = [f"{name} = state.get({name!r}, {value})" for name, value in initial.items()]
    body += rule.lines
    body += [f"state[{name!r}] = {name}" for name in initial]
    parameters = ["w", "g", "t", "state", *map(python_name, rule.settings)]
    name = functions.add(f"{python_name(plan.run.label)}_rule", parameters, [*body, "return w"])
    for_the_rule = []
    for phase in plan.run.phases:
        own = {"settings": repr(rule.settings_in(phase))}
        if phase.schedule and rule.is_scheduled:
            own["schedule"] = schedule_call(phase.schedule)
        for_the_rule.append(own)
    return PrintedRun(_phases(plan, for_the_rule), [runtime_phases, schedules], rule=name)


def _by_torch(plan: Plan) -> PrintedRun:
    from optiviz.export.script.torch_run import MODULES, torch_run

    run = torch_run(replace(plan, on_torch=True))
    modules = [runtime_phases, schedules, *MODULES]
    return PrintedRun(_phases(plan, run.phases), modules, make_optimizer=run.make_optimizer, shape=run.shape)


def printed_run(plan: Plan, functions: Functions) -> PrintedRun:
    """On a network, a script uses torch.optim wherever that has the rule. Other rules are added to `functions`."""
    rule = plan.run.rule
    if rule is None or (plan.data and rule.twin):
        return _by_torch(plan)
    return _by_rule(plan, functions)


def treatment_function(name: str, argument: str, phases: Sequence[Phase], options: Collection[str]) -> str:
    """A function of the gradient, `argument` and the phase; nothing if no phase uses any of the `options`."""
    lines = treatment_lines(phases, options, {option: f"phase.{option}" for option in EQUATIONS})
    return function(name, ["g", argument, "phase"], [*lines, "return g"]) if lines else ""


def all_phases(plans: Sequence[Plan]) -> list[Phase]:
    return [phase for plan in plans for phase in plan.run.phases]
