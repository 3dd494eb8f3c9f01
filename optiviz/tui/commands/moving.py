"""Moving the cursor."""

from dataclasses import replace
from functools import partial

from optiviz.analysis.events import KINDS, Breakpoint
from optiviz.errors import InputError
from optiviz.formula.typed import read_number
from optiviz.player.playback import SPEEDS
from optiviz.player.session import Session
from optiviz.record.explanation import Explanation
from optiviz.record.replay import LAST_UPDATE
from optiviz.tui.commands import steering
from optiviz.tui.commands.looking import open_inspector
from optiviz.tui.screens.player import Player
from optiviz.tui.widgets.dialogs import Choose, Command, Options, Prompt

_LEAPS_FROM_END_TO_END = 20


def play_or_pause(player: Player) -> None:
    session = player.session
    if session.playback.playing or session.is_following:
        session.pause()
        return
    if session.is_live and session.cursor >= session.last:
        session.go_to_the_end()
        return
    session.seek(0 if session.cursor >= session.last else session.cursor)
    session.playback.playing = True
    session.shows_future = False
    session.view.equation = None


def _explanation(session: Session) -> Explanation | None:
    answer = session.explanation()
    return answer.value if answer else None


def step(player: Player, direction: int) -> None:
    """One step; in slow mode, one equation."""
    session = player.session
    view = session.view
    explanation = _explanation(session) if view.is_slow else None
    if view.equation is None or explanation is None:
        session.step(direction)
        return
    count = len(explanation.equations)
    next_step = max(1, session.cursor) + direction
    if 0 <= view.equation + direction < count:
        view.equation += direction
    elif 1 <= next_step <= session.last:
        session.seek(next_step)
        view.equation = 0 if direction > 0 else max(0, count - 1)


def step_update(player: Player, direction: int) -> None:
    session = player.session
    view = session.view
    open_inspector(view)
    explanation = _explanation(session)
    if explanation is None:
        return
    next_update = view.update % explanation.updates_in_step + direction
    if 0 <= next_update < explanation.updates_in_step:
        session.seek(max(1, session.cursor))
        view.update = next_update
    elif 1 <= session.cursor + direction <= session.last:
        session.seek(session.cursor + direction)
        view.update = 0 if direction > 0 else LAST_UPDATE


def leap(player: Player, direction: int) -> None:
    session = player.session
    session.seek(session.present_step + direction * max(1, session.last // _LEAPS_FROM_END_TO_END))


def change_speed(player: Player, direction: int) -> None:
    speed = player.session.speed
    if direction > 0:
        chosen = min((each for each in SPEEDS if each > speed), default=speed)
    else:
        chosen = max((each for each in SPEEDS if each < speed), default=speed)
    player.session.playback.chosen_speed = chosen


def go_to_step(player: Player) -> None:
    session = player.session

    def check(text: str) -> Command:
        target = read_number(text)
        if target != int(target) or not 0 <= target <= session.last:
            raise InputError(f"give a whole number from 0 to {session.last}")
        return partial(session.seek, int(target))

    player.app.push_screen(Prompt(f"Go to {session.source.unit}", "", check, f"0 to {session.last}"))


def next_event(player: Player, direction: int) -> None:
    session = player.session
    event = session.stop_at_event(session.present_step, limit=session.newest if direction > 0 else 0)
    if event:
        player.announce(event)
    else:
        player.say(f"no {'later' if direction > 0 else 'earlier'} event; B chooses which events count")


def choose_breakpoint(player: Player) -> None:
    if player.session.controls:
        steering.choose_breakpoint(player, for_playback=_choose_breakpoint_for_playback)
    else:
        _choose_breakpoint_for_playback(player)


def _choose_breakpoint_for_playback(player: Player) -> None:
    view = player.session.view

    def use(breakpoint: Breakpoint) -> None:
        view.breakpoint = breakpoint
        view.stops_at_events = True
        next_event(player, 1)

    def check_threshold(text: str) -> Command:
        return partial(use, Breakpoint(("threshold",), read_number(text)))

    def ask_threshold() -> None:
        player.app.push_screen(Prompt("Stop where a loss crosses", "", check_threshold, "such as 1e-3"))

    def never_stop() -> None:
        view.stops_at_events = False

    options: Options = {}
    for kind, text in KINDS.items():
        options[f"When {text}"] = ask_threshold if kind == "threshold" else partial(use, Breakpoint((kind,)))
    options["At any of these"] = partial(use, replace(view.breakpoint, kinds=tuple(KINDS)))
    options["Do not stop playback"] = never_stop
    hint = "Playback stops there; n and N jump to the next and the previous."
    player.app.push_screen(Choose("Breakpoint", options, hint, searches=False))
