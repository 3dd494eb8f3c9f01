"""One trained module, glanced at after every update, so that a fault which begins late is dated exactly."""

from __future__ import annotations

import weakref

import torch

_MOST_FALSE_ALARMS = 20  # a gradient that is zeroed in place counts up for ever


class Witness:
    def __init__(self) -> None:
        self._module: weakref.ref[torch.nn.Module] | None = None
        self._name = ""  # of one of its parameters
        self._was_training = False
        self._most_writes = 0  # to that parameter's gradient, which starts from 0 when it is made anew
        self._alarms = 0
        self.has_left_training = False
        self.may_be_stale = False
        self.has_lost_its_gradient = False
        self._had_gradient = False

    def follow(self, module: torch.nn.Module) -> None:
        self._module = weakref.ref(module)
        self._name = next((name for name, each in module._parameters.items() if each is not None), "")
        self._was_training = module.training

    def is_alarmed(self) -> bool:
        module = self._module() if self._module else None
        is_training = module is not None and module.training
        self.has_left_training = self._was_training and not is_training
        self._was_training = is_training
        parameters = {} if module is None else module._parameters
        gradient = getattr(parameters[self._name], "grad", None) if self._name in parameters else None
        may_alarm = self._alarms < _MOST_FALSE_ALARMS
        self.has_lost_its_gradient = may_alarm and self._had_gradient and gradient is None
        self._had_gradient = gradient is not None
        self.may_be_stale = False
        if may_alarm and gradient is not None and gradient._version > self._most_writes:
            self._most_writes = gradient._version
            self.may_be_stale = True
        is_alarmed = self.has_left_training or self.may_be_stale or self.has_lost_its_gradient
        self._alarms += self.may_be_stale or self.has_lost_its_gradient
        return is_alarmed
