"""What the two maps share: a sweep that fills in, a cursor over its cells, and a preview of the cell."""

import time
from collections.abc import Mapping
from typing import NamedTuple

from optiviz.charts.axes import Axes
from optiviz.charts.cells import Cells
from optiviz.charts.palette import BOLD, REVERSE
from optiviz.errors import InputError
from optiviz.player.editor import Editor, edit_scenario
from optiviz.player.edits import Version
from optiviz.record.source import Activity, Capability
from optiviz.search.axis import Axis
from optiviz.search.sweep import Grid, Sweep
from optiviz.tui.chrome.header import activity_badge, draw_header
from optiviz.tui.widgets.stage import Stage

_SECONDS_BETWEEN_REDRAWS = 0.03
_PREVIEW_SECONDS = 0.004  # of each frame
_MORE_THAN_USUAL = 1.5  # the sweep's share of a frame, since nothing is playing


class _Picture(NamedTuple):
    inputs: object
    drawn_at: float
    cells: Cells


class MapScreen(Stage):
    counts_seeds = False  # otherwise the map is of the first seed
    sweep: Sweep
    grids: list[Grid]
    x: Axis
    y: Axis | None

    def __init__(self, session: Editor) -> None:
        super().__init__()
        self.session = session
        self.scenario = session.scenario
        self.grids = []
        self.column = 0  # of the cursor, in cells of the map
        self.row = 0
        self.preview: Editor | None = None
        self._previewed: object = None
        self._picture: _Picture | None = None

    def previewed_version(self) -> Version:
        raise NotImplementedError

    def accept(self) -> None:
        raise NotImplementedError

    def draw_maps(self, width: int, height: int) -> Cells:
        raise NotImplementedError

    def survey(self, runs: list[int], x: Axis, y: Axis | None, around: Mapping[str, float]) -> None:
        """Starts new maps, with the cursor on the cell nearest to the values in `around`."""
        grids = [Grid(self.scenario, index, x, y, self.counts_seeds) for index in runs]
        if self.grids:
            self.sweep.close()
        self.grids = grids
        self.x = grids[0].x
        self.y = grids[0].y
        self.sweep = Sweep(grids, interactive=True)
        self._go_to(around.get(self.x.name, self.x.low), around.get(self.y.name, self.y.low) if self.y else 0)

    def _go_to(self, x: float, y: float) -> None:
        self.column = int(self.x.nearest(x))
        self.row = int(self.y.nearest(y)) if self.y else 0

    @property
    def cell(self) -> int:
        return self.row * self.x.count + self.column

    @property
    def values(self) -> dict[str, float]:
        return self.grids[0].values_at(self.cell)

    def move(self, across: int, up: int) -> None:
        self.column = max(0, min(self.column + across, self.x.count - 1))
        if self.y:
            self.row = max(0, min(self.row + up, self.y.count - 1))

    def point_at(self, axes: Axes, column: int, row: int) -> None:
        if point := axes.value_at(column, row):
            self._go_to(*point)

    def zoom(self, factor: float) -> None:
        x = self.x.zoomed(self.column, factor)
        y = self.y.zoomed(self.row, factor) if self.y else None
        self.survey([grid.index for grid in self.grids], x, y, self.values)

    def _refresh_preview(self) -> None:
        wanted = self.sweep, self.cell, self.session.focus
        if wanted == self._previewed:
            return
        self._previewed = wanted
        version = self.previewed_version()
        if self.preview is None:
            self.preview = edit_scenario(version.scenario)
        if Capability.SURFACE in self.session.source.capabilities:
            self.preview.view.window = self.session.window
        self.preview.display(version)

    def work(self, seconds: float) -> bool:
        try:
            self._refresh_preview()
            self.sweep.work(_MORE_THAN_USUAL * seconds)
        except InputError as error:
            self.say(str(error), is_error=True)
        has_work = not self.sweep.done
        if self.preview:
            has_work |= self.preview.work(_PREVIEW_SECONDS)
            self.preview.seek(self.preview.last)
        return has_work

    def picture(self, width: int, height: int, *choices: object) -> Cells:
        """The maps, drawn again only when something has changed, and not too often while they fill."""
        inputs = width, height, self.palette, self.sweep, self.sweep.done, choices
        kept = self._picture
        now = time.monotonic()
        is_stale = kept is not None and not self.sweep.done and now > kept.drawn_at + _SECONDS_BETWEEN_REDRAWS
        if kept is None or kept.inputs != inputs or is_stale:
            kept = _Picture(inputs, now, self.draw_maps(width, height))
            self._picture = kept
        return kept.cells.copy()

    def draw_cursor(self, axes: Axes, cells: Cells) -> None:
        x = self.values[self.x.name]
        colour = self.palette.text | BOLD
        if self.y:
            axes.mark(axes.inside(cells), x, self.values[self.y.name], "+", colour | REVERSE)
        else:
            just_above_the_axis = axes.y.value(0.001)
            axes.mark(axes.inside(cells), x, just_above_the_axis, "▲", colour)

    def draw_edges(self, cells: Cells, title: str) -> None:
        """The header, and any error in place of the bottom line."""
        sweep = self.sweep
        badges = [] if sweep.done else [activity_badge(Activity("mapping", sweep.progress), sweep.seconds_left)]
        counts = f"{self.x.count} × {self.y.count}" if self.y else self.x.count
        draw_header(cells, title, badges, f"{counts} cells", self.palette)
        error = self.said.text if self.said else self.grids[0].endings.failure
        if error:
            line = Cells.blank(cells.width, 1, self.palette)
            line.write(1, 0, error, self.palette.bad)
            cells.paste(line, 0, max(0, cells.height - 1))

    def close_jobs(self) -> None:
        self.sweep.close()
        if self.preview:
            self.preview.source.close()
