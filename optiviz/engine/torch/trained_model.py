"""A run's network as a torch module, to keep."""

from itertools import pairwise

import torch
from torch import nn

from optiviz.arrays import Array
from optiviz.engine.network.setup import dataset_for, mlp_for
from optiviz.engine.plan import Plan
from optiviz.engine.runner import Runner
from optiviz.engine.torch.network import TorchNetworkStepper
from optiviz.problems.network.activations import ACTIVATIONS
from optiviz.problems.network.torch_models import fill, trainable


def _built_in_network(plan: Plan, weights: Array) -> nn.Sequential:
    dtype = getattr(torch, plan.network.dtype)
    activation = getattr(nn, ACTIVATIONS[plan.network.activation].torch_name)
    layers: list[nn.Module] = [nn.Flatten()] if dataset_for(plan).inputs.ndim > 2 else []
    for fan_in, fan_out in pairwise(mlp_for(plan).sizes):
        layers += [nn.utils.skip_init(nn.Linear, fan_in, fan_out, dtype=dtype), activation()]
    model = nn.Sequential(*layers[:-1])
    fill(trainable(model), weights)
    return model.eval()


def trained_model(plan: Plan, step: int) -> nn.Module:
    """The first lane's network after `step` epochs, in eval mode. The run is replayed, so nothing else holds it."""
    stepper = Runner(plan).at(step)
    if plan.network.model is None:
        return _built_in_network(plan, stepper.weights())
    assert isinstance(stepper, TorchNetworkStepper)
    stepper.model.zero_grad()
    return stepper.model
