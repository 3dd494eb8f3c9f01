"""Expression trees. Equal subtrees are one object, so shared work is found by identity."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial, reduce
from weakref import WeakValueDictionary

ARITHMETIC = ("+", "-", "*", "/")
COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")


@dataclass(frozen=True, eq=False, repr=False)
class Node:
    op: str  # "number", "name", "neg", an operator or a function
    args: tuple["Node", ...] = ()
    value: float = 0.0
    name: str = ""

    def equals(self, value: float) -> bool:
        return self.op == "number" and self.value == value


_interned: WeakValueDictionary[tuple[object, ...], Node] = WeakValueDictionary()


def apply(op: str, *args: Node) -> Node:
    return _interned.setdefault((op, *args), Node(op, args))


def constant(value: float) -> Node:
    return _interned.setdefault(("number", float(value).hex()), Node("number", value=float(value)))


def variable(name: str) -> Node:
    return _interned.setdefault(("name", name), Node("name", name=name))


ZERO = constant(0)
ONE = constant(1)


def walk(*roots: Node) -> list[Node]:
    """Every node once, each after its arguments. A loop, since long sums are deep trees."""
    done: dict[Node, None] = {}
    stack = list(reversed(roots))
    while stack:
        if waiting := [arg for arg in reversed(stack[-1].args) if arg not in done]:
            stack += waiting
        else:
            done[stack.pop()] = None
    return list(done)


def names_in(*roots: Node) -> set[str]:
    return {node.name for node in walk(*roots) if node.op == "name"}


def substitute(root: Node, values: Mapping[str, Node], build: Callable[..., Node] = apply) -> Node:
    """The tree with names replaced, each inner node made again by `build`."""
    made: dict[Node, Node] = {}
    for node in walk(root):
        if node.args:
            made[node] = build(node.op, *(made[arg] for arg in node.args))
        else:
            made[node] = values.get(node.name, node)
    return made[root]


def with_branches_taken(root: Node, answer: Callable[[Node], bool | None]) -> Node:
    """Each `where` whose condition has an `answer` becomes that branch. None leaves it open."""

    def build(op: str, *args: Node) -> Node:
        if op == "where":
            condition, if_true, if_false = args
            holds = answer(condition)
            if holds is not None:
                return if_true if holds else if_false
        return apply(op, *args)

    return substitute(root, {}, build)


def chained(op: str, operands: Iterable[Node]) -> Node:
    """((a op b) op c) op ..."""
    return reduce(partial(apply, op), operands)


def total(terms: Iterable[Node]) -> Node:
    return chained("+", terms)


def norm(parts: Iterable[Node]) -> Node:
    return apply("sqrt", total(apply("*", part, part) for part in parts))
