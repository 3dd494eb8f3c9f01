"""The arithmetic of the focused run's step at the cursor."""

from collections.abc import Sequence
from typing import Any

from optiviz.analysis.explain import Explanation, explain
from optiviz.charts.axes import boxed, message
from optiviz.charts.cells import Cells, wrapped
from optiviz.charts.palette import BOLD, marker
from optiviz.player.session import Session
from optiviz.record.answer import Answer
from optiviz.tui.panels.panel import Panel


def _ask(session: Session) -> Answer[Any] | None:
    """At the start, where there has been no step yet, it is about the first."""
    step = min(max(1, session.cursor), session.traces[session.focus].last)
    plan = session.experiment.plans[session.focus]
    return (
        session.experiment.ask(("explain", session.focus), explain, plan, step, session.view.update, 4)
        if step
        else None
    )


def explanation_at_cursor(session: Session) -> Explanation | None:
    return answer.value if (answer := _ask(session)) else None


class InspectorPanel(Panel):
    title, about = "Inspector", "the focused run's equations, with this step's numbers"

    def _lines(self, explanation: Explanation, width: int) -> tuple[list[tuple[str, int]], int]:
        """Text and colour for each line, and the line that must be in sight."""
        palette, walked = self.palette, self.session.view.equation
        lines, in_sight = [(line, palette.muted) for line in wrapped(explanation.heading, width)], 0
        for index, (equation, worked) in enumerate(explanation.equations):
            is_ahead = walked is not None and index > walked
            colour = palette.muted if is_ahead else (palette.good if index == walked else palette.accent) | BOLD
            lines += [(line, colour) for line in wrapped("▸ " * (index == walked) + equation, width)]
            for text in () if is_ahead else worked:
                lines += [
                    (" " * (1 + 3 * bool(i)) + line, palette.text)
                    for i, line in enumerate(wrapped(text, width - 4 * (len(text) >= width)))
                ]
            in_sight = len(lines) if index == walked else in_sight
        if walked is None or walked >= len(explanation.equations) - 1:
            lines += [
                (line, palette.muted if line[0] == " " else palette.text) for line in explanation.table_lines(width)
            ]
            lines += [(line, palette.muted) for line in wrapped(explanation.footnote, width)]
        return lines, in_sight

    def rows(self, width: int) -> Sequence[int | None]:
        explanation = explanation_at_cursor(self.session)
        if explanation is None:
            return [None]
        worked = sum(1 + len(lines) for _, lines in explanation.equations)
        return [4 + worked + len(explanation.table) + 2 * bool(explanation.footnote) + (6 if width < 70 else 0)]

    def draw(self, width: int, height: int, runs: list[int], has_title: bool = True) -> Cells:
        session, view = self.session, self.session.view
        answer, trace = _ask(session), session.traces[session.focus]
        if trace.outcome and not trace.last:
            return message(width, height, self.title, "this run took no steps", self.palette)
        if not answer or not answer.value:
            return self.waiting(width, height, answer)
        key = answer.question, width, view.equation
        lines, in_sight = self.cached("lines", key, lambda: self._lines(answer.value, max(8, width - 2)))
        view.scroll = max(0, min(view.scroll, len(lines) - height + 2))
        first = max(view.scroll, in_sight - height + 2)
        title = f"{marker(session.styles[session.focus])} {session.scenario.names[session.focus]}"
        cells, inside = boxed(width, height, title, self.palette, "inspector" if view.equation is None else "slow mode")
        for row, (text, colour) in enumerate(lines[first : first + inside.height]):
            inside.write(0, row, text, colour)
        if len(lines) > inside.height:
            cells.write_right(width - 1, height - 1, " j k scroll · m maximise ", self.palette.muted)
        return cells
