"""The top line: a title, badges, and where the cursor is."""

import time

from rich.cells import cell_len

from optiviz.charts.cells import Cells, shortened
from optiviz.charts.palette import BOLD, REVERSE, Palette
from optiviz.player.session import Session
from optiviz.record.controls import Motion, Standing
from optiviz.record.source import Activity
from optiviz.text import counted, number

_SPINNER = "◐◓◑◒"
_TURNS_A_SECOND = 1
_LEAST_FOR_A_TITLE = 12


def draw_header(cells: Cells, title: str, badges: list[str], right: str, palette: Palette) -> None:
    cells.bg[:1] = palette.bar
    end = cells.write_right(cells.width - 1, 0, right, palette.text | BOLD)
    if badges:
        end = cells.write_right(end - 2, 0, " · ".join(badges), palette.accent)
    cells.write(1, 0, title, palette.text | BOLD, end - 2)


def _alerts(standing: Standing) -> list[str]:
    """What has been done to the script."""
    alerts = []
    if standing.motion is Motion.PAUSED:
        alerts.append(f"SCRIPT PAUSED: {standing.reason}" if standing.reason else "SCRIPT PAUSED")
    elif standing.motion is Motion.PAUSING:
        alerts.append("PAUSING after this update")
    elif standing.is_waiting:
        alerts.append("waiting for the update to end")
    return [*alerts, *standing.changes]


def draw_player_header(cells: Cells, session: Session, badges: list[str], palette: Palette) -> None:
    """Alerts come first, as a block of colour. The title and the badges make way for them."""
    standing = session.standing
    title = session.source.title
    right = position_text(session, standing)
    if standing.breakpoints:
        badges = [*badges, counted(standing.breakpoints, "breakpoint")]
    alerts = _alerts(standing)
    if not alerts:
        draw_header(cells, title, badges, right, palette)
        return
    room = cells.width - cell_len(right) - 4
    if cell_len(" · ".join(alerts)) > room:
        alerts = _alerts(standing._replace(reason=""))
    block = f" {shortened(' · '.join(alerts), room)} "
    width = cell_len(block)
    rest = cells.part(width, 0, cells.width - width, 1)
    while badges and _LEAST_FOR_A_TITLE + cell_len(" · ".join(badges)) > room - width:
        badges = badges[1:]
    draw_header(rest, title, badges, right, palette)
    cells.write(0, 0, block, palette.warning | BOLD | REVERSE)


def activity_badge(activity: Activity, seconds_left: float | None = None) -> str:
    turned = time.monotonic() * _TURNS_A_SECOND % 1
    badge = f"{_SPINNER[int(turned * len(_SPINNER))]} {activity.label}"
    if activity.progress > 0:
        badge += f" {activity.progress:.0%}"
    if seconds_left and seconds_left > 1:
        badge += f", {seconds_left:.0f} s left"
    return badge


def _trial_words(session: Session) -> list[str]:
    trial = session.live_trial
    return [f"trial {trial.place} of {trial.among}"] if trial and trial.among > 1 else []


def session_badges(session: Session) -> list[str]:
    badges = list(session.source.conditions)
    seeds = session.seed_count
    if seeds > 1:
        finished = session.reports.seeds_in
        badges.append(f"median of {seeds} seeds" if finished == seeds else f"{finished} of {seeds} seeds in")
    if not session.is_following:
        badges += _trial_words(session)
    if session.is_live and not session.is_following and session.standing.motion is not Motion.PAUSED:
        badges.append("growing: end follows it")
    if session.view.follows:
        badges.append("following")
    if session.view.stops_at_events:
        badges.append("stops at events")
    if session.has_unsaved_edits:
        badges.append("edited")
    return badges


def position_text(session: Session, standing: Standing) -> str:
    if session.is_following:
        place = "  ".join([*_trial_words(session), f"step {session.present_step}"])
        return f"‖ {place}" if standing.motion is Motion.PAUSED else f"● live  {place}"
    state = "▶" if session.playback.playing else "‖"
    unit = session.source.unit
    speed = number(session.speed, 6) if unit == "step" else f"{number(session.speed, 6)} {unit}s"
    widest = len(f"step {session.last}")  # so that nothing moves as the digits grow
    cursor = f"step {session.cursor}".rjust(widest)
    return f"{state} {speed}/s  {cursor} / {session.last}"
