"""Exact derivatives, and the folding of constants that keeps them small."""

import operator
from collections.abc import Callable
from functools import cache

from optiviz.formula.functions import FUNCTIONS
from optiviz.formula.parser import parse
from optiviz.formula.tree import COMPARISONS, ONE, ZERO, Node, apply, constant, substitute, walk

_FOLDED: dict[str, Callable[..., float]] = {
    "+": operator.add, "-": operator.sub, "*": operator.mul, "neg": operator.neg,
    "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "==": operator.eq, "!=": operator.ne,
}  # fmt: skip


def folded(op: str, *args: Node) -> Node:
    """Like `apply`, but drops terms that are zero, factors that are one and branches never taken."""
    if op in _FOLDED and all(arg.op == "number" for arg in args):
        return constant(_FOLDED[op](*(arg.value for arg in args)))
    first, last = args[0], args[-1]
    if op == "where" and (first.op == "number" or args[1] is last):
        return args[1] if first.value else last
    if (op in ("*", "/") and first.equals(0)) or (op == "*" and last.equals(0)):
        return ZERO
    if (op in ("+", "-") and last.equals(0)) or (op in ("*", "/", "^") and last.equals(1)):
        return first
    if (op == "+" and first.equals(0)) or (op == "*" and first.equals(1)):
        return last
    if op == "-" and first.equals(0):
        return apply("neg", last)
    if op == "^" and last.equals(0):
        return ONE
    return apply(op, *args)


@cache
def _slopes(op: str) -> tuple[Node, ...]:
    operators = {"+": ("1", "1"), "*": ("b", "a"), "^": ("b*a^(b - 1)", "a^b * log(a)")}
    return tuple(parse(text, ("a", "b")) for text in operators.get(op) or FUNCTIONS[op].slopes)


def derivative(root: Node, name: str) -> Node:
    found: dict[Node, Node] = {}
    for node in walk(root):
        inner = [found[arg] for arg in node.args]
        if not node.args or node.op in COMPARISONS:
            result = ONE if node.name == name else ZERO
        elif node.op == "where":
            result = folded("where", node.args[0], *inner[1:])
        elif node.op in ("neg", "-"):
            result = folded(node.op, *inner)
        elif node.op == "/":
            result = folded("/", folded("-", inner[0], folded("*", node, inner[1])), node.args[1])
        else:
            result = ZERO
            for slope, change in zip(_slopes(node.op), inner):
                outer = substitute(slope, dict(zip("ab", node.args)), folded)
                result = folded("+", result, folded("*", outer, change))
        found[node] = result
    return found[root]
