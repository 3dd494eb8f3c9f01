"""The arithmetic of the focused run's step at the cursor."""

from typing import NamedTuple

from textual.geometry import Size

from optiviz.charts.cells import Cells, wrapped
from optiviz.charts.palette import BOLD
from optiviz.record.explanation import Explanation
from optiviz.record.source import Capability
from optiviz.tui.panels.layout import AS_MANY_AS_THERE_ARE, Rows
from optiviz.tui.panels.panel import Line, Panel

_FRAME = 2  # rows, and columns
_LEAST_WIDTH = 8
_NARROW = 70  # below this, long lines wrap
_ROWS_FOR_WRAPPING = 6
_INDENT = " "
_HANGING_INDENT = "    "


class _Page(NamedTuple):
    lines: list[Line]
    must_show: int  # how many lines reach to the end of the equation that is being walked


def _indented(text: str, width: int) -> list[str]:
    if len(_INDENT + text) <= width:
        return [_INDENT + text]
    first, *others = wrapped(text, width - len(_HANGING_INDENT))
    return [_INDENT + first, *(_HANGING_INDENT + line for line in others)]


class InspectorPanel(Panel):
    title = "Inspector"
    about = "the focused run's equations, with this step's numbers"
    needs = (Capability.REPLAY,)
    scrolls = 1

    def _page(self, explanation: Explanation, width: int) -> _Page:
        palette = self.palette
        walked = self.session.view.equation
        lines = [Line(text, palette.muted) for text in wrapped(explanation.heading, width)]
        must_show = 0
        for index, (equation, worked) in enumerate(explanation.equations):
            if walked is not None and index > walked:
                lines += [Line(text, palette.muted) for text in wrapped(equation, width)]
                continue
            if index == walked:
                lines += [Line(text, palette.good | BOLD) for text in wrapped(f"▸ {equation}", width)]
            else:
                lines += [Line(text, palette.accent | BOLD) for text in wrapped(equation, width)]
            lines += [Line(text, palette.text) for numbers in worked for text in _indented(numbers, width)]
            if index == walked:
                must_show = len(lines)
        if walked is None or walked >= len(explanation.equations) - 1:
            for headings, *rows in explanation.table_blocks(width):
                lines.append(Line(headings, palette.muted))
                lines += [Line(row, palette.text) for row in rows]
            lines += [Line(text, palette.muted) for text in wrapped(explanation.footnote, width)]
        return _Page(lines, must_show)

    def rows(self, width: int) -> Rows:
        answer = self.session.explanation()
        if answer is None or answer.value is None:
            return AS_MANY_AS_THERE_ARE
        explanation = answer.value
        heading_and_spare = 2
        worked = sum(1 + len(lines) for _, lines in explanation.equations)
        table = 1 + len(explanation.rows)
        footnote = 2 if explanation.footnote else 0
        wrapping = _ROWS_FOR_WRAPPING if width < _NARROW else 0
        rows = _FRAME + heading_and_spare + worked + table + footnote + wrapping
        return Rows(rows, rows)

    def draw(self, size: Size, runs: list[int]) -> Cells:
        session = self.session
        view = session.view
        if session.focused.outcome and not session.focused.last:
            return self.notice(size, "this run took no steps")
        answer = session.explanation()
        if answer is None or answer.value is None:
            return self.notice(size, self.why_empty(answer))
        explanation = answer.value
        width = max(_LEAST_WIDTH, size.width - _FRAME)
        page = self.cache.get("page", (answer.question, width, view.equation), lambda: self._page(explanation, width))
        hint = "slow mode" if view.is_slow else "inspector"
        return self.scrolled_text(size, self.name_of(session.focus), page.lines, hint, page.must_show)
