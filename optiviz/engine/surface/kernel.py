"""A whole step on a surface as one compiled function: gradient, rule and measurements together."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from optiviz.arrays import Value
from optiviz.engine.plan import Plan
from optiviz.engine.stepper import is_on
from optiviz.engine.surface.stop import centre_for
from optiviz.formula.compiler import Compiled, evaluate, for_arrays, for_floats
from optiviz.formula.tree import ONE, ZERO, Node, apply, norm, substitute, variable
from optiviz.optimizers.rule import Rule, Switches
from optiviz.problems.surface.function import Surface
from optiviz.scenario.runs import Phase

MEASURES = ("loss", "distance", "gradient_norm")  # what stopping looks at
_OPTIONS = ("l2", "noise", "clip")
_NOISE_BLOCK = 1024


def _centre_names(surface: Surface) -> list[str]:
    return [f"centre {axis}" for axis in surface.axes]


def _measured(surface: Surface, position: list[Node], has_penalty: bool) -> list[Node]:
    """The measures, the position and the gradient there."""
    place = dict(zip(surface.axes, position))
    gradient = full = [substitute(tree, place) for tree in surface.gradient_trees]
    if has_penalty:
        full = [apply("+", g, apply("*", variable("l2"), w)) for g, w in zip(gradient, position)]
    distance = norm(apply("-", w, variable(centre)) for w, centre in zip(position, _centre_names(surface)))
    return [substitute(surface.tree, place), distance, norm(full), *position, *gradient]


@lru_cache(maxsize=64)
def measurer(surface: Surface, floats: bool) -> Compiled:
    """A function (l2, *centre, *position) -> (*measures, *position, *gradient)."""
    inputs = ["l2", *_centre_names(surface), *surface.axes]
    outputs = _measured(surface, [variable(axis) for axis in surface.axes], has_penalty=True)
    return for_floats(inputs, outputs) if floats else for_arrays(inputs, outputs, surface.axes)


@lru_cache(maxsize=128)
def _compiled(surface: Surface, rule: Rule, switches: Switches, options: tuple[str, ...], floats: bool) -> Compiled:
    axes = surface.axes
    fed = [variable(f"g {axis}") for axis in axes]
    for option, prefix in (("l2", "w"), ("noise", "random draw")):
        if option in options:
            fed = [apply("+", g, apply("*", variable(option), variable(f"{prefix} {a}"))) for g, a in zip(fed, axes)]
    if "clip" in options:
        clip, length = variable("clip"), norm(fed)
        scale = apply("where", apply(">", length, clip), apply("/", clip, length), ONE)
        fed = [apply("*", g, apply("where", apply(">", clip, ZERO), scale, ONE)) for g in fed]
    after = [
        rule.after_update(switches, {name: variable(f"{name} {axis}") for name in ("w", *rule.state)} | {"g": g})
        for g, axis in zip(fed, axes)
    ]
    outputs = _measured(surface, [values["w"] for values in after], "l2" in options)
    outputs += [values[name] for name in rule.state for values in after]
    carried = [f"{name} {axis}" for name in ("w", "g", *rule.state) for axis in axes]
    draws = [f"random draw {axis}" for axis in axes]
    inputs = ["t", *rule.settings, *_OPTIONS, *_centre_names(surface), *draws, *carried]
    return for_floats(inputs, outputs) if floats else for_arrays(inputs, outputs, carried)


class Kernel(NamedTuple):
    """step(t, *arguments, *carried) -> (*measures, *carried), where carried is position, gradient and state."""

    step: Compiled
    arguments: list[Value]  # lr comes first, and the random draws last
    phase: Phase
    ends_at: int
    varies: bool  # whether `refresh` must be called before each step

    def refresh(self, plan: Plan, done: int, lr: Value) -> None:
        if self.phase.schedule:
            self.arguments[0] = self.phase.rate_from(lr, done)
        if is_on(self.phase.noise):
            self.arguments[-len(plan.start) :] = noise_draws(plan, done)


def kernel_after(plan: Plan, done: int, floats: bool) -> Kernel:
    rule, phase = plan.run.rule, plan.run.phase_after(done)
    assert rule is not None
    options = {name: getattr(phase, name) for name in _OPTIONS}
    active = tuple(name for name, value in options.items() if is_on(value))
    settings = [phase.settings[name] for name in rule.settings]
    no_draws = [0.0] * len(plan.start)
    return Kernel(
        _compiled(plan.surface, rule, rule.switches(phase.settings), active, floats),
        [*settings, *options.values(), *centre_for(plan), *no_draws],
        phase,
        min([plan.budget, *(later.at for later in plan.run.phases if later.at > done)]),
        bool(phase.schedule) or "noise" in active,
    )


def initial_state(plan: Plan) -> list[Value]:
    assert plan.run.rule is not None
    values = [evaluate(tree, plan.run.phases[0].settings) for tree in plan.run.rule.initial.values()]
    return [value for value in values for _ in plan.start]


@lru_cache(maxsize=16)
def _noise_block(seed: int, block: int, dimensions: int) -> list[list[float]]:
    return np.random.default_rng([seed, block]).standard_normal((_NOISE_BLOCK, dimensions)).tolist()


def noise_draws(plan: Plan, done: int) -> list[float]:
    """A pure function of the seed and the step, so every run meets the same noise."""
    return _noise_block(plan.seed + plan.lanes[0], done // _NOISE_BLOCK, len(plan.start))[done % _NOISE_BLOCK]
