"""A loss surface in x and y, or in x alone, with exact derivatives."""

import re
from functools import cached_property, lru_cache

import numpy as np

from optiviz.arrays import Array, Value
from optiviz.formula.calculus import derivative
from optiviz.formula.compiler import Compiled, for_arrays
from optiviz.formula.parser import parse
from optiviz.formula.tokens import FormulaError, plain
from optiviz.formula.tree import Node, names_in, walk

_HEADING = re.compile(r"\s*([a-z]+)\s*(\(\s*x\s*(,\s*y\s*)?\))?\s*:?=(?!=)")


def parse_surface(text: str) -> tuple[Node, int]:
    """The formula's tree, and how many coordinates it needs."""
    heading = _HEADING.match(plain(text))
    tree = parse(text, ("x", "y"), heading.end() if heading else 0)
    used = names_in(tree)
    if heading and heading[1] in used:
        raise FormulaError(f"{heading[1]} is on both sides; give a function, not an equation", text, heading.end() - 1)
    if not used:
        raise FormulaError("the formula uses neither x nor y", text, 0)
    return tree, 2 if "y" in used or (heading and heading[3]) else 1


class Surface:
    def __init__(self, formula: str, dimensions: int) -> None:
        self.tree, _ = parse_surface(formula)
        self.axes = ("x", "y")[:dimensions]
        self.gradient_trees = [derivative(self.tree, axis) for axis in self.axes]

    @cached_property
    def hessian_trees(self) -> list[Node]:
        return [derivative(tree, axis) for tree in self.gradient_trees for axis in self.axes]

    @cached_property
    def _compiled(self) -> list[Compiled]:
        return [for_arrays(self.axes, trees) for trees in ([self.tree], self.gradient_trees, self.hessian_trees)]

    def _evaluate(self, order: int, coordinates: tuple[Value, ...]) -> Array:
        inputs = np.broadcast_arrays(*(np.asarray(value, float) for value in coordinates))
        with np.errstate(all="ignore"):
            return np.stack(np.broadcast_arrays(*self._compiled[order](*inputs), inputs[0])[:-1], axis=-1)

    def loss(self, *coordinates: Value) -> Array:
        return self._evaluate(0, coordinates)[..., 0]

    def gradient(self, *coordinates: Value) -> Array:
        return self._evaluate(1, coordinates)

    def hessian(self, *coordinates: Value) -> Array:
        entries = self._evaluate(2, coordinates)
        return entries.reshape(*entries.shape[:-1], len(self.axes), len(self.axes))

    def curvatures(self, *coordinates: float) -> Array:
        """The Hessian's eigenvalues, flattest first; NaN where it does not exist."""
        hessian = self.hessian(*coordinates)
        return np.linalg.eigvalsh(hessian) if np.isfinite(hessian).all() else np.full(len(self.axes), np.nan)

    @cached_property
    def is_quadratic(self) -> bool:
        in_pieces = any(node.op in ("where", "abs", "sign", "min", "max", "floor", "ceil") for node in walk(self.tree))
        return not in_pieces and not names_in(*self.hessian_trees)


@lru_cache(maxsize=32)
def surface_for(formula: str, dimensions: int) -> Surface:
    return Surface(formula, dimensions)
