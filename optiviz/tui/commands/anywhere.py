"""Help, the command palette and the theme, which every screen has; and the way to the maps."""

from collections.abc import Sequence
from functools import partial
from itertools import groupby
from typing import TYPE_CHECKING

from rich.console import Group
from rich.table import Table
from rich.text import Text

from optiviz.tui.dialogs import Choose, Options, Reader

if TYPE_CHECKING:
    from optiviz.tui.actions import Action
    from optiviz.tui.player import Player
    from optiviz.tui.stage import Stage


def show_help(stage: "Stage", actions: Sequence["Action"]) -> None:
    accent, is_wide = (
        f"bold #{stage.palette.accent & 0xFFFFFF:06x}" if stage.palette.has_colour else "bold",
        stage.size.width >= 130,
    )
    columns: list[list[Table]] = [[], []]
    rows = 0
    for group, members in groupby(actions, key=lambda action: action.group):
        table = Table.grid(padding=(0, 1))
        table.add_column(width=13, style=accent, justify="right")
        table.add_row("", Text(group.upper(), "bold"))
        for action in members:
            table.add_row(Text(action.keys_text), Text(action.text))
        table.add_row()
        columns[is_wide and rows >= len(actions) // 2].append(table)
        rows += table.row_count - 2
    page = Table.grid(expand=True)
    page.add_row(*(Group(*column) for column in columns if column))
    stage.app.push_screen(Reader("Keys", page).set_class(is_wide, "wide"))


def show_palette(stage: "Stage", actions: Sequence["Action"]) -> None:
    options: Options = {f"{a.text:<58}{a.keys_text}": partial(a.run, stage) for a in actions}
    stage.app.push_screen(Choose("Commands", options))


def switch_theme(stage: "Stage") -> None:
    stage.optiviz.use_theme("light" if stage.app.current_theme.dark else "dark")


def open_settings_map(player: "Player") -> None:
    from optiviz.tui.settings_map import SettingsMap

    player.session.seek(player.session.cursor)
    player.app.push_screen(SettingsMap(player))


def open_basin_map(player: "Player") -> None:
    from optiviz.tui.basin_map import BasinMap

    player.session.seek(player.session.cursor)
    player.app.push_screen(BasinMap(player))
