"""Panels that plot recorded figures against the step."""

from collections.abc import Hashable
from dataclasses import replace
from typing import ClassVar

import numpy as np

from optiviz.analysis.seeds import band, reported
from optiviz.arrays import Array
from optiviz.charts.axes import Axes
from optiviz.charts.cells import Cells
from optiviz.charts.curves import Curve, CurveChart
from optiviz.charts.ranges import loss_range, run_range
from optiviz.charts.scales import Scale
from optiviz.charts.thinning import thinned
from optiviz.charts.trail import SECONDS_IN_A_FRAME
from optiviz.record.trace import Trace
from optiviz.text import number
from optiviz.tui.panels.panel import Panel

_POINTS = 2000


class CurvePanel(Panel):
    splits = True
    is_log = False
    columns: ClassVar[tuple[str, ...]] = ()  # the second, if the run has it, is for validation

    def _recorded(self, trace: Trace, column: str) -> Curve:
        def build() -> Curve:
            steps = thinned(trace[column], _POINTS)
            return Curve(None, trace[column][steps], steps)

        return self.cached((trace.identity, column), trace.length, build)

    def _over_seeds(self, index: int, traces: list[Trace], column: str) -> Curve:
        def build() -> Curve:
            steps = np.unique(np.linspace(0, max(trace.last for trace in traces), 400).astype(int))
            low, median, high = band(traces, column, steps)
            return Curve(None, median, steps, band=(low, high))

        return self.cached((index, column), tuple(trace.identity for trace in traces), build)

    def curves(self, index: int) -> list[Curve]:
        session, curves = self.session, []
        trace, seeds = session.traces[index], reported(session.experiment.seed_traces[index])
        for place, column in enumerate(self.columns):
            if column in trace:
                curve = self._over_seeds(index, seeds, column) if len(seeds) > 1 else self._recorded(trace, column)
                curves.append(replace(curve, style=session.styles[index], dashed=place > 0))
        if curves and len(seeds) == 1 and trace.outcome and (best := trace.outcome.best) is not None:
            x = trace["evaluations"][best] if session.view.by_evaluations else best
            curves[-1].best = x, trace[self.columns[len(curves) - 1]][best]
        return curves

    def scale(self, values: list[Array], traces: list[Trace]) -> tuple[Scale, float]:
        """The vertical scale, and what to subtract from the values first."""
        return run_range(values, traces, self.is_log), 0.0

    def inputs(self) -> Hashable:
        """Whatever else the chart depends on."""
        return None

    def hint(self) -> str:
        has_both = len(self.columns) > 1 and any(self.columns[1] in trace for trace in self.session.traces)
        return "dotted: validation" if has_both else ""

    def _build(self, width: int, height: int, runs: list[int], previous: CurveChart | None) -> tuple[CurveChart, str]:
        session, view = self.session, self.session.view
        drawn = {index: [(curve, session.traces[index]) for curve in self.curves(index)] for index in session.visible}
        every = [pair for pairs in drawn.values() for pair in pairs]
        edges = [(values, trace) for curve, trace in every for values in curve.band or [curve.values]]
        y, offset = self.scale([values for values, _ in edges], [trace for _, trace in edges])
        shown = [pair for index in session.focus_last(runs) for pair in drawn[index]]
        if session.ghost and self.columns and any(session.styles[index] == session.ghost.style for index in runs):
            shown.insert(0, (self._recorded(session.ghost.trace, self.columns[0]), session.ghost.trace))
        curves, end = [], session.last
        if view.by_evaluations:
            end = max(
                [
                    1,
                    *(
                        trace["evaluations"][-1] * (1 if trace.outcome else end / max(1, trace.last))
                        for _, trace in every
                    ),
                ]
            )
        for curve, trace in shown:
            assert curve.steps is not None
            x = trace["evaluations"].take(curve.steps, mode="clip") if view.by_evaluations else None
            shifted = curve.band and (curve.band[0] - offset, curve.band[1] - offset)
            curves.append(replace(curve, values=curve.values - offset, x=x, band=shifted))
        title = self.title + (f" − ({number(offset)})" if offset else "") + " (log)" * y.is_log
        axes = Axes(width, height, Scale(0, max(1, end), is_whole=True), y, self.palette)
        return CurveChart(axes, curves, previous), title + " by gradients" * view.by_evaluations

    def draw(self, width: int, height: int, runs: list[int], has_title: bool = True) -> Cells:
        session, view = self.session, self.session.view
        if not any(session.traces[index].length for index in runs):
            return self.waiting(width, height, has_title=has_title)
        look = width, height, session.focus, tuple(session.visible), view.by_evaluations, view.log_loss
        latest = self.cached(("latest", tuple(runs)), look, dict[str, CurveChart])
        key = look, session.version, self.inputs()
        chart, title = self.cached(tuple(runs), key, lambda: self._build(width, height, runs, latest.get("chart")))
        latest["chart"] = chart
        seconds = SECONDS_IN_A_FRAME * len(runs) / len(session.visible)
        cells = chart.draw(session.cursor, session.shows_future, seconds)
        session.is_incomplete |= not chart.is_complete
        return self.heading(cells, has_title, self.hint(), title)


class LossPanel(CurvePanel):
    title, about = "Loss", "training and validation loss"
    columns = ("loss", "val_loss")

    def inputs(self) -> Hashable:
        return self.session.view.log_loss

    def scale(self, values: list[Array], traces: list[Trace]) -> tuple[Scale, float]:
        scale, offset = loss_range(values, traces, self.session.view.log_loss)
        self.is_log = scale.is_log
        return scale, offset


class AccuracyPanel(CurvePanel):
    title, about = "Accuracy", "training and validation accuracy"
    columns = ("train_accuracy", "val_accuracy")

    def hint(self) -> str:
        return (
            super().hint() if any(self.columns[0] in trace for trace in self.session.traces) else "none in regression"
        )


class RatePanel(CurvePanel):
    title, about = "Learning rate", "the rate that each step used"
    columns = ("rate",)

    def scale(self, values: list[Array], traces: list[Trace]) -> tuple[Scale, float]:
        return run_range([np.append(part, 0) for part in values], [], False), 0.0


class GradientPanel(CurvePanel):
    title, about = "Gradient norm", "the gradient's length at each step"
    columns, is_log = ("gradient_norm",), True


class NormCurvePanel(CurvePanel):
    title, about = "Weight norm over time", "the weights' norm at each step"
    columns = ("weight_norm",)
