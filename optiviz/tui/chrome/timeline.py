"""The timeline: the cursor, notes, changes of settings, marks, findings, and where each run ends."""

from optiviz.charts.cells import Cells
from optiviz.charts.palette import Palette, marker
from optiviz.player.session import Session


def step_at(column: int, width: int, last: int) -> int:
    return round(column / max(1, width - 1) * last)


def draw_timeline(cells: Cells, session: Session, palette: Palette) -> None:
    def column(step: int) -> int:
        return round(step / max(1, session.last) * (cells.width - 1))

    cells.write(0, 0, "┄" * cells.width, palette.frame)
    cells.write(0, 0, "─" * (column(session.newest) + 1), palette.frame)
    cells.write(0, 0, "━" * column(session.cursor), palette.accent)
    for note in session.notes:
        if note.at < session.cursor:
            cells.write(column(note.at), 0, "╋", palette.accent)
        else:
            cells.write(column(note.at), 0, "┼", palette.muted)
    for index in session.visible:
        run = session.runs[index]
        style = session.styles[index]
        for step in run.changes:
            cells.write(column(step), 0, "┳", palette.run(style))
        end = session.reports.end(index)
        if end is not None and end < session.last:
            cells.write(column(end), 0, marker(style), palette.run(style))
        for mark in run.history.marks:
            cells.write(column(min(mark.step, session.last)), 0, "◆", palette.run(style))
    for index in session.visible:
        for finding in reversed(session.source.findings(index)):
            cells.write(
                column(min(finding.at, session.last)), 0, "!", palette.warning if finding.cause else palette.bad
            )
    cells.write(column(session.cursor), 0, "█", palette.accent)
