"""Looking into the map of layers: choosing its figure, filtering, and opening groups."""

from functools import partial

from optiviz.errors import InputError
from optiviz.player.layer_rows import LayerView, Row
from optiviz.player.view import Arrows
from optiviz.record.layer_table import TITLES, Measure
from optiviz.tui.commands.looking import show_panel
from optiviz.tui.panels.layer_map import LayerMapPanel
from optiviz.tui.screens.player import Player
from optiviz.tui.widgets.dialogs import Choose, Command, Options, Prompt

_MAP = "layers"
_LAYER_PANELS = {_MAP, "norms", "inspector"}


def _rows(player: Player) -> list[Row]:
    panel = player.board.panel(_MAP)
    assert isinstance(panel, LayerMapPanel)
    return panel.shown_rows


def toggle_exploring(player: Player) -> None:
    view = player.session.view
    is_exploring = view.arrows is not Arrows.LAYERS
    view.arrows = Arrows.LAYERS if is_exploring else Arrows.CURSOR
    view.is_maximised = is_exploring
    if is_exploring:
        show_panel(view, _MAP)
        player.canvas.redraw()  # the next key needs its rows


def choose_row(player: Player, direction: int) -> None:
    view = player.session.view.layers
    if rows := _rows(player):
        view.chosen = rows[(view.chosen_among(rows) + direction) % len(rows)].layers[0]


def open_row(player: Player) -> None:
    view = player.session.view.layers
    rows = _rows(player)
    if not rows:
        return
    row = rows[view.chosen_among(rows)]
    if not row.is_group:
        player.say(f"{row.layers[0]} is one tensor")
    elif len(rows) > 1:
        view.opened.append(row.layers)
        view.chosen = row.layers[0]
        player.canvas.redraw()


def back_out(player: Player) -> None:
    """Of the innermost group, then of the filter, and at last of the map."""
    view = player.session.view.layers
    if view.opened:
        view.chosen = view.opened.pop()[0]
    elif view.filter:
        view.filter = ""
    else:
        toggle_exploring(player)
    player.canvas.redraw()


def filter_layers(player: Player) -> None:
    session = player.session
    view = session.view.layers

    def use(words: str) -> None:
        view.filter = words
        view.opened = []
        if _LAYER_PANELS.isdisjoint(session.view.panels):
            show_panel(session.view, _MAP)

    def check(words: str) -> Command:
        layers = session.layer_tables(session.focus).layers
        if layers and not LayerView(filter=words).shown_of(layers):
            raise InputError(f"no layer matches; their names are like {layers[len(layers) // 2]}")
        return partial(use, words)

    hint = "Words that a name must hold, as in: attn -bias. Nothing shows them all."
    player.app.push_screen(Prompt("Show only these layers", view.filter, check, hint))


def choose_measure(player: Player) -> None:
    session = player.session
    view = session.view.layers

    def use(measure: Measure, is_relative: bool) -> None:
        view.measure = measure
        view.is_relative = is_relative
        show_panel(session.view, _MAP)

    measures = session.layer_tables(session.focus).measures or list(Measure)
    options: Options = {TITLES[measure]: partial(use, measure, view.is_relative) for measure in measures}
    colours = "Colour all rows on one scale" if view.is_relative else "Colour each row against its own median"
    options[colours] = partial(use, view.measure, not view.is_relative)
    player.app.push_screen(Choose("The map of layers shows", options))
