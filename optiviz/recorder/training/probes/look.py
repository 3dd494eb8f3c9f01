"""What is gathered over the backward passes of one update that is looked at closely."""

from __future__ import annotations

import weakref
from collections.abc import Callable

import torch

from ..gradients import with_gradients
from ..settings import HasGroups, parameters_of
from .cut_off import Calls
from .stale import Uncleared
from .survey import Survey

_MOST_SURVEYS = 12  # of passes that are other optimizers', before one reaches this one


class Look:
    """It keeps only the ids of parameters, except for those that a pass has just used."""

    def __init__(self, optimizer: HasGroups, uncleared: Uncleared | None = None, calls: Calls | None = None) -> None:
        self.optimizer = weakref.ref(optimizer)
        self.uncleared = uncleared
        self.calls = calls
        self.survey: Survey | None = None  # of the first pass that reached the optimizer, or else of the last
        self.has_reached_it = False
        self.trained: set[int] = set()  # the parameters that had gradients at the step
        self.seconds = 0.0
        self._surveys = 0

    @property
    def wants_passes(self) -> bool:
        may_be_stale = self.uncleared is not None and self.uncleared.keys != set()
        return may_be_stale or self._wants_a_survey

    @property
    def _wants_a_survey(self) -> bool:
        return not self.has_reached_it and self._surveys < _MOST_SURVEYS

    def _parameters(self) -> list[torch.Tensor]:
        return parameters_of(getattr(self.optimizer(), "param_groups", ()))

    def begin_pass(self, survey: Callable[[], Survey]) -> None:
        parameters = self._parameters()
        if self.uncleared:
            self.uncleared.begin_pass(parameters)
        if self._wants_a_survey:
            self._surveys += 1
            self.survey = survey()
            self.has_reached_it = not self.survey.keys.isdisjoint(map(id, parameters))
        if not self._wants_a_survey:
            self.stop_listening()

    def take_gradient(self) -> None:
        self.trained = set(with_gradients(self._parameters()))

    def stop_listening(self) -> None:
        if self.calls:
            self.calls.stop()
