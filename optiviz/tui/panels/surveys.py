"""Panels whose curves are not in the record, and are worked out only while the panel is on screen."""

from collections.abc import Hashable
from typing import Any

from textual.geometry import Size

from optiviz.arrays import Array
from optiviz.charts.cells import Cells
from optiviz.charts.curves import Curve
from optiviz.charts.scales import fitted
from optiviz.record.answer import Answer
from optiviz.record.history import History
from optiviz.record.replay import Sharpness
from optiviz.record.series import Series
from optiviz.record.source import Capability
from optiviz.tui.panels.curves import CurvePanel, Vertical
from optiviz.tui.panels.panel import first_failure

_HEADROOM = 2.5  # times the highest curvature; a limit above that is left off the chart


class SurveyPanel(CurvePanel):
    needs = (Capability.REPLAY,)

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        self.answers: dict[int, Answer[Any] | None] = {}  # for the visible runs, as of this frame

    def ask(self, index: int) -> Answer[Any] | None:
        raise NotImplementedError

    def series_of(self, index: int) -> Series | None:
        raise NotImplementedError

    def found(self, index: int) -> Any:
        answer = self.answers.get(index)
        return answer.value if answer else None

    def curves(self, index: int) -> list[Curve]:
        series = self.series_of(index)
        return [Curve(self.session.styles[index], series.values, series.steps)] if series else []

    def inputs(self) -> Hashable:
        return tuple(len(self.series_of(index) or ()) for index in self.answers)

    def hint(self) -> str:
        return "" if all(answer and answer.is_final for answer in self.answers.values()) else "computing…"

    def _ask_all(self) -> str:
        """Returns any failure."""
        self.answers = {index: self.ask(index) for index in self.session.visible}
        return first_failure(self.answers.values())

    def draw(self, size: Size, runs: list[int]) -> Cells:
        failure = self._ask_all()
        return self.notice(size, failure) if failure else super().draw(size, runs)

    def draw_split(self, size: Size, runs: list[int], hint: str = "") -> Cells:
        failure = self._ask_all()
        return self.notice(size, failure) if failure else super().draw_split(size, runs, hint)


class SharpnessPanel(SurveyPanel):
    title = "Sharpness"
    about = "the top Hessian eigenvalue plus any decay, against 2/lr"

    def ask(self, index: int) -> Answer[Sharpness] | None:
        return self.session.source.replay.sharpness(index)

    def _all_found(self) -> list[Sharpness]:
        return list(filter(None, map(self.found, self.answers)))

    def series_of(self, index: int) -> Series | None:
        sharpness: Sharpness | None = self.found(index)
        return sharpness.curvature if sharpness else None

    def curves(self, index: int) -> list[Curve]:
        sharpness: Sharpness | None = self.found(index)
        if sharpness is None or sharpness.limit is None:
            return super().curves(index)
        limit = Curve(None, sharpness.limit.values, sharpness.limit.steps, dashed=True)
        return [limit, *super().curves(index)]

    def hint(self) -> str:
        found = self._all_found()
        limited = [each for each in found if each.limit]
        parts = []
        if any(each.includes_decay for each in found):
            parts.append("with decay")
        if limited:
            is_usual = all(each.limit_is_two_over_lr for each in limited)
            parts.append("dotted: 2/lr" if is_usual else "dotted: stability limit")
        return super().hint() or "; ".join(parts)

    def vertical_for(self, values: list[Array], histories: list[History]) -> Vertical:
        highest = fitted([each.curvature.values for each in self._all_found()]).high
        return super().vertical_for([part[part <= _HEADROOM * abs(highest)] for part in values], histories)


class DifferencePanel(SurveyPanel):
    title = "Distance from run 1"
    about = "how far each run's weights are from the first run's"
    is_log = True

    def ask(self, index: int) -> Answer[Series] | None:
        if index == 0:
            return Answer(question=None, value=None)
        return self.session.source.replay.distance(index, 0)

    def series_of(self, index: int) -> Series | None:
        return self.found(index)
