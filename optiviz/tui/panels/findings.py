"""What went wrong in the focused run."""

from collections.abc import Iterator, Sequence

from textual.geometry import Size

from optiviz.charts.cells import Cells, wrapped
from optiviz.record.finding import Finding
from optiviz.record.source import Capability, Source
from optiviz.tui.panels.panel import Line, Panel

_FRAME = 2  # columns
_INDENT = "  "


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
            yield Line(f"↳ {heading}", palette.warning) if finding.cause else Line(f"! {heading}", palette.bad)
            yield from self._paragraph(finding.evidence, width, palette.text)
            if not finding.cause:
                yield from self._paragraph(f"→ {finding.advice}", width, palette.accent)

    def draw(self, size: Size, runs: list[int]) -> Cells:
        source = self.session.source
        findings = source.findings(self.session.focus)
        if findings:
            return self.scrolled_text(size, self.title, list(self._lines(findings, size.width - _FRAME)))
        return self.notice(size, "none so far" if source.is_live or source.is_busy else "none")
