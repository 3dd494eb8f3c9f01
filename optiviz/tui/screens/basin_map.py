"""The basin map: which minimum each start leads to, for each optimizer."""

from functools import partial
from typing import NamedTuple

import numpy as np
from textual.geometry import Region, Size

from optiviz.charts.axes import Axes, titled
from optiviz.charts.basins import basin_key, basin_map, basin_name, basin_of
from optiviz.charts.cells import Cells
from optiviz.charts.palette import marker
from optiviz.charts.paths import Path, PathChart
from optiviz.charts.trail import SECONDS_IN_A_FRAME, shares_of
from optiviz.formula.printer import named_point
from optiviz.player.editor import Editor
from optiviz.player.edits import Version
from optiviz.record.outcome import STATUSES, spoken
from optiviz.scenario.overrides import Overrides
from optiviz.search.axis import start_axes, usual_axis
from optiviz.search.sweep import Grid
from optiviz.slots import Slots
from optiviz.tui.panels.layout import panes
from optiviz.tui.screens.map_screen import MapScreen
from optiviz.tui.widgets.stage import Target

_MOST_RUNS = 6
_KEY_ROWS = 2
_EDGE_ROWS = 2  # the header, and the line of readings
_FRAME = Size(4, 3)
_FEWEST_CELLS = 8  # along an axis
_CELLS_FOR_SLOW_RUNS = 12
_REACH = 0.01  # of the view; a run that ends this near a minimum has reached it
_STEPS_PREVIEWED = 3000


class _Pane(NamedTuple):
    grid: Grid
    region: Region
    axes: Axes


def _pane_regions(count: int, width: int, height: int) -> list[Region]:
    return panes(count, Region(0, 0, width, max(0, height - _KEY_ROWS)))


class BasinMap(MapScreen):
    def __init__(self, session: Editor, size: Size) -> None:
        super().__init__(session)
        self.terrain = session.source.terrain
        self.reach = _REACH * max(high - low for low, high in self.terrain.view)
        self._panes: list[_Pane] = []
        self._charts = Slots()
        self._paths_are_complete = True
        runs = session.visible[:_MOST_RUNS]
        counts = _CELLS_FOR_SLOW_RUNS, _CELLS_FOR_SLOW_RUNS
        if all(map(session.source.is_quick, runs)):
            pane, *_ = _pane_regions(len(runs), size.width, size.height - _EDGE_ROWS)
            columns = pane.width - _FRAME.width
            half_rows = 2 * (pane.height - _FRAME.height)
            counts = max(_FEWEST_CELLS, columns), max(_FEWEST_CELLS, half_rows)
        names = start_axes(self.scenario)
        x, *others = (usual_axis(self.scenario, 0, name, count) for name, count in zip(names, counts))
        self.survey(runs, x, next(iter(others), None), dict(zip(names, self.terrain.start)))

    def previewed_version(self) -> Version:
        start = list(self.values.values())
        return self.session.version_with(self.scenario.edited(Overrides(start=start, seeds=1).apply))

    def accept(self) -> None:
        self.session.edit(Overrides(start=list(self.values.values())).apply)
        self.leave()

    def draw_maps(self, width: int, height: int) -> Cells:
        palette = self.palette
        cells = Cells.blank(width, height, palette)
        self._panes = []
        for grid, region in zip(self.grids, _pane_regions(len(self.grids), width, height)):
            drawn = basin_map(
                grid.outcomes(), self.terrain.minima, self.reach, self.terrain.names, *region.size, palette
            )
            style = self.session.styles[grid.index]
            name = f"{marker(style)} {self.session.runs[grid.index].name}"
            titled(drawn.cells, name, palette, colour=palette.run(style))
            cells.paste(drawn.cells, region.x, region.y)
            self._panes.append(_Pane(grid, region, drawn.axes))
        basin_key(cells, self.terrain.minima, self.terrain.names, palette)
        return cells

    def _reading(self, grid: Grid) -> str:
        endings = grid.endings
        (basin,) = basin_of(endings.position[np.array([self.cell])], self.terrain.minima, self.reach)
        if basin < 0:
            return spoken(STATUSES[endings.code[self.cell]])
        return f"{basin_name(basin).upper()} in {endings.steps[self.cell]}"

    def _draw_readings(self, line: Cells) -> None:
        palette = self.palette
        x = line.write(1, 0, f"from {named_point(self.terrain.names, self.values.values(), 3)}: ", palette.text)
        for grid in self.grids:
            style = self.session.styles[grid.index]
            x = line.write(x, 0, marker(style), palette.run(style))
            x = line.write(x, 0, f" {self._reading(grid)}   ", palette.text)

    def _draw_path(self, pane: _Pane, cells: Cells) -> None:
        history = self.preview.histories[pane.grid.index] if self.preview else None
        if history is None or not history.has_begun or self.y is None:
            return
        axes = pane.axes
        x, y = history.path()[:, :_STEPS_PREVIEWED]
        path = Path(history.identity, shares_of(axes.x.share(x), axes.y.share(y)), len(x), self.palette.text)
        chart = self._charts.get(pane.grid.index, (pane.region, axes.x, axes.y), lambda: PathChart(self.palette))
        seconds = SECONDS_IN_A_FRAME / len(self._panes)
        self._paths_are_complete &= chart.draw(axes.inside(cells), [path], cursor=path.length, seconds=seconds)

    @property
    def is_incomplete(self) -> bool:
        return not self._paths_are_complete

    def draw(self, cells: Cells) -> None:
        picture = self.picture(cells.width, max(0, cells.height - _EDGE_ROWS))
        self._paths_are_complete = True
        for pane in self._panes:
            self._draw_path(pane, picture.part(*pane.region))
            self.draw_cursor(pane.axes, picture.part(*pane.region))
            self.targets.append(Target(pane.region.translate((0, 1)), partial(self.point_at, pane.axes), drags=True))
        cells.paste(picture, 0, 1)
        self._draw_readings(cells.part(0, max(0, cells.height - 1), cells.width, 1))
        self.draw_edges(cells, "Basin map")
