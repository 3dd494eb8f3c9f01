"""Maps of outcomes over one or two axes."""

import numpy as np

from optiviz.arrays import Array
from optiviz.engine.axis import Axis, as_plan_values, check_axes, with_own_name
from optiviz.engine.cells import run_cells
from optiviz.engine.endings import Endings
from optiviz.engine.job import PooledJob, Steps
from optiviz.engine.plan import plan_for
from optiviz.engine.stopping import CONVERGED, DIVERGED, FAILED, OUT_OF_STEPS, RUNNING, STATUSES, spoken
from optiviz.limits import check_limit
from optiviz.scenario.scenario import Scenario
from optiviz.text import counted, number


class Grid:
    """One run's map. Cells are numbered along x first."""

    def __init__(self, scenario: Scenario, index: int, x: Axis, y: Axis | None) -> None:
        self.scenario = scenario
        self.index = index
        self.x = x = with_own_name(scenario, x)
        self.y = y = with_own_name(scenario, y) if y else None
        self.plan = plan_for(scenario, index)
        self.shape = (y.count if y else 1, x.count)
        count = self.shape[0] * self.shape[1]
        check_limit("grid cells" if self.plan.is_light else "grid cells on a network or on torch", count)
        check_limit("grid cells x steps", count * scenario.budget)
        check_axes(scenario, index, [x, y] if y else [x])
        self.values = {x.name: np.tile(x.values, self.shape[0])} | ({y.name: y.values.repeat(x.count)} if y else {})
        self.endings = Endings(count)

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
        code = self.endings.code
        counts = code == CONVERGED if measure == "steps" else ~np.isin(code, (RUNNING, DIVERGED, FAILED))
        return np.where(counts, getattr(self.endings, measure), np.nan)

    def reading(self, cell: int) -> str:
        endings = self.endings
        if endings.code[cell] == RUNNING:
            return "not run yet"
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
        return sum(grid.endings.finished for grid in self.grids) / sum(len(grid.endings.code) for grid in self.grids)

    def steps(self) -> Steps:
        for stride in self.STRIDES if self.interactive else (1,):
            for grid in self.grids:
                cells = np.unique(grid.anchors(stride))
                cells = cells[grid.endings.code[cells] == RUNNING]
                values = as_plan_values(grid.scenario, grid.values)
                yield from run_cells(grid.plan, values, cells, grid.endings, self.workers)
