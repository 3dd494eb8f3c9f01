"""Pieces of source for exported scripts."""

import inspect
import keyword
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from optiviz.engine.plan import Plan
from optiviz.engine.stopping import norm_limit
from optiviz.engine.surface.stop import centre_for, tolerance_for
from optiviz.formula.compiler import with_products_for_powers
from optiviz.formula.printer import show
from optiviz.formula.tree import Node, variable, walk
from optiviz.optimizers.rule import Rule
from optiviz.optimizers.schedules import scheduled_rate

_HELPERS = """
def treated(g, phase, draws):
    g = g + phase.get("noise", 0) * draws
    length = np.linalg.norm(g)
    return g * (phase["clip"] / length) if length > phase.get("clip", np.inf) else g


def settings_after(phase, done):
    settings = phase["settings"]
    if "schedule" not in phase:
        return settings
    return settings | {"lr": scheduled_rate(settings["lr"], done, phase["schedule"])}
"""


def imports(uses_torch: bool, plans: Sequence[Plan]) -> str:
    modules: set[str] = set()
    names: list[str] = []
    if uses_torch:
        modules.add("random")
        names.append("from collections.abc import Callable, Mapping, Sequence")
    if any(plan.has_user_code for plan in plans):
        modules |= {"copy", "importlib", "runpy", "sys"}
        names.append("from pathlib import Path")
    if _has_schedule(plans):
        modules.add("math")
    if uses_torch or _has_schedule(plans):
        names.append("from typing import Any")
    libraries = ["import numpy as np", "import torch"] if uses_torch else ["import numpy as np"]
    return "\n".join([*(f"import {name}" for name in sorted(modules)), *names, *libraries])


def _has_schedule(plans: Sequence[Plan]) -> bool:
    return any(phase.schedule for plan in plans for phase in plan.run.phases)


def helpers(plans: Sequence[Plan]) -> list[str]:
    return [inspect.getsource(scheduled_rate), _HELPERS] if _has_schedule(plans) else [_HELPERS]


def _assignments(results: list[Node], names: dict[Node, str], prefix: str) -> tuple[list[str], list[str]]:
    """Lines that name whatever is used twice, and then the text of each result."""
    results, names = [with_products_for_powers(tree) for tree in results], dict(names)
    uses, lines = Counter(arg for node in walk(*results) for arg in node.args), list[str]()
    size: dict[Node, int] = {}
    for node in walk(*results):
        size[node] = 1 + sum(size[arg] for arg in node.args)
        if node.args and ((uses[node] > 1 and size[node] > 3) or size[node] > 40):
            lines.append(f"{prefix}{len(lines) + 1} = {show(node, names, python=True)}")
            names[node], size[node] = f"{prefix}{len(lines)}", 1
    return lines, [show(tree, names, python=True) for tree in results]


def limit_constants(plan: Plan) -> dict[str, float | bool]:
    return {"DIVERGED_ABOVE": norm_limit(plan.stop), "LIMIT_IS_STRICT": plan.stop.diverged_above is not None}


def surface_source(plan: Plan) -> str:
    surface = plan.surface
    lines, (loss, *gradient) = _assignments([surface.tree, *surface.gradient_trees], {}, "a")
    constants = {"START": list(plan.start), "STEPS": plan.budget, "SEED": plan.seed}
    constants |= {"GRADIENT_BELOW": tolerance_for(plan), "CENTRE": list(centre_for(plan)), **limit_constants(plan)}
    body = [
        f"def loss_and_gradient({', '.join(surface.axes)}):",
        *lines,
        f"return {loss}, np.array([{', '.join(gradient)}])",
    ]
    return "\n".join(f"{name} = {value!r}" for name, value in constants.items()) + "\n\n\n" + "\n    ".join(body)


def _safe(name: str) -> str:
    return f"_{name}_" if keyword.iskeyword(name) or name in ("np", "state") else name


def _function_name(label: str) -> str:
    return label.replace("-", "X") + "_rule"


def rule_source(label: str, rule: Rule) -> str:
    names = {
        variable(name): _safe(name) for name in (*rule.settings, *rule.state, *(line.target for line in rule.lines))
    }
    body = [f"def {_function_name(label)}({', '.join(['w', 'g', 't', 'state', *map(_safe, rule.settings)])}):"]
    body += [
        f"{_safe(name)} = state.get({name!r}, {show(tree, names, python=True)} + 0 * w)"
        for name, tree in rule.initial.items()
    ]
    for target, tree in rule.lines:
        lines, (text,) = _assignments([tree], names, "_a")
        body += [*lines, f"{_safe(target)} = {text}"]
    if rule.state:
        body.append("state.update({" + ", ".join(f"{name!r}: {_safe(name)}" for name in rule.state) + "})")
    return "\n    ".join([*body, "return w"])


def rule_maker(plan: Plan) -> str:
    function = _function_name(plan.run.label)
    return f"lambda params: ByRule(params, {function})" if plan.data else f"by_rule({function})"


def rule_phases(plan: Plan) -> dict[int, dict[str, Any]]:
    return {
        phase.at: {"settings": {_safe(name): value for name, value in phase.settings.items()}}
        for phase in plan.run.phases
    }


def with_options(plan: Plan, of_the_optimizer: Mapping[int, dict[str, Any]]) -> dict[int, dict[str, Any]]:
    """The phases, by the step from which each holds; options that are off are left out."""
    names = ["schedule", "l2", "clip", "noise", "batch_size"] if plan.data else ["schedule", "l2", "clip", "noise"]
    phases = {}
    for phase in plan.run.phases:
        options = {name: getattr(phase, name) for name in names if getattr(phase, name)}
        if plan.data and phase.sets_dropout:
            options["dropout"] = phase.dropout
        phases[phase.at] = of_the_optimizer[phase.at] | options
    return phases
