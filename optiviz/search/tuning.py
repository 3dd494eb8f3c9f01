"""A fair race: every run gets the same search, with the same number of trials."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from optiviz.arrays import Array
from optiviz.engine.plan import Plan, plan_for
from optiviz.errors import InputError
from optiviz.jobs.job import PooledJob, Steps
from optiviz.jobs.variations import run_cells
from optiviz.limits import check_limit
from optiviz.record.endings import Endings
from optiviz.record.outcome import BROKEN, CONVERGED
from optiviz.scenario.raw import Raw, forget_lesson
from optiviz.scenario.runs import settings_text
from optiviz.scenario.scenario import Scenario
from optiviz.search.space import LR_AXIS, search_space
from optiviz.text import counted

_FIRST_ROUND_SHARE = 0.4  # of the trials, spread over the whole range
_MOST_LATER_ROUNDS = 6
_LEAST_TRIALS_IN_A_ROUND = 6
_FIRST_BOX = 4  # the width of the second round's box, in spacings of the first round's trials
_SHRINK = 0.4  # of the box, from one round to the next
_BOX_SHAPE = np.array([1, 2])  # momentum matters over more of its range than lr does
_LEVEL = 1e-6  # of the loss's whole fall; trials that end closer than this are judged by their steps
_LEAST_SEEDS = 3  # on a network, so that one lucky start does not pick the winner
_TRIALS_ON_NUMPY = 600
_TRIALS_ON_TORCH = 60
_TRIALS_ON_A_NETWORK = 24
_CENTRE = 0.5  # of the unit square
# By the number of dimensions: the inverse of the golden ratio, and the inverse powers of the plastic ratio.
_EVEN_STRIDES = {1: [0.6180339887498949], 2: [0.7548776662466927, 0.5698402909980532]}


def _even_points(numbers: range, dimensions: int) -> Array:
    """A stretch of the additive sequence that covers the unit square most evenly."""
    return (_CENTRE + np.outer(numbers, _EVEN_STRIDES[dimensions])) % 1


def _rounds(trials: int) -> list[range]:
    """The numbers of each round's trials."""
    first = max(1, round(_FIRST_ROUND_SHARE * trials))
    later_rounds = int(np.clip((trials - first) // _LEAST_TRIALS_IN_A_ROUND, 1, _MOST_LATER_ROUNDS))
    ends = np.linspace(first, trials, 1 + later_rounds).round().astype(int)
    return [range(start, end) for start, end in pairwise([0, *ends.tolist()]) if end > start]


def _usual_trials(scenario: Scenario, is_light: bool) -> int:
    if scenario.is_network:
        return _TRIALS_ON_A_NETWORK
    return _TRIALS_ON_NUMPY if is_light else _TRIALS_ON_TORCH


def best_trial(plan: Plan, endings: Endings, trials: int, seeds: int) -> int | None:
    """Among the first `trials`. None if every one diverged, failed or made things worse."""

    def by_trial(cells: Array) -> Array:
        return cells.reshape(-1, seeds)[:trials]

    codes = by_trial(endings.code)
    losses = by_trial(endings.val_loss if plan.data and plan.data.validation else endings.loss)
    is_broken = np.isin(codes, BROKEN) | np.isnan(losses)
    loss = np.where(is_broken, np.inf, losses).mean(axis=1)
    if plan.data:
        return int(loss.argmin()) if np.isfinite(loss).any() else None
    converged = (codes == CONVERGED).all(axis=1)
    fall = float(plan.surface.loss(*plan.start)) - loss.min()
    began_at_a_minimum = fall == 0 and converged.any()
    if not (fall > 0 or began_at_a_minimum):
        return None
    # Coming to rest quickly on a plateau, or in a poor minimum, is no win.
    is_low = loss <= loss.min() + _LEVEL * fall
    steps = np.where(converged & is_low, by_trial(endings.steps).mean(axis=1), np.inf)
    by_steps_then_loss = np.lexsort((loss, steps))
    return int(by_steps_then_loss[0])


class Tuning(PooledJob):
    def __init__(self, scenario: Scenario, trials: int | None = None, interactive: bool = False) -> None:
        super().__init__(scenario, silent=interactive)
        self.scenario = scenario
        self.plans = [replace(plan_for(scenario, index), is_trial=True) for index in range(len(scenario.runs))]
        is_light = all(plan.is_light for plan in self.plans)
        self.trials = _usual_trials(scenario, is_light) if trials is None else trials
        self.seeds = scenario.table.seeds if any(plan.is_random for plan in self.plans) else 1
        if scenario.is_network:
            self.seeds = max(_LEAST_SEEDS, self.seeds)
        if self.trials < 1:
            raise InputError("tuning needs at least 1 trial")
        check_limit("trials", self.trials)
        check_limit("grid cells" if is_light else "grid cells on a network or on torch", self.trials * self.seeds)
        check_limit("grid cells x steps", self.trials * self.seeds * scenario.budget)
        self.endings = [Endings(self.trials * self.seeds) for _ in self.plans]
        self.found: list[dict[str, float]] = []  # empty for a run on which no trial worked

    @property
    def progress(self) -> float:
        return sum(endings.finished for endings in self.endings) / (len(self.plans) * self.trials * self.seeds)

    def summary(self) -> str:
        found = []
        for name, settings in zip(self.scenario.names, self.found):
            text = settings_text(settings) if settings else "no trial worked, so it keeps its own settings"
            found.append(f"  {name}: {text}")
        length = counted(self.scenario.budget, self.scenario.unit)
        budget = f"{counted(self.trials, 'trial')} for each run, of up to {length}"
        return "\n".join([f"Budget: {budget}", f"Score: {self.score_text}", "Found:", *found])

    @property
    def score_text(self) -> str:
        data = self.scenario.table.data
        if data and data.validation:
            return f"mean loss over {self.seeds} seeds on a part of the training rows; validation rows play no part"
        if data:
            return f"mean training loss over {self.seeds} seeds"
        on_a_surface = "fewest steps to converge at the lowest loss found, or else the lowest final loss"
        return f"{on_a_surface}, as means over {self.seeds} seeds" if self.seeds > 1 else on_a_surface

    def steps(self) -> Steps:
        for plan, endings in zip(self.plans, self.endings):
            yield from self._search(plan, endings)

    def _search(self, plan: Plan, endings: Endings) -> Steps:
        space = yield from search_space(plan, self.workers)
        rounds = _rounds(self.trials)
        trials_along_a_side = len(rounds[0]) ** (1 / space.dimensions)
        box = min(1.0, _FIRST_BOX / trials_along_a_side) * _BOX_SHAPE[: space.dimensions]
        points = np.empty((0, space.dimensions))
        best = None
        for round_number, trials in enumerate(rounds):
            fresh = _even_points(trials, space.dimensions)
            if best is None:
                fresh[:, LR_AXIS] -= round_number  # while nothing works, each round looks a whole range lower
            else:
                fresh = points[best] + (fresh - _CENTRE) * box
                box = box * _SHRINK
            points = np.vstack([points, fresh])
            yield from self._run_trials(plan, space.settings_at(points), trials, endings)
            best = best_trial(plan, endings, len(points), self.seeds)
        found = {} if best is None else space.settings_at(points[[best]])
        self.found.append({name: value.item() for name, value in found.items()})

    def _run_trials(self, plan: Plan, settings: dict[str, Array], trials: range, endings: Endings) -> Steps:
        """`settings` has a value for every trial so far. A trial has a cell for each seed, side by side."""
        values = {name: value.repeat(self.seeds) for name, value in settings.items()}
        seeds = np.tile(np.arange(self.seeds), trials.stop)
        cells = np.arange(trials.start * self.seeds, trials.stop * self.seeds)
        yield from run_cells(plan, values, cells, endings, self.workers, seeds)

    def winners(self) -> Scenario:
        def use_settings_found(raw: Raw) -> None:
            forget_lesson(raw)
            for run, found in zip(raw["run"], self.found):
                run |= found

        return self.scenario.edited(use_settings_found)
