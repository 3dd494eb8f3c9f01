"""Rules on a surface, each as the loop that a textbook would print."""

import inspect
from collections.abc import Mapping, Sequence
from itertools import pairwise
from textwrap import dedent, indent

import numpy as np

from optiviz.engine.plan import Plan
from optiviz.engine.stopping import limit_for
from optiviz.engine.surface.stepper import SurfaceStepper
from optiviz.engine.surface.stop import centre_for, tolerance_for
from optiviz.export.script.draft import Draft
from optiviz.export.script.equations import (
    PrintedRule,
    gradient_function,
    loss_function,
    options_used,
    python_name,
    schedule_call,
    treatment_lines,
)
from optiviz.export.script.runtime import textbook
from optiviz.export.script.syntax import Functions, assignments, blocks, call, indented, literals
from optiviz.optimizers import schedules
from optiviz.record.outcome import DIVERGED
from optiviz.scenario.runs import Phase


def _ends_plainly(plan: Plan) -> bool:
    """Whether the run diverges as soon as it is out of bounds, which is all that the short loop knows.

    Not so if it passes the limit on its way to a far minimum, starts beyond it, or meets a point with no gradient.
    Nor if its rule gives no number, for which the short loop's plain floats might raise.
    """
    with np.errstate(all="ignore"):
        stepper = SurfaceStepper(plan)
        pieces = [stepper.begin()]
        while not stepper.finished:
            pieces.append(stepper.advance(plan.budget))
        figures = dict(zip(stepper.columns, np.concatenate(pieces)[:, 0].T))
        offsets = [figures[axis] - centre for axis, centre in zip(plan.surface.axes, centre_for(plan))]
        distance = np.linalg.norm(offsets, axis=0)
        is_in_bounds = stepper.stop.is_in_bounds(figures["loss"], distance, figures["gradient_norm"])
    if not np.isfinite(stepper.weights()).all():
        return False
    (outcome,) = stepper.outcomes
    if outcome and outcome.code == DIVERGED:
        is_in_bounds = is_in_bounds[: outcome.last]
    return bool(is_in_bounds.all())


def suits(plan: Plan) -> bool:
    """The short loop tests and updates with one gradient, so its penalty cannot change between the two."""
    if plan.data or plan.run.rule is None:
        return False
    penalties = {phase.l2 for phase in plan.run.phases}
    return len(penalties) == 1 and _ends_plainly(plan)


def _filled(slots: Mapping[str, list[str]]) -> list[str]:
    """The body of `textbook.descend`, with these lines in place of its comments."""
    _, *body = inspect.getsource(textbook.descend).splitlines()
    lines = []
    for line in dedent("\n".join(body)).splitlines():
        if line.strip() in slots:
            margin = line.removesuffix(line.strip())
            lines += [indent(each, margin) for each in slots[line.strip()]]
        else:
            lines.append(line)
    return lines


class _Loop:
    """One run: the body of its loop, and the values that this begins with."""

    def __init__(self, name: str, plan: Plan) -> None:
        assert plan.run.rule is not None
        self._phases = [phase for phase in plan.run.phases if phase.at < plan.budget]
        self._rule = PrintedRule(plan.run.rule, self._phases)
        self._is_users_rule = bool(plan.run.rule_json)
        self._lr = "base_lr" if self._rule.is_scheduled else "lr"
        self.label = python_name(plan.run.label)
        self.name = repr(name)
        self.settings = self._settings_in(self._phases[0])
        self.has_noise = "noise" in self.settings
        slots = {
            "# <state>": assignments(self._rule.initial_state(self._lr)),
            "# <penalty>": treatment_lines(self._phases, ["l2"], {}),
            "# <update>": self._update(),
        }
        self.body = _filled(slots)

    def _settings_in(self, phase: Phase) -> dict[str, str]:
        own = literals(self._rule.settings_in(phase))
        settings = {self._lr if name == "lr" else name: value for name, value in own.items()}
        if self._rule.is_scheduled:
            settings["schedule"] = schedule_call(phase.schedule)
        return settings | literals({option: getattr(phase, option) for option in options_used(self._phases)})

    def _changes(self) -> list[str]:
        lines = []
        for earlier, phase in pairwise(self._phases):
            before = self._settings_in(earlier)
            changed = {name: value for name, value in self._settings_in(phase).items() if value != before[name]}
            if changed:
                lines += [f"if t == {phase.at + 1}:", *indented(assignments(changed))]
        return lines

    def _update(self) -> list[str]:
        lines = self._changes()
        if self._rule.is_scheduled:
            lines.append("lr = schedule(base_lr, t - 1)")
        lines += treatment_lines(self._phases, ["noise", "clip"], {"draw": "random_draw(t)"})
        if self._is_users_rule and self._rule.reads_the_step:
            lines.append("t = np.float64(t)  # so that dividing by 0, or a huge power, gives inf and does not raise")
        return lines + self._rule.lines


def _problem(plan: Plan, has_noise: bool) -> str:
    limit = limit_for(plan.stop)
    constants = literals(
        {
            "START": list(plan.start),
            "STEPS": plan.budget,
            "GRADIENT_BELOW": tolerance_for(plan),
            "DIVERGED_ABOVE": limit.norm,
        }
    )
    constants["CENTRE"] = repr(list(centre_for(plan))) if limit.is_strict else "START"
    if has_noise:
        constants["SEED"] = repr(plan.seed)
    return blocks("\n".join(assignments(constants)), loss_function(plan.surface), gradient_function(plan.surface))


def draft(names: Sequence[str], plans: Sequence[Plan]) -> Draft:
    """For plans that the short loop `suits`. A single run is written out flat."""
    loops = [_Loop(name, plan) for name, plan in zip(names, plans)]
    functions = Functions()
    if len(loops) == 1:
        (loop,) = loops
        settings = assignments({"name": loop.name} | loop.settings)
        runs = ["", *settings, "", *loop.body]
    else:
        runs = []
        for loop in loops:
            function = functions.add(loop.label, ["name", *loop.settings], loop.body)
            runs.append(call(function, loop.name, **loop.settings))
    head = _problem(plans[0], has_noise=any(loop.has_noise for loop in loops))
    return Draft(blocks(*functions.sources), "\n".join(runs), [textbook, schedules], head)
