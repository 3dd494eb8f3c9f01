"""A script that trains a network: its data, its model and its runs."""

import io
from collections.abc import Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path

import numpy as np
from torch import nn

from optiviz.engine.network.setup import dataset_for, loss_for, mlp_for
from optiviz.engine.plan import Plan
from optiviz.engine.stopping import limit_for
from optiviz.engine.torch import training
from optiviz.engine.torch.network import TorchNetworkStepper
from optiviz.engine.torch.users_model import builder_arguments, load_source
from optiviz.export.script.draft import Draft
from optiviz.export.script.runs import PrintedRun, all_phases, printed_run, treatment_function
from optiviz.export.script.runtime import data as runtime_data
from optiviz.export.script.runtime import network as runtime_network
from optiviz.export.script.syntax import Functions, assignments, blocks, call, list_of, literals
from optiviz.export.script.torch_run import MODULES, reference, stepper_at
from optiviz.files import write_atomically
from optiviz.problems.data import generators
from optiviz.problems.data.datasets import BUNDLED, Dataset
from optiviz.problems.network import mlp, torch_models

_MODULES = (runtime_network, runtime_data, *MODULES, training, generators, mlp, torch_models)


def _bundled_data(plan: Plan) -> dict[str, str]:
    table = plan.data
    assert table is not None and table.name is not None
    source = BUNDLED[table.name]
    constants = {}
    if source.generate or plan.network.init == "after_data":
        constants["DATA_RNG"] = call("np.random.default_rng", repr(table.seed))
    if source.generate:
        noise = source.noise if table.noise is None else table.noise
        arguments = {"samples": table.samples or source.samples, "noise": noise, "seed": table.seed}
        drawn = call(source.generate.__name__, rng="DATA_RNG", **literals(arguments))
    else:
        drawn = call(generators.from_scikit_learn.__name__, repr(table.name.replace("-", "_")))
    data = dataset_for(plan)
    options = {
        "has_classes": data.classes > 0,
        "validation": table.validation,
        "stratify": data.is_stratified,
        "standardise": table.standardise,
        "seed": table.seed,
        "dtype": plan.network.dtype,
    }
    return constants | {"DATA": call("prepared", drawn, **literals(options))}


def _save_beside(script: Path, data: Dataset) -> Path:
    """Under the first name that is free, or that has the same data already."""
    out = io.BytesIO()
    np.savez_compressed(out, X=data.inputs, Y=data.targets)
    content = out.getvalue()
    path = script.with_name(f"{script.stem}-data.npz")
    numbers = count(2)
    while path.exists() and path.read_bytes() != content:
        path = script.with_name(f"{script.stem}-data-{next(numbers)}.npz")
    write_atomically(path, content)
    return path


def _built_in_network(plan: Plan) -> tuple[dict[str, str], str]:
    """Constants, and an expression that makes the network from them."""
    seed = repr(plan.seed)
    weights = {
        "numpy": call("normal_weights", "SIZES", call("np.random.default_rng", seed)),
        "after_data": call("normal_weights", "SIZES", "DATA_RNG"),
        "torch": call("default_weights", "SIZES", seed=seed),
    }
    constants = {
        "SIZES": repr(list(mlp_for(plan).sizes)),
        "WEIGHTS": f"{weights[plan.network.init]}.astype({plan.network.dtype!a})",
    }
    return constants, call("BuiltInNetwork", "SIZES", repr(plan.network.activation), "WEIGHTS")


def _users_network(plan: Plan) -> str:
    model = reference(plan.network.model, plan.seed)
    source = load_source(plan)
    if not isinstance(source, nn.Module):
        model = call(model, *map(ascii, builder_arguments(source, plan)))
    if not plan.network.model.version:  # an installed module is imported only once
        model = call("deepcopy", model)
    return call("users_network", model, f"torch.{plan.network.dtype}", "DATA")


def _as_the_model_needs(plan: Plan) -> tuple[Plan, bool]:
    """The plan with the dtype of a user's model, and whether that takes integers."""
    if plan.network.model is None:
        return plan, False
    reference(plan.network.model, plan.seed)  # refuses a model in memory before it is run
    stepper = stepper_at(plan, 0)
    assert isinstance(stepper, TorchNetworkStepper)
    return stepper.plan, not stepper.inputs.is_floating_point()


def _with_lengths(plan: Plan) -> Plan:
    """The plan with every schedule's length as a number, which may depend on the data and the model."""
    if not any(phase.lacks_length for phase in plan.run.phases):
        return plan
    stepper = stepper_at(replace(plan, on_torch=True), 0)
    assert isinstance(stepper, TorchNetworkStepper)
    return plan.with_phases(map(stepper.with_length, plan.run.phases))


def _problem(plan: Plan, network: str) -> str:
    loss = loss_for(plan)
    fields = {
        "data": "DATA",
        "make_network": f"lambda: {network}",
        "loss": call("Loss", classes=repr(loss.classes), scale=repr(loss.scale)),
        **literals({"epochs": plan.budget, "seed": plan.seed, "batch_seed": plan.batch_seed}),
        "limit": call("Limit", **literals(limit_for(plan.stop)._asdict())),
    }
    return call("NetworkProblem", **fields)


def _training(name: str, plan: Plan, run: PrintedRun) -> str:
    make_optimizer = run.make_optimizer or call("partial", "ByRule", rule=run.rule)
    options = {}
    if plan.run.patience:
        options["patience"] = call("Patience", repr(plan.run.patience), lanes="1")
    stages = []
    if plan.network.model and plan.run.rule:
        stages.append("with_dense_gradients")
    if any(phase.noise or phase.clip for phase in plan.run.phases):
        stages.append(call("partial", "with_treatment", "treat"))
    if stages:
        options["stages"] = list_of(stages)
    return call("train", "PROBLEM", repr(name), make_optimizer, run.phases, **options)


def draft(names: Sequence[str], plans: Sequence[Plan], script: Path) -> Draft:
    """Data of the user's own is saved beside the script, as it was prepared for training."""
    rules = Functions()
    runs = [printed_run(_with_lengths(plan), rules) for plan in plans]  # these may refuse, so they precede any file
    plan, takes_integers = _as_the_model_needs(plans[0])
    assert plan.data is not None
    advice = ""
    if plan.data.name:
        constants = _bundled_data(plan)
    else:
        data = dataset_for(plan)
        path = _save_beside(script, data)
        advice = f"the script reads its data from {path}"
        beside = call("Path(__file__).with_name", repr(path.name))
        constants = {"DATA": call("saved_data", beside, train_count=repr(data.train_count))}
    if takes_integers:
        constants["DATA"] = call("with_integer_inputs", constants["DATA"])
    if plan.network.model:
        network = _users_network(plan)
    else:
        of_the_network, network = _built_in_network(plan)
        constants |= of_the_network
    treat = treatment_function("treat", "draw", all_phases(plans), ["noise", "clip"])
    constants["PROBLEM"] = _problem(plan, network)
    definitions = blocks(*rules.sources, treat, "\n".join(assignments(constants)))
    modules = [*_MODULES, *(module for run in runs for module in run.modules)]
    return Draft(definitions, "\n".join(map(_training, names, plans, runs)), modules, advice=advice)
