"""Activations and their slopes. All take complex input, which gives exact second derivatives."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from optiviz.arrays import Array


class Activation(NamedTuple):
    forward: Callable[[Array], Array]  # may overwrite its argument, unless the slope needs it
    slope: Callable[[Array, Array], Array]  # of the input z and the output h


def _relu(z: Array) -> Array:
    if z.dtype.kind == "c":
        return z * _relu_slope(z, z)
    # Against an array of zeros, maximum is three times as fast as against the number.
    return np.maximum(z, np.zeros(z.shape, z.dtype), out=z)


def _relu_slope(z: Array, h: Array) -> Array:
    """As a mask, which is cheaper to make than ones and zeros."""
    return h.real > 0


def _tanh(z: Array) -> Array:
    if z.dtype != np.float64:
        return np.tanh(z, out=z)
    # 1 - 2/(exp(2z) + 1) is within 4e-16 of tanh, and takes a third of the time that NumPy's does in float64.
    z *= 2
    np.exp(z, out=z)
    z += 1
    np.divide(2, z, out=z)
    return np.subtract(1, z, out=z)


def _tanh_slope(z: Array, h: Array) -> Array:
    return 1 - h * h


def _sigmoid(z: Array) -> Array:
    return 0.5 + 0.5 * _tanh(0.5 * z)


def _sigmoid_slope(z: Array, h: Array) -> Array:
    return h * (1 - h)


def _normal_cdf(z: Array) -> Array:
    from scipy.special import ndtr

    return ndtr(z)


def _gelu(z: Array) -> Array:
    return z * _normal_cdf(z)


def _gelu_slope(z: Array, h: Array) -> Array:
    return _normal_cdf(z) + z * np.exp(-0.5 * z * z) / math.sqrt(2 * math.pi)


ACTIVATIONS = {
    "tanh": Activation(_tanh, _tanh_slope),
    "relu": Activation(_relu, _relu_slope),
    "sigmoid": Activation(_sigmoid, _sigmoid_slope),
    "gelu": Activation(_gelu, _gelu_slope),
}
