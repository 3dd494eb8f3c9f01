"""Compiles checked trees to Python functions of floats or of arrays.

No text of the user's reaches the generated source: names become positions, numbers become literals.
Floats and arrays give the same bits, and neither raises; callers silence NumPy's warnings.
"""

import math
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

import numpy as np

from optiviz.arrays import Value
from optiviz.formula.functions import FUNCTIONS
from optiviz.formula.tree import ARITHMETIC, COMPARISONS, Node, apply, chained, substitute, walk

Compiled = Callable[..., tuple[Value, ...]]

_POWERS_AS_PRODUCTS = range(2, 9)
_COMMUTATIVE = ("+", "*")
_CALLED_AS = {"^": "power", "/": "divide"}
_FLOAT_FORMS = {
    "/": "{0} / {1} if {1} else float(divide({0}, {1}))",
    "sqrt": "float_sqrt({0}) if {0} >= 0 else nan",
    "abs": "float_abs({0})",
    "where": "{1} if {0} else {2}",
}
_FUNCTIONS = {name: getattr(np, function.numpy_name) for name, function in FUNCTIONS.items()}
_OPERATIONS = _FUNCTIONS | {
    "+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide, "^": np.power, "neg": np.negative,
    "<": np.less, "<=": np.less_equal, ">": np.greater, ">=": np.greater_equal, "==": np.equal, "!=": np.not_equal,
}  # fmt: skip
_NAMESPACE = _FUNCTIONS | {
    "power": np.power,
    "divide": np.divide,
    "full_like": np.full_like,
    "float_sqrt": math.sqrt,
    "float_abs": abs,
    "float": float,
    "nan": math.nan,
    "inf": math.inf,
    "__builtins__": {"__import__": __import__},
}


def with_products_for_powers(root: Node) -> Node:
    """Small whole powers as products, which are faster and round alike on every processor."""

    def build(op: str, *args: Node) -> Node:
        if op == "^":
            base, exponent = args
            if exponent.op == "number" and exponent.value in _POWERS_AS_PRODUCTS:
                return chained("*", [base] * int(exponent.value))
        return apply(op, *args)

    return substitute(root, {}, build)


def for_floats(inputs: Sequence[str], outputs: Sequence[Node]) -> Compiled:
    return _Writer(inputs, outputs, is_for_floats=True).compiled()


def for_arrays(
    inputs: Sequence[str], outputs: Sequence[Node], arrays: Collection[str] = (), dtype: Any = None
) -> Compiled:
    """The inputs named in `arrays` must share one shape, which every output then has; temporaries are reused.

    With `dtype`, other values are worked out in float64 and cast where they meet those arrays.
    """
    cast = np.dtype(dtype).type if dtype else None
    return _Writer(inputs, outputs, arrays=arrays, cast=cast).compiled()


def evaluate(root: Node, values: Mapping[str, Value]) -> Value:
    """One tree's value, for work that is not repeated enough to be worth compiling."""
    found: dict[Node, Value] = {}
    with np.errstate(all="ignore"):
        for node in walk(root):
            if node.args:
                found[node] = _OPERATIONS[node.op](*(found[arg] for arg in node.args))
            else:
                found[node] = values[node.name] if node.name else node.value
    return found[root]


def _expression(op: str, args: Sequence[str], is_for_floats: bool) -> str:
    if is_for_floats and op in _FLOAT_FORMS:
        return _FLOAT_FORMS[op].format(*args)
    if op == "neg":
        return f"-{args[0]}"
    if op in ("+", "-", "*", *COMPARISONS):
        return f" {op} ".join(args)
    # NumPy's functions serve floats too, since the math module's can differ in the last bit.
    call = f"{_CALLED_AS.get(op, op)}({', '.join(args)})"
    return f"float({call})" if is_for_floats else call


class _Writer:
    """Writes one function, with a line for each inner node."""

    def __init__(
        self,
        inputs: Sequence[str],
        outputs: Sequence[Node],
        is_for_floats: bool = False,
        arrays: Collection[str] = (),
        cast: Any = None,
    ) -> None:
        self.inputs = inputs
        self.outputs = [with_products_for_powers(output) for output in outputs]
        self.is_for_floats = is_for_floats
        self.arrays = arrays
        self.cast = cast
        self.nodes = walk(*self.outputs)
        self.uses_left = Counter(arg for node in self.nodes for arg in node.args) + Counter(self.outputs)
        self.labels: dict[Node, str] = {}
        self.full_sized = {node for node in self.nodes if node.name in arrays}  # those with the arrays' shape
        parameters = ", ".join(f"a{index}" for index in range(len(inputs)))
        self.lines = [f"def compiled({parameters}):"]

    def compiled(self) -> Compiled:
        for node in self.nodes:
            self.labels[node] = self._write(node) if node.args else self._leaf(node)
        self.lines.append(f"return ({', '.join(map(self._result, self.outputs))},)")
        namespace: dict[str, Any] = _NAMESPACE | {"cast": self.cast}
        exec("\n    ".join(self.lines), namespace)
        return namespace["compiled"]

    def _parameter(self, name: str) -> str:
        return f"a{self.inputs.index(name)}"

    def _leaf(self, node: Node) -> str:
        return self._parameter(node.name) if node.name else f"({node.value!r})"

    def _write(self, node: Node) -> str:
        """Returns the variable that holds the node's value."""
        self.uses_left.subtract(node.args)
        if self.full_sized.intersection(node.args):
            self.full_sized.add(node)
        operands = [self._operand(arg, node) for arg in node.args]
        if node.op in ARITHMETIC:
            is_left_spent, is_right_spent = map(self._is_spent, node.args)
            left, right = operands
            if is_left_spent:
                return self._write_in_place(left, node.op, right)
            if is_right_spent and node.op in _COMMUTATIVE:
                return self._write_in_place(right, node.op, left)
        label = f"t{len(self.lines)}"
        self.lines.append(f"{label} = {_expression(node.op, operands, self.is_for_floats)}")
        return label

    def _write_in_place(self, target: str, op: str, operand: str) -> str:
        self.lines.append(f"{target} {op}= {operand}")
        return target

    def _operand(self, arg: Node, user: Node) -> str:
        meets_an_array = user in self.full_sized and arg not in self.full_sized
        return f"cast({self.labels[arg]})" if self.cast and meets_an_array else self.labels[arg]

    def _is_spent(self, node: Node) -> bool:
        """Whether it is a temporary array that nothing will read again."""
        return node in self.full_sized and bool(node.args) and not self.uses_left[node]

    def _result(self, output: Node) -> str:
        if self.arrays and output not in self.full_sized:
            return f"full_like({self._parameter(min(self.arrays))}, {self.labels[output]})"
        return self.labels[output]
