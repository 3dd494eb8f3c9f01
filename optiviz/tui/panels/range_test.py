"""A range test's loss against its rate."""

import numpy as np
from textual.geometry import Size

from optiviz.analysis.range_test import Point, Range, is_range_test, range_of, rate_text
from optiviz.charts.axes import Axes, titled
from optiviz.charts.cells import Cells
from optiviz.charts.curves import Curve, CurveChart
from optiviz.charts.palette import BOLD
from optiviz.charts.scales import Scale, fitted
from optiviz.record.source import Source
from optiviz.recorder.trial import breaking
from optiviz.tui.panels.panel import Panel

_HEADROOM = 0.6  # above the highest loss before the break, as a share of the span below that
_FASTEST = "▼"
_BREAKS = "▲"


def _loss_scale(ranges: list[Range]) -> Scale:
    """What comes after a break would flatten all that came before."""
    held = [found.losses[found.steps <= found.breaks.step] if found.breaks else found.losses for found in ranges]
    starts = [part[: 1 + int(part.argmin())] for part in held if len(part)]
    scale = fitted(starts)
    return Scale(scale.low, scale.high + _HEADROOM * (scale.high - scale.low))


class RangeTestPanel(Panel):
    title = "Loss against rate"
    about = "where the loss falls fastest, and where it breaks"

    @classmethod
    def suits(cls, source: Source) -> bool:
        return any(is_range_test(run.history) for run in source.runs)

    def _range(self, index: int) -> Range:
        history = self.session.histories[index]
        return self.cache.get(("range", index), (history.identity, history.last), lambda: range_of(history))

    def _chart(self, size: Size, runs: list[int]) -> CurveChart:
        ranges = list(map(self._range, runs))
        rates = [found.rates for found in ranges]
        if self.session.is_live:  # so that the axis holds still
            rates.append(np.array([breaking.LOWEST_RATE, breaking.HIGHEST_RATE]))
        curves = []
        for index, found in zip(runs, ranges):
            style = self.session.styles[index]
            across = np.maximum.accumulate(found.rates)
            curves.append(Curve(style, found.losses, found.steps, across, is_faint=True))
            curves.append(Curve(style, found.trend, found.steps, across))
        return CurveChart(Axes(*size, fitted(rates, is_log=True), _loss_scale(ranges), self.palette), curves)

    def _name_rates(self, cells: Cells, axes: Axes, found: Range) -> None:
        inside = axes.inside(cells)
        named: list[tuple[Point | None, str, str, str, int]] = [
            (found.fastest, _FASTEST, "falls fastest at", "it never fell", self.palette.good),
            (found.breaks, _BREAKS, "breaks at", "it did not break", self.palette.bad),
        ]
        for row, (point, glyph, words, otherwise, colour) in enumerate(named):
            if point:
                inside.write(1, row, f"{glyph} {words} {rate_text(point.rate)} ", colour | BOLD)
                axes.mark(inside, point.rate, point.loss, glyph, colour)
            else:
                inside.write(1, row, f"  {otherwise} ", self.palette.muted)

    def draw(self, size: Size, runs: list[int]) -> Cells:
        session = self.session
        swept = [index for index in session.focus_last(runs) if is_range_test(session.histories[index])]
        swept = [index for index in swept if len(self._range(index).rates)]
        if not swept:
            return self.notice(size, self.why_empty())
        chart = self.cache.get("chart", (session.version, size, swept), lambda: self._chart(size, swept))
        cells = chart.draw(session.cursor, show_future=True)
        if session.focus in swept and session.focused.outcome and chart.axes.width:
            self._name_rates(cells, chart.axes, self._range(session.focus))
        titled(cells, self.title, self.palette, self.name_of(session.focus) if len(swept) > 1 else "")
        return cells
