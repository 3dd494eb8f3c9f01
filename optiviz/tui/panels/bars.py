"""Panels of bars: weight norms, and what one update does to each layer."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from optiviz.analysis.probes import layer_statistics
from optiviz.analysis.seeds import spread_at
from optiviz.charts.axes import boxed, message
from optiviz.charts.bars import Bar, draw_bars
from optiviz.charts.cells import Cells
from optiviz.charts.ranges import run_range
from optiviz.record.history import LayerFigure
from optiviz.tui.panels.panel import Panel


class BarPanel(Panel):
    def group_count(self) -> int:
        scenario = self.session.scenario
        layers = max(len(trace.layers("weight_norm")) for trace in self.session.traces)
        return layers or (len(scenario.table.network.hidden) + 1) * scenario.is_network

    def rows(self, width: int) -> Sequence[int | None]:
        count, groups = len(self.session.visible), self.group_count()
        return [count + 2 + (groups > 1), groups * (count + (count > 1)) + 2 - (count > 1)]


class NormsPanel(BarPanel):
    title, about = "Weight norm", "bars of the weights' norm, in total and by layer"

    def group_count(self) -> int:
        return super().group_count() + 1

    def _top(self) -> float:
        traces = [
            trace
            for index in self.session.visible
            for trace in self.session.experiment.seed_traces[index]
            if trace.length
        ]
        return run_range(
            [trace["weight_norm"][[0, int(trace["weight_norm"].argmax())]] for trace in traces], traces, False
        ).high

    def draw(self, width: int, height: int, runs: list[int], has_title: bool = True) -> Cells:
        session, is_network = self.session, self.session.scenario.is_network
        runs = [index for index in runs if session.traces[index].length]
        if not runs:
            return self.waiting(width, height)
        layers = [LayerFigure("weight_norm", name) for name in session.traces[runs[0]].layers("weight_norm")]
        groups = {}
        for column in ("weight_norm", *layers):
            bars = groups[column.layer if isinstance(column, LayerFigure) else "total"] = list[Bar]()
            for index in runs:
                seeds = session.experiment.seed_traces[index]
                low, median, high = spread_at(seeds, column, session.cursor)
                bars.append(Bar(session.styles[index], median, (low, high) if len(seeds) > 1 else None))
        cells, inside = boxed(width, height, self.title, self.palette, "" if is_network else "distance from 0")
        draw_bars(inside, groups, self.cached("top", (session.version, tuple(runs)), self._top), self.palette)
        return cells


class UpdatePanel(BarPanel):
    """Figures of the update that led to the cursor."""

    measures: ClassVar[tuple[str, ...]]

    def draw(self, width: int, height: int, runs: list[int], has_title: bool = True) -> Cells:
        session, experiment = self.session, self.session.experiment
        groups: dict[str, list[Bar]] = {}
        answer = None
        for index in runs:
            if step := min(max(1, session.cursor), session.traces[index].last):
                answer = experiment.ask(
                    ("layers", index), layer_statistics, experiment.plans[index], step, session.view.update
                )
                if failure := self.failure(width, height, [answer]):
                    return failure
                for measure in self.measures if answer and answer.value else ():
                    for layer, value in answer.value.get(measure, {}).items() if answer else ():
                        label = measure if len(self.measures) > 1 else ""
                        groups.setdefault(layer, []).append(Bar(session.styles[index], value, label=label))
        if not groups:
            if answer and answer.value:
                return message(
                    width, height, self.title, "needs an optimizer that is written as equations", self.palette
                )
            return self.waiting(width, height, answer)
        cells, inside = boxed(width, height, self.title, self.palette, "by layer")
        values = np.array([bar.value for bars in groups.values() for bar in bars])
        draw_bars(inside, groups, float(values[np.isfinite(values)].max(initial=0)), self.palette)
        return cells


class LayerGradientsPanel(UpdatePanel):
    title, about = "Gradient norm", "the gradient's norm in each layer"
    measures = ("gradient",)


class UpdateRatioPanel(UpdatePanel):
    title, about = "Update / weight", "the size of an update against the size of the weights, in each layer"
    measures = ("ratio",)


class PullsPanel(UpdatePanel):
    title, about = "Pulls on the weights", "each update split into the data's pull and the decay's"
    measures = ("data", "decay", "carried")

    def rows(self, width: int) -> Sequence[int | None]:
        count = 2 * len(self.session.visible) + 1
        return [count + 3, self.group_count() * (count + 1) + 1]
