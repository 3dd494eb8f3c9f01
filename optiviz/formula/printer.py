"""Prints trees, as maths or as Python."""

from collections.abc import Iterable, Mapping, Sequence

from optiviz.formula.functions import FUNCTIONS
from optiviz.formula.tree import COMPARISONS, Node, walk
from optiviz.text import exact, number, point

_ATOM, _SIGN = 6, 3
_BINDING = {**dict.fromkeys(COMPARISONS, 0), "+": 1, "-": 1, "*": 2, "/": 2, "^": 4}


def show(root: Node, instead: Mapping[Node, str] | None = None, python: bool = False) -> str:
    """The tree as text, with the nodes in `instead` (names, as a rule) replaced by their text there."""
    instead = instead or {}
    printed: dict[Node, tuple[str, int]] = {}

    def operand(node: Node, least: int) -> str:
        text, binding = printed[node]
        return text if binding >= least else f"({text})"

    for node in walk(root):
        if node in instead or not node.args:
            text = instead.get(node) or node.name or (repr(node.value) if python else exact(node.value))
            printed[node] = text, _SIGN if text.startswith("-") else _ATOM
        elif node.op == "neg":
            printed[node] = "-" + operand(node.args[0], _SIGN + 1), _SIGN
        elif node.op in _BINDING:
            binding = _BINDING[node.op]
            left = operand(node.args[0], binding + (node.op == "^"))
            right = operand(node.args[1], binding + 1)
            sign = {"*": "*", "^": "**" if python else "^"}.get(node.op, f" {node.op} ")
            printed[node] = left + sign + (f"({right})" if right.startswith("-") else right), binding
        else:
            name = f"np.{FUNCTIONS[node.op].numpy_name}" if python else node.op
            printed[node] = f"{name}({', '.join(printed[arg][0] for arg in node.args)})", _ATOM
    return printed[root][0]


def named_point(names: Sequence[str], coordinates: Iterable[float], digits: int = 4) -> str:
    """(1, 2) for two coordinates, and θ = 1 for one."""
    values = list(coordinates)
    return f"{names[0]} = {number(values[0], digits)}" if len(values) == 1 else point(values, digits)
