"""What is said below the list of runs: a word on the focused run, and the lesson's note."""

from typing import NamedTuple

from optiviz.analysis.findings.wording import as_json, story
from optiviz.analysis.verdicts.wording import brief, clauses, headline, sentence
from optiviz.charts.cells import Cells, wrapped
from optiviz.charts.palette import Palette, marker
from optiviz.player.session import Session
from optiviz.record.outcome import Outcome
from optiviz.record.source import Capability
from optiviz.record.verdict import STUCK, Kind, Verdict
from optiviz.tui.chrome.status import ending_in_sight, status_colour

_TEXT_AT = 3
_MARGINS = _TEXT_AT + 1
_MOST_ROWS_FOR_A_NOTE = 4
_KEY_FOR_EVIDENCE = " (!: evidence)"
_LINES_SEARCHED = 3  # of a console, for the last that is not blank


class Remark(NamedTuple):
    wordings: list[str]  # from the fullest to the shortest
    colour: int


def note_rows(session: Session, width: int) -> int:
    longest = max((len(wrapped(note.text, width - _MARGINS)) for note in session.notes), default=0)
    return min(_MOST_ROWS_FOR_A_NOTE, longest)


def _on_seeds(session: Session, palette: Palette) -> Remark | None:
    comparisons = session.reports.comparisons(session.focus)
    findings = [comparison.text() for comparison in comparisons]
    if broken := session.reports.broken_seeds(session.focus):
        return Remark(["; ".join([broken, *findings]), broken], palette.bad)
    if not comparisons:
        return None
    _, *not_in_the_list = comparisons  # the list of runs has the first
    full = f"against {marker(session.styles[0])}: {'; '.join(findings)}"
    short = "; ".join(comparison.text(is_short=True) for comparison in not_in_the_list)
    return Remark([full, short], palette.text)


def _on_a_fault(told: list[str], palette: Palette) -> Remark:
    """With ever fewer of the clauses."""
    title, _, _ = told[0].partition(":")
    wordings = ["; ".join(told[:count]) + _KEY_FOR_EVIDENCE for count in range(len(told), 0, -1)]
    return Remark([*wordings, told[0], title + _KEY_FOR_EVIDENCE], palette.bad)


def _on_ending(outcome: Outcome, verdict: Verdict, unit: str, palette: Palette) -> Remark:
    reason = sentence(verdict)
    if outcome.traceback:
        reason += " (enter: traceback)"
    if "findings" in verdict.values:
        return _on_a_fault(clauses(verdict), palette)
    wordings = [reason, brief(verdict), clauses(verdict)[0]]
    if verdict.kind not in STUCK:  # those begin with their status
        wordings.insert(0, f"{headline(verdict, outcome.status, unit)}: {reason}")
    return Remark(wordings, status_colour(outcome, verdict, palette))


def _on_console(session: Session, palette: Palette) -> Remark:
    if session.focused.has_begun:
        printed = [line for line in session.printed(_LINES_SEARCHED) if line]
        return Remark(printed[-1:] or [""], palette.muted)
    if session.is_live:
        return Remark(["waiting for the first update"], palette.muted)
    return Remark(["no backward pass or optimizer step of torch's was seen"], palette.warning)


def _on_findings(session: Session, palette: Palette) -> Remark | None:
    """The latest cause. The list of runs has the first."""
    findings = [each for each in session.source.findings(session.focus) if each.at <= session.cursor]
    causes = [place for place, finding in enumerate(findings) if not finding.cause]
    return _on_a_fault(story(list(map(as_json, findings[causes[-1] :]))), palette) if causes else None


def _on_focused_run(session: Session, palette: Palette) -> Remark:
    if remark := _on_seeds(session, palette):
        return remark
    outcome = ending_in_sight(session, session.focus)
    verdict = session.reports.advised_verdict(session.focus) if outcome else None
    has_failed = outcome is not None and bool(outcome.message)
    is_logged = Capability.LOGGED in session.source.capabilities  # otherwise the verdict tells them
    if is_logged and not has_failed and (remark := _on_findings(session, palette)):
        return remark
    if outcome and verdict:
        is_plain = verdict.kind is Kind.BUDGET_SPENT and "findings" not in verdict.values
        remarks_say_more = is_plain and session.focused.about.remarks
        if not remarks_say_more:
            return _on_ending(outcome, verdict, session.source.unit, palette)
    if outcome and outcome.message and not verdict:
        hint = " (enter: traceback)" if outcome.traceback else ""
        return Remark([outcome.message + hint, outcome.message], palette.bad)
    facts = session.source.facts(session.focus)
    if not facts and Capability.CONSOLE in session.source.capabilities:
        return _on_console(session, palette)
    return Remark(["; ".join(facts), f"{'; '.join(facts[:2])} (enter: more)", "".join(facts[:1])], palette.muted)


def _draw_remark(cells: Cells, remark: Remark) -> int:
    """In the fullest wording that fits. Returns the rows that it takes."""
    room = cells.width - _MARGINS
    fitting = (text for text in remark.wordings if len(wrapped(text, room)) <= cells.height)
    lines = list(wrapped(next(fitting, remark.wordings[-1]), room))
    if len(lines) > cells.height:
        last_row = cells.height - 1
        lines[last_row:] = [" ".join(lines[last_row:])]  # which is then cut short, with an ellipsis
    for row, line in enumerate(lines):
        cells.write(_TEXT_AT, row, line, remark.colour, room)
    return len(lines)


def draw_commentary(cells: Cells, session: Session, message: Remark | None, palette: Palette) -> None:
    """A message takes the rows that it needs; otherwise the note does."""
    latest = next((note.text for note in reversed(session.notes) if note.at <= session.cursor), "")
    note = wrapped(latest, cells.width - _MARGINS)
    if message:
        rows_taken = _draw_remark(cells, message)
    else:
        above_the_note = cells.part(0, 0, cells.width, max(1, cells.height - len(note)))
        rows_taken = _draw_remark(above_the_note, _on_focused_run(session, palette))
        if rows_taken:
            style = session.styles[session.focus]
            cells.write(1, 0, marker(style), palette.run(style))
    first = max(1, cells.height - note_rows(session, cells.width), rows_taken)
    if message and first + len(note) > cells.height:
        return
    for row, line in enumerate(note, first):
        cells.write(1, row, "┃", palette.accent)
        cells.write(_TEXT_AT, row, line, palette.text)
