"""Works one update through its rule's equations again, keeping every intermediate value."""

from collections.abc import Mapping

import numpy as np

from optiviz.arrays import Array, Value
from optiviz.engine.stepper import Update
from optiviz.formula.calculus import folded
from optiviz.formula.compiler import evaluate
from optiviz.formula.tree import Node, apply, constant, substitute
from optiviz.optimizers.rule import Equation, Rule


class Arithmetic:
    def __init__(self, rule: Rule, update: Update) -> None:
        self.rule, self.update = rule, update
        settings = update.phase.settings
        self.switches = rule.switches(settings)
        # Branches that depend only on the step, such as a first step's, are already decided.
        this_step = {"t": constant(update.t)}
        self.equations = [Equation(target, _decided(tree, this_step)) for target, tree in rule.active(self.switches)]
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
        rule, given, update, after = self.rule, self.given, self.update, self.stages[-1]
        scales = [name for name in rule.state if name != rule.momentum_state and rule.rate_tree]
        pinned = {name: after[name] for name in scales}

        def step(**changed: Value) -> Array:
            return self._work(given | changed, pinned)[-1]["w"] - given["w"]

        no_decay = {"weight_decay": 0.0, "g": given["g"] - update.clip_scale * update.phase.l2 * given["w"]}
        undecayed = step(**no_decay)
        fresh = step(**no_decay, **{rule.momentum_state: 0.0}) if rule.momentum_state else undecayed
        parts = {"gradient": fresh}
        if rule.momentum_state in rule.live_state(self.switches):
            parts["momentum"] = undecayed - fresh
        if update.phase.l2 or given.get("weight_decay"):
            parts["decay"] = after["w"] - given["w"] - undecayed
        return parts


def _decided(tree: Node, known: Mapping[str, Node]) -> Node:
    def build(op: str, *args: Node) -> Node:
        if op == "where" and (test := substitute(args[0], known, folded)).op == "number":
            return args[1] if test.value else args[2]
        return apply(op, *args)

    return substitute(tree, {}, build)
