"""Panels that plot figures against the step."""

import time
from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import NamedTuple

from textual.geometry import Size

from optiviz.arrays import Array
from optiviz.charts.axes import Axes, message, titled
from optiviz.charts.cells import Cells
from optiviz.charts.curves import Curve, CurveChart
from optiviz.charts.ranges import loss_range, run_range
from optiviz.charts.run_curves import against, curve_over, extremes, lowered, lowered_name
from optiviz.charts.scales import Scale
from optiviz.charts.smoothing import smoothed
from optiviz.record.history import History
from optiviz.record.seeds import reported
from optiviz.record.source import Capability, Source
from optiviz.text import rounded
from optiviz.tui.panels.panel import Panel

POINTS = 2000  # kept of a curve, between one size of chart and the next
_LEAST_WINDOW = 3


class Vertical(NamedTuple):
    scale: Scale
    offset: float = 0.0  # to subtract from the values first


@dataclass
class _Latest:
    """The chart of one pane, which is built again as rows stream in."""

    chart: CurveChart | None = None
    title: str = ""
    contents: Hashable = None


class CurvePanel(Panel):
    splits = True
    is_log = False
    _first_pane = 0

    def curves(self, index: int) -> list[Curve]:
        """One run's, from the bottom up."""
        raise NotImplementedError

    def ghost_curves(self, ghost: History) -> list[Curve]:
        return []

    def inputs(self) -> Hashable:
        """What the curves depend on, beside the histories."""
        return None

    def hint(self) -> str:
        return ""

    def vertical_for(self, values: list[Array], histories: list[History]) -> Vertical:
        return Vertical(run_range(values, histories, self.is_log))

    def _curves_of(self, runs: list[int]) -> list[tuple[Curve, History]]:
        """Each with the seed that goes as far as it does."""
        return [(curve, self.session.runs[index].longest) for index in runs for curve in self.curves(index)]

    def vertical(self) -> Vertical:
        """For all visible runs, so that panes share it."""
        session = self.session
        inputs = session.version, session.visible, session.view.log_loss, self.inputs()
        return self.cache.get(
            "vertical", inputs, lambda: self.vertical_for(*extremes(self._curves_of(session.visible)))
        )

    def _last_evaluation(self) -> float:
        """For a run that is still going, as its pace so far suggests."""
        session = self.session
        ends = []
        for history in (session.runs[index].longest for index in session.visible):
            if "evaluations" in history:
                stretch = 1 if history.outcome else session.last / max(1, history.last)
                ends.append(stretch * float(history.series("evaluations").at(history.last)))
        return max(ends, default=0.0)

    def _build(self, size: Size, runs: list[int], previous: CurveChart | None) -> tuple[CurveChart, str]:
        session = self.session
        shown = self._curves_of(session.focus_last(runs))
        if ghost := session.ghost_among(runs):
            shown = [*((curve, ghost) for curve in self.ghost_curves(ghost)), *shown]
        scale, offset = self.vertical()
        title = lowered_name(self.title, offset)
        if scale.is_log:
            title += " (log)"
        if session.view.by_evaluations:
            title += " by gradients"
            end = self._last_evaluation()
            curves = [against(curve, history.series("evaluations")) for curve, history in shown]
        else:
            end = session.horizon
            curves = [curve for curve, _ in shown]
        axes = Axes(*size, Scale(0, max(1, end), is_whole=True), scale, self.palette)
        return CurveChart(axes, [lowered(curve, offset) for curve in curves], previous), title

    def _picture(self, size: Size, runs: list[int], seconds: float, pane: int | None = None) -> tuple[Cells, str]:
        """With its title."""
        session = self.session
        look = size, session.focus, session.visible, session.view.by_evaluations, session.view.log_loss
        latest = self.cache.get(("chart", pane), (look, runs), _Latest)
        contents = session.version, self.inputs()
        if latest.chart is None or latest.contents != contents:
            latest.chart, latest.title = self._build(size, runs, latest.chart)
            latest.contents = contents
        cells = latest.chart.draw(session.cursor, session.shows_future, seconds)
        self.is_incomplete |= not latest.chart.is_complete
        return cells, latest.title

    def draw(self, size: Size, runs: list[int]) -> Cells:
        if not self.begun(runs):
            return self.notice(size, self.why_empty())
        cells, title = self._picture(size, runs, self.seconds_for_lines)
        titled(cells, title, self.palette, self.hint())
        return cells

    def draw_panes(self, size: Size, runs: list[int]) -> list[Cells]:
        """The panes take turns to go first, so that each gets its share of the frames' time."""
        deadline = time.perf_counter() + self.seconds_for_lines
        self._first_pane = (self._first_pane + 1) % len(runs)
        pictures = {}
        for index in runs[self._first_pane :] + runs[: self._first_pane]:
            if self.begun([index]):
                pictures[index], _ = self._picture(size, [index], deadline - time.perf_counter(), pane=index)
            else:
                pictures[index] = message(*size, "", self.why_empty(), self.palette)
        return [pictures[index] for index in runs]


