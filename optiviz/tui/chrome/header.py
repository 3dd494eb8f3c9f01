"""The top line: a title, badges, and where the cursor is."""

import time

from optiviz.charts.cells import Cells
from optiviz.charts.palette import BOLD, Palette
from optiviz.player.session import Session
from optiviz.record.source import Activity
from optiviz.text import number

_SPINNER = "◐◓◑◒"
_TURNS_A_SECOND = 1


def draw_header(cells: Cells, title: str, badges: list[str], right: str, palette: Palette) -> None:
    cells.bg[:1] = palette.bar
    end = cells.write_right(cells.width - 1, 0, right, palette.text | BOLD)
    if badges:
        end = cells.write_right(end - 2, 0, " · ".join(badges), palette.accent)
    cells.write(1, 0, title, palette.text | BOLD, end - 2)


def activity_badge(activity: Activity, seconds_left: float | None = None) -> str:
    turned = time.monotonic() * _TURNS_A_SECOND % 1
    badge = f"{_SPINNER[int(turned * len(_SPINNER))]} {activity.label}"
    if activity.progress > 0:
        badge += f" {activity.progress:.0%}"
    if seconds_left and seconds_left > 1:
        badge += f", {seconds_left:.0f} s left"
    return badge


def session_badges(session: Session) -> list[str]:
    badges = list(session.source.conditions)
    seeds = session.seed_count
    if seeds > 1:
        finished = session.reports.seeds_in
        badges.append(f"median of {seeds} seeds" if finished == seeds else f"{finished} of {seeds} seeds in")
    if session.is_live and not session.is_following:
        badges.append("growing: end follows it")
    if session.view.follows:
        badges.append("following")
    if session.view.stops_at_events:
        badges.append("stops at events")
    if session.has_unsaved_edits:
        badges.append("edited")
    return badges


def position_text(session: Session) -> str:
    if session.is_following:
        return f"● live  step {session.cursor}"
    state = "▶" if session.playback.playing else "‖"
    unit = session.source.unit
    speed = number(session.speed, 6) if unit == "step" else f"{number(session.speed, 6)} {unit}s"
    widest = len(f"step {session.last}")  # so that nothing moves as the digits grow
    cursor = f"step {session.cursor}".rjust(widest)
    return f"{state} {speed}/s  {cursor} / {session.last}"
