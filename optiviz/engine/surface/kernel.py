"""A whole step on a surface as one compiled function: gradient, rule and measurements together."""

from collections.abc import Iterable, Sequence
from functools import lru_cache

from optiviz.arrays import Value
from optiviz.engine.plan import Plan
from optiviz.engine.surface.noise import noise_draws
from optiviz.engine.surface.stop import centre_for
from optiviz.engine.treatment import EQUATIONS, active_options
from optiviz.formula.compiler import Compiled, evaluate, for_arrays, for_floats
from optiviz.formula.tree import Node, apply, norm, substitute, variable
from optiviz.optimizers.rule import Rule, Switches
from optiviz.optimizers.schedules import schedule_from
from optiviz.problems.surface.function import Surface

MEASURES = ("loss", "distance", "gradient_norm")  # what stopping looks at
# Each has a space, so that no rule can have it as the name of its state.
_DRAW = "random draw"
_CENTRE = "the centre"


def _for_each_axis(name: str, surface: Surface) -> list[str]:
    return [f"{name} {axis}" for axis in surface.axes]


def _variables(name: str, surface: Surface) -> list[Node]:
    return [variable(each) for each in _for_each_axis(name, surface)]


def _treated(surface: Surface, gradient: list[Node], position: list[Node], options: Iterable[str]) -> list[Node]:
    draws = _variables(_DRAW, surface)
    for option in options:
        length = norm(gradient)
        gradient = [
            substitute(EQUATIONS[option], {"g": g, "w": w, "draw": draw, "length": length})
            for g, w, draw in zip(gradient, position, draws)
        ]
    return gradient


def _measured(surface: Surface, position: list[Node], has_penalty: bool) -> list[Node]:
    """The measures, the position and the gradient there."""
    place = dict(zip(surface.axes, position))
    loss = substitute(surface.tree, place)
    gradient = [substitute(tree, place) for tree in surface.gradient_trees]
    descended = _treated(surface, gradient, position, ["l2"]) if has_penalty else gradient
    offset = [apply("-", w, centre) for w, centre in zip(position, _variables(_CENTRE, surface))]
    return [loss, norm(offset), norm(descended), *position, *gradient]


@lru_cache(maxsize=64)
def measurer(surface: Surface, floats: bool) -> Compiled:
    """A function (l2, *centre, *position) -> (*measures, *position, *gradient)."""
    inputs = ["l2", *_for_each_axis(_CENTRE, surface), *surface.axes]
    outputs = _measured(surface, [variable(axis) for axis in surface.axes], has_penalty=True)
    return for_floats(inputs, outputs) if floats else for_arrays(inputs, outputs, surface.axes)


@lru_cache(maxsize=128)
def _compiled(surface: Surface, rule: Rule, switches: Switches, options: Sequence[str], floats: bool) -> Compiled:
    fed = _treated(surface, _variables("g", surface), _variables("w", surface), options)
    updated = []
    for axis, g in zip(surface.axes, fed):
        before = {name: variable(f"{name} {axis}") for name in ("w", *rule.state)}
        updated.append(rule.after_update(switches, before | {"g": g}))
    position = [after["w"] for after in updated]
    state = [after[name] for name in rule.state for after in updated]
    outputs = [*_measured(surface, position, has_penalty="l2" in options), *state]

    arguments = [*rule.settings, *options, *_for_each_axis(_CENTRE, surface), *_for_each_axis(_DRAW, surface)]
    carried = [each for name in ("w", "g", *rule.state) for each in _for_each_axis(name, surface)]
    inputs = ["t", *arguments, *carried]
    return for_floats(inputs, outputs) if floats else for_arrays(inputs, outputs, carried)


class Kernel:
    """The steps that follow `done` finished ones, until the settings change at `ends_at`.

    step(t, *arguments, *carried) -> (*measures, *carried), where carried is position, gradient and state.
    """

    def __init__(self, plan: Plan, done: int, floats: bool) -> None:
        rule = plan.run.rule
        assert rule is not None
        phase = plan.run.phase_after(done)
        options = active_options(phase)
        self.step = _compiled(plan.surface, rule, rule.switches(phase.settings), tuple(options), floats)
        changes = [later.at for later in plan.run.phases if later.at > done]
        self.ends_at = min([plan.budget, *changes])

        self._dimensions = len(plan.start)
        settings = [phase.settings[name] for name in rule.settings]
        fixed = [*settings, *options.values(), *centre_for(plan)]
        no_draws = [0.0] * self._dimensions
        self.arguments: list[Value] = fixed + no_draws
        self._place_of_lr = list(rule.settings).index("lr")
        self._place_of_draws = slice(len(fixed), None)

        self._base_lr = phase.settings["lr"]
        self.lr = self._base_lr
        self._schedule = schedule_from(phase.schedule) if phase.schedule else None
        self._seed = plan.seed + plan.lanes[0]
        self._has_noise = "noise" in options
        self.varies = self._has_noise or self._schedule is not None

    def refresh(self, done: int) -> None:
        """If the kernel `varies`, this comes before each step."""
        if self._schedule:
            self.lr = self._schedule(self._base_lr, done)
            self.arguments[self._place_of_lr] = self.lr
        if self._has_noise:
            self.arguments[self._place_of_draws] = noise_draws(self._seed, done, self._dimensions)


def initial_state(plan: Plan) -> list[Value]:
    """Each piece of state, once for each axis."""
    assert plan.run.rule is not None
    values = [evaluate(tree, plan.run.phases[0].settings) for tree in plan.run.rule.initial.values()]
    return [value for value in values for _ in plan.start]