class RecordedPanel(CurvePanel):
    figure: str
    validation_figure = ""  # drawn dotted
    smooths = False

    @classmethod
    def suits(cls, source: Source) -> bool:
        return source.offers([cls.figure]) or source.offers([cls.validation_figure])

    def seeds_of(self, index: int) -> list[History]:
        return reported(self.session.runs[index].seeds)

    def curve(self, owner: Hashable, seeds: list[History], figure: str) -> Curve:
        extent = [(seed.identity, len(seed.series(figure))) for seed in seeds]
        return self.cache.get((owner, figure), extent, lambda: curve_over(seeds, figure, POINTS))

    def _window(self) -> int:
        """How many values a mean takes in; 0 for no smoothing."""
        session = self.session
        if not (self.smooths and session.view.smoothing):
            return 0
        count = max(len(self.seeds_of(index)[0].series(self.figure)) for index in session.visible)
        return max(_LEAST_WINDOW, int(rounded(session.view.smoothing * count, 1)))

    def inputs(self) -> Hashable:
        return self.session.view.smoothing if self.smooths else None

    def _with_trend(self, raw: Curve, history: History) -> list[Curve]:
        """The raw values stay, faintly, so that spikes still show."""
        series = history.series(self.figure)
        window = self._window()
        inputs = history.identity, len(series), window
        trend = self.cache.get(("trend", raw.style), inputs, lambda: smoothed(series, window))
        return [replace(raw, is_faint=True), Curve(raw.style, trend.values, trend.steps)]

    def curves(self, index: int) -> list[Curve]:
        seeds = self.seeds_of(index)
        history = seeds[0]
        style = self.session.styles[index]
        figures = [figure for figure in (self.figure, self.validation_figure) if figure in history]
        curves = [
            replace(self.curve(index, seeds, figure), style=style, dashed=figure == self.validation_figure)
            for figure in figures
        ]
        if self._window() and len(seeds) == 1 and self.figure in history:
            curves[:1] = self._with_trend(curves[0], history)
        best = history.outcome.best if history.outcome else None
        if curves and len(seeds) == 1 and best is not None:
            curves[-1].best = best, float(history.series(figures[-1]).at(best))
        return curves

    def ghost_curves(self, ghost: History) -> list[Curve]:
        return [self.curve("ghost", [ghost], self.figure)]

    def hint(self) -> str:
        if window := self._window():
            return f"mean of {window:,}"
        has_validation = any(self.validation_figure in history for history in self.session.histories)
        return "dotted: validation" if has_validation else ""

    def why_no_curves(self) -> str:
        return "not recorded" if Capability.LOGGED in self.session.source.capabilities else ""

    def draw(self, size: Size, runs: list[int]) -> Cells:
        seeds = (self.seeds_of(index)[0] for index in runs)
        has_curves = any(self.figure in seed or self.validation_figure in seed for seed in seeds)
        reason = "" if has_curves or not self.begun(runs) else self.why_no_curves()
        return self.notice(size, reason) if reason else super().draw(size, runs)


class LossPanel(RecordedPanel):
    title = "Loss"
    about = "training and validation loss"
    figure = "loss"
    validation_figure = "val_loss"
    smooths = True

    def vertical_for(self, values: list[Array], histories: list[History]) -> Vertical:
        return Vertical(*loss_range(values, histories, self.session.view.log_loss))


class AccuracyPanel(RecordedPanel):
    title = "Accuracy"
    about = "training and validation accuracy"
    figure = "train_accuracy"
    validation_figure = "val_accuracy"

    def hint(self) -> str:
        return super().hint() if self.suits(self.session.source) else "none in regression"


class NormCurvePanel(RecordedPanel):
    title = "Weight norm over time"
    about = "the weights' norm at each step"
    figure = "weight_norm"
