"""A loss surface in x and y, or in x alone, with exact derivatives."""

from functools import cached_property, lru_cache

import numpy as np

from optiviz.arrays import Array, Value
from optiviz.formula.calculus import derivative
from optiviz.formula.compiler import Compiled, for_arrays
from optiviz.formula.reading import read_formula
from optiviz.formula.spelling import AXES
from optiviz.formula.terms import without_constant_terms
from optiviz.formula.tree import Node, apply, constant, names_in, total, variable, walk

_PIECEWISE = ("where", "abs", "sign", "min", "max", "floor", "ceil")


def _evaluated(compiled: Compiled, coordinates: tuple[Value, ...]) -> Array:
    """The outputs along the last axis. A constant output, too, gets the coordinates' shape."""
    inputs = np.broadcast_arrays(*(np.asarray(value, float) for value in coordinates))
    with np.errstate(all="ignore"):
        _, *outputs = np.broadcast_arrays(inputs[0], *compiled(*inputs))
    return np.stack(outputs, axis=-1)


class Surface:
    def __init__(self, tree: Node, names: tuple[str, ...]) -> None:
        self.tree = tree
        self.names = names  # of the coordinates, as they are shown
        self.axes = AXES[: len(names)]  # the same, as the tree and the record know them
        self.gradient_trees = [derivative(self.tree, axis) for axis in self.axes]

    @cached_property
    def hessian_trees(self) -> list[Node]:
        return [derivative(tree, axis) for tree in self.gradient_trees for axis in self.axes]

    @cached_property
    def _compiled_loss(self) -> Compiled:
        return for_arrays(self.axes, [self.tree])

    @cached_property
    def _compiled_gradient(self) -> Compiled:
        return for_arrays(self.axes, self.gradient_trees)

    @cached_property
    def _compiled_hessian(self) -> Compiled:
        return for_arrays(self.axes, self.hessian_trees)

    def loss(self, *coordinates: Value) -> Array:
        return _evaluated(self._compiled_loss, coordinates)[..., 0]

    def gradient(self, *coordinates: Value) -> Array:
        return _evaluated(self._compiled_gradient, coordinates)

    def hessian(self, *coordinates: Value) -> Array:
        entries = _evaluated(self._compiled_hessian, coordinates)
        return entries.reshape(*entries.shape[:-1], len(self.axes), len(self.axes))

    def curvatures(self, *coordinates: float) -> Array:
        """The Hessian's eigenvalues, flattest first; NaN where it does not exist."""
        hessian = self.hessian(*coordinates)
        return np.linalg.eigvalsh(hessian) if np.isfinite(hessian).all() else np.full(len(self.axes), np.nan)

    @cached_property
    def without_constant(self) -> "Surface":
        """The same shape, with no large constant to round small differences of height away."""
        tree = without_constant_terms(self.tree)
        return self if tree is self.tree else Surface(tree, self.names)

    @cached_property
    def is_quadratic(self) -> bool:
        in_pieces = any(node.op in _PIECEWISE for node in walk(self.tree))
        return not in_pieces and not names_in(*self.hessian_trees)


@lru_cache(maxsize=32)
def surface_for(formula: str, dimensions: int) -> Surface:
    """A formula in one variable may be given a second coordinate, on which it does not depend."""
    tree, names = read_formula(formula)
    spare = "x" if "y" in names else "y"
    return Surface(tree, (*names, spare)[:dimensions])


@lru_cache(maxsize=32)
def with_penalty(surface: Surface, l2: float) -> Surface:
    """What a run with this `l2` really descends."""
    if not l2:
        return surface
    squares = total(apply("*", variable(axis), variable(axis)) for axis in surface.axes)
    return Surface(apply("+", surface.tree, apply("*", constant(l2 / 2), squares)), surface.names)
