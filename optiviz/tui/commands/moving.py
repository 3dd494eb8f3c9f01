"""Moving the cursor."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from optiviz.analysis.events import KINDS, Breakpoint
from optiviz.errors import InputError
from optiviz.formula.typed import read_number
from optiviz.player.playback import SPEEDS
from optiviz.tui.dialogs import Choose, Options, Prompt
from optiviz.tui.panels.inspector import explanation_at_cursor

if TYPE_CHECKING:
    from optiviz.tui.player import Player


def play_or_pause(player: "Player") -> None:
    session, playing = player.session, not player.session.playback.playing
    session.seek(0 if playing and session.cursor >= session.last else session.cursor)
    session.playback.playing = playing
    if playing:
        session.shows_future, session.view.equation = False, None


def step(player: "Player", direction: int) -> None:
    """One step; in slow mode, one equation."""
    session, view = player.session, player.session.view
    explanation = explanation_at_cursor(session) if view.equation is not None else None
    if view.equation is None or explanation is None:
        session.seek(session.cursor + direction)
    elif 0 <= view.equation + direction < len(explanation.equations):
        view.equation += direction
    elif 1 <= (target := max(1, session.cursor) + direction) <= session.last:
        session.seek(target)
        view.equation = 0 if direction > 0 else max(0, len(explanation.equations) - 1)


def step_update(player: "Player", direction: int) -> None:
    session, view = player.session, player.session.view
    if "inspector" not in view.panels:
        view.panels.insert(1, "inspector")
    if explanation := explanation_at_cursor(session):
        target = view.update % explanation.updates_in_step + direction
        if 0 <= target < explanation.updates_in_step:
            session.seek(max(1, session.cursor))
            view.update = target
        elif 1 <= session.cursor + direction <= session.last:
            session.seek(session.cursor + direction)
            view.update = 0 if direction > 0 else -1


def leap(player: "Player", direction: int) -> None:
    player.session.seek(player.session.cursor + direction * max(1, player.session.last // 20))


def change_speed(player: "Player", direction: int) -> None:
    speed = player.session.speed
    further = [each for each in SPEEDS[::direction] if (each - speed) * direction > 0]
    player.session.playback.chosen_speed = further[0] if further else speed


def go_to_step(player: "Player") -> None:
    def check(text: str) -> Callable[[], None]:
        target = read_number(text)
        if target != int(target) or not 0 <= target <= player.session.last:
            raise InputError(f"give a whole number from 0 to {player.session.last}")
        return partial(player.session.seek, int(target))

    player.app.push_screen(Prompt(f"Go to {player.session.scenario.unit}", "", check, f"0 to {player.session.last}"))


def stop_at_event(player: "Player", start: int, limit: int) -> bool:
    session = player.session
    traces, names = ([items[index] for index in session.visible] for items in (session.traces, session.scenario.names))
    event = session.view.breakpoint.find(traces, names, start, limit)  # type: ignore[arg-type]
    if event:
        session.seek(event[0])
        player.say(f"{session.scenario.unit} {event[0]}: {event[1]}")
    return event is not None


def next_event(player: "Player", direction: int) -> None:
    if not stop_at_event(player, player.session.cursor, player.session.newest if direction > 0 else 0):
        player.say(f"no {'later' if direction > 0 else 'earlier'} event; B chooses which events count")


def choose_breakpoint(player: "Player") -> None:
    view = player.session.view

    def use(breakpoint: Breakpoint) -> None:
        view.breakpoint, view.stops_at_events = breakpoint, True
        next_event(player, 1)

    def ask_threshold() -> None:
        player.app.push_screen(
            Prompt(
                "Stop where a loss crosses",
                "",
                lambda text: partial(use, Breakpoint(("threshold",), read_number(text))),
                "such as 1e-3",
            )
        )

    options: Options = {
        f"When {text}": ask_threshold if kind == "threshold" else partial(use, Breakpoint((kind,)))
        for kind, text in KINDS.items()
    }
    options["At any of these"] = partial(use, replace(view.breakpoint, kinds=tuple(KINDS)))
    options["Do not stop playback"] = lambda: setattr(view, "stops_at_events", False)
    player.app.push_screen(
        Choose(
            "Breakpoint", options, "Playback stops there; n and N jump to the next and the previous.", searches=False
        )
    )
