"""What the focused run's command had printed by the cursor."""

from textual.geometry import Size

from optiviz.charts.cells import Cells, folded
from optiviz.record.source import Capability
from optiviz.tui.panels.panel import FRAME, Line, Panel


class ConsolePanel(Panel):
    title = "Console"
    about = "what the script had printed by this step"
    needs = (Capability.CONSOLE,)
    scrolls = -1

    def _lines(self, count: int, width: int) -> list[Line]:
        return [Line(part, self.palette.text) for line in self.session.printed(count) for part in folded(line, width)]

    def draw(self, size: Size, runs: list[int]) -> Cells:
        session = self.session
        width = max(0, size.width - FRAME)
        wanted = max(0, size.height - FRAME) + self.scroll + 1  # one more tells whether there is more
        inputs = session.focus, session.printed_length, wanted, width
        lines = self.cache.get("lines", inputs, lambda: self._lines(wanted, width))
        return self.scrolled_text(size, self.title, lines) if lines else self.notice(size, "nothing has been printed")
