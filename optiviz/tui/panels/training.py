"""Curves of figures that change with every update: of real training, and inside a built-in network's epochs."""

from collections.abc import Hashable
from dataclasses import replace

import numpy as np

from optiviz.arrays import Array
from optiviz.charts.curves import Curve
from optiviz.charts.palette import Palette
from optiviz.charts.run_curves import curve_of
from optiviz.charts.scales import fitted
from optiviz.player.session import Session
from optiviz.record.figures import is_group_rate
from optiviz.record.history import History
from optiviz.record.series import Series
from optiviz.record.source import Capability, Source
from optiviz.tui.panels.curves import POINTS, LossPanel, RecordedPanel, Vertical

_MARKS = {"clipped": "▴", "skipped": "×"}
_MOST_GROUPS_DRAWN = 6
_BY_REPLAY = (Capability.LAYERS, Capability.REPLAY)


class ByUpdatePanel(RecordedPanel):
    """Where a step has several updates, it shows each of the first seed's."""

    @classmethod
    def suits(cls, source: Source) -> bool:
        return super().suits(source) or source.offers(_BY_REPLAY)

    def seeds_of(self, index: int) -> list[History]:
        finer = self.session.source.by_update(index)
        return super().seeds_of(index) if finer is None or finer.value is None else [finer.value]

    def inputs(self) -> Hashable:
        lengths = tuple(len(self.seeds_of(index)[0].series(self.figure)) for index in self.session.visible)
        return super().inputs(), lengths

    def why_no_curves(self) -> str:
        answers = list(map(self.session.source.by_update, self.session.visible))
        return self.why_empty(answers[0]) if all(answers) else super().why_no_curves()


class GradientPanel(ByUpdatePanel):
    title = "Gradient norm"
    about = "the gradient's length at each update, before any clipping"
    figure = "gradient_norm"
    is_log = True

    def _marks(self) -> dict[str, Array]:
        history, *_ = self.seeds_of(self.session.focus)
        return {name: steps for name in _MARKS if (steps := history.series(name).steps) is not None}

    def curves(self, index: int) -> list[Curve]:
        curves = super().curves(index)
        if curves and index == self.session.focus:
            curves[-1].marks = {_MARKS[name]: steps for name, steps in self._marks().items()}
        return curves

    def hint(self) -> str:
        return " ".join(f"{_MARKS[name]}{name}" for name in self._marks())


class BatchLossPanel(ByUpdatePanel, LossPanel):
    title = "Batch loss"
    about = "the loss that each update was made on"
    validation_figure = ""

    @classmethod
    def suits(cls, source: Source) -> bool:
        return source.offers(_BY_REPLAY)


class RatePanel(ByUpdatePanel):
    title = "Learning rate"
    about = "the rate that each step used"
    figure = "rate"

    def seeds_of(self, index: int) -> list[History]:
        """A replay costs as much as the run, so it is left out where it could show nothing new."""
        needs_replay = self.session.source.rate_may_change_within_a_step(index)
        return super().seeds_of(index) if needs_replay else RecordedPanel.seeds_of(self, index)

    def _other_groups(self, history: History) -> list[str]:
        """One for each rate that differs from the first group's."""
        by_sum = {float(history.series(self.figure).values.sum()): self.figure}
        for name in filter(is_group_rate, history.names):
            by_sum.setdefault(float(history.series(name).values.sum()), name)
        return list(by_sum.values())[1:_MOST_GROUPS_DRAWN]

    def _groups_of(self, index: int) -> list[str]:
        history = self.session.histories[index]
        return self.cache.get(("groups", index), self.session.version, lambda: self._other_groups(history))

    def curves(self, index: int) -> list[Curve]:
        history = self.session.histories[index]
        style = self.session.styles[index]
        groups = [self.curve(index, [history], name) for name in self._groups_of(index)]
        return [*(replace(curve, style=style, dashed=True) for curve in groups), *super().curves(index)]

    def hint(self) -> str:
        return "dotted: other groups" if any(map(self._groups_of, self.session.visible)) else ""

    def vertical_for(self, values: list[Array], histories: list[History]) -> Vertical:
        return Vertical(fitted([*values, np.zeros(1)]))


class StepTimePanel(RecordedPanel):
    title = "Seconds a step"
    about = "the time from each update to the next"
    figure = "time"
    is_log = True

    @classmethod
    def suits(cls, source: Source) -> bool:
        return source.offers([cls.figure, Capability.CONSOLE])

    def curves(self, index: int) -> list[Curve]:
        times = self.session.histories[index].series(self.figure)
        if times.steps is None:
            return []
        with np.errstate(all="ignore"):
            curve = curve_of(Series(np.diff(times.values), times.steps[1:]), POINTS)
        return [replace(curve, style=self.session.styles[index])]


class FigurePanel(RecordedPanel):
    """Of any figure that was logged."""

    smooths = True

    def __init__(self, session: Session, palette: Palette, figure: str) -> None:
        super().__init__(session, palette)
        self.title = figure
        self.figure = figure
