"""The lines around the player's panels: header, commentary and timeline."""

from optiviz.charts.cells import Cells, wrapped
from optiviz.charts.palette import BOLD, Palette, marker
from optiviz.engine.verdicts import quadratic_rates
from optiviz.text import number
from optiviz.tui.edits import differs
from optiviz.tui.run_table import RunTable, status_colour
from optiviz.tui.session import Session

_SPINNER = "◐◓◑◒"


def draw_header(cells: Cells, title: str, badges: list[str], right: str, palette: Palette) -> None:
    cells.bg[:1] = palette.bar
    end = cells.write_right(cells.width - 1, 0, right, palette.text | BOLD)
    if badges:
        end = cells.write_right(end - 2, 0, " · ".join(badges), palette.accent)
    cells.write(1, 0, title, palette.text | BOLD, end - 2)


def activity(label: str, share: float, now: float) -> str:
    return f"{_SPINNER[int(4 * now) % 4]} {label}" + f" {share:.0%}" * (share > 0)


def computing(session: Session, now: float) -> list[str]:
    experiment = session.experiment
    if experiment.done:
        return []
    if not any(trace.length for trace in session.traces):
        return [activity("loading torch" if any(plan.on_torch for plan in experiment.plans) else "loading", 0, now)]
    return [
        activity("seeds" if all(trace.outcome for trace in session.traces) else "computing", experiment.progress, now)
    ]


def session_badges(session: Session) -> list[str]:
    scenario, view = session.scenario, session.view
    phases = [phase for run in scenario.runs for phase in run.phases]
    conditions = {
        "noise on": any(phase.noise for phase in phases),
        "clipping on": any(phase.clip for phase in phases),
        f"median of {scenario.table.seeds} seeds": scenario.table.seeds > 1,
        "following": view.follows,
        "stops at events": view.stops_at_events,
        "edited": session.has_unsaved_edits,
    }
    return [badge for badge, holds in conditions.items() if holds]


def position_text(session: Session) -> str:
    state = "▶" if session.playback.playing else "‖"
    digits = len(str(session.last)) - len(str(session.cursor))
    unit = " epochs" if session.scenario.is_network else ""
    return f"{state} {number(session.speed, 6)}{unit}/s  {' ' * digits}step {session.cursor} / {session.last}"


class Commentary:
    """What is said of the focused run, and the lesson's notes."""

    def __init__(self, session: Session, table: RunTable) -> None:
        self.session, self.table = session, table
        self._facts: tuple[object, str] = None, ""

    def _notes(self) -> list[tuple[int, str]]:
        session = self.session
        is_original = not differs(session.scenario, session.edits.original)
        return [(min(note.at, session.last), note.text) for note in session.scenario.notes] if is_original else []

    def note_rows(self, width: int) -> int:
        return min(3, max((len(wrapped(text, width - 4)) for _, text in self._notes()), default=0))

    def facts(self) -> str:
        session, trace = self.session, self.session.traces[self.session.focus]
        if self._facts[0] != (key := (session.version, session.focus)):
            rates = quadratic_rates(session.experiment.plans[session.focus], trace) if trace.outcome else None
            self._facts = key, str(rates or trace.description)
        return self._facts[1]

    def about_focus(self, palette: Palette) -> tuple[str, int]:
        session, trace = self.session, self.session.traces[self.session.focus]
        if findings := self.table.findings(session.focus):
            return f"against {marker(session.styles[0])}: " + "; ".join(findings), palette.text
        if trace.outcome and (trace.has_ended_by(session.cursor) or session.shows_future):
            more = " (enter: traceback)" * bool(trace.outcome.traceback)
            status = trace.outcome.status.replace("_", " ")
            return f"{status}: {session.reason(session.focus)}{more}", status_colour(session, session.focus, palette)
        return self.facts(), palette.muted

    def draw(self, cells: Cells, message: tuple[str, bool], palette: Palette) -> None:
        """A message takes the room that it needs; the note has the rest."""
        session, room = self.session, cells.width - 4
        text, colour = (
            (message[0], palette.bad if message[1] else palette.accent) if message[0] else self.about_focus(palette)
        )
        note = next((text for at, text in reversed(self._notes()) if at <= session.cursor), "")
        note_lines = wrapped(note, room)
        rows = cells.height if message[0] else max(1, cells.height - len(note_lines))
        lines = wrapped(text, room)
        if not message[0] and text:
            cells.write(1, 0, marker(session.styles[session.focus]), palette.run(session.styles[session.focus]))
        for row, line in enumerate(lines[:rows]):
            cells.write(3, row, line if row < rows - 1 else " ".join(lines[row:]), colour, room)
        first = max(1, cells.height - max(len(note_lines), self.note_rows(cells.width)), min(len(lines), rows))
        for row, line in enumerate(
            note_lines if first + len(note_lines) <= cells.height or not message[0] else (), first
        ):
            cells.write(cells.write(1, row, "┃ ", palette.accent), row, line, palette.text)

    def note_steps(self) -> list[int]:
        return [at for at, _ in self._notes()]


def draw_timeline(cells: Cells, session: Session, note_steps: list[int], palette: Palette) -> None:
    def column(step: int) -> int:
        return round(step / max(1, session.last) * (cells.width - 1))

    cells.write(0, 0, "┄" * cells.width, palette.frame)
    cells.write(0, 0, "─" * (column(session.newest) + 1), palette.frame)
    cells.write(0, 0, "━" * column(session.cursor), palette.accent)
    for step in note_steps:
        cells.write(
            column(step),
            0,
            "╋" if step < session.cursor else "┼",
            palette.accent if step < session.cursor else palette.muted,
        )
    for index in session.visible:
        style, trace = session.styles[index], session.traces[index]
        for phase in session.scenario.runs[index].phases[1:]:
            cells.write(column(phase.at), 0, "┳", palette.run(style))
        if trace.outcome and trace.last < session.last:
            cells.write(column(trace.last), 0, marker(style), palette.run(style))
    cells.write(column(session.cursor), 0, "█", palette.accent)
