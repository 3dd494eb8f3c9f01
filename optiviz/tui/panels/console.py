"""What the focused run's command had printed by the cursor."""

from textual.geometry import Size

from optiviz.charts.axes import boxed
from optiviz.charts.cells import Cells, folded
from optiviz.record.source import Capability
from optiviz.tui.panels.panel import Panel


class ConsolePanel(Panel):
    title = "Console"
    about = "what the script had printed by this step"
    needs = (Capability.CONSOLE,)
    scrolls = -1

    def _lines(self, count: int, width: int) -> list[str]:
        return [part for line in self.session.printed(count) for part in folded(line, width)]

    def draw(self, size: Size, runs: list[int]) -> Cells:
        session = self.session
        cells, inside = boxed(*size, self.title, self.palette)
        wanted = inside.height + self.scroll + 1  # one more tells whether there is more
        inputs = session.focus, session.printed_length, wanted, inside.width
        lines = self.cache.get("lines", inputs, lambda: self._lines(wanted, inside.width))
        if not lines:
            return self.notice(size, "nothing has been printed")
        self.lines_out_of_sight = max(0, len(lines) - inside.height)
        first = max(0, self.lines_out_of_sight - self.scroll)
        for row, line in enumerate(lines[first : first + inside.height]):
            inside.write(0, row, line, self.palette.text)
        self.offer_scrolling(cells)
        return cells
