"""All runs of a network on one plane, over the loss on that plane."""

import numpy as np

from optiviz.analysis.surveys import Landscape, landscape
from optiviz.charts.axes import Axes, message
from optiviz.charts.cells import Cells
from optiviz.charts.field import draw_contour_key, draw_contours, resampled
from optiviz.charts.palette import marker
from optiviz.charts.paths import Path, PathChart
from optiviz.charts.scales import Scale
from optiviz.charts.trail import SECONDS_IN_A_FRAME, shares_of
from optiviz.engine.runner_cache import Question
from optiviz.record.outcome import DIVERGED, FAILED
from optiviz.text import number
from optiviz.tui.panels.panel import Panel

_POINTS_ON_A_PATH = 400
_READING_WIDTH = 29
_LEAST_CHART_ROWS = 7


class LandscapePanel(Panel):
    title = "Landscape"
    about = "all paths on the plane of their principal components, over that plane's loss"

    def draw(self, width: int, height: int, runs: list[int], has_title: bool = True) -> Cells:
        session, experiment, traces = self.session, self.session.experiment, self.session.traces
        if not all(traces[index].outcome for index in runs):
            return self.waiting(width, height)
        runs = [i for i in runs if (outcome := traces[i].outcome) and outcome.code not in (DIVERGED, FAILED)]
        if not runs:
            return message(width, height, self.title, "every run diverged or failed", self.palette)
        plans = tuple(experiment.plans[index] for index in runs)
        lasts = tuple(traces[index].last for index in runs)
        answer = experiment.ask("landscape", landscape, plans, lasts)
        if not answer or not answer.value or answer.question != Question(landscape, (plans, lasts)):
            return self.waiting(width, height, answer)
        found: Landscape = answer.value
        abreast = max(1, width // _READING_WIDTH)
        room = max(1, height - _LEAST_CHART_ROWS - 1) * abreast
        read = sorted(session.focus_last(runs)[-room:])
        chart_rows = max(0, height - 1 - -(-len(read) // abreast))
        key = width, chart_rows, plans
        axes, backdrop = self.cached(
            "backdrop",
            (key, height, int(np.isnan(found.loss).sum())),
            lambda: self._backdrop(found, width, height, chart_rows),
        )
        cells = backdrop.copy()
        self._draw_paths(axes, axes.inside(cells), found, runs, key)
        for place, index in enumerate(read):
            row, column = divmod(place, abreast)
            line = cells.part(1 + column * _READING_WIDTH, chart_rows + 1 + row, _READING_WIDTH, 1)
            self._draw_reading(line, found, runs.index(index), index)
        across, up = found.explained
        title = f"Landscape: {across + up:.0%} of variance"
        return self.heading(cells, has_title, f"{across:.0%} across, {up:.0%} up", title)

    def _backdrop(self, found: Landscape, width: int, height: int, chart_rows: int) -> tuple[Axes, Cells]:
        axes = Axes(width, chart_rows, Scale(*found.window[0]), Scale(*found.window[1]), self.palette)
        cells = Cells.blank(width, height, self.palette)
        cells.paste(axes.base)
        loss = resampled(found.loss, 2 * axes.height, axes.width)
        draw_contours(axes.inside(cells), loss, self.palette)
        draw_contour_key(cells.part(1, chart_rows, width - 1, 1), "plane", loss, self.palette)
        return axes, cells

    def _draw_paths(self, axes: Axes, inside: Cells, found: Landscape, runs: list[int], key: object) -> None:
        session, heads, paths = self.session, [], []
        for index in session.focus_last(runs):
            steps, path = found.steps[runs.index(index)], found.paths[runs.index(index)]
            style = session.styles[index]
            every = np.linspace(0, steps[-1], _POINTS_ON_A_PATH)
            x, y = (np.interp(every, steps, coordinate) for coordinate in path)
            paths.append(
                Path(index, shares_of(axes.x.share(x), axes.y.share(y)), len(x), self.palette.run(style), every)
            )
            shown = session.traces[index].shown_at(session.cursor)
            heads.append((*(np.interp(shown, steps, coordinate) for coordinate in path), style))
        chart = self.cached("paths", key, lambda: PathChart(self.palette))
        session.is_incomplete |= not chart.draw(inside, paths, session.cursor, seconds=SECONDS_IN_A_FRAME)
        start_x, start_y = found.paths[0][:, 0]
        axes.mark(inside, start_x, start_y, "◎", self.palette.text)
        for x, y, style in heads:
            axes.mark(inside, x, y, marker(style), self.palette.run(style))

    def _draw_reading(self, line: Cells, found: Landscape, place: int, index: int) -> None:
        """A run lies off the plane, so the ground under its marker is not its loss."""
        session, trace = self.session, self.session.traces[index]
        style = session.styles[index]
        on_plane = np.interp(trace.shown_at(session.cursor), found.steps[place], found.losses_on_plane[place])
        text = f"true {number(trace.value('loss', session.cursor), 3)}, plane {number(on_plane, 3)}"
        line.write(0, 0, marker(style), self.palette.run(style))
        line.write(2, 0, text, self.palette.text)
