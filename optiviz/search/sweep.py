"""Maps of outcomes over one or two axes."""

import numpy as np

from optiviz.analysis.seeds import breakages_text
from optiviz.arrays import Array
from optiviz.engine.plan import plan_for
from optiviz.jobs.job import PooledJob, Steps
from optiviz.jobs.variations import run_cells
from optiviz.limits import check_limit
from optiviz.record.endings import Endings
from optiviz.record.outcome import CONVERGED, DIVERGED, FAILED, OUT_OF_STEPS, RUNNING, STATUSES, spoken
from optiviz.scenario.scenario import Scenario
from optiviz.search.axis import Axis, as_plan_values, check_axes, with_own_name
from optiviz.text import counted, number


class Grid:
    """One run's map. Cells are numbered along x first."""

    def __init__(self, scenario: Scenario, index: int, x: Axis, y: Axis | None, repeats: bool = True) -> None:
        """With `repeats`, each cell runs on all the scenario's seeds, to count those that break."""
        self.scenario = scenario
        self.index = index
        self.x = x = with_own_name(scenario, x)
        self.y = y = with_own_name(scenario, y) if y else None
        self.plan = plan_for(scenario, index)
        self.shape = (y.count if y else 1, x.count)
        count = self.shape[0] * self.shape[1]
        check_limit("grid cells" if self.plan.is_light else "grid cells on a network or on torch", count)
        is_repeated = repeats and (self.plan.is_random or "noise" in (x.name, y and y.name))
        self.seeds = scenario.table.seeds if is_repeated else 1
        check_limit("grid cells x steps", count * self.seeds * scenario.budget)
        check_axes(scenario, index, [x, y] if y else [x])
        self.values = {x.name: np.tile(x.values, self.shape[0])} | ({y.name: y.values.repeat(x.count)} if y else {})
        self.endings = Endings(count)  # of the first seed
        self.later_endings = Endings(0)  # of the seed that is being run, after the first
        self.seeds_counted = 0
        self.broken = {code: np.zeros(count, int) for code in (DIVERGED, FAILED)}  # how many seeds, in each cell

    def count_seed(self, endings: Endings) -> None:
        for code, counts in self.broken.items():
            counts += endings.code == code
        self.endings.failure = self.endings.failure or endings.failure
        self.later_endings = Endings(0)
        self.seeds_counted += 1

    @property
    def runs_finished(self) -> int:
        repeats = max(0, self.seeds_counted - 1) * len(self.endings.code)
        return self.endings.finished + repeats + self.later_endings.finished

    @property
    def worst_code(self) -> Array:
        """How each cell's first seed ended, unless another diverged or failed."""
        codes = self.endings.code
        for code, counts in self.broken.items():
            codes = np.where(counts > 0, code, codes)
        return codes

    def values_at(self, cell: int) -> dict[str, float]:
        return {name: values[cell].item() for name, values in self.values.items()}

    @property
    def measures(self) -> list[str]:
        """What the map can show, the most telling first."""
        if self.plan.data:
            return ["val_loss", "loss"] if self.plan.data.validation else ["loss"]
        none_converged = RUNNING not in self.endings.code and CONVERGED not in self.endings.code
        return ["loss", "steps"] if none_converged else ["steps", "loss"]

    def measured(self, measure: str) -> Array:
        """NaN for the cells that the measure does not apply to."""
        code = self.worst_code
        counts = code == CONVERGED if measure == "steps" else ~np.isin(code, (RUNNING, DIVERGED, FAILED))
        return np.where(counts, getattr(self.endings, measure), np.nan)

    def reading(self, cell: int) -> str:
        endings = self.endings
        if endings.code[cell] == RUNNING:
            return "not run yet"
        broken = {STATUSES[code]: counts[cell] for code, counts in self.broken.items() if counts[cell]}
        if broken_text := breakages_text(broken, self.seeds_counted):
            return broken_text
        losses = {"loss": endings.loss[cell], "validation loss": endings.val_loss[cell]}
        ending = f"{spoken(STATUSES[endings.code[cell]])} after {counted(endings.steps[cell], 'step')}"
        figures = [f"{name} {number(value)}" for name, value in losses.items() if np.isfinite(value)]
        is_usual_end = self.plan.data and endings.code[cell] == OUT_OF_STEPS
        return ", ".join(figures if is_usual_end else [ending, *figures])

    def anchors(self, stride: int) -> Array:
        """For each cell, the one that stands for it in a pass that runs every `stride`-th."""
        rows, columns = (np.minimum(np.arange(size) // stride * stride + stride // 2, size - 1) for size in self.shape)
        return rows[:, None] * self.shape[1] + columns

    def stand_ins(self) -> Array:
        """For each cell, itself if it has been run, or else the nearest that a coarser pass has."""
        known = self.anchors(1)
        for stride in Sweep.STRIDES[-2::-1]:
            known = np.where(self.endings.code[known] == RUNNING, self.anchors(stride), known)
        return known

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
    STRIDES = (9, 3, 1)

    def __init__(self, grids: list[Grid], interactive: bool = False) -> None:
        """With `interactive`, the maps fill coarse to fine."""
        super().__init__(grids[0].scenario, silent=interactive)
        self.grids, self.interactive = grids, interactive

    @property
    def progress(self) -> float:
        runs = sum(len(grid.endings.code) * grid.seeds for grid in self.grids)
        return sum(grid.runs_finished for grid in self.grids) / runs

    def steps(self) -> Steps:
        for stride in self.STRIDES if self.interactive else (1,):
            for grid in self.grids:
                cells = np.unique(grid.anchors(stride))
                cells = cells[grid.endings.code[cells] == RUNNING]
                values = as_plan_values(grid.scenario, grid.values)
                yield from run_cells(grid.plan, values, cells, grid.endings, self.workers)
        for grid in self.grids:
            grid.count_seed(grid.endings)
            for seed in range(1, grid.seeds):
                yield from self._repeat(grid, seed)

    def _repeat(self, grid: Grid, seed: int) -> Steps:
        count = len(grid.endings.code)
        grid.later_endings = endings = Endings(count)
        values = as_plan_values(grid.scenario, grid.values)
        yield from run_cells(grid.plan, values, np.arange(count), endings, self.workers, np.full(count, seed))
        grid.count_seed(endings)
