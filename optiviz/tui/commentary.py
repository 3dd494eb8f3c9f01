"""What is said below the table: a word on the focused run, and the lesson's note."""

from optiviz.analysis.verdicts.wording import brief, clauses, sentence
from optiviz.charts.cells import Cells, wrapped
from optiviz.charts.palette import Palette, marker
from optiviz.player.session import Session
from optiviz.record.verdict import STUCK, Kind
from optiviz.tui.run_table import status_colour


def note_rows(session: Session, width: int) -> int:
    return min(4, max((len(wrapped(text, width - 4)) for _, text in session.notes), default=0))


def _about_focus(session: Session, palette: Palette) -> tuple[list[str], int]:
    """Ways to say it, from the fullest to the shortest, and its colour."""
    index, trace = session.focus, session.traces[session.focus]
    findings, broken = session.findings(index), session.broken_seeds(index)
    if broken:
        return ["; ".join([broken, *findings]), broken], palette.bad
    if findings:
        full = f"against {marker(session.styles[0])}: " + "; ".join(findings)
        return [full, "; ".join(findings[1:]).replace("validation ", "").replace("weight ", "")], palette.text
    verdict = session.verdict(index) if session.shows_the_end_of(index) else None
    says_little = verdict and session.scenario.is_network and verdict.kind is Kind.BUDGET_SPENT
    if trace.outcome and verdict and not says_little:
        verdict = session.with_advice(index, verdict)
        reason = sentence(verdict) + (" (enter: traceback)" if trace.outcome.traceback else "")
        with_status = reason if verdict.kind in STUCK else f"{session.status(index)}: {reason}"
        return [with_status, reason, brief(verdict), clauses(verdict)[0]], status_colour(session, index, palette)
    facts = session.facts(index)
    return [facts, "; ".join(facts.split("; ")[:2]) + " (enter: more)", facts.split("; ")[0]], palette.muted


def draw_commentary(cells: Cells, session: Session, message: tuple[str, bool], palette: Palette) -> None:
    """A message takes the rows that it needs; otherwise the note does."""
    room = cells.width - 4
    note = wrapped(next((text for at, text in reversed(session.notes) if at <= session.cursor), ""), room)
    if message[0]:
        lines, colour, rows = wrapped(message[0], room), palette.bad if message[1] else palette.accent, cells.height
    else:
        wordings, colour = _about_focus(session, palette)
        rows, style = max(1, cells.height - len(note)), session.styles[session.focus]
        lines = wrapped(next((text for text in wordings if len(wrapped(text, room)) <= rows), wordings[-1]), room)
        cells.write(1, 0, marker(style) * bool(lines), palette.run(style))
    for row, line in enumerate(lines[:rows]):
        cells.write(3, row, line if row < rows - 1 else " ".join(lines[row:]), colour, room)
    first = max(1, cells.height - note_rows(session, cells.width), min(len(lines), rows))
    if not message[0] or first + len(note) <= cells.height:
        for row, line in enumerate(note, first):
            cells.write(cells.write(1, row, "┃ ", palette.accent), row, line, palette.text)
