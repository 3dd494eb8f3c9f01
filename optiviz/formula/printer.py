"""Prints trees, as maths or as Python."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum, auto

from optiviz.formula.functions import FUNCTIONS
from optiviz.formula.tree import COMPARISONS, Node, walk
from optiviz.text import exact, number, point


class _Binding(IntEnum):
    """How tightly an expression holds together, loosest first."""

    COMPARISON = auto()
    SUM = auto()
    PRODUCT = auto()
    SIGN = auto()
    POWER = auto()
    ATOM = auto()


_BINDINGS = {
    **dict.fromkeys(COMPARISONS, _Binding.COMPARISON),
    "+": _Binding.SUM,
    "-": _Binding.SUM,
    "*": _Binding.PRODUCT,
    "/": _Binding.PRODUCT,
    "^": _Binding.POWER,
}


@dataclass(slots=True)
class _Printed:
    text: str
    binding: _Binding


def _leaf(text: str) -> _Printed:
    return _Printed(text, _Binding.SIGN if text.startswith("-") else _Binding.ATOM)


def _leaf_text(node: Node, python: bool) -> str:
    if node.name:
        return node.name
    return repr(node.value) if python else exact(node.value)


def _bracketed_if(is_needed: bool, operand: _Printed) -> str:
    return f"({operand.text})" if is_needed else operand.text


def _sign(op: str, python: bool) -> str:
    if op == "^" and python:
        return "**"
    return op if op in ("*", "^") else f" {op} "


def _operation(op: str, operands: list[_Printed], python: bool) -> _Printed:
    if op == "neg":
        (operand,) = operands
        return _Printed("-" + _bracketed_if(operand.binding <= _Binding.SIGN, operand), _Binding.SIGN)
    if op not in _BINDINGS:
        name = f"np.{FUNCTIONS[op].numpy_name}" if python else op
        return _Printed(f"{name}({', '.join(operand.text for operand in operands)})", _Binding.ATOM)
    left, right = operands
    binding = _BINDINGS[op]
    is_power_of_power = left.binding == binding == _Binding.POWER
    left_text = _bracketed_if(left.binding < binding or is_power_of_power, left)
    right_text = _bracketed_if(right.binding <= binding or right.text.startswith("-"), right)
    return _Printed(left_text + _sign(op, python) + right_text, binding)


def show(root: Node, instead: Mapping[Node, str] | None = None, python: bool = False) -> str:
    """The tree as text, with the nodes in `instead` (names, as a rule) replaced by their text there."""
    instead = instead or {}
    printed: dict[Node, _Printed] = {}
    for node in walk(root):
        if node in instead or not node.args:
            printed[node] = _leaf(instead.get(node) or _leaf_text(node, python))
        else:
            printed[node] = _operation(node.op, [printed[arg] for arg in node.args], python)
    return printed[root].text


def named_point(names: Sequence[str], coordinates: Iterable[float], digits: int = 4) -> str:
    """(1, 2) for two coordinates, and θ = 1 for one."""
    values = list(coordinates)
    return f"{names[0]} = {number(values[0], digits)}" if len(values) == 1 else point(values, digits)
