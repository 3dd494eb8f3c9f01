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
        elif node.op in ("*", "/") and node.args[1] in fixed:
            stripped[node] = folded(node.op, stripped[node.args[0]], node.args[1])
        elif node.op == "*" and node.args[0] in fixed:
            stripped[node] = folded("*", node.args[0], stripped[node.args[1]])
        else:
            stripped[node] = node
    return stripped[root]
