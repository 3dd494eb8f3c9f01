"""Which settings tuning searches for a run, and over what range. Equivalent optimizers get the same."""

import math
from collections.abc import Generator
from dataclasses import dataclass, replace

import numpy as np

from optiviz.arrays import Array
from optiviz.engine.plan import Plan
from optiviz.engine.runner_cache import RunnerCache
from optiviz.jobs.job import Waiting
from optiviz.jobs.variations import run_cells
from optiviz.jobs.worker import Worker
from optiviz.optimizers.behaviour import momentum_setting
from optiviz.problems.surface.minima import fitting_view
from optiviz.record.endings import Endings
from optiviz.text import rounded

LR_AXIS = 0  # of a point in the search
_MOMENTUM_AXIS = 1
_DIGITS = 4  # of a setting
_USUAL_LOWEST_DECADE = -5  # of lr
_DECADES = 6
# The usual range suits a surface that a first step would cross at a rate between these.
_USUAL_CROSSING_RATES = (1e-3, 1e2)
_PROBING_RATES = (1.0, 1e12)  # the second, for a step so short that it rounds away
_LEAST_ROOT_GAP = 0.039  # momentum is spread evenly in the root of 1 - beta, from 0.002 to 0.9985
_MOST_ROOT_GAP = 0.999


@dataclass(frozen=True)
class SearchSpace:
    momentum: str | None  # the setting that is searched beside lr
    lowest_decade: int

    @property
    def dimensions(self) -> int:
        return 2 if self.momentum else 1

    def settings_at(self, points: Array) -> dict[str, Array]:
        """For points of the unit square, which lr may leave. Rounded, so that what is printed is what ran."""
        settings = {"lr": _all_rounded(10 ** (self.lowest_decade + points[:, LR_AXIS] * _DECADES))}
        if self.momentum:
            share = points[:, _MOMENTUM_AXIS].clip(0, 1)
            root_gap = _MOST_ROOT_GAP - (_MOST_ROOT_GAP - _LEAST_ROOT_GAP) * share
            settings[self.momentum] = _all_rounded(1 - root_gap**2)
        return settings


def _all_rounded(values: Array) -> Array:
    return np.array([rounded(value, _DIGITS) for value in values])


def search_space(plan: Plan, workers: list[Worker]) -> Generator[Waiting, None, SearchSpace]:
    if rule := plan.run.rule:
        momentum = momentum_setting(rule, plan.run.phases[0].settings)
    else:
        future = workers[0].submit(_foreign_momentum_setting, plan)
        while not future.done():
            yield [future]
        momentum = None if future.exception() else future.result()  # the trials will report what is wrong
    lowest_decade = _USUAL_LOWEST_DECADE
    if plan.data is None:
        lowest_decade += yield from _decades_from_usual(plan, workers)
    return SearchSpace(momentum, lowest_decade)


def _foreign_momentum_setting(_: RunnerCache, plan: Plan) -> str | None:
    from optiviz.engine.torch.driver import optimizer_source
    from optiviz.optimizers.torch.tunable import foreign_momentum_setting

    return foreign_momentum_setting(optimizer_source(plan), plan.run.phases[0].settings)


def _decades_from_usual(plan: Plan, workers: list[Worker]) -> Generator[Waiting, None, int]:
    """One step shows what a rate means to this optimizer on this surface."""
    first = replace(plan.run.phases[0], schedule=None, noise=0.0)
    one_step = replace(plan.with_phases([first]), budget=1)
    rates = np.array(_PROBING_RATES)
    endings = Endings(len(rates))
    yield from run_cells(one_step, {"lr": rates}, np.arange(len(rates)), endings, workers)
    ends = endings.position[:, : len(plan.start)]
    lengths = np.linalg.norm(ends - plan.start, axis=1)
    radius = max(high - low for low, high in fitting_view(plan.surface, plan.start)) / 2
    for rate, length in zip(rates, lengths):
        if 0 < length < math.inf:
            crossing_rate = rate * radius / length
            lowest, highest = _USUAL_CROSSING_RATES
            return 0 if lowest <= crossing_rate <= highest else round(math.log10(crossing_rate))
    return 0
