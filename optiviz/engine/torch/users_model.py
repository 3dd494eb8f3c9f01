"""Makes a run's own copy of a user's model, and finds out what it has to be given."""

import inspect
import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import torch
from torch import nn

from optiviz.engine.network.setup import dataset_for, input_count, output_count
from optiviz.engine.plan import Plan
from optiviz.engine.torch.training import make_ready, try_out
from optiviz.errors import InputError
from optiviz.limits import check_limit
from optiviz.optimizers.torch.copying import exact_copy
from optiviz.optimizers.torch.side_effects import GlobalRandomness
from optiviz.problems.network.torch_models import dropout_rates, trainable

_POSITIONAL = (inspect.Parameter.POSITIONAL_ONLY, inspect.Parameter.POSITIONAL_OR_KEYWORD)
_WANTS_INDICES = re.compile(r"\blong\b|index tensor", re.IGNORECASE)  # torch's words for a tensor of integers


class UsersModel(NamedTuple):
    model: nn.Module
    plan: Plan  # with the dtype that the model works in
    inputs: torch.Tensor


def load_source(plan: Plan) -> Any:
    with GlobalRandomness(plan.seed).active():  # a module made as its file loads is the same for every seed
        return plan.network.model.resolve()


def builder_arguments(builder: Callable[..., Any], plan: Plan) -> tuple[int, ...]:
    """The numbers of inputs and of outputs, as far as the builder asks for them."""
    data = dataset_for(plan)
    parameters = inspect.signature(builder).parameters.values()
    required = [each for each in parameters if each.default is each.empty and each.kind in _POSITIONAL]
    offered = (input_count(data), output_count(data))
    return offered[: len(required)]


def _own_copy(plan: Plan) -> nn.Module:
    reference = plan.network.model
    source = load_source(plan)
    is_builder = callable(source) and not isinstance(source, nn.Module)
    model = source(*builder_arguments(source, plan)) if is_builder else source
    if not isinstance(model, nn.Module):
        raise InputError(f"{reference} must give an nn.Module, not {type(model).__name__}")
    if any(isinstance(part, torch.jit.ScriptModule) and trainable(part) for part in model.modules()):
        raise InputError(f"{reference} trains TorchScript, which cannot be copied exactly; give the plain module")
    try:
        # A builder's too, for it may hand out the same pretrained part each time.
        return exact_copy(model, shares_logs=True)
    except Exception as error:
        if is_builder:
            return model
        raise InputError(f"{reference} cannot be copied ({error}); give a function that builds it") from None


def _inputs_and_outputs(model: nn.Module, plan: Plan) -> tuple[torch.Tensor, Any]:
    """The inputs as floats, or as integers if the model looks them up, and what it gives for some rows."""
    inputs = torch.from_numpy(dataset_for(plan).inputs)
    try:
        return inputs, try_out(model, inputs)
    except (RuntimeError, IndexError) as error:
        if not _WANTS_INDICES.search(str(error)):
            raise
    if not torch.equal(inputs, inputs.round()):
        raise InputError(
            f"{plan.network.model} looks its inputs up, and they are not whole numbers; "
            "give an array of integers, or set standardise = false in [data]"
        )
    indices = inputs.long()
    return indices, try_out(model, indices)


def _check_outputs(outputs: Any, plan: Plan) -> None:
    units = output_count(dataset_for(plan))
    found = outputs[0].numel() if isinstance(outputs, torch.Tensor) else f"a {type(outputs).__name__}"
    if found != units:
        raise InputError(f"{plan.network.model} must give {units} output(s) for each row of this data, not {found}")


def _check_layers(model: nn.Module, plan: Plan) -> None:
    reference = plan.network.model
    if not trainable(model):
        raise InputError(f"{reference} has no parameters to train")
    check_limit("parameters", sum(weights.numel() for weights in trainable(model)))
    if any(phase.dropout for phase in plan.run.phases) and not dropout_rates(model):
        raise InputError(f"dropout is set, but {reference} has no nn.Dropout layer")


def users_model(plan: Plan) -> UsersModel:
    """Draws from the global generators, which have to be the run's own."""
    model = _own_copy(plan)
    if any(weights.dtype == torch.float64 for weights in model.parameters()):
        plan = replace(plan, network=plan.network.model_copy(update={"dtype": "float64"}))
    make_ready(model, getattr(torch, plan.network.dtype))
    inputs, outputs = _inputs_and_outputs(model, plan)
    _check_outputs(outputs, plan)
    _check_layers(model, plan)
    return UsersModel(model, plan, inputs)
