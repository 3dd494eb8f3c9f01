"""The two ways to find a key: the page of all of them, and Textual's command palette."""

from collections.abc import Iterator
from functools import partial
from itertools import groupby, zip_longest

from textual.command import CommandPalette, DiscoveryHit, Hit, Hits, Provider
from textual.containers import Vertical
from textual.content import Content
from textual.widgets import OptionList

from optiviz.tui.widgets.dialogs import Choose, Command, Reader
from optiviz.tui.widgets.keys import Action
from optiviz.tui.widgets.stage import Stage

_WIDE_ENOUGH_FOR_TWO_COLUMNS = 130
_KEYS_WIDTH = 13
_COLUMN_WIDTH = 62
_TEXT_WIDTH = 58  # in the palette


def _group_lines(name: str, actions: list[Action]) -> list[Content]:
    lines = [Content.styled(f"{'':{_KEYS_WIDTH}} {name.upper()}", "bold")]
    for action in actions:
        lines.append(Content.assemble((f"{action.keys_text:>{_KEYS_WIDTH}}", "bold $primary"), " ", action.text))
    return [*lines, Content()]


def _padded(text: Content, width: int) -> Content:
    return text.pad_right(width - text.cell_length)


def show_help(stage: Stage) -> None:
    actions = stage.terminal.KEY_TABLE.available(stage)
    is_wide = stage.size.width >= _WIDE_ENOUGH_FOR_TWO_COLUMNS
    left: list[Content] = []
    right: list[Content] = []
    listed = 0
    for name, group in groupby(actions, key=lambda action: action.group):
        members = list(group)
        column = right if is_wide and listed >= len(actions) // 2 else left
        column += _group_lines(name, members)
        listed += len(members)
    pairs = zip_longest(left, right, fillvalue=Content())
    lines = [_padded(first, _COLUMN_WIDTH) + second for first, second in pairs] if right else left
    stage.app.push_screen(Reader("Keys", Content("\n").join(lines)).set_class(is_wide, "wide"))


def _with_keys(text: Content, action: Action) -> Content:
    return _padded(text, _TEXT_WIDTH) + action.keys_text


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

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        """Textual raises on paging through a list that has no room on the screen."""
        return action != "command_list" or bool(self.query_one(OptionList).scrollable_content_region)


def show_palette(stage: Stage) -> None:
    stage.app.push_screen(_Palette([_Actions], placeholder="type to search"))
