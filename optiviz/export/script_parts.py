"""Pieces of source for exported scripts."""

import inspect
import keyword
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from optiviz.engine.plan import Plan
from optiviz.engine.stopping import Stop
from optiviz.errors import InputError
from optiviz.formula.compiler import with_products_for_powers
from optiviz.formula.printer import show
from optiviz.formula.tree import Node, variable, walk
from optiviz.optimizers.rule import Rule
from optiviz.optimizers.schedules import scheduled_rate
from optiviz.scenario.code import Attached, Code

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
RULE_DRIVER = """
def by_rule(rule):
    def make(_):
        state = {}
        return lambda w, evaluate, t, settings: rule(w, evaluate(w)[1], t, state, **settings)

    return make
"""
TORCH_DRIVER = """
def by_torch(factory, **options):
    def make(params):
        on_surface = isinstance(params, np.ndarray)
        if on_surface:
            params = [torch.tensor(params[None] if factory is torch.optim.Muon else params, requires_grad=True)]
        others = [p for p in params if p.ndim != 2] if factory is torch.optim.Muon else []
        optimizers = [factory([p for p in params if p.ndim == 2] if others else params, **options)]
        if others:
            shared = {key: optimizers[0].defaults[key] for key in ("lr", "weight_decay")}
            optimizers.append(torch.optim.AdamW(others, **shared))

        def update(w, evaluate, t, settings):
            def closure():
                loss, g = evaluate(params[0].detach().numpy().flatten() if on_surface else None)
                for p, part in zip(params, torch.from_numpy(g).split([p.numel() for p in params])):
                    p.grad = part.view(p.shape)
                return torch.as_tensor(loss)

            closure()
            for optimizer in optimizers:
                for group in optimizer.param_groups:
                    group.update({key: value for key, value in settings.items() if key in group})
                takes_closure = optimizer is optimizers[0] and inspect.signature(optimizer.step).parameters
                optimizer.step(closure) if takes_closure else optimizer.step()
            return params[0].detach().numpy().flatten() if on_surface else None

        return update

    return make
"""


def has_twin(plan: Plan) -> bool:
    """On a network, the script uses torch.optim wherever that has the rule."""
    return bool(plan.data and plan.run.rule and plan.run.rule.twin)


def imports(uses_torch: bool, plans: Sequence[Plan]) -> str:
    modules = ["importlib", "runpy"] * any(plan.has_user_code for plan in plans) + ["inspect"] * uses_torch
    has_schedule = any(phase.schedule for plan in plans for phase in plan.run.phases)
    lines = [f"import {name}" for name in sorted(modules + ["math"] * has_schedule)]
    lines += ["from typing import Any"] * (has_schedule or plans[0].data is not None)
    return "\n".join([*lines, "import numpy as np", *["import torch"] * uses_torch])


def helpers(plans: Sequence[Plan]) -> list[str]:
    has_schedule = any(phase.schedule for plan in plans for phase in plan.run.phases)
    return [inspect.getsource(scheduled_rate)] * has_schedule + [_HELPERS]


def reference(code: Code | Attached) -> str:
    if isinstance(code, Attached):
        raise InputError(f"{code} lives in memory, where a script cannot reach it; give it as FILE.py:name")
    if code.version:
        first, *inner = code.name.split(".")
        return ".".join([f"runpy.run_path({str(Path(code.place).resolve())!r})[{first!r}]", *inner])
    return f"importlib.import_module({code.place!r}).{code.name}"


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


def surface_source(plan: Plan) -> str:
    surface = plan.surface
    lines, (loss, *gradient) = _assignments([surface.tree, *surface.gradient_trees], {}, "a")
    constants = {"START": list(plan.start), "STEPS": plan.budget, "SEED": plan.seed}
    constants |= {"GRADIENT_BELOW": plan.stop.gradient_below, "DIVERGED_ABOVE": Stop(plan.stop).limit}
    body = [
        f"def loss_and_gradient({', '.join(surface.axes)}):",
        *lines,
        f"return {loss}, np.array([{', '.join(gradient)}])",
    ]
    return "\n".join(f"{name} = {value!r}" for name, value in constants.items()) + "\n\n\n" + "\n    ".join(body)


def _safe(name: str) -> str:
    return f"{name}_X" if keyword.iskeyword(name) or name in ("np", "state") else name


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
        lines, (text,) = _assignments([tree], names, "A")
        body += [*lines, f"{_safe(target)} = {text}"]
    if rule.state:
        body.append("state.update({" + ", ".join(f"{name!r}: {_safe(name)}" for name in rule.state) + "})")
    return "\n    ".join([*body, "return w"])


def _factory(plan: Plan) -> Any:
    from optiviz.optimizers.torch_adapter import torch_class

    if isinstance(plan.run.optimizer, str):
        return torch_class(plan.run.rule.twin["name"] if plan.run.rule else plan.run.label)
    try:
        return plan.run.optimizer.resolve()
    except Exception as error:  # loading runs users' code
        raise InputError(f"cannot load {plan.run.optimizer}: {error}") from None


def _options(plan: Plan, settings: dict[str, Any]) -> dict[str, Any]:
    rule = plan.run.rule
    if rule and not has_twin(plan):
        return {_safe(name): value for name, value in settings.items()}
    from optiviz.optimizers.torch_adapter import torch_options, twin_options

    return twin_options(rule, settings) if rule else torch_options(_factory(plan), settings)


def maker(plan: Plan) -> str:
    optimizer = plan.run.optimizer
    if plan.run.rule and not has_twin(plan):
        return f"by_rule({_function_name(plan.run.label)})"
    factory = f"torch.optim.{_factory(plan).__name__}" if isinstance(optimizer, str) else reference(optimizer)
    return f"by_torch({factory}, **{_options(plan, plan.run.phases[0].settings)!r})"


def phases(plan: Plan) -> dict[int, dict[str, Any]]:
    """By the step from which each holds; options that are off are left out."""
    found = {}
    for phase in plan.run.phases:
        if phase.schedule and "lr" not in phase.settings:
            raise InputError(f"give {plan.run.label} an lr, so that the script can schedule it")
        names = ["schedule", "l2", "clip", "noise", *["batch_size", "dropout"] * bool(plan.data)]
        found[phase.at] = {"settings": _options(plan, phase.settings)} | {
            n: getattr(phase, n) for n in names if getattr(phase, n)
        }
    return found
