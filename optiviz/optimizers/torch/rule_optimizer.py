"""A rule that has no twin in torch.optim, as a torch optimizer."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch

from optiviz.optimizers.rule import Rule, array_update
from optiviz.optimizers.torch.settings import Parameters


class RuleOptimizer(torch.optim.Optimizer):
    """NumPy runs the equations, on the tensors' own memory."""

    def __init__(self, params: Parameters, rule: Rule, settings: Mapping[str, Any]) -> None:
        super().__init__(params, dict(settings))
        self.rule = rule
        self.updates = 0
        for weights in params:
            initial = rule.initial_state(settings, weights.detach().numpy())
            self.state[weights] = dict(zip(rule.state, initial))

    def step(self, closure: Any = None) -> Any:
        self.updates += 1
        (group,) = self.param_groups
        settings = [group[name] for name in self.rule.settings]
        switches = self.rule.switches(group)
        for weights in group["params"]:
            if weights.grad is None:
                continue
            w = weights.detach().numpy()
            state = self.state[weights]
            update = array_update(self.rule, switches, w.dtype.name)
            moved, *new_state = update(float(self.updates), *settings, w, weights.grad.numpy(), *state.values())
            state.update(zip(self.rule.state, map(np.array, new_state)))  # copies, since one may be w or g itself
            w[...] = moved
