"""The script of a lesson, with any change to it marked."""

import textwrap

from textual.geometry import Size

from optiviz.charts.cells import Cells, folded
from optiviz.record.source import Source
from optiviz.tui.panels.panel import FRAME, Line, Panel


class ScriptPanel(Panel):
    title = "Script"
    about = "the script that is being run"
    scrolls = 1

    @classmethod
    def suits(cls, source: Source) -> bool:
        return bool(source.listing)

    @property
    def columns(self) -> int:
        return FRAME + max(map(len, self.session.source.listing))

    def _lines(self, width: int) -> list[Line]:
        colours = {"-": self.palette.bad, "+": self.palette.good}
        return [
            Line(part, colours.get(line[0], self.palette.text))
            for line in textwrap.dedent("\n".join(self.session.source.listing)).splitlines()
            for part in folded(line, max(1, width - FRAME))
        ]

    def draw(self, size: Size, runs: list[int]) -> Cells:
        return self.scrolled_text(size, self.title, self._lines(size.width))
