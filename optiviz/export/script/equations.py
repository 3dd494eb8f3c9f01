"""Prints as Python what a scenario has as equations: the surface, the rules and the treatment of the gradient."""

import builtins
import keyword
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from optiviz.arrays import Value
from optiviz.engine.surface import noise
from optiviz.engine.treatment import EQUATIONS, active_options
from optiviz.export.script import runtime
from optiviz.export.script.runtime import textbook
from optiviz.export.script.syntax import call, function, literals
from optiviz.formula.compiler import evaluate, with_products_for_powers
from optiviz.formula.printer import show
from optiviz.formula.tree import ZERO, Node, names_in, variable, walk, with_branches_taken
from optiviz.optimizers import schedules
from optiviz.optimizers.equations import GIVEN, Equation
from optiviz.optimizers.rule import Rule
from optiviz.problems.surface.function import Surface
from optiviz.scenario.runs import Phase

# Sizes of a part of a formula, in nodes.
_SMALL_ENOUGH_TO_REPEAT = 3
_MOST_ON_A_LINE = 40

# What a script may use beside a rule's equations.
_TAKEN = {
    *keyword.kwlist,
    *dir(builtins),
    *runtime.__all__,
    *vars(textbook),
    *vars(schedules),
    *vars(noise),
    *textbook.descend.__code__.co_varnames,
    *EQUATIONS,
    *("length", "schedule", "base_lr", "state"),
} - set(GIVEN)


def python_name(name: str) -> str:
    """For a rule, or for a name in one. None of those begins with an underscore."""
    name = name.replace("-", "_")
    return f"_{name}_" if name in _TAKEN else name


class _Printer:
    """Prints trees, with `lines` before them that name whatever is long or used twice.

    `arrays` are the variables that may hold arrays.
    """

    def __init__(self, trees: Sequence[Node], names: Mapping[Node, str], arrays: set[str], prefix: str) -> None:
        trees = [with_products_for_powers(tree) for tree in trees]
        self.lines: list[str] = []
        self._instead = dict(names)
        self._conditionals: dict[Node, str] = {}
        uses = Counter(arg for node in walk(*trees) for arg in node.args)
        size: dict[Node, int] = {}
        for node in walk(*trees):
            if node.op == "where":
                self._prefer_a_conditional(node, arrays)
            size[node] = 1 + sum(size[arg] for arg in node.args)
            largest = _SMALL_ENOUGH_TO_REPEAT if uses[node] > 1 else _MOST_ON_A_LINE
            if size[node] > largest:
                self._name(node, f"{prefix}{len(self.lines) + 1}")
                size[node] = 1
        self.results = [self._whole(tree) for tree in trees]

    def _part(self, node: Node) -> str:
        return show(node, self._instead, python=True)

    def _whole(self, node: Node) -> str:
        return self._conditionals.get(node) or self._part(node)

    def _name(self, node: Node, name: str) -> None:
        self.lines.append(f"{name} = {self._whole(node)}")
        self._conditionals.pop(node, None)
        self._instead[node] = name

    def _prefer_a_conditional(self, node: Node, arrays: set[str]) -> None:
        """np.where works out both branches, and Python's own floats raise if one of them divides by zero."""
        condition, if_true, if_false = node.args
        if names_in(condition).isdisjoint(arrays):
            self._conditionals[node] = f"{self._part(if_true)} if {self._part(condition)} else {self._part(if_false)}"
            self._instead[node] = f"({self._conditionals[node]})"


def loss_function(surface: Surface, name: str = "loss") -> str:
    printer = _Printer([surface.tree], {}, arrays=set(surface.axes), prefix="a")
    (loss,) = printer.results
    return function(name, surface.axes, [*printer.lines, f"return {loss}"])


def gradient_function(surface: Surface) -> str:
    printer = _Printer(surface.gradient_trees, {}, arrays=set(surface.axes), prefix="a")
    return function("gradient", surface.axes, [*printer.lines, f"return np.array([{', '.join(printer.results)}])"])


