"""Changing what is shown."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from optiviz.analysis.verdicts.wording import sentence
from optiviz.errors import InputError
from optiviz.record.outcome import spoken
from optiviz.scenario.run_text import format_run
from optiviz.scenario.tables import NETWORK_PANELS, SURFACE_PANELS
from optiviz.tui.commands import moving, runs
from optiviz.tui.dialogs import Choose, Reader
from optiviz.tui.panels.curves import LossPanel
from optiviz.tui.panels.registry import PANELS

if TYPE_CHECKING:
    from optiviz.tui.player import Player

_USUAL_ANGLES = (-30, 35)


def arrow_key(player: "Player", across: int, up: int) -> None:
    session, view = player.session, player.session.view
    if not view.arrows_move:
        if across:
            moving.step(player, across)
        session.focus = (session.focus - up) % len(session.traces)
        return
    low, high = np.transpose(session.window)
    shift = (high - low) * [across, up][: len(low)]
    if view.arrows_move == "start":
        runs.move_start(session, session.scenario.start + shift / 40)
    elif view.angles:
        view.angles = view.angles[0] + 10 * across, min(max(view.angles[1] + 5 * up, 10), 85)
    else:
        view.window, view.follows = tuple(zip((low + shift / 8).tolist(), (high + shift / 8).tolist())), False


def give_arrows_to(player: "Player", what: str) -> None:
    player.session.view.arrows_move = "" if player.session.view.arrows_move == what else what


def zoom(player: "Player", factor: float) -> None:
    """About the focused run if it is in sight, so that it stays where it is on screen."""
    session, trace = player.session, player.session.traces[player.session.focus]
    low, high = np.transpose(session.window)
    at = trace.path()[:, trace.shown_at(session.cursor)] if trace.length else low - 1
    pivot = at if ((at >= low) & (at <= high)).all() else (low + high) / 2
    low, high = pivot + (low - pivot) * factor, pivot + (high - pivot) * factor
    if (high - low < 1e100).all() and (high - low > 1e-11 * np.abs(pivot) + 1e-100).all():
        session.view.window = tuple(zip(low.tolist(), high.tolist()))


def reset_view(player: "Player") -> None:
    view = player.session.view
    view.window, view.follows, view.angles = None, False, view.angles and _USUAL_ANGLES


def toggle_relief(player: "Player") -> None:
    if len(player.session.scenario.start) < 2:
        raise InputError("the 3-D view needs a function of x and y")
    player.session.view.angles = None if player.session.view.angles else _USUAL_ANGLES


def toggle(player: "Player", option: str) -> None:
    setattr(player.session.view, option, not getattr(player.session.view, option))


def toggle_log(player: "Player") -> None:
    view, panel = player.session.view, player.board.panel("loss")
    assert isinstance(panel, LossPanel)
    view.log_loss = not (panel.is_log if view.log_loss is None else view.log_loss)


def hide_run(player: "Player") -> None:
    session = player.session
    if session.visible == [session.focus]:
        raise InputError("this is the only run that is showing")
    session.view.hidden ^= {session.styles[session.focus]}


def select_panel(player: "Player", direction: int) -> None:
    view = player.session.view
    view.selected = (view.selected + direction) % len(view.panels)


def choose_panel(player: "Player") -> None:
    view = player.session.view

    def show(name: str) -> None:
        if name not in view.panels:
            view.panels.insert(view.selected, name)
        view.selected = view.panels.index(name)

    names = NETWORK_PANELS if player.session.scenario.is_network else SURFACE_PANELS
    player.app.push_screen(
        Choose("Show a panel", {f"{name:<16}{PANELS[name].about}": partial(show, name) for name in names})
    )


def close_panel(player: "Player", name: str | None = None) -> None:
    view = player.session.view
    if len(view.panels) > 1:
        view.panels.remove(name or view.panels[view.selected])
        view.selected = max(0, min(view.selected, len(view.panels) - 1) - bool(name))
        view.equation = view.equation if "inspector" in view.panels else None


def toggle_inspector(player: "Player") -> None:
    view = player.session.view
    if "inspector" in view.panels:
        close_panel(player, "inspector")
    else:
        view.panels.insert(1, "inspector")
        view.selected, view.is_split = 1, False


def toggle_slow_mode(player: "Player") -> None:
    session, view = player.session, player.session.view
    if "inspector" not in view.panels:
        toggle_inspector(player)
    view.equation, view.scroll = 0 if view.equation is None else None, 0
    session.seek(max(1, session.cursor))
    player.say("slow mode: ← and → walk through the equations; w ends it" if view.equation is not None else "")


def scroll_inspector(player: "Player", direction: int) -> None:
    player.session.view.scroll += 3 * direction


def show_details(player: "Player") -> None:
    session, index = player.session, player.session.focus
    if session.view.arrows_move:
        session.view.arrows_move = ""
        return
    scenario, outcome, rule = session.scenario, session.traces[index].outcome, session.scenario.runs[index].rule
    parts = [format_run(scenario.raw["run"][index])]
    parts += [f"{rule.summary} ({rule.citation})" if rule.citation else rule.summary] if rule else []
    parts.append(session.broken_seeds(index))
    if outcome and (verdict := session.verdict(index)):
        whose = "first seed: " if scenario.table.seeds > 1 else ""
        reason = sentence(session.with_advice(index, verdict))
        parts += [f"{whose}{spoken(outcome.status)}: {reason}", outcome.traceback]
    parts += [
        session.facts(index),
        "\n".join(f"against {scenario.names[0]}: {text}" for text in session.findings(index)),
    ]
    parts.append("\n".join(f"{scenario.unit} {note.at}: {note.text}" for note in scenario.notes))
    player.app.push_screen(Reader(scenario.names[index], "\n\n".join(filter(None, parts))))
