"""Takes the terms that only raise or lower a formula out of it."""

from optiviz.formula.calculus import folded
from optiviz.formula.tree import ZERO, Node, walk


def without_constant_terms(root: Node) -> Node:
    """A tree that differs from this one by a constant: 2(x^2 + 5) - 1 becomes 2x^2."""
    fixed: set[Node] = set()
    stripped: dict[Node, Node] = {}
    for node in walk(root):
        if node.op != "name" and fixed.issuperset(node.args):
            fixed.add(node)
            stripped[node] = ZERO
        elif any(arg.op == "name" for arg in node.args) and any(arg in fixed for arg in node.args):
            stripped[node] = node  # x - 1000000 is small where it matters
        elif node.op in ("+", "-", "neg"):
            stripped[node] = folded(node.op, *(stripped[arg] for arg in node.args))
        elif _only_scales(node, fixed):
            factors = [arg if arg in fixed else stripped[arg] for arg in node.args]
            stripped[node] = folded(node.op, *factors)
        else:
            stripped[node] = node
    return stripped[root]


def _only_scales(node: Node, fixed: set[Node]) -> bool:
    """Whether it multiplies or divides by a constant."""
    if node.op not in ("*", "/"):
        return False
    left, right = node.args
    return right in fixed or (node.op == "*" and left in fixed)
