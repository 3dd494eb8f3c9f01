"""A run's network as a torch module, to keep."""

from itertools import pairwise

import torch
from torch import nn

from optiviz.arrays import Array
from optiviz.engine.network.setup import dataset_for, mlp_for
from optiviz.engine.plan import Plan
from optiviz.engine.runner import Runner
from optiviz.engine.torch.network import TorchNetworkStepper
from optiviz.problems.network.torch_models import TORCH_ACTIVATIONS, fill, trainable


def _built_in_network(plan: Plan, weights: Array) -> nn.Sequential:
    dtype = getattr(torch, plan.network.dtype)
    activation = TORCH_ACTIVATIONS[plan.network.activation]
    rows_are_flat = dataset_for(plan).inputs[0].ndim <= 1
    layers: list[nn.Module] = [] if rows_are_flat else [nn.Flatten()]
    for fan_in, fan_out in pairwise(mlp_for(plan).sizes):
        layers += [nn.utils.skip_init(nn.Linear, fan_in, fan_out, dtype=dtype), activation()]
    layers.pop()  # the outputs have no activation
    model = nn.Sequential(*layers)
    fill(trainable(model), weights)
    return model.eval()


def trained_model(plan: Plan, step: int) -> nn.Module:
    """The first lane's network after `step` epochs, in eval mode. The run is replayed, so nothing else holds it."""
    stepper = Runner(plan).at(step)
    if plan.network.model is None:
        return _built_in_network(plan, stepper.weights())
    assert isinstance(stepper, TorchNetworkStepper)
    stepper.network.model.zero_grad()
    return stepper.network.model
