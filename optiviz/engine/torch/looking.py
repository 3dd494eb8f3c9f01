"""A close look at a user's module, with the recorder's probes."""

from collections.abc import Callable

import torch
from torch import nn

from optiviz.engine.network.looking import Seen
from optiviz.problems.network.torch_models import layer_name
from optiviz.record.history import Observation
from optiviz.recorder.training.probes.cut_off import Calls
from optiviz.recorder.training.probes.survey import Survey
from optiviz.recorder.training.probes.units import Units


def look_at(model: nn.Module, loss: Callable[[], torch.Tensor]) -> Seen:
    calls = Calls(tell=lambda _, note, *call: note(*call))
    try:
        survey = Survey([loss()])
    finally:
        calls.stop()
    names = {id(weights): name for name, weights in model.named_parameters() if weights.requires_grad}
    observations = []
    cut_off = calls.cut_off(names.keys() - survey.keys, survey.keys)
    if unreached := [name for key, name in names.items() if key in cut_off]:
        observations.append(Observation(1, "cut_off", unreached[0], {"names": unreached, "count": len(unreached)}))
    if squashing := survey.squashing:
        layer = names.get(squashing.after or 0, "")
        observations.append(Observation(1, "squashed_twice", layer, {"operation": squashing.operation}))
    units = Units()
    units.add((key, activity) for key, activity in survey.activities if key in names)
    shares = units.take_dead_shares()
    return Seen({layer_name(model, names[key]): float(share) for key, share in shares.items()}, observations)
