"""What the two maps share: a sweep that fills in, a cursor over its cells, and a preview of the cell."""

import time

from optiviz.charts.axes import Axes
from optiviz.charts.cells import Cells
from optiviz.charts.palette import BOLD, REVERSE
from optiviz.errors import InputError
from optiviz.player.edits import Version
from optiviz.player.session import Session
from optiviz.search.axis import Axis
from optiviz.search.sweep import Grid, Sweep
from optiviz.tui.board import Board
from optiviz.tui.chrome import draw_header, job_activity
from optiviz.tui.player import Player
from optiviz.tui.stage import Stage

_SECONDS_BETWEEN_REDRAWS = 0.03


class MapScreen(Stage):
    counts_seeds = False  # otherwise the map is of the first seed

    def __init__(self, player: Player) -> None:
        super().__init__()
        self.player, self.session, self.scenario = player, player.session, player.session.scenario
        self.sweep: Sweep | None = None
        self.preview: Board | None = None
        self.cursor = [0, 0]  # the cell along x and along y
        self._previewed: object = None
        self._picture: tuple[object, float, Cells] | None = None

    def survey(self, runs: list[int], x: Axis, y: Axis | None, around: dict[str, float]) -> None:
        """Starts new maps, with the cursor on the cell nearest to the values in `around`."""
        grids = [Grid(self.scenario, index, x, y, self.counts_seeds) for index in runs]
        if self.sweep:
            self.sweep.close()
        self.grids = grids
        self.x = grids[0].x
        self.y = grids[0].y
        self.sweep = Sweep(grids, interactive=True)
        self.cursor = [int(axis.nearest(around.get(axis.name, axis.low))) if axis else 0 for axis in (self.x, self.y)]

    @property
    def cell(self) -> int:
        return self.cursor[1] * self.x.count + self.cursor[0]

    @property
    def values(self) -> dict[str, float]:
        return self.grids[0].values_at(self.cell)

    def previewed_version(self) -> Version:
        raise NotImplementedError

    def accept(self) -> None:
        raise NotImplementedError

    def draw_maps(self, width: int, height: int) -> Cells:
        raise NotImplementedError

    def move(self, across: int, up: int) -> None:
        for place, (axis, by) in enumerate(((self.x, across), (self.y, up))):
            if axis:
                self.cursor[place] = max(0, min(self.cursor[place] + by, axis.count - 1))

    def point_at(self, axes: Axes, column: int, row: int) -> None:
        if at := axes.value_at(column, row):
            self.cursor = [int(axis.nearest(value)) if axis else 0 for axis, value in zip((self.x, self.y), at)]

    def zoom(self, factor: float) -> None:
        x, y = self.x.zoomed(self.cursor[0], factor), self.y and self.y.zoomed(self.cursor[1], factor)
        self.survey([grid.index for grid in self.grids], x, y, self.values)

    def leave(self) -> None:
        self.app.pop_screen()

    def _refresh_preview(self) -> None:
        wanted = self.sweep, self.cell, self.session.focus
        if wanted != self._previewed:
            self._previewed = wanted
            version = self.previewed_version()
            self.preview = self.preview or Board(Session(version.scenario))
            self.preview.session.view.window = None if self.scenario.is_network else self.session.window
            self.preview.session.display(version)

    def work(self, seconds: float) -> bool:
        assert self.sweep is not None
        try:
            self._refresh_preview()
            self.sweep.work(1.5 * seconds)
        except InputError as error:
            self.say(str(error), is_error=True)
        is_busy = not self.sweep.done
        if self.preview:
            is_busy |= self.preview.session.work(0.004)
            self.preview.session.seek(self.preview.session.last)
        return is_busy

    def picture(self, width: int, height: int, *inputs: object) -> Cells:
        """The maps, drawn again only when something has changed, and not too often while they fill."""
        assert self.sweep is not None
        key = width, height, self.palette, self.sweep, self.sweep.done, inputs
        is_stale = (
            self._picture and not self.sweep.done and time.monotonic() > self._picture[1] + _SECONDS_BETWEEN_REDRAWS
        )
        if self._picture is None or self._picture[0] != key or is_stale:
            self._picture = key, time.monotonic(), self.draw_maps(width, height)
        return self._picture[2].copy()

    def draw_cursor(self, axes: Axes, cells: Cells) -> None:
        y = self.values[self.y.name] if self.y else axes.y.value(0.001)
        axes.mark(
            axes.inside(cells),
            self.values[self.x.name],
            y,
            "+" if self.y else "▲",
            self.palette.text | BOLD | REVERSE * bool(self.y),
        )

    def draw_edges(self, cells: Cells, title: str) -> bool:
        assert self.sweep is not None
        badges = [] if self.sweep.done else [job_activity("mapping", self.sweep, time.monotonic())]
        draw_header(
            cells,
            title,
            badges,
            " × ".join(str(axis.count) for axis in (self.x, self.y) if axis) + " cells",
            self.palette,
        )
        if text := self.message[0] or self.grids[0].endings.failure:
            row = cells.part(0, max(0, cells.height - 2), cells.width, 1)
            row.paste(Cells.blank(cells.width, 1, self.palette))
            row.write(1, 0, text, self.palette.bad)
        self.draw_footer(cells)
        return bool(self.preview and self.preview.session.is_incomplete)

    def close_jobs(self) -> None:
        if self.sweep:
            self.sweep.close()
        if self.preview:
            self.preview.session.experiment.close()
