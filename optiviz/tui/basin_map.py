"""The basin map: which minimum each start leads to, for each optimizer."""

from functools import partial

import numpy as np
from textual.geometry import Region

from optiviz.charts.axes import Axes, titled
from optiviz.charts.basins import basin_key, basin_map, basin_name, basin_of
from optiviz.charts.cells import Cells
from optiviz.charts.palette import marker
from optiviz.charts.paths import Path, PathChart
from optiviz.charts.trail import SECONDS_IN_A_FRAME, shares_of
from optiviz.engine.plan import plan_for
from optiviz.formula.printer import named_point
from optiviz.player.edits import Version
from optiviz.problems.surface.minima import marked_minima
from optiviz.record.outcome import STATUSES, spoken
from optiviz.scenario.overrides import Overrides
from optiviz.search.axis import start_axes, usual_axis
from optiviz.tui.layout import panes
from optiviz.tui.map_screen import MapScreen
from optiviz.tui.player import Player
from optiviz.tui.stage import Target

_KEY_ROWS = 2


class BasinMap(MapScreen):
    def __init__(self, player: Player) -> None:
        super().__init__(player)
        scenario, runs = self.scenario, self.session.visible[:6]
        self.minima = marked_minima(scenario.surface, scenario.view)
        self._charts = {index: PathChart(player.palette) for index in runs}
        self.reach = 0.01 * max(high - low for low, high in scenario.view)
        pane = panes(len(runs), Region(0, 0, player.size.width, player.size.height - 3 - _KEY_ROWS))[0]
        is_light = all(plan_for(scenario, index).is_light for index in runs)
        counts = (max(8, pane.width - 4), max(8, 2 * (pane.height - 3))) if is_light else (12, 12)
        names = start_axes(scenario)
        axes = [usual_axis(scenario, 0, name, count) for name, count in zip(names, counts)]
        self.survey(runs, axes[0], axes[1] if len(axes) > 1 else None, dict(zip(names, scenario.start)))

    def scopes(self) -> set[str]:
        return {"all", "maps", "basins"}

    def previewed_version(self) -> Version:
        scenario = self.scenario.edited(Overrides(start=list(self.values.values()), seeds=1).apply)
        return Version(scenario, self.session.styles, self.session.focus)

    def accept(self) -> None:
        self.session.edit(Overrides(start=list(self.values.values())).apply)
        self.leave()

    def draw_maps(self, width: int, height: int) -> Cells:
        cells = Cells.blank(width, height, self.palette)
        self.panes: list[tuple[Region, Axes]] = []
        for grid, region in zip(self.grids, panes(len(self.grids), Region(0, 0, width, max(0, height - _KEY_ROWS)))):
            drawn, style = (
                basin_map(
                    grid.outcomes(), self.minima, self.reach, self.scenario.surface.names, *region.size, self.palette
                ),
                self.session.styles[grid.index],
            )
            titled(
                drawn.cells,
                f"{marker(style)} {self.scenario.names[grid.index]}",
                self.palette,
                colour=self.palette.run(style),
            )
            cells.paste(drawn.cells, region.x, region.y)
            self.panes.append((region, drawn.axes))
        basin_key(cells, self.minima, self.scenario.surface.names, self.palette)
        return cells

    def draw(self, cells: Cells) -> bool:
        palette, row = self.palette, cells.height - 2
        picture = self.picture(cells.width, max(0, cells.height - 3))
        start = named_point(self.scenario.surface.names, self.values.values(), 3)
        x = cells.write(1, row, f"from {start}: ", palette.text)
        is_complete = True
        for grid, (region, axes) in zip(self.grids, self.panes):
            pane = picture.part(*region)
            if self.preview and self.y and (path := self.preview.session.traces[grid.index].path()[:, :3000]).size:
                key = self.preview.session.traces[grid.index].identity, axes.x, axes.y, region
                line = Path(key, shares_of(axes.x.share(path[0]), axes.y.share(path[1])), path.shape[1], palette.text)
                seconds = SECONDS_IN_A_FRAME / len(self.grids)
                is_complete &= self._charts[grid.index].draw(axes.inside(pane), [line], line.length, seconds=seconds)
            self.draw_cursor(axes, pane)
            self.targets.append(Target(region.translate((0, 1)), partial(self.point_at, axes), drags=True))
            endings, style = grid.endings, self.session.styles[grid.index]
            (basin,) = basin_of(endings.position[np.array([self.cell])], self.minima, self.reach)
            ending = (
                f"{basin_name(basin).upper()} in {endings.steps[self.cell]}"
                if basin >= 0
                else spoken(STATUSES[endings.code[self.cell]])
            )
            x = cells.write(cells.write(x, row, marker(style), palette.run(style)), row, f" {ending}   ", palette.text)
        cells.paste(picture, 0, 1)
        return self.draw_edges(cells, "Basin map") or not is_complete
