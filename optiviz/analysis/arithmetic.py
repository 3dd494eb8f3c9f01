"""Works one update through its rule's equations again, keeping every intermediate value."""

from collections.abc import Mapping

import numpy as np

from optiviz.arrays import Array, Value
from optiviz.engine.stepper import Update
from optiviz.formula.calculus import folded
from optiviz.formula.compiler import evaluate
from optiviz.formula.tree import Node, constant, names_in, substitute, with_branches_taken
from optiviz.optimizers.behaviour import behaviour_of
from optiviz.optimizers.equations import Equation
from optiviz.optimizers.rule import Rule


class Arithmetic:
    def __init__(self, rule: Rule, update: Update) -> None:
        self.rule = rule
        self.update = update
        switches = rule.switches(update.phase.settings)
        equations = _with_branches_decided(rule.active(switches), update)
        # State that only tells the first update from the rest is left out where no equation reads it.
        unread = rule.twin.get("made", {}).keys() - names_in(*(equation.tree for equation in equations))
        self.equations = [equation for equation in equations if equation.target not in unread]
        self.state_in_use = [name for name in rule.live_state(switches) if name not in unread]
        self.before = _inputs(rule, update)
        self.stages = self._work(self.before, pinned={})
        self.after = self.stages[-1]

    def _work(self, given: Mapping[str, Value], pinned: Mapping[str, Value]) -> list[dict[str, Value]]:
        """The values before the first equation, and after each. An equation for a pinned name gives that value."""
        stages = [dict(given)]
        for target, tree in self.equations:
            value = pinned[target] if target in pinned else evaluate(tree, stages[-1])
            stages.append(stages[-1] | {target: value})
        return stages

    @property
    def step(self) -> Array:
        return self.after["w"] - self.before["w"]

    def effective_rate(self) -> Array:
        """The rule's own formula for it, or else the step's size over the gradient's."""
        if not self.rule.rate_tree:
            return np.abs(self.step / self.before["g"])
        switched_off = {line.target: np.nan for line in self.rule.lines}
        rate = evaluate(self.rule.rate_tree, switched_off | self.after)
        return np.broadcast_to(rate, self.before["w"].shape)

    def pulls(self) -> dict[str, Array]:
        """The step in parts that add up to it, each found by taking one cause away while the scale is held."""
        phase = self.update.phase
        behaviour = behaviour_of(self.rule, phase.settings)
        scales = {name: self.after[name] for name in behaviour.scales}

        def step_with(changes: Mapping[str, Value]) -> Array:
            before = {**self.before, **changes}
            *_, after = self._work(before, pinned=scales)
            return after["w"] - before["w"]

        penalty = self.update.clip_scale * phase.l2 * self.before["w"]
        no_decay = {"g": self.before["g"] - penalty}
        if behaviour.decays:
            no_decay["w"] = np.zeros_like(self.before["w"])
        no_momentum = dict.fromkeys(behaviour.momentum, 0.0)
        undecayed = step_with(no_decay)
        parts = {"gradient": step_with(no_decay | no_momentum)}
        if behaviour.momentum:
            parts["momentum"] = undecayed - parts["gradient"]
        if phase.l2 or behaviour.decays:
            parts["decay"] = self.step - undecayed
        return parts


def _inputs(rule: Rule, update: Update) -> dict[str, Value]:
    """Everything that the equations read, in double precision."""
    settings = update.phase.settings
    # torch makes its state at the first update, so before it there is none to read.
    initial_state = dict(zip(rule.state, rule.initial_state(settings, update.weights)))
    state = {name: np.asarray(value, float) for name, value in (initial_state | update.state).items()}
    return {
        **state,
        **settings,
        "t": float(update.t),
        "lr": update.lr,
        "w": update.weights.astype(float),
        "g": update.fed.astype(float),
    }


def _with_branches_decided(equations: list[Equation], update: Update) -> list[Equation]:
    """Those branches that depend only on the step or on the settings. A schedule may have changed the rate."""
    known = {name: constant(value) for name, value in update.phase.settings.items() if name != "lr"}
    known["t"] = constant(update.t)

    def answer(condition: Node) -> bool | None:
        test = substitute(condition, known, folded)
        return bool(test.value) if test.op == "number" else None

    return [Equation(target, with_branches_taken(tree, answer)) for target, tree in equations]
