"""Maps of outcomes over one or two axes."""

from functools import cached_property

import numpy as np

from optiviz.analysis.seeds import breakages_text
from optiviz.arrays import Array
from optiviz.engine.plan import plan_for
from optiviz.jobs.job import PooledJob, Steps
from optiviz.jobs.variations import run_cells
from optiviz.limits import check_limit
from optiviz.record.endings import Endings
from optiviz.record.maps import OutcomeMap
from optiviz.record.outcome import BROKEN, CONVERGED, OUT_OF_STEPS, RUNNING, STATUSES, spoken
from optiviz.scenario.scenario import Scenario
from optiviz.search.axis import Axis, as_plan_values, check_axes, with_own_name
from optiviz.search.theory import best_in_theory, stability_limit
from optiviz.text import counted, number

_COARSE_STRIDES = (9, 3)  # a map that someone is watching first runs every ninth cell each way, then every third


class Grid:
    """One run's map. Cells are numbered along x first."""

    def __init__(self, scenario: Scenario, index: int, x: Axis, y: Axis | None, repeats: bool = True) -> None:
        """With `repeats`, each cell runs on all the scenario's seeds, to count those that break."""
        self.scenario = scenario
        self.index = index
        self.plan = plan_for(scenario, index)
        self.x = with_own_name(scenario, x)
        self.y = with_own_name(scenario, y) if y else None
        self.axes = [self.x, self.y] if self.y else [self.x]
        rows = y.count if y else 1
        self.shape = (rows, x.count)
        self.size = rows * x.count
        is_random = self.plan.is_random or any(axis.name == "noise" for axis in self.axes)
        self.seeds = scenario.table.seeds if repeats and is_random else 1
        self._check()

        self.values = {self.x.name: np.tile(self.x.values, rows)}
        if self.y:
            self.values[self.y.name] = self.y.values.repeat(x.count)
        self.endings = Endings(self.size)  # of the first seed
        self.later_endings = Endings(0)  # of the seed that is being run, after the first
        self.seeds_counted = 0
        self.broken = {code: np.zeros(self.size, int) for code in BROKEN}  # how many seeds, in each cell

    def _check(self) -> None:
        check_limit("grid cells" if self.plan.is_light else "grid cells on a network or on torch", self.size)
        check_limit("grid cells x steps", self.size * self.seeds * self.scenario.budget)
        check_axes(self.scenario, self.index, self.axes)

    def count_seed(self, endings: Endings) -> None:
        for code, counts in self.broken.items():
            counts += endings.code == code
        self.endings.failure = self.endings.failure or endings.failure
        self.later_endings = Endings(0)
        self.seeds_counted += 1

    @property
    def runs_finished(self) -> int:
        repeats = max(0, self.seeds_counted - 1) * self.size
        return self.endings.finished + repeats + self.later_endings.finished

    def values_at(self, cell: int) -> dict[str, float]:
        return {name: values[cell].item() for name, values in self.values.items()}

    @property
    def measures(self) -> list[str]:
        """What the map can show, the most telling first."""
        if self.plan.data:
            return ["val_loss", "loss"] if self.plan.data.validation else ["loss"]
        none_converged = RUNNING not in self.endings.code and CONVERGED not in self.endings.code
        return ["loss", "steps"] if none_converged else ["steps", "loss"]

    def reading(self, cell: int) -> str:
        endings = self.endings
        code = endings.code[cell]
        if code == RUNNING:
            return "not run yet"
        broken = {STATUSES[how]: counts[cell] for how, counts in self.broken.items() if counts[cell]}
        if broken_text := breakages_text(broken, self.seeds_counted):
            return broken_text
        losses = {"loss": endings.loss[cell], "validation loss": endings.val_loss[cell]}
        figures = [f"{name} {number(value)}" for name, value in losses.items() if np.isfinite(value)]
        if self.plan.data and code == OUT_OF_STEPS:  # which is how a network usually ends
            return ", ".join(figures)
        ending = f"{spoken(STATUSES[code])} after {counted(endings.steps[cell], 'step')}"
        return ", ".join([ending, *figures])

    def anchors(self, stride: int) -> Array:
        """For each cell, the one that stands for it in a pass that runs every `stride`-th."""
        rows, columns = (np.minimum(np.arange(size) // stride * stride + stride // 2, size - 1) for size in self.shape)
        return rows[:, None] * self.x.count + columns

    def outcomes(self) -> OutcomeMap:
        """What is known so far, for drawing."""
        return OutcomeMap(
            x=self.x,
            y=self.y,
            budget=self.plan.budget,
            endings=self.endings,
            worst_code=self._worst_code(),
            stand_ins=self._stand_ins(),
            stability_limit=self._stability_limit,
            best_in_theory=self._best_in_theory,
        )

    def _worst_code(self) -> Array:
        codes = self.endings.code
        for code, counts in self.broken.items():
            codes = np.where(counts > 0, code, codes)
        return codes

    def _stand_ins(self) -> Array:
        known = self.anchors(1)
        for stride in reversed(_COARSE_STRIDES):
            known = np.where(self.endings.code[known] == RUNNING, self.anchors(stride), known)
        return known

    @cached_property
    def _stability_limit(self) -> dict[str, Array] | None:
        return stability_limit(self.plan, self.axes)

    @cached_property
    def _best_in_theory(self) -> dict[str, float] | None:
        return best_in_theory(self.plan, self.axes)

    def tables(self) -> dict[str, Array]:
        endings = self.endings
        tables = {"status": np.array(STATUSES)[endings.code], "steps": endings.steps, "loss": endings.loss}
        if not np.isnan(endings.val_loss).all():
            tables["val_loss"] = endings.val_loss
        if self.seeds > 1:
            tables |= {f"seeds_{STATUSES[code]}": counts for code, counts in self.broken.items()}
        axes = {"x": self.x.values, "y": self.y.values if self.y else np.empty(0)}
        return axes | {name: table.reshape(self.shape) for name, table in tables.items()}


class Sweep(PooledJob):
    def __init__(self, grids: list[Grid], interactive: bool = False) -> None:
        """With `interactive`, the maps fill coarse to fine."""
        super().__init__(grids[0].scenario, silent=interactive)
        self.grids = grids
        self._strides = (*_COARSE_STRIDES, 1) if interactive else (1,)

    @property
    def progress(self) -> float:
        runs = sum(grid.size * grid.seeds for grid in self.grids)
        return sum(grid.runs_finished for grid in self.grids) / runs

    def steps(self) -> Steps:
        for stride in self._strides:
            for grid in self.grids:
                yield from self._run_first_seed(grid, stride)
        for grid in self.grids:
            grid.count_seed(grid.endings)
            for seed in range(1, grid.seeds):
                yield from self._run_later_seed(grid, seed)

    def _run_first_seed(self, grid: Grid, stride: int) -> Steps:
        cells = np.unique(grid.anchors(stride))
        waiting = cells[grid.endings.code[cells] == RUNNING]
        values = as_plan_values(grid.scenario, grid.values)
        yield from run_cells(grid.plan, values, waiting, grid.endings, self.workers)

    def _run_later_seed(self, grid: Grid, seed: int) -> Steps:
        endings = Endings(grid.size)
        grid.later_endings = endings
        values = as_plan_values(grid.scenario, grid.values)
        yield from run_cells(grid.plan, values, np.arange(grid.size), endings, self.workers, np.full(grid.size, seed))
        grid.count_seed(endings)
