"""An update rule: settings, state and equations, checked and ready to compile."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np

from optiviz.arrays import Array, Value
from optiviz.errors import InputError, unknown
from optiviz.formula.calculus import folded
from optiviz.formula.compiler import Compiled, evaluate, for_arrays
from optiviz.formula.functions import RESERVED
from optiviz.formula.parser import parse
from optiviz.formula.printer import show
from optiviz.formula.tree import Node, constant, names_in, substitute, variable
from optiviz.optimizers.equations import GIVEN, Equation, EquationReader

# The settings whose value removes terms or picks branches: those that are zero, and the switches.
Switches = tuple[tuple[str, float], ...]

_USUAL_LR = 0.01


@dataclass(eq=False)
class Rule:
    settings: Mapping[str, float | bool]
    state: Mapping[str, float | str]
    equations: str
    summary: str = ""
    citation: str = ""
    momentum_state: str = ""
    effective_rate: str = ""
    twin: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.settings = {"lr": _USUAL_LR, **self.settings}
        self._check_names()
        self.initial = {name: parse(str(value), self.settings) for name, value in self.state.items()}
        reader = EquationReader(self.settings, self.state)
        self.lines = reader.equations(self.equations)
        self.rate_tree = reader.formula(self.effective_rate) if self.effective_rate else None

    def _check_names(self) -> None:
        taken = {*GIVEN, *RESERVED}
        for name in (*self.settings, *self.state):
            if name in taken or not re.fullmatch("[a-z][a-z0-9_]*", name):
                raise InputError(f"'{name}' cannot name a setting or state: use a new lower-case word")
            taken.add(name)
        if self.momentum_state and self.momentum_state not in self.state:
            raise InputError("momentum_state: " + unknown("state", self.momentum_state, self.state))

    def __deepcopy__(self, memo: object) -> "Rule":
        return self  # it never changes, and its trees are known by identity

    def switches(self, settings: Mapping[str, Value]) -> Switches:
        return tuple(
            (name, float(settings[name])) for name in self.settings if name != "lr" and _is_a_switch(settings[name])
        )

    def active(self, switches: Switches) -> list[Equation]:
        """The equations as they run: without the terms and lines that these settings turn off."""
        lines = [Equation(target, _switched(tree, switches)) for target, tree in self.lines]
        return [line for line in lines if line.tree is not variable(line.target)]

    def live_state(self, switches: Switches) -> list[str]:
        lines = self.active(switches)
        used = names_in(*(line.tree for line in lines)) | {line.target for line in lines}
        return [name for name in self.state if name in used]

    def after_update(self, switches: Switches, inputs: Mapping[str, Node]) -> dict[str, Node]:
        """One tree for w and for each piece of state after an update, with `inputs` put in."""
        values = dict(inputs)
        for target, tree in self.active(switches):
            values[target] = substitute(tree, values)
        return {name: values.get(name, variable(name)) for name in ("w", *self.state)}

    def as_table(self, settings: Mapping[str, Value]) -> dict[str, Any]:
        """A [rule.NAME] table for the rule as it runs with these settings."""
        switches = self.switches(settings)
        lines = self.active(switches)
        state = self.live_state(switches)
        used = names_in(*(line.tree for line in lines)) | names_in(*(self.initial[name] for name in state))
        table: dict[str, Any] = {
            "settings": {name: value for name, value in settings.items() if name in used},
            "state": {name: self.state[name] for name in state},
            "equations": "".join(f"{target} = {show(tree)}\n" for target, tree in lines),
        }
        if self.momentum_state in state:
            table["momentum_state"] = self.momentum_state
        if self.rate_tree:
            table["effective_rate"] = show(_switched(self.rate_tree, switches))
        return table

    def initial_state(self, settings: Mapping[str, Value], like: Array) -> list[Array]:
        return [np.full_like(like, evaluate(tree, settings)) for tree in self.initial.values()]


def _is_a_switch(value: Value) -> bool:
    """An array, as in a sweep, never is."""
    return np.ndim(value) == 0 and (isinstance(value, bool) or not value)


def _switched(tree: Node, switches: Switches) -> Node:
    return substitute(tree, {name: constant(value) for name, value in switches}, folded)


@lru_cache(maxsize=128)
def array_update(rule: Rule, switches: Switches, dtype: str) -> Compiled:
    """A function (t, *settings, w, g, *state) -> (w, *state) that leaves its arguments unchanged."""
    arrays = ["w", "g", *rule.state]
    outputs = list(rule.after_update(switches, {}).values())
    return for_arrays(["t", *rule.settings, *arrays], outputs, arrays, dtype)
