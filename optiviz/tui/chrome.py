"""The lines around the player's panels: the header and the timeline."""

from optiviz.charts.cells import Cells
from optiviz.charts.palette import BOLD, Palette, marker
from optiviz.jobs.job import PooledJob
from optiviz.player.session import Session
from optiviz.text import number

_SPINNER = "◐◓◑◒"


def draw_header(cells: Cells, title: str, badges: list[str], right: str, palette: Palette) -> None:
    cells.bg[:1] = palette.bar
    end = cells.write_right(cells.width - 1, 0, right, palette.text | BOLD)
    if badges:
        end = cells.write_right(end - 2, 0, " · ".join(badges), palette.accent)
    cells.write(1, 0, title, palette.text | BOLD, end - 2)


def activity(label: str, share: float, now: float) -> str:
    return f"{_SPINNER[int(4 * now) % 4]} {label}" + f" {share:.0%}" * (share > 0)


def job_activity(label: str, job: PooledJob, now: float) -> str:
    left = job.seconds_left
    return activity(label, job.progress, now) + (f", {left:.0f} s left" if left and left > 1 else "")


def computing(session: Session, now: float) -> list[str]:
    experiment = session.experiment
    if experiment.done:
        return []
    if not any(trace.length for trace in session.traces):
        return [activity("loading torch" if any(plan.on_torch for plan in experiment.plans) else "loading", 0, now)]
    return [
        activity("seeds" if all(trace.outcome for trace in session.traces) else "computing", experiment.progress, now)
    ]


def _seeds_badge(session: Session) -> str:
    seeds = session.scenario.table.seeds
    return f"median of {seeds} seeds" if session.seeds_in == seeds else f"{session.seeds_in} of {seeds} seeds in"


def session_badges(session: Session) -> list[str]:
    scenario, view = session.scenario, session.view
    phases = [phase for run in scenario.runs for phase in run.phases]
    conditions = {
        "noise on": any(phase.noise for phase in phases),
        "clipping on": any(phase.clip for phase in phases),
        _seeds_badge(session): scenario.table.seeds > 1,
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


def draw_timeline(cells: Cells, session: Session, palette: Palette) -> None:
    def column(step: int) -> int:
        return round(step / max(1, session.last) * (cells.width - 1))

    cells.write(0, 0, "┄" * cells.width, palette.frame)
    cells.write(0, 0, "─" * (column(session.newest) + 1), palette.frame)
    cells.write(0, 0, "━" * column(session.cursor), palette.accent)
    for step, _ in session.notes:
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
