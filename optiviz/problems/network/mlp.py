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


def normal_weights(sizes: Sequence[int], rng: "np.random.Generator") -> Array:
    """Flat initial weights: matrices with a variance of 1/inputs, and biases of 0."""
    parts = []
    for fan_in, fan_out in pairwise(sizes):
        matrix = rng.normal(0, 1 / np.sqrt(fan_in), (fan_in, fan_out))
        parts += [matrix.T.ravel(), np.zeros(fan_out)]
    return np.concatenate(parts)


class Pass(NamedTuple):
    """What a forward pass leaves for backpropagation."""

    outputs: Array
    layer_inputs: list[Array]
    hidden: list[tuple[Array, Array]]  # each hidden layer before and after its activation
    masks: Sequence[Array]


class _Place(NamedTuple):
    """Where one layer lies in the flat weights."""

    matrix: slice
    bias: slice
    shape: tuple[int, int, int]  # of the matrices of all runs


class Mlp:
    def __init__(self, sizes: Sequence[int], activation: str) -> None:
        self.sizes = tuple(sizes)
        self.activation = ACTIVATIONS[activation]
        self.count = parameter_count(sizes)
        self.layers: dict[str, slice] = {}
        self._places: list[_Place] = []
        start = 0
        for number, (fan_in, fan_out) in enumerate(pairwise(sizes), 1):
            matrix = slice(start, start + fan_in * fan_out)
            bias = slice(matrix.stop, matrix.stop + fan_out)
            self.layers[f"layer {number}"] = slice(start, bias.stop)
            self._places.append(_Place(matrix, bias, shape=(-1, fan_out, fan_in)))
            start = bias.stop

    def unpack(self, weights: Array) -> list[tuple[Array, Array]]:
        """Views of each layer's matrix and bias."""
        return [(weights[:, matrix].reshape(shape), weights[:, bias, None]) for matrix, bias, shape in self._places]

    def forward(self, weights: Array, inputs: Array, masks: Sequence[Array] = ()) -> Pass:
        layer_inputs = [inputs]
        hidden = []
        last = len(self._places) - 1
        for index, (matrix, bias) in enumerate(self.unpack(weights)):
            z = matrix @ layer_inputs[index]
            z += bias
            if index < last:
                h = self.activation.forward(z)
                hidden.append((z, h))
                layer_inputs.append(h * masks[index] if masks else h)
        return Pass(z, layer_inputs, hidden, masks)

    def backward(self, weights: Array, forward: Pass, delta: Array) -> Array:
        """The gradient, given the loss's derivative `delta` by the outputs."""
        gradient = np.empty_like(weights)
        layers = self.unpack(weights)
        layer_gradients = self.unpack(gradient)
        ones = np.ones((delta.shape[-1], 1), delta.dtype)  # a product sums short rows faster than sum() does
        for index in reversed(range(len(layers))):
            matrix_gradient, bias_gradient = layer_gradients[index]
            np.matmul(delta, transposed(forward.layer_inputs[index]), out=matrix_gradient)
            np.matmul(delta, ones, out=bias_gradient)
            if index == 0:
                break
            matrix, _ = layers[index]
            has_one_unit = matrix.shape[1] == 1  # then an outer product does, and is faster
            delta = transposed(matrix) * delta if has_one_unit else transposed(matrix) @ delta
            delta *= self.activation.slope(*forward.hidden[index - 1])
            if forward.masks:
                delta *= forward.masks[index - 1]
        return gradient
