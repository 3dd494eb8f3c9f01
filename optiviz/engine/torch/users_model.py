"""Makes a run's own copy of a user's model, and finds out what it has to be given."""

import inspect
import re
from collections.abc import Callable
from dataclasses import replace
from itertools import chain
from typing import Any, NamedTuple

import torch
from torch import nn

from optiviz.engine.network.setup import dataset_for
from optiviz.engine.plan import Plan
from optiviz.errors import InputError
from optiviz.limits import check_limit
from optiviz.optimizers.torch.state import GlobalRandomness, SideEffects, exact_copy
from optiviz.problems.network.torch_models import dropout_rates, trainable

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
    needed = sum(p.default is p.empty and p.kind <= p.POSITIONAL_OR_KEYWORD for p in parameters)
    return (data.inputs[0].size, data.classes or 1)[:needed]


def _own_copy(plan: Plan) -> nn.Module:
    reference, source = plan.network.model, load_source(plan)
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


def _try_out(model: nn.Module, rows: torch.Tensor) -> Any:
    is_lazy = any(map(nn.parameter.is_lazy, chain(model.parameters(), model.buffers())))
    side_effects = None if is_lazy else SideEffects(model)  # lazy layers draw their weights now, as in any first pass
    with torch.no_grad():
        outputs = model(rows.clone())
    if side_effects:
        side_effects.undo()
    return outputs


def _inputs_and_outputs(model: nn.Module, plan: Plan) -> tuple[torch.Tensor, Any]:
    """The inputs as floats, or as integers if the model looks them up, and what it gives for two rows."""
    inputs = torch.from_numpy(dataset_for(plan).inputs)
    try:
        return inputs, _try_out(model, inputs[:2])
    except (RuntimeError, IndexError) as error:
        if not _WANTS_INDICES.search(str(error)):
            raise
    if not torch.equal(inputs, inputs.round()):
        raise InputError(
            f"{plan.network.model} looks its inputs up, and they are not whole numbers; "
            "give an array of integers, or set standardise = false in [data]"
        )
    return inputs.long(), _try_out(model, inputs[:2].long())


def users_model(plan: Plan) -> UsersModel:
    """Draws from the global generators, which have to be the run's own."""
    reference, units = plan.network.model, dataset_for(plan).classes or 1
    model = _own_copy(plan)
    dtypes = {weights.dtype for weights in model.parameters() if weights.is_floating_point()}
    if torch.float64 in dtypes:
        plan = replace(plan, network=plan.network.model_copy(update={"dtype": "float64"}))
    dtype = getattr(torch, plan.network.dtype)
    model.cpu()
    if dtypes != {dtype}:
        model.to(dtype)
    model.eval()
    inputs, given = _inputs_and_outputs(model, plan)
    if not isinstance(given, torch.Tensor) or given[0].numel() != units:
        found = given[0].numel() if isinstance(given, torch.Tensor) else f"a {type(given).__name__}"
        raise InputError(f"{reference} must give {units} output(s) for each row of this data, not {found}")
    if not trainable(model):
        raise InputError(f"{reference} has no parameters to train")
    check_limit("parameters", sum(weights.numel() for weights in trainable(model)))
    if any(phase.dropout for phase in plan.run.phases) and not dropout_rates(model):
        raise InputError(f"dropout is set, but {reference} has no nn.Dropout layer")
    return UsersModel(model, plan, inputs)
