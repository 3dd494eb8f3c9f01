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
    return z * (z.real > 0) if z.dtype.kind == "c" else np.maximum(z, 0, out=z)


def _normal_cdf(z: Array) -> Array:
    from scipy.special import ndtr

    return ndtr(z)


ACTIVATIONS = {
    "tanh": Activation(lambda z: np.tanh(z, out=z), lambda _, h: 1 - h * h, "Tanh"),
    "relu": Activation(_relu, lambda _, h: h.real > 0, "ReLU"),
    "sigmoid": Activation(lambda z: 0.5 + 0.5 * np.tanh(0.5 * z), lambda _, h: h * (1 - h), "Sigmoid"),
    "gelu": Activation(
        lambda z: z * _normal_cdf(z),
        lambda z, _: _normal_cdf(z) + z * np.exp(-0.5 * z * z) / math.sqrt(2 * math.pi),
        "GELU",
    ),
}
