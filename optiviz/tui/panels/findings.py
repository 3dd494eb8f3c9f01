"""What went wrong in the focused run."""

from collections.abc import Iterator, Sequence

from textual.geometry import Size

from optiviz.charts.cells import Cells, wrapped
from optiviz.charts.palette import BOLD
from optiviz.record.finding import Finding
from optiviz.record.source import Capability, Source
from optiviz.tui.panels.layout import Rows
from optiviz.tui.panels.panel import FRAME, Line, Panel

_MOST_ROWS_INSISTED_ON = 14
_INDENT = "  "
_SHOWN = "◂"
_LINES_OF_EVIDENCE = 3


class FindingsPanel(Panel):
    title = "Findings"
    about = "what went wrong, on what evidence, and what to try"
    scrolls = 1

    @classmethod
    def suits(cls, source: Source) -> bool:
        return source.offers([Capability.LAYERS]) or source.offers([Capability.LOGGED])

    def _paragraph(self, text: str, width: int, colour: int) -> list[Line]:
        return [Line(_INDENT + line, colour) for line in wrapped(text, max(1, width - len(_INDENT)))]

    def _lines(self, findings: Sequence[Finding], width: int) -> Iterator[Line]:
        palette = self.palette
        for finding in findings:
            heading = f"{finding.title}, from {self.session.source.unit} {finding.at}"
            sign, colour = ("↳", palette.warning) if finding.cause else ("!", palette.bad)
            is_shown = len(findings) > 1 and finding.kind is self.session.view.finding
            yield Line(f"{sign} {heading} {_SHOWN}", colour | BOLD) if is_shown else Line(f"{sign} {heading}", colour)
            yield from self._paragraph(finding.evidence, width, palette.text)
            if not finding.cause:
                yield from self._paragraph(f"→ {finding.advice}", width, palette.accent)

    def rows(self, width: int) -> Rows:
        findings = self.session.source.findings(self.session.focus)
        count = FRAME + max(1, len(list(self._lines(findings, width - FRAME))))
        return Rows(min(count, _MOST_ROWS_INSISTED_ON), count)

    def draw(self, size: Size, runs: list[int]) -> Cells:
        session = self.session
        findings = session.source.findings(session.focus)
        if not findings:
            return self.notice(size, "none so far" if session.source.is_live or session.source.is_busy else "none")
        title = f"{self.title}: {self.name_of(session.focus)}" if len(session.runs) > 1 else self.title
        lines = list(self._lines(findings, size.width - FRAME))
        shown = next((place for place, line in enumerate(lines) if line.text.endswith(_SHOWN)), 0)
        return self.scrolled_text(size, title, lines, must_show=min(len(lines), shown + 1 + _LINES_OF_EVIDENCE))
