"""Looking round a surface, and giving the arrow keys to its view or its start."""

from optiviz.errors import InputError
from optiviz.player.view import Angles, Arrows
from optiviz.player.window import offset, panned, zoomed
from optiviz.tui.commands import layers, moving
from optiviz.tui.screens.player import Player

# For one press of an arrow.
_START_SHARE = 1 / 40  # of the view
_PAN_SHARE = 1 / 8
_TURN_DEGREES = 10
_TILT_DEGREES = 5
_FLATTEST_TILT = 10
_STEEPEST_TILT = 85


def arrow_key(player: Player, across: int, up: int) -> None:
    session = player.session
    view = session.view
    if view.arrows is Arrows.START:
        shift = offset(session.window, [_START_SHARE * across, _START_SHARE * up])
        player.editor.move_start(session.source.terrain.start + shift)
    elif view.arrows is Arrows.VIEW and view.angles:
        tilt = min(max(view.angles.tilt + _TILT_DEGREES * up, _FLATTEST_TILT), _STEEPEST_TILT)
        view.angles = Angles(view.angles.turn + _TURN_DEGREES * across, tilt)
    elif view.arrows is Arrows.VIEW:
        view.window = panned(session.window, [_PAN_SHARE * across, _PAN_SHARE * up])
        view.follows = False
    elif across:
        moving.step(player, across)
    elif view.arrows is Arrows.LAYERS:
        layers.choose_row(player, -up)
    else:
        session.focus = (session.focus - up) % len(session.runs)


def give_arrows_to(player: Player, what: Arrows) -> None:
    view = player.session.view
    view.arrows = Arrows.CURSOR if view.arrows is what else what


def zoom(player: Player, factor: float) -> None:
    session = player.session
    session.view.window = zoomed(session.window, factor, session.focused.position_at(session.cursor))


def reset_view(player: Player) -> None:
    view = player.session.view
    view.window = None
    view.follows = False
    if view.angles:
        view.angles = Angles()


def toggle_relief(player: Player) -> None:
    view = player.session.view
    if len(player.session.source.terrain.names) < 2:
        raise InputError("the 3-D view needs a function of x and y")
    view.angles = None if view.angles else Angles()
