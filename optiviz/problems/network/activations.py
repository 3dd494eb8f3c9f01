"""Activations and their slopes. All take complex input, which gives exact second derivatives."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from optiviz.arrays import Array


class Activation(NamedTuple):
    forward: Callable[[Array], Array]  # may overwrite its argument, unless the slope needs it
    slope: Callable[[Array, Array], Array]  # of the input and the output
    torch_name: str


def _relu(z: Array) -> Array:
    # Against an array of zeros, maximum is three times as fast as against the number.
    return z * (z.real > 0) if z.dtype.kind == "c" else np.maximum(z, np.zeros(z.shape, z.dtype), out=z)


def _tanh(z: Array) -> Array:
    if z.dtype != np.float64:
        return np.tanh(z, out=z)
    # 1 - 2/(exp(2z) + 1) is within 4e-16 of tanh, and takes a third of the time that NumPy's does in float64.
    z *= 2
    np.exp(z, out=z)
    z += 1
    np.divide(2, z, out=z)
    return np.subtract(1, z, out=z)


def _normal_cdf(z: Array) -> Array:
    from scipy.special import ndtr

    return ndtr(z)


ACTIVATIONS = {
    "tanh": Activation(_tanh, lambda _, h: 1 - h * h, "Tanh"),
    "relu": Activation(_relu, lambda _, h: h.real > 0, "ReLU"),
    "sigmoid": Activation(lambda z: 0.5 + 0.5 * _tanh(0.5 * z), lambda _, h: h * (1 - h), "Sigmoid"),
    "gelu": Activation(
        lambda z: z * _normal_cdf(z),
        lambda z, _: _normal_cdf(z) + z * np.exp(-0.5 * z * z) / math.sqrt(2 * math.pi),
        "GELU",
    ),
}
