"""One optimizer's updates: what is measured round each, and how that is written down."""

from __future__ import annotations

import math
import time
from collections.abc import Mapping, Sequence
from functools import partial
from operator import methodcaller
from typing import Any

import torch

from ..runs import Run, Runs
from .budget import Budget
from .fetcher import Fetcher
from .gradients import Clip, Gradient
from .losses import Entry, Loss, total
from .names import Naming, name_parameters
from .probes.probe import Probe
from .sample import Copier, Sample, is_measurable
from .settings import Groups, describe_groups, parameters_of

_rate_of = methodcaller("get", "lr")
_WITH_ITS_WRITING = 1.4  # times the cost of taking a sample


class Optimization:
    """What lasts from one update of an optimizer to the next. It keeps neither the optimizer nor its tensors alive."""

    def __init__(self, name: str, rule: str, runs: Runs, fetcher: Fetcher) -> None:
        self.name = name
        self.rule = rule
        self.runs = runs
        self.fetcher = fetcher
        self.steps = 0
        self.budget = Budget()
        self.measures_every_gradient = False  # for a breakpoint on its norm
        self.copier = Copier()
        self.probe = Probe(runs, fetcher)
        self.naming = Naming({}, "")
        self.run: Run | None = None  # it enters the recording with its first update

    @property
    def wants_parameters(self) -> bool:
        """Whether the next update will measure anything of them."""
        return self.budget.wants_gradient(self.steps + 1) or self.budget.wants_sample(self.steps + 1)

    def learn_names(self, parameters: Sequence[torch.Tensor]) -> None:
        if not all(id(parameter) in self.naming.names for parameter in parameters):
            self.naming = name_parameters(parameters)

    def begin_run(self, groups: Groups) -> Run:
        self.run = self.runs.new(optimizer=self.name, model=self.naming.model, groups=describe_groups(groups))
        return self.run


class Update:
    """Made before the weights change. Then come `take_gradient`, the change itself, and `finish`."""

    def __init__(self, optimization: Optimization, groups: Groups) -> None:
        self.optimization = optimization
        self._groups = groups
        self._step = optimization.steps + 1
        self._parameters = parameters_of(groups)
        self._rates = optimization.fetcher.fetch(map(_rate_of, groups))
        self._losses: Sequence[Entry] = ()
        self._gradient: Gradient | None = None
        self.has_gradient = False
        self._copies: dict[int, torch.Tensor] = {}
        self._sample_seconds = 0.0
        self.is_sampled = optimization.budget.wants_sample(self._step)
        self.skips: list[float] = []  # anything but 0 in it means that a scaler skipped the update
        self.later_clips: Sequence[Clip] = ()  # that came after the gradient was taken

    def copy_weights(self) -> None:
        started = time.perf_counter()
        self._copies = self.optimization.copier.copies(list(filter(is_measurable, self._parameters)))
        self._sample_seconds += time.perf_counter() - started

    def take_gradient(self, losses: Sequence[Entry], clips: Sequence[Clip], scale: list[float]) -> None:
        """`scale` holds a scaler's factor, if that is still in the gradients."""
        budget = self.optimization.budget
        fetcher = self.optimization.fetcher
        self.has_gradient = True
        self._losses = losses
        gradient = self._gradient = Gradient(self._parameters, clips, scale)
        if gradient.clips:
            may_have_been_scaled = any(isinstance(loss, Loss) and loss.scale for loss in losses)
            if may_have_been_scaled or not gradient.trust_the_clip():
                gradient.measure(fetcher)
        elif self._parameters and budget.wants_gradient(self._step):
            budget.pay_for_gradient(self._step, gradient.measure(fetcher))
        elif self.optimization.measures_every_gradient:
            gradient.measure(fetcher)
        fetcher.then(self._judge, gradient)
        if self.is_sampled and not gradient.is_measured:
            self._sample_seconds += gradient.measure(fetcher)
        gradient.let_go()

    def _judge(self, gradient: Gradient) -> None:
        """From a device the figures come late, and then it is a later update that is sampled."""
        step = self.optimization.steps + 1
        if self.optimization.budget.starts_a_burst(step, total(self._losses), gradient.norm()) and step == self._step:
            self.is_sampled = True

    def finish(self, states: Mapping[torch.Tensor, Any], at: float) -> None:
        optimization = self.optimization
        optimization.steps = self._step
        sample = None
        if self.is_sampled and self._parameters:
            optimization.learn_names(self._parameters)
            started = time.perf_counter()
            sample = Sample(optimization.rule, self._groups, states, self._copies, optimization.fetcher)
        run = optimization.run or optimization.begin_run(self._groups)
        names = optimization.naming.names
        self._groups = []  # on a device, this outlives the step
        self._parameters = []
        write = partial(self._write, run, sample, names, at)
        optimization.fetcher.then(optimization.runs.writer.later, write)
        if sample:
            seconds = self._sample_seconds + sample.unseen_seconds + time.perf_counter() - started
            seconds *= _WITH_ITS_WRITING
            optimization.budget.pay_for_sample(self._step, seconds)

    def figures(self) -> dict[str, float | None]:
        """Once it is finished, and the fetcher has delivered."""
        assert self._gradient is not None
        rate = self._rates[0] if self._rates else None
        return {"step": self._step, "loss": total(self._losses), "rate": rate, "gradient_norm": self._gradient.norm()}

    def _write(self, run: Run, sample: Sample | None, names: dict[int, str], at: float) -> None:
        gradient = self._gradient
        assert gradient is not None
        run.step = self._step
        loss = total(self._losses)
        if loss is not None:
            run.write("loss", loss)
        for index, rate in enumerate(self._rates):
            if rate is not None:
                run.write(f"rate_{index}" if index else "rate", rate)
        gradient_norm = gradient.norm()
        if gradient_norm is not None:
            run.write("gradient_norm", gradient_norm)
        if any(self.skips):
            run.write("skipped", 1)
        elif (gradient.clips or self.later_clips) and gradient.was_clipped(self.later_clips):
            run.write("clipped", 1)
        if sample:
            _write_layers(run, sample, gradient, names)
        self.optimization.runs.end_step(run, at)


def _write_layers(run: Run, sample: Sample, gradient: Gradient, names: dict[int, str]) -> None:
    """In the model's order, which the optimizer's groups may have shuffled."""
    figures: dict[int, dict[str, float]] = {key: {} for key in names}
    sample.add_to(figures)
    for key, norm in gradient.by_parameter().items():
        figures[key]["gradient_norm"] = norm
    for key, values in figures.items():
        for figure, value in values.items():
            run.write(figure, value, names[key])
    run.write("weight_norm", math.hypot(*(values.get("weight_norm", 0) for values in figures.values())))
    for name, value in sample.of_the_model():
        run.write(name, value)
