"""The way to the two maps."""

from optiviz.tui.screens.basin_map import BasinMap
from optiviz.tui.screens.player import Player
from optiviz.tui.screens.settings_map import SettingsMap


def open_settings_map(player: Player) -> None:
    player.session.pause()
    player.app.push_screen(SettingsMap(player.editor, player.canvas.size))


def open_basin_map(player: Player) -> None:
    player.session.pause()
    player.app.push_screen(BasinMap(player.editor, player.canvas.size))
