"""The built-in network at any weights, for both engines."""

import numpy as np

from optiviz.arrays import Array
from optiviz.engine.network.looking import Seen
from optiviz.engine.network.setup import dataset_for, loss_for, mlp_for
from optiviz.engine.plan import Plan

_IMAGINARY_STEP = 1e-30  # its square vanishes beside any weight
_PER_IMAGINARY_STEP = 1e30


def _as_columns(inputs: Array, dtype: np.dtype) -> Array:
    return inputs.reshape(len(inputs), -1).T.astype(dtype)


class MlpEvaluator:
    def __init__(self, plan: Plan) -> None:
        self.mlp = mlp_for(plan)
        self.loss = loss_for(plan)
        self.data = dataset_for(plan)

    def outputs(self, weights: Array, inputs: Array) -> Array:
        (outputs,) = self.mlp.forward(weights[None], _as_columns(inputs, weights.dtype)).outputs
        return outputs

    def hessian_product(self, weights: Array, direction: Array, rows: int) -> Array:
        """By a complex step: exact to rounding, and blind to ReLU's corners as autograd is."""
        shifted = (weights.astype(float) + 1j * _IMAGINARY_STEP * direction)[None]
        forward = self.mlp.forward(shifted, _as_columns(self.data.inputs[:rows], np.dtype(complex)))
        targets = self.loss.encode(self.data.targets[:rows], np.dtype(float)).T
        (gradient,) = self.mlp.backward(shifted, forward, self.loss.slope(forward.outputs, targets))
        return gradient.imag * _PER_IMAGINARY_STEP

    def look(self, weights: Array, rows: int) -> Seen:
        forward = self.mlp.forward(weights[None], _as_columns(self.data.inputs[:rows], weights.dtype))
        fired = [(outputs != 0).any(axis=-1) for _, outputs in forward.hidden]
        return Seen({layer: 1 - float(units.mean()) for layer, units in zip(self.mlp.layers, fired)}, [])
