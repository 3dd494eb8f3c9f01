"""What each network has learned at the cursor."""

from textual.geometry import Size

from optiviz.charts.axes import message
from optiviz.charts.cells import Cells
from optiviz.charts.palette import BOLD
from optiviz.charts.predictions import draw_predictions
from optiviz.record.answer import Answer
from optiviz.record.replay import Boundary, Confusion, FitKind, Predictions
from optiviz.record.source import Capability
from optiviz.tui.panels.panel import Panel

_SMALLEST_PANE = Size(18, 7)
_FRAME = 2  # rows, and columns
_KEYS = ("● training  ○ validation", "○ validation")  # the fullest first
_GAP_BEFORE_THE_KEY = 3


def _heading(found: Predictions) -> str:
    if isinstance(found, Boundary):
        return "Decision boundary"
    if isinstance(found, Confusion):
        return "True (down) against predicted"
    return "Fitted curve" if found.kind is FitKind.CURVE else "Predicted (up) against true"


class PredictionsPanel(Panel):
    title = "Predictions"
    about = "the decision boundary, the fitted curve, or predicted against true"
    needs = (Capability.PREDICTIONS,)
    _shown: Predictions | None = None  # in one of the panes, for the heading

    def draw(self, size: Size, runs: list[int]) -> Cells:
        session = self.session
        below_heading = Size(size.width, size.height - 1)
        most_across = max(1, below_heading.width // _SMALLEST_PANE.width)
        most_down = max(1, below_heading.height // _SMALLEST_PANE.height)
        if len(runs) > most_across * most_down:
            runs = [session.focus if session.focus in runs else runs[0]]
        cells = Cells.blank(*size, self.palette)
        cells.paste(self.draw_split(below_heading, runs), 0, 1)
        found = self._shown
        end = cells.write(1, 0, _heading(found) if found else self.title, self.palette.text | BOLD)
        if found and not isinstance(found, Confusion) and found.points.is_validation.any():
            key = next((text for text in _KEYS if end + _GAP_BEFORE_THE_KEY + len(text) <= size.width), "")
            cells.write_right(size.width - 1, 0, key, self.palette.muted)
        return cells

    def draw_panes(self, size: Size, runs: list[int]) -> list[Cells]:
        answers = [self._ask(size, index) for index in runs]
        self._shown = next((answer.value for answer in answers if answer and answer.value), None)
        return [self._pane(size, index, answer) for index, answer in zip(runs, answers)]

    def _ask(self, size: Size, index: int) -> Answer[Predictions] | None:
        history = self.session.histories[index]
        if not history.has_begun:
            return None
        columns = max(1, size.width - _FRAME)
        half_rows = 2 * max(1, size.height - _FRAME)
        return self.session.source.replay.predictions(index, history.shown_at(self.session.cursor), columns, half_rows)

    def _pane(self, size: Size, index: int, answer: Answer[Predictions] | None) -> Cells:
        if answer is None or answer.value is None:
            return message(*size, "", self.why_empty(answer), self.palette)
        found = answer.value
        colour = self.colour_of(index)
        inputs = size, colour, answer.question
        return self.cache.get(index, inputs, lambda: draw_predictions(*size, found, colour, self.palette)).copy()