def _with_branches_decided(tree: Node, stages: Sequence[Mapping[str, Value]]) -> Node:
    """Each `where` whose condition has the same answer under the values of every stage becomes that branch."""

    def answer(condition: Node) -> bool | None:
        if not all(names_in(condition) <= stage.keys() for stage in stages):
            return None
        answers = {bool(evaluate(condition, stage)) for stage in stages}
        return answers.pop() if len(answers) == 1 else None

    return with_branches_taken(tree, answer)


def _leading_to_w(equations: Sequence[Equation]) -> list[Equation]:
    needed = {"w"}
    while True:
        kept = [equation for equation in equations if equation.target in needed]
        read = names_in(*(equation.tree for equation in kept))
        if read <= needed:
            return kept
        needed |= read


def _as_they_run(rule: Rule, phases: Sequence[Phase]) -> list[Equation]:
    """Without the terms, branches and lines that these settings never use."""
    first, *later = [rule.switches(phase.settings) for phase in phases]
    throughout = tuple(switch for switch in first if all(switch in switches for switches in later))
    stages = [dict(phase.settings) for phase in phases]
    for stage in stages:
        del stage["lr"]  # a schedule may change it at any step
    decided = [Equation(target, _with_branches_decided(tree, stages)) for target, tree in rule.active(throughout)]
    return _leading_to_w([equation for equation in decided if equation.tree is not variable(equation.target)])


class PrintedRule:
    """A rule as one run uses it. Settings and state are under their own names, and `lines` under Python's."""

    def __init__(self, rule: Rule, phases: Sequence[Phase]) -> None:
        equations = _as_they_run(rule, phases)
        read = names_in(*(equation.tree for equation in equations))
        self._initial = {name: tree for name, tree in rule.initial.items() if name in read}
        self.state = list(self._initial)
        self.settings = [name for name in rule.settings if name in read | names_in(*self._initial.values())]
        self.reads_the_step = "t" in read
        self.is_scheduled = "lr" in read and any(phase.schedule for phase in phases)
        names = [*self.settings, *self.state, *(equation.target for equation in equations)]
        self._names = {variable(name): python_name(name) for name in names}
        self.lines = []
        arrays = {"w", "g", *self.state}
        for target, tree in equations:
            printer = _Printer([tree], self._names, arrays, prefix="_a")
            (value,) = printer.results
            self.lines += [*printer.lines, f"{python_name(target)} = {value}"]
            if names_in(tree) & arrays:
                arrays.add(target)

    def initial_state(self, lr: str = "lr") -> dict[str, str]:
        """By Python's names. `lr` is the name of the rate at the start."""
        names = self._names | {variable("lr"): lr}
        values = {}
        for name, tree in self._initial.items():
            value = show(tree, names, python=True)
            values[python_name(name)] = "np.zeros_like(w)" if tree is ZERO else f"np.full_like(w, {value})"
        return values

    def settings_in(self, phase: Phase) -> dict[str, Any]:
        """By Python's names."""
        return {python_name(name): phase.settings[name] for name in self.settings}


def options_used(phases: Iterable[Phase]) -> list[str]:
    """Of the penalty, noise and clipping."""
    used = {option for phase in phases for option in active_options(phase)}
    return [option for option in EQUATIONS if option in used]


def treatment_lines(phases: Sequence[Phase], options: Collection[str], names: Mapping[str, str]) -> list[str]:
    """For those of the `options` that the phases use. `names` has the text for any name that is not itself."""
    stages = [{option: getattr(phase, option) for option in EQUATIONS} for phase in phases]
    instead = {variable(name): text for name, text in names.items()}
    lines = []
    for option in options_used(phases):
        if option in options:
            tree = _with_branches_decided(EQUATIONS[option], stages)
            if "length" in names_in(tree):
                lines.append("length = np.linalg.norm(g)")
            lines.append(f"g = {show(tree, instead, python=True)}")
    return lines


def schedule_call(table: Mapping[str, Any] | None) -> str:
    if table is None:
        return call(schedules.constant.__name__)
    builder = schedules.BUILDERS[table["kind"]]
    schedule = call(builder.__name__, **literals(schedules.settings_of(table)))
    if table["warmup"]:
        return call(schedules.warmed_up.__name__, schedule, warmup=repr(table["warmup"]))
    return schedule
