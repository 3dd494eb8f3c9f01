"""A widget that is one picture, drawn afresh each frame and sent as a difference."""

from collections.abc import Callable

from rich.segment import Segment
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from optiviz.charts.cells import Cells, style_of
from optiviz.charts.escapes import difference
from optiviz.tui.widgets.terminal import terminal_of


class Canvas(Widget):
    def __init__(self, draw: Callable[[Cells], None], ask_for_frame: Callable[[], None]) -> None:
        super().__init__()
        self._draw = draw
        self._ask_for_frame = ask_for_frame
        self.cells: Cells | None = None
        self._strips: dict[int, Strip] = {}  # of the cells, by row; opening a dialog asks for them several times

    def _cells_if_they_fit(self) -> Cells | None:
        return self.cells if self.cells and (self.cells.width, self.cells.height) == self.size else None

    def _paint(self) -> Cells:
        terminal = terminal_of(self.app)
        cells = Cells.blank(*self.size, terminal.palette)
        self._draw(cells)
        cells.replace_braille(terminal.markers)
        self.cells = cells
        self._strips = {}
        return cells

    def redraw(self) -> None:
        before = self._cells_if_they_fit()
        if before is None:
            self.refresh()  # which paints it, if it is on screen at all
            return
        terminal = terminal_of(self.app)
        changes = difference(before, self._paint(), terminal.colour_system, self.region.offset)
        is_uncovered = terminal.screen_stack[-1:] == [self.screen]
        if changes and is_uncovered:
            terminal.send_frame(changes)
        elif changes:
            self.refresh()

    def render_lines(self, crop: Region) -> list[Strip]:
        """Not from Textual's cache, since the terminal has been sent changes that Textual has not seen."""
        cells = self._cells_if_they_fit()
        if cells is None:
            cells = self._paint()
            self._ask_for_frame()  # the picture may be incomplete
        for row in crop.line_range:
            if row not in self._strips:
                stretches = cells.stretches(row) if row < cells.height else ()
                self._strips[row] = Strip([Segment(text, style_of(fg, bg)) for text, fg, bg in stretches])
        return [self._strips[row].crop_extend(crop.x, crop.right, None) for row in crop.line_range]
