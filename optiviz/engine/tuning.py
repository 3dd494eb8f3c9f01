"""A fair race: every run gets the same search, with the same number of trials."""

import numpy as np

from optiviz.arrays import Array
from optiviz.engine.cells import run_cells
from optiviz.engine.endings import Endings
from optiviz.engine.job import PooledJob, Steps
from optiviz.engine.plan import Plan, plan_for
from optiviz.engine.stopping import CONVERGED, DIVERGED, FAILED
from optiviz.errors import InputError
from optiviz.limits import check_limit
from optiviz.optimizers.catalogue import MOMENTUM_SETTINGS
from optiviz.scenario.raw import Raw, forget_lesson
from optiviz.scenario.runs import settings_text
from optiviz.scenario.scenario import Scenario
from optiviz.text import counted

_DECADES = (-5, 1)  # of lr, in the first round; later rounds may leave the range
_SHRINK = 0.4


def _even_points(first: int, count: int, dimensions: int) -> Array:
    """A stretch of the additive sequence that covers the unit square most evenly."""
    steps = np.array([0.6180339887498949] if dimensions == 1 else [0.7548776662466927, 0.5698402909980532])
    return (0.5 + np.arange(first, first + count)[:, None] * steps) % 1


def _settings(names: list[str], points: Array) -> dict[str, Array]:
    """Rounded to four digits, so that what is printed is what ran."""
    lr = 10 ** (_DECADES[0] + points[:, 0] * (_DECADES[1] - _DECADES[0]))
    columns = [lr, *(1 - (1 - 0.001 - 0.96 * np.clip(points[:, 1:].T, 0, 1)) ** 2)]
    return {name: np.array([float(f"{value:.4g}") for value in column]) for name, column in zip(names, columns)}


class Tuning(PooledJob):
    def __init__(self, scenario: Scenario, trials: int | None = None, interactive: bool = False) -> None:
        super().__init__(scenario, silent=interactive)
        self.scenario = scenario
        self.plans = [plan_for(scenario, index) for index in range(len(scenario.runs))]
        is_light = all(plan.is_light for plan in self.plans)
        self.trials = (600 if is_light else 24 if scenario.is_network else 60) if trials is None else trials
        self.seeds = max(3, scenario.table.seeds) if scenario.is_network else 1
        if self.trials < 1:
            raise InputError("tuning needs at least 1 trial")
        check_limit("trials", self.trials)
        check_limit("grid cells" if is_light else "grid cells on a network or on torch", self.trials * self.seeds)
        check_limit("grid cells x steps", self.trials * self.seeds * scenario.budget)
        self.endings = [Endings(self.trials * self.seeds) for _ in self.plans]
        self.found: list[dict[str, float]] = []

    @property
    def progress(self) -> float:
        return sum(endings.finished for endings in self.endings) / (len(self.plans) * self.trials * self.seeds)

    def summary(self) -> str:
        found = [f"  {name}: {settings_text(settings)}" for name, settings in zip(self.scenario.names, self.found)]
        length = counted(self.scenario.budget, self.scenario.unit)
        budget = f"{counted(self.trials, 'trial')} for each run, of up to {length}"
        return "\n".join([f"Budget: {budget}", f"Score: {self.score_text}", "Found:", *found])

    @property
    def score_text(self) -> str:
        if data := self.scenario.table.data:
            return f"mean {'validation' if data.validation else 'training'} loss over {self.seeds} seeds"
        return "fewest steps to converge at the lowest loss found, or else the lowest final loss"

    def steps(self) -> Steps:
        for plan, endings in zip(self.plans, self.endings):
            yield from self._search(plan, endings)

    def _search(self, plan: Plan, endings: Endings) -> Steps:
        settings = plan.run.phases[0].settings
        names = [
            "lr",
            *[name for name in MOMENTUM_SETTINGS if settings.get(name) or name in settings.keys() - {"momentum"}][:1],
        ]
        first = max(1, round(0.4 * self.trials))
        later = np.linspace(first, self.trials, 1 + int(np.clip((self.trials - first) // 6, 1, 6))).round().astype(int)
        points = np.empty((0, len(names)))
        width = min(1.0, 4 / first ** (1 / len(names)))
        for end in dict.fromkeys(later.tolist()):
            fresh = _even_points(start := len(points), end - start, len(names))
            if start:
                fresh = points[self._best(plan, endings, start)] + (fresh - 0.5) * width * np.array(
                    [1, 2][: len(names)]
                )
                width *= _SHRINK
            points = np.vstack([points, fresh])
            values = {name: value.repeat(self.seeds) for name, value in _settings(names, points).items()}
            cells = np.arange(start * self.seeds, end * self.seeds)
            yield from run_cells(plan, values, cells, endings, self.workers, np.tile(np.arange(self.seeds), end))
        best = self._best(plan, endings, self.trials)
        self.found.append({name: float(value[0]) for name, value in _settings(names, points[[best]]).items()})

    def _best(self, plan: Plan, endings: Endings, trials: int) -> int:
        code, steps = endings.code[: trials * self.seeds], endings.steps[:trials]
        loss = (endings.val_loss if plan.data and plan.data.validation else endings.loss)[: len(code)]
        loss = np.where(np.isin(code, (DIVERGED, FAILED)) | np.isnan(loss), np.inf, loss)
        if plan.data:
            return int(loss.reshape(trials, self.seeds).mean(axis=1).argmin())
        # Coming to rest quickly on a plateau, or in a poor minimum, is no win.
        is_low = loss <= loss.min() + 1e-6 * abs(float(plan.surface.loss(*plan.start)) - loss.min())
        return int(np.lexsort((loss, np.where((code == CONVERGED) & is_low, steps, np.inf)))[0])

    def winners(self) -> Scenario:
        def use_settings_found(raw: Raw) -> None:
            forget_lesson(raw)
            for run, found in zip(raw["run"], self.found):
                run |= found

        return self.scenario.edited(use_settings_found)
