"""The two ways to find a key: the page of all of them, and Textual's command palette."""

from collections.abc import Iterator
from functools import partial
from itertools import groupby

from rich.console import Group
from rich.table import Table
from rich.text import Text
from textual.command import CommandPalette, DiscoveryHit, Hit, Hits, Provider
from textual.containers import Vertical
from textual.content import Content

from optiviz.tui.widgets.dialogs import Choose, Command, Reader
from optiviz.tui.widgets.keys import Action
from optiviz.tui.widgets.stage import Stage

_WIDE_ENOUGH_FOR_TWO_COLUMNS = 130
_KEYS_WIDTH = 13
_TEXT_WIDTH = 58  # in the palette


def _group_table(name: str, actions: list[Action], key_style: str) -> Table:
    table = Table.grid(padding=(0, 1))
    table.add_column(width=_KEYS_WIDTH, style=key_style, justify="right")
    table.add_row("", Text(name.upper(), "bold"))
    for action in actions:
        table.add_row(Text(action.keys_text), Text(action.text))
    table.add_row()
    return table


def show_help(stage: Stage) -> None:
    actions = stage.terminal.KEY_TABLE.available(stage)
    key_style = f"bold #{stage.palette.accent:06x}" if stage.palette.has_colour else "bold"
    is_wide = stage.size.width >= _WIDE_ENOUGH_FOR_TWO_COLUMNS
    left: list[Table] = []
    right: list[Table] = []
    listed = 0
    for name, group in groupby(actions, key=lambda action: action.group):
        members = list(group)
        column = right if is_wide and listed >= len(actions) // 2 else left
        column.append(_group_table(name, members, key_style))
        listed += len(members)
    page = Table.grid(expand=True)
    page.add_row(*(Group(*column) for column in (left, right) if column))
    stage.app.push_screen(Reader("Keys", page).set_class(is_wide, "wide"))


def _with_keys(text: Content, action: Action) -> Content:
    return text.pad_right(_TEXT_WIDTH - len(action.text)) + action.keys_text


class _Actions(Provider):
    def _commands(self) -> Iterator[tuple[Action, Command]]:
        stage = self.screen
        assert isinstance(stage, Stage)
        for action in stage.terminal.KEY_TABLE.available(stage):
            yield action, partial(stage.attempt, action.run, stage)

    async def discover(self) -> Hits:
        for action, command in self._commands():
            yield DiscoveryHit(_with_keys(Content(action.text), action), command, action.text)

    async def search(self, query: str) -> Hits:
        matcher = self.matcher(query)
        for action, command in self._commands():
            if score := matcher.match(action.text):
                yield Hit(score, _with_keys(matcher.highlight(action.text), action), command, action.text)


class _Palette(CommandPalette):
    def on_mount(self) -> None:
        box = self.query_one(Vertical)
        box.border_title = "Commands"
        box.border_subtitle = Choose.KEYS


def show_palette(stage: Stage) -> None:
    stage.app.push_screen(_Palette([_Actions], placeholder="type to search"))
