"""The data, the network and the initial weights that a plan asks for."""

import copy
from dataclasses import replace

import numpy as np

from optiviz.arrays import Array
from optiviz.engine.network.data import prepared_data
from optiviz.engine.plan import Plan
from optiviz.errors import InputError
from optiviz.problems.data.datasets import Dataset
from optiviz.problems.network.losses import Loss
from optiviz.problems.network.mlp import Mlp, normal_weights
from optiviz.scenario.checks.sizes import check_network


def dataset_for(plan: Plan) -> Dataset:
    assert plan.data is not None
    data = prepared_data(plan.data, plan.data_version, plan.network.dtype)
    return _training_part_split_again(data) if plan.is_trial and data.has_validation else data


def _training_part_split_again(data: Dataset) -> Dataset:
    """In the same proportion. The first split has already shuffled the rows."""
    rows = data.train_count
    if rows < 2:
        raise InputError("tuning holds some training rows back to score its trials, and there is only one")
    in_proportion = rows * rows // len(data.targets)
    kept = min(max(1, in_proportion), rows - 1)
    return replace(data, inputs=data.inputs[:rows], targets=data.targets[:rows], train_count=kept)


def input_count(data: Dataset) -> int:
    return data.inputs[0].size


def output_count(data: Dataset) -> int:
    return data.classes or 1


def loss_for(plan: Plan) -> Loss:
    scale = 0.5 if plan.network.loss == "half_mse" else 1.0
    return Loss(dataset_for(plan).classes, scale)


def mlp_for(plan: Plan) -> Mlp:
    data = dataset_for(plan)
    sizes = [input_count(data), *plan.network.hidden, output_count(data)]
    check_network(sizes, len(data.inputs))
    return Mlp(sizes, plan.network.activation)


def initial_weights(plan: Plan, lane: int) -> Array:
    sizes = mlp_for(plan).sizes
    seed = plan.seed + lane
    if plan.network.init == "torch":
        from optiviz.problems.network.torch_models import default_weights

        return default_weights(sizes, seed).astype(plan.network.dtype)
    rng = np.random.default_rng(seed)
    if plan.network.init == "after_data" and lane == 0:
        rng = copy.deepcopy(dataset_for(plan).generator)
        if rng is None:
            raise InputError('network, init: "after_data" needs bundled data')
    return normal_weights(sizes, rng).astype(plan.network.dtype)
