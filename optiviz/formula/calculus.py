"""Exact derivatives, and the folding of constants that keeps them small."""

import operator
from collections.abc import Callable
from functools import cache

from optiviz.formula.functions import ARGUMENT_NAMES, FUNCTIONS
from optiviz.formula.parser import parse
from optiviz.formula.tree import ARITHMETIC, COMPARISONS, ONE, ZERO, Node, apply, constant, substitute, walk

_FOLDED: dict[str, Callable[..., float]] = {
    "+": operator.add, "-": operator.sub, "*": operator.mul, "neg": operator.neg,
    "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "==": operator.eq, "!=": operator.ne,
}  # fmt: skip
_OPERATOR_SLOPES = {"+": ("1", "1"), "*": ("b", "a"), "^": ("b*a^(b - 1)", "a^b * log(a)")}


def folded(op: str, *args: Node) -> Node:
    """Like `apply`, but drops terms that are zero, factors that are one and branches never taken."""
    if op in _FOLDED and all(arg.op == "number" for arg in args):
        return constant(_FOLDED[op](*(arg.value for arg in args)))
    if op == "where":
        return _folded_choice(*args)
    if op in ARITHMETIC or op == "^":
        return _folded_arithmetic(op, *args)
    return apply(op, *args)


def _folded_choice(test: Node, if_true: Node, if_false: Node) -> Node:
    if test.op == "number" or if_true is if_false:
        return if_true if test.value else if_false
    return apply("where", test, if_true, if_false)


def _folded_arithmetic(op: str, left: Node, right: Node) -> Node:
    if (op in ("*", "/") and left.equals(0)) or (op == "*" and right.equals(0)):
        return ZERO
    if (op in ("+", "-") and right.equals(0)) or (op in ("*", "/", "^") and right.equals(1)):
        return left
    if (op == "+" and left.equals(0)) or (op == "*" and left.equals(1)):
        return right
    if op == "-" and left.equals(0):
        return apply("neg", right)
    if op == "^" and right.equals(0):
        return ONE
    return apply(op, left, right)


@cache
def _slopes(op: str) -> tuple[Node, ...]:
    """The derivative by each argument."""
    formulas = _OPERATOR_SLOPES.get(op) or FUNCTIONS[op].slopes
    return tuple(parse(formula, ARGUMENT_NAMES) for formula in formulas)


def _chain_rule(node: Node, changes: list[Node]) -> Node:
    """The node's derivative, given those of its arguments."""
    if node.op == "where":
        test, _, _ = node.args
        _, if_true, if_false = changes
        return folded("where", test, if_true, if_false)
    if node.op in ("neg", "-"):
        return folded(node.op, *changes)
    if node.op == "/":
        _, denominator = node.args
        of_numerator, of_denominator = changes
        return folded("/", folded("-", of_numerator, folded("*", node, of_denominator)), denominator)
    arguments = dict(zip(ARGUMENT_NAMES, node.args))
    result = ZERO
    for slope, change in zip(_slopes(node.op), changes):
        outer = substitute(slope, arguments, folded)
        result = folded("+", result, folded("*", outer, change))
    return result


def derivative(root: Node, name: str) -> Node:
    found: dict[Node, Node] = {}
    for node in walk(root):
        if node.name == name:
            found[node] = ONE
        elif not node.args or node.op in COMPARISONS:
            found[node] = ZERO
        else:
            found[node] = _chain_rule(node, [found[arg] for arg in node.args])
    return found[root]
