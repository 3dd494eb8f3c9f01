"""All runs of a network on one plane, over the loss on that plane."""

import math

import numpy as np
from textual.geometry import Size

from optiviz.arrays import Array, Value
from optiviz.charts.axes import Axes, titled
from optiviz.charts.cells import Cells
from optiviz.charts.field import draw_contour_key, draw_contours, resampled
from optiviz.charts.palette import marker
from optiviz.charts.paths import Path, PathChart
from optiviz.charts.scales import Scale
from optiviz.charts.trail import shares_of
from optiviz.record.replay import Landscape
from optiviz.record.source import Capability
from optiviz.text import number
from optiviz.tui.panels.panel import Panel

_POINTS_ON_A_PATH = 400
_READING_WIDTH = 29
_LEAST_CHART_ROWS = 7
_KEY_ROWS = 1


class LandscapePanel(Panel):
    title = "Landscape"
    about = "all paths on the plane of their principal components, over that plane's loss"
    needs = (Capability.LAYERS, Capability.REPLAY)

    def draw(self, size: Size, runs: list[int]) -> Cells:
        session = self.session
        outcomes = [session.histories[index].outcome for index in runs]
        if None in outcomes:
            return self.notice(size, self.why_empty())
        runs = [index for index, outcome in zip(runs, outcomes) if outcome and not outcome.is_broken]
        if not runs:
            return self.notice(size, "every run diverged or failed")
        answer = session.source.replay.landscape(runs)
        if answer is None or answer.value is None:
            return self.notice(size, self.why_empty(answer))
        found = answer.value

        abreast = max(1, size.width // _READING_WIDTH)
        most_readings = max(1, size.height - _LEAST_CHART_ROWS - _KEY_ROWS) * abreast
        with_readings = sorted(session.focus_last(runs)[-most_readings:])
        chart_rows = max(0, size.height - _KEY_ROWS - math.ceil(len(with_readings) / abreast))
        inputs = size, chart_rows, answer.question
        unknown = int(np.isnan(found.loss).sum())
        axes, backdrop = self.cache.get("backdrop", (inputs, unknown), lambda: self._backdrop(found, size, chart_rows))
        cells = backdrop.copy()
        self._draw_paths(axes, axes.inside(cells), found, runs, inputs)
        for count, index in enumerate(with_readings):
            row, column = divmod(count, abreast)
            line = cells.part(1 + column * _READING_WIDTH, chart_rows + _KEY_ROWS + row, _READING_WIDTH, 1)
            self._draw_reading(line, found, runs.index(index), index)
        across, up = found.explained
        titled(cells, f"Landscape: {across + up:.0%} of variance", self.palette, f"{across:.0%} across, {up:.0%} up")
        return cells

    def _backdrop(self, found: Landscape, size: Size, chart_rows: int) -> tuple[Axes, Cells]:
        x_range, y_range = found.window
        axes = Axes(size.width, chart_rows, Scale(*x_range), Scale(*y_range), self.palette)
        cells = Cells.blank(*size, self.palette)
        cells.paste(axes.base)
        loss = resampled(found.loss, 2 * axes.height, axes.width)
        draw_contours(axes.inside(cells), loss, self.palette)
        draw_contour_key(cells.part(1, chart_rows, size.width - 1, _KEY_ROWS), "plane", loss, self.palette)
        return axes, cells

    def _draw_paths(self, axes: Axes, inside: Cells, found: Landscape, runs: list[int], inputs: object) -> None:
        session = self.session

        def position(index: int, steps: Value) -> list[Array]:
            place = runs.index(index)
            return [np.interp(steps, found.steps[place], coordinate) for coordinate in found.paths[place]]

        paths = []
        for index in session.focus_last(runs):
            steps = np.linspace(0, session.histories[index].last, _POINTS_ON_A_PATH)
            x, y = position(index, steps)
            shares = shares_of(axes.x.share(x), axes.y.share(y))
            paths.append(Path(index, shares, len(steps), self.colour_of(index), steps))
        chart = self.cache.get("paths", inputs, lambda: PathChart(self.palette))
        self.is_incomplete = not chart.draw(inside, paths, session.cursor, seconds=self.seconds_for_lines)
        start_x, start_y = position(runs[0], 0)
        axes.mark(inside, start_x, start_y, "◎", self.palette.text)
        for index in session.focus_last(runs):
            x, y = position(index, session.histories[index].shown_at(session.cursor))
            axes.mark(inside, x, y, marker(session.styles[index]), self.colour_of(index))

    def _draw_reading(self, line: Cells, found: Landscape, place: int, index: int) -> None:
        """A run lies off the plane, so the ground under its marker is not its loss."""
        cursor = self.session.cursor
        history = self.session.histories[index]
        on_plane = np.interp(history.shown_at(cursor), found.steps[place], found.losses_on_plane[place])
        text = f"true {number(history.value('loss', cursor), 3)}, plane {number(on_plane, 3)}"
        line.write(0, 0, marker(self.session.styles[index]), self.colour_of(index))
        line.write(2, 0, text, self.palette.text)
