"""A fully connected network on NumPy, for many runs at once.

Weights are (runs, parameters), laid out as torch lays them out. Activations are (runs, units, rows),
so that the long axis is the inner one.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from optiviz.arrays import Array, transposed
from optiviz.problems.network.activations import ACTIVATIONS


def parameter_count(sizes: Sequence[int]) -> int:
    return sum((fan_in + 1) * fan_out for fan_in, fan_out in pairwise(sizes))


class Pass(NamedTuple):
    """What a forward pass leaves for backpropagation."""

    outputs: Array
    layer_inputs: list[Array]
    hidden: list[tuple[Array, Array]]  # each hidden layer before and after its activation
    masks: Sequence[Array]


class Mlp:
    def __init__(self, sizes: Sequence[int], activation: str) -> None:
        self.sizes, self.activation = tuple(sizes), ACTIVATIONS[activation]
        self.count = parameter_count(sizes)
        self.layers: dict[str, slice] = {}
        self._cuts: list[tuple[slice, slice, tuple[int, int, int]]] = []
        start = 0
        for index, (fan_in, fan_out) in enumerate(pairwise(sizes), 1):
            middle, end = start + fan_in * fan_out, start + (fan_in + 1) * fan_out
            self.layers[f"layer {index}"] = slice(start, end)
            self._cuts.append((slice(start, middle), slice(middle, end), (-1, fan_out, fan_in)))
            start = end

    def unpack(self, weights: Array) -> list[tuple[Array, Array]]:
        """Views of each layer's matrix and bias."""
        return [(weights[:, matrix].reshape(shape), weights[:, bias, None]) for matrix, bias, shape in self._cuts]

    def initial_weights(self, rng: "np.random.Generator") -> Array:
        parts = []
        for fan_in, fan_out in pairwise(self.sizes):
            parts += [rng.normal(0, 1 / np.sqrt(fan_in), (fan_in, fan_out)).T.ravel(), np.zeros(fan_out)]
        return np.concatenate(parts)

    def forward(self, weights: Array, inputs: Array, masks: Sequence[Array] = ()) -> Pass:
        layer_inputs, hidden = [inputs], []
        for index, (matrix, bias) in enumerate(self.unpack(weights)):
            z = matrix @ layer_inputs[-1]
            z += bias
            if index < len(self._cuts) - 1:
                h = self.activation.forward(z)
                hidden.append((z, h))
                layer_inputs.append(h * masks[index] if masks else h)
        return Pass(z, layer_inputs, hidden, masks)

    def backward(self, weights: Array, forward: Pass, delta: Array) -> Array:
        """The gradient, given the loss's derivative `delta` by the outputs."""
        gradient = np.empty_like(weights)
        matrices, slots = self.unpack(weights), self.unpack(gradient)
        ones = np.ones((delta.shape[-1], 1), delta.dtype)  # a product sums short rows faster than sum() does
        for index in reversed(range(len(slots))):
            np.matmul(delta, transposed(forward.layer_inputs[index]), out=slots[index][0])
            np.matmul(delta, ones, out=slots[index][1])
            if index:
                matrix = transposed(matrices[index][0])
                delta = matrix * delta if matrix.shape[-1] == 1 else matrix @ delta
                delta *= self.activation.slope(*forward.hidden[index - 1])
                if forward.masks:
                    delta *= forward.masks[index - 1]
        return gradient
