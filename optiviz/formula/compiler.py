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
from optiviz.formula.tree import COMPARISONS, Node, apply, substitute, walk

Compiled = Callable[..., tuple[Value, ...]]

_ARITHMETIC = ("+", "-", "*", "/")
_FLOAT_FORMS = {
    "/": "{0} / {1} if {1} else float(divide({0}, {1}))",
    "sqrt": "float_sqrt({0}) if {0} >= 0 else nan",
    "abs": "float_abs({0})",
    "where": "{1} if {0} else {2}",
}
_NAMESPACE: dict[str, Any] = {
    **{name: getattr(np, function.numpy_name) for name, function in FUNCTIONS.items()},
    **{"power": np.power, "divide": np.divide, "float_sqrt": math.sqrt, "float_abs": abs},
    **{"float": float, "nan": math.nan, "inf": math.inf, "__builtins__": {"__import__": __import__}},
}


def with_products_for_powers(root: Node) -> Node:
    """Small whole powers as products, which are faster and round alike on every processor."""

    def build(op: str, *args: Node) -> Node:
        if op != "^" or args[1].op != "number" or args[1].value not in range(2, 9):
            return apply(op, *args)
        product = args[0]
        for _ in range(int(args[1].value) - 1):
            product = apply("*", product, args[0])
        return product

    return substitute(root, {}, build)


def for_floats(inputs: Sequence[str], outputs: Sequence[Node]) -> Compiled:
    return _compile(inputs, outputs, arrays=(), floats=True, cast=None)


def for_arrays(
    inputs: Sequence[str], outputs: Sequence[Node], arrays: Collection[str] = (), dtype: Any = None
) -> Compiled:
    """The inputs named in `arrays` must share one shape, which every output then has; temporaries are reused.

    With `dtype`, other values are worked out in float64 and cast where they meet those arrays.
    """
    return _compile(inputs, outputs, arrays, floats=False, cast=dtype and np.dtype(dtype).type)


def evaluate(root: Node, values: Mapping[str, Value]) -> Value:
    """One tree's value, for work that is not repeated enough to be worth compiling."""
    found: dict[Node, Value] = {}
    with np.errstate(all="ignore"):
        for node in walk(root):
            if node.args:
                found[node] = _operation(node.op)(*(found[arg] for arg in node.args))
            else:
                found[node] = values[node.name] if node.name else node.value
    return found[root]


_OPERATIONS = {
    "+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide, "^": np.power, "neg": np.negative,
    "<": np.less, "<=": np.less_equal, ">": np.greater, ">=": np.greater_equal, "==": np.equal, "!=": np.not_equal,
}  # fmt: skip


def _operation(op: str) -> Callable[..., Value]:
    return _OPERATIONS.get(op) or _NAMESPACE[op]


def _expression(op: str, args: Sequence[str], floats: bool) -> str:
    if floats and op in _FLOAT_FORMS:
        return _FLOAT_FORMS[op].format(*args)
    if op == "neg":
        return f"-{args[0]}"
    if op in ("+", "-", "*", *COMPARISONS):
        return f"{args[0]} {op} {args[1]}"
    # NumPy's functions serve floats too, since the math module's can differ in the last bit.
    call = {"^": "power", "/": "divide"}.get(op, op) + f"({', '.join(args)})"
    return f"float({call})" if floats else call


def _compile(
    inputs: Sequence[str], outputs: Sequence[Node], arrays: Collection[str], floats: bool, cast: Any
) -> Compiled:
    outputs = [with_products_for_powers(output) for output in outputs]
    nodes = walk(*outputs)
    uses = Counter([*outputs, *(arg for node in nodes for arg in node.args)])
    label: dict[Node, str] = {}
    full: set[Node] = set()
    lines = [f"def compiled({', '.join(f'a{index}' for index in range(len(inputs)))}):"]
    for node in nodes:
        if not node.args:
            label[node] = f"a{inputs.index(node.name)}" if node.name else f"({node.value!r})"
            if node.name in arrays:
                full.add(node)
            continue
        args = [label[arg] for arg in node.args]
        uses.subtract(node.args)
        if full.intersection(node.args):
            full.add(node)
            if cast:
                args = [text if arg in full else f"cast({text})" for arg, text in zip(node.args, args)]
        spent = [index for index, arg in enumerate(node.args) if arg in full and arg.args and not uses[arg]]
        if node.op in _ARITHMETIC and spent and (spent[0] == 0 or node.op in "+*"):
            label[node] = args[spent[0]]
            lines.append(f"{label[node]} {node.op}= {args[1 - spent[0]]}")
        else:
            label[node] = f"t{len(lines)}"
            lines.append(f"{label[node]} = {_expression(node.op, args, floats)}")
    results = [
        f"full_like(a{inputs.index(min(arrays))}, {label[node]})" if arrays and node not in full else label[node]
        for node in outputs
    ]
    lines.append(f"return ({', '.join(results)},)")
    namespace = {**_NAMESPACE, "cast": cast, "full_like": np.full_like}
    exec("\n    ".join(lines), namespace)
    return namespace["compiled"]
