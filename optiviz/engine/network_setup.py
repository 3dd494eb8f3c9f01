"""The data, the network and the initial weights that a plan asks for."""

import copy
from functools import lru_cache
from pathlib import Path

import numpy as np

from optiviz.arrays import Array
from optiviz.engine.plan import Plan
from optiviz.errors import InputError
from optiviz.problems.datasets import Dataset, Table, bundled_table, prepare
from optiviz.problems.losses import Loss
from optiviz.problems.mlp import Mlp
from optiviz.scenario.sizes import check_network
from optiviz.scenario.tables import DataTable


@lru_cache(maxsize=2)
def _dataset(data: DataTable, version: int, dtype: str) -> Dataset:
    if data.arrays:
        table = Table(*data.arrays.resolve())
    elif data.file:
        from optiviz.problems.table_file import read_table

        table = read_table(Path(data.file), data.target or "", data.decimal)
    else:
        table = bundled_table(data.name or "", data.samples, data.noise, data.seed)
    if data.task:
        table.has_classes = data.task == "classification"
    return prepare(table, data.validation, data.stratify, data.standardise, data.seed, dtype)


def dataset_for(plan: Plan) -> Dataset:
    assert plan.data is not None
    return _dataset(plan.data, plan.data_version, plan.network.dtype)


def loss_for(plan: Plan) -> Loss:
    return Loss(dataset_for(plan).classes, 0.5 if plan.network.loss == "half_mse" else 1.0)


def mlp_for(plan: Plan) -> Mlp:
    data = dataset_for(plan)
    sizes = [data.inputs[0].size, *plan.network.hidden, data.classes or 1]
    check_network(sizes, len(data.inputs))
    return Mlp(sizes, plan.network.activation)


def initial_weights(plan: Plan, lane: int) -> Array:
    mlp, seed = mlp_for(plan), plan.seed + lane
    if plan.network.init == "torch":
        from optiviz.problems.torch_models import default_weights

        return default_weights(mlp.sizes, seed).astype(plan.network.dtype)
    rng = np.random.default_rng(seed)
    if plan.network.init == "after_data" and not lane:
        rng = copy.deepcopy(dataset_for(plan).generator)
        if rng is None:
            raise InputError('network, init: "after_data" needs bundled data')
    return mlp.initial_weights(rng).astype(plan.network.dtype)
