"""The inspector for a recording or a log: every figure of the focused run at the cursor."""

import math
from collections.abc import Iterator

from textual.geometry import Size

from optiviz.charts.cells import Cells, shortened_at_the_start
from optiviz.player.layer_rows import fitted_rows, shared_start
from optiviz.record.figures import MARKS
from optiviz.record.history import History
from optiviz.record.layer_table import Measure
from optiviz.record.source import Capability
from optiviz.text import duration, layer_value, number
from optiviz.tui.panels.inspector import InspectorPanel
from optiviz.tui.panels.layout import AS_MANY_AS_THERE_ARE, Rows
from optiviz.tui.panels.panel import Line, Panel

_HEADINGS = {
    Measure.WEIGHT: "weight",
    Measure.GRADIENT: "grad",
    Measure.RATIO: "upd/w",
    Measure.RATE: "eff. lr",
    Measure.DECAY: "decay",
    Measure.UPDATE: "update",
}  # a narrow panel keeps the first
_COLUMN_WIDTH = 9
_LEAST_LABEL_WIDTH = 12
_LEAST_LAYER_ROWS = 6
_LEAST_ROWS_WITH_LAYERS = 16
_MOST_ROWS = 24
_DIGITS = 7  # of float32
_MOST_FIGURES = 200
_GAP = "   "
_FRAME = 2


def _heading(history: History, step: int) -> str:
    parts = [f"step {step}"]
    parts += [mark for mark in MARKS if history.series(mark).step_at(step) == step]
    if history.has_value("time", step):
        now, before = history.series("time").at([step, step - 1])
        parts.append(f"{duration(now)} in")
        if math.isfinite(before):
            parts.append(f"took {duration(now - before)}")
    return " · ".join(parts)


def _figures(history: History, step: int) -> Iterator[str]:
    for name in history.names[:_MOST_FIGURES]:
        latest = history.series(name).step_at(step)
        if latest is not None and name not in ("time", *MARKS):
            age = "" if latest == step else f" (step {latest})"
            yield f"{name} {number(history.value(name, step), _DIGITS)}{age}"


def _packed(texts: Iterator[str], width: int) -> list[str]:
    lines: list[str] = []
    for text in texts:
        if lines and len(lines[-1] + _GAP + text) <= width:
            lines[-1] += _GAP + text
        else:
            lines.append(text)
    return lines


class LoggedStepPanel(Panel):
    title = InspectorPanel.title
    about = "every figure of the focused run at this step"
    needs = (Capability.LOGGED,)
    scrolls = 1

    def rows(self, width: int) -> Rows:
        return Rows(_LEAST_ROWS_WITH_LAYERS, _MOST_ROWS) if self.session.source.layer_count else AS_MANY_AS_THERE_ARE

    def _layer_lines(self, step: int, sampled: int | None, width: int, room: int) -> list[Line]:
        session = self.session
        tables = session.layer_tables(session.focus)
        layers = session.view.layers.shown_of(tables.layers)
        if not layers or sampled is None:
            return []
        measures = [measure for measure in _HEADINGS if measure in tables.measures]
        measures = measures[: max(1, (width - _LEAST_LABEL_WIDTH) // _COLUMN_WIDTH)]
        rows = fitted_rows(layers, max(_LEAST_LAYER_ROWS, room - 1))
        corner = shared_start(layers) if sampled == step else f"at step {sampled}"
        label_width = min(width - _COLUMN_WIDTH * len(measures), max(len(corner), *(len(row.label) for row in rows)))

        def line(label: str, cells: list[str]) -> str:
            numbers = "".join(cell.rjust(_COLUMN_WIDTH) for cell in cells)
            return shortened_at_the_start(label, label_width).ljust(label_width) + numbers

        lines = [Line(line(corner, [_HEADINGS[measure] for measure in measures]), self.palette.muted)]
        for row in rows:
            values = [float(tables.series(measure, row.layers).at(step)) for measure in measures]
            lines.append(Line(line(row.label, list(map(layer_value, values))), self.palette.text))
        return lines

    def draw(self, size: Size, runs: list[int]) -> Cells:
        session = self.session
        view = session.view.layers
        history = session.focused
        step = history.shown_at(session.cursor)
        width = size.width - _FRAME
        lines = [Line(text, self.palette.text) for text in _packed(_figures(history, step), width)]
        if not lines:
            return self.notice(size, "nothing was recorded by this step")
        lines.insert(0, Line(_heading(history, step), self.palette.accent))
        room = size.height - _FRAME - len(lines)
        sample = history.series(Measure.WEIGHT.value).step_at(step)
        inputs = history.identity, sample, sample == step, width, room, view.filter, view.opened[-1:], session.version
        lines += self.cache.get("layers", inputs, lambda: self._layer_lines(step, sample, width, room))
        return self.scrolled_text(size, self.name_of(session.focus), lines, "inspector")
