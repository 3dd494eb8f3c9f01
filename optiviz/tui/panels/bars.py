"""Panels of bars: weight norms, and what one update does to each layer."""

import math
from typing import ClassVar

import numpy as np
from textual.geometry import Size

from optiviz.charts.axes import boxed
from optiviz.charts.bars import Bar, draw_bars
from optiviz.charts.cells import Cells
from optiviz.charts.ranges import run_range
from optiviz.record.answer import Answer
from optiviz.record.history import Figure, LayerFigure
from optiviz.record.replay import LayerStatistics
from optiviz.record.seeds import spread_at
from optiviz.record.source import Capability, Source
from optiviz.tui.panels.layout import Rows
from optiviz.tui.panels.panel import Panel, first_failure

_FRAME_ROWS = 2
_NORM = "weight_norm"


def _rows_for(groups: int, bars: int) -> Rows:
    """At least with the groups side by side, and at most with one below the other."""
    headings = 1 if groups > 1 else 0
    gaps = groups - 1 if bars > 1 else 0
    return Rows(_FRAME_ROWS + headings + bars, _FRAME_ROWS + groups * bars + gaps)


class NormsPanel(Panel):
    title = "Weight norm"
    about = "bars of the weights' norm, in total and by layer"

    @classmethod
    def suits(cls, source: Source) -> bool:
        return source.offers([_NORM]) or source.layer_count > 0

    def rows(self, width: int) -> Rows:
        return _rows_for(1 + self.session.source.layer_count, len(self.session.visible))

    def _figures(self, runs: list[int]) -> dict[str, Figure]:
        """By the name of their group of bars."""
        histories = [self.session.histories[index] for index in runs]
        figures: dict[str, Figure] = {}
        if any(_NORM in history for history in histories):
            figures["total"] = _NORM
        for history in histories:
            figures |= {layer: LayerFigure(_NORM, layer) for layer in history.layers(_NORM)}
        return figures

    def _longest(self, runs: list[int], figures: dict[str, Figure]) -> float:
        """The value that fills a bar. It is the same at every step, so that bars can be compared over time."""
        largest = [_NORM] if _NORM in figures.values() else list(figures.values())
        first_and_highest = []
        histories = []
        for seed in (seed for index in runs for seed in self.session.runs[index].seeds):
            for values in (seed.series(figure).values for figure in largest if figure in seed):
                first_and_highest.append(np.array([values[0], values.max()]))
                histories.append(seed)
        return run_range(first_and_highest, histories, is_log=False).high

    def _bars(self, runs: list[int], figure: Figure) -> list[Bar]:
        session = self.session
        bars = []
        for index in runs:
            spread = spread_at(session.runs[index].seeds, figure, session.cursor)
            if spread:
                extent = (spread.low, spread.high) if session.seed_count > 1 else None
                bars.append(Bar(session.styles[index], spread.median, extent))
        return bars

    def draw(self, size: Size, runs: list[int]) -> Cells:
        session = self.session
        runs = self.begun(runs)
        if not runs:
            return self.notice(size, self.why_empty())
        figures = self._figures(runs)
        groups = {name: self._bars(runs, figure) for name, figure in figures.items()}
        if not any(groups.values()):
            return self.notice(size, f"not recorded by this {session.source.unit}")
        longest = self.cache.get("longest", (session.version, runs), lambda: self._longest(runs, figures))
        hint = "distance from 0" if Capability.SURFACE in session.source.capabilities else ""
        cells, inside = boxed(*size, self.title, self.palette, hint)
        draw_bars(inside, groups, longest, self.palette)
        return cells


class UpdatePanel(Panel):
    """Figures of the update that led to the cursor."""

    needs = (Capability.LAYERS, Capability.REPLAY)
    measures: ClassVar[tuple[str, ...]]

    def rows(self, width: int) -> Rows:
        return _rows_for(self.session.source.layer_count, len(self.session.visible))

    def _ask(self, index: int) -> Answer[LayerStatistics] | None:
        session = self.session
        step = session.update_at_cursor(index)
        return session.source.replay.layer_statistics(index, step, session.view.update) if step else None

    def _groups(self, statistics: dict[int, LayerStatistics]) -> dict[str, list[Bar]]:
        groups: dict[str, list[Bar]] = {}
        for index, by_measure in statistics.items():
            for measure in self.measures:
                label = measure if len(self.measures) > 1 else ""
                for layer, value in by_measure.get(measure, {}).items():
                    groups.setdefault(layer, []).append(Bar(self.session.styles[index], value, label=label))
        return groups

    def draw(self, size: Size, runs: list[int]) -> Cells:
        answers = {index: self._ask(index) for index in runs}
        if failure := first_failure(answers.values()):
            return self.notice(size, failure)
        statistics = {index: answer.value for index, answer in answers.items() if answer and answer.value}
        if not statistics:
            return self.notice(size, self.why_empty())
        groups = self._groups(statistics)
        if not groups:
            return self.notice(size, "needs an optimizer that is written as equations")
        values = [bar.value for bars in groups.values() for bar in bars]
        cells, inside = boxed(*size, self.title, self.palette, "by layer")
        draw_bars(inside, groups, max(filter(math.isfinite, values), default=0.0), self.palette)
        return cells


class LayerGradientsPanel(UpdatePanel):
    title = "Gradient norm"
    about = "the gradient's norm in each layer"
    measures = ("gradient",)


class UpdateRatioPanel(UpdatePanel):
    title = "Update / weight"
    about = "the size of an update against the size of the weights, in each layer"
    measures = ("ratio",)


class PullsPanel(UpdatePanel):
    title = "Pulls on the weights"
    about = "each update split into the data's pull and the decay's"
    measures = ("data", "decay", "carried")

    def rows(self, width: int) -> Rows:
        bars = 2 * len(self.session.visible) + 1  # data and decay for each run, and room for one that carries
        return _rows_for(self.session.source.layer_count, bars)
