"""Works one update through its rule's equations again, keeping every intermediate value."""

from collections.abc import Mapping

import numpy as np

from optiviz.arrays import Array, Value
from optiviz.engine.stepper import Update
from optiviz.formula.calculus import folded
from optiviz.formula.compiler import evaluate
from optiviz.formula.tree import Node, apply, constant, names_in, substitute
from optiviz.optimizers.behaviour import behaviour_of
from optiviz.optimizers.equations import Equation
from optiviz.optimizers.rule import Rule


class Arithmetic:
    def __init__(self, rule: Rule, update: Update) -> None:
        self.rule, self.update = rule, update
        settings = update.phase.settings
        self.switches = rule.switches(settings)
        # Branches that depend only on the step or on the settings are already decided.
        known = {name: constant(value) for name, value in settings.items() if name != "lr"} | {"t": constant(update.t)}
        equations = [Equation(target, _decided(tree, known)) for target, tree in rule.active(self.switches)]
        unread = rule.twin.get("made", {}).keys() - names_in(*(tree for _, tree in equations))
        self.equations = [equation for equation in equations if equation.target not in unread]
        self.state_in_use = [name for name in rule.live_state(self.switches) if name not in unread]
        # torch makes its state at the first update, so before it there is none to read.
        state = dict(zip(rule.state, rule.initial_state(settings, update.weights))) | update.state
        self.given: dict[str, Value] = {name: np.asarray(value, float) for name, value in state.items()}
        self.given |= settings | {"t": float(update.t), "lr": update.lr}
        self.given |= {"w": update.weights.astype(float), "g": update.fed.astype(float)}
        self.stages = self._work(self.given, {})

    def _work(self, given: Mapping[str, Value], pinned: Mapping[str, Value]) -> list[dict[str, Value]]:
        """The values before the first equation, and after each."""
        stages = [dict(given)]
        for target, tree in self.equations:
            stages.append(stages[-1] | {target: pinned[target] if target in pinned else evaluate(tree, stages[-1])})
        return stages

    def effective_rate(self) -> Array:
        """The rule's own formula for it, or else the step's size over the gradient's."""
        after = self.stages[-1]
        if self.rule.rate_tree:
            return np.broadcast_to(evaluate(self.rule.rate_tree, self._all_names(after)), self.given["w"].shape)
        return np.abs((after["w"] - self.given["w"]) / self.given["g"])

    def _all_names(self, after: Mapping[str, Value]) -> dict[str, Value]:
        return {line.target: np.nan for line in self.rule.lines} | dict(after)

    def pulls(self) -> dict[str, Array]:
        """The step in parts that add up to it, each found by taking one cause away while the scale is held."""
        given, update, after = self.given, self.update, self.stages[-1]
        behaviour = behaviour_of(self.rule, update.phase.settings)
        pinned = {name: after[name] for name in behaviour.scales}

        def step(changed: Mapping[str, Value]) -> Array:
            values = {**given, **changed}
            return self._work(values, pinned)[-1]["w"] - values["w"]

        no_decay = {"g": given["g"] - update.clip_scale * update.phase.l2 * given["w"]}
        if behaviour.decays:
            no_decay["w"] = np.zeros_like(given["w"])
        undecayed = step(no_decay)
        parts = {"gradient": step(no_decay | dict.fromkeys(behaviour.momentum, 0.0))}
        if behaviour.momentum:
            parts["momentum"] = undecayed - parts["gradient"]
        if update.phase.l2 or behaviour.decays:
            parts["decay"] = after["w"] - given["w"] - undecayed
        return parts


def _decided(tree: Node, known: Mapping[str, Node]) -> Node:
    def build(op: str, *args: Node) -> Node:
        if op == "where" and (test := substitute(args[0], known, folded)).op == "number":
            return args[1] if test.value else args[2]
        return apply(op, *args)

    return substitute(tree, {}, build)
