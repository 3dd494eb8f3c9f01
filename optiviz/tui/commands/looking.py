"""Changing which runs and panels are shown, and how."""

from functools import partial

from optiviz.errors import InputError
from optiviz.player.view import View
from optiviz.record.figures import figure_in
from optiviz.tui.panels.curves import LossPanel
from optiviz.tui.panels.registry import panels_for
from optiviz.tui.screens.player import Player
from optiviz.tui.widgets.dialogs import Choose, Options
from optiviz.tui.widgets.stage import Stage

_LINES_SCROLLED = 3
_INSPECTOR_PLACE = 1  # beside the first panel
_SMOOTHINGS = (0.0, 0.01, 0.05)


def switch_theme(stage: Stage) -> None:
    stage.terminal.use_theme("light" if stage.app.current_theme.dark else "dark")


def toggle(player: Player, option: str) -> None:
    view = player.session.view
    setattr(view, option, not getattr(view, option))


def toggle_log(player: Player) -> None:
    panel = player.board.panel("loss")
    assert isinstance(panel, LossPanel)
    player.session.view.log_loss = not panel.vertical().scale.is_log


def hide_run(player: Player) -> None:
    session = player.session
    if session.visible == [session.focus]:
        raise InputError("this is the only run that is showing")
    session.view.hidden ^= {session.styles[session.focus]}


def select_panel(player: Player, direction: int) -> None:
    view = player.session.view
    view.selected = (view.selected + direction) % len(view.panels)


def show_panel(view: View, name: str) -> None:
    if name not in view.panels:
        view.panels.insert(view.selected, name)
    view.selected = view.panels.index(name)


def choose_panel(player: Player) -> None:
    options: Options = {}
    for name, about in panels_for(player.session.source).items():
        options[f"{figure_in(name) or name:<15} {about}"] = partial(show_panel, player.session.view, name)
    player.app.push_screen(Choose("Show a panel", options))


def change_smoothing(player: Player) -> None:
    view = player.session.view
    view.smoothing = _SMOOTHINGS[(_SMOOTHINGS.index(view.smoothing) + 1) % len(_SMOOTHINGS)]


def _close(view: View, name: str) -> None:
    if len(view.panels) == 1:
        return
    view.panels.remove(name)
    view.selected = min(view.selected, len(view.panels) - 1)
    if name == "inspector":
        view.equation = None


def close_panel(player: Player) -> None:
    view = player.session.view
    _close(view, view.panels[view.selected])


def open_inspector(view: View) -> None:
    if "inspector" not in view.panels:
        view.panels.insert(_INSPECTOR_PLACE, "inspector")
        view.selected = _INSPECTOR_PLACE
        view.is_split = False


def toggle_inspector(player: Player) -> None:
    view = player.session.view
    if "inspector" in view.panels:
        _close(view, "inspector")
        view.selected = max(0, view.selected - 1)
    else:
        open_inspector(view)


def toggle_slow_mode(player: Player) -> None:
    session = player.session
    view = session.view
    open_inspector(view)
    view.equation = None if view.is_slow else 0
    view.scrolled.clear()
    session.seek(max(1, session.cursor))
    if view.is_slow:
        player.say("slow mode: ← and → walk through the equations; w ends it")


def scroll(player: Player, direction: int) -> None:
    """The selected panel, if it scrolls; otherwise the first that does."""
    view = player.session.view
    panels = map(player.board.panel, [view.panels[view.selected], *view.panels])
    panel = next((panel for panel in panels if panel.scrolls), None)
    if panel:
        shown = min(panel.scroll, panel.lines_out_of_sight)
        view.scrolled[panel.title] = max(0, shown + _LINES_SCROLLED * direction * panel.scrolls)
