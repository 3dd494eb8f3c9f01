"""The two ways to find a key: the page of all of them, and Textual's command palette."""

from functools import partial
from itertools import groupby, zip_longest
from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.await_complete import AwaitComplete
from textual.binding import Binding, BindingType
from textual.command import Command as PaletteOption
from textual.command import CommandList, CommandPalette, DiscoveryHit, Hit, Hits, Provider
from textual.containers import Vertical
from textual.content import Content
from textual.widgets import OptionList

from optiviz.tui.widgets.dialogs import Choose, Command, Reader, matching
from optiviz.tui.widgets.keys import Action
from optiviz.tui.widgets.options import ChangingList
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


def _label(action: Action) -> Content:
    return _padded(Content(action.text), _TEXT_WIDTH) + action.keys_text


class _Actions(Provider):
    """Searches by words, as the other lists do. Textual's own matching finds letters strewn over unrelated names."""

    @property
    def _stage(self) -> Stage:
        assert isinstance(self.screen, Stage)
        return self.screen

    def _command(self, action: Action) -> Command:
        return partial(self._stage.attempt, action.run, self._stage)

    async def discover(self) -> Hits:
        for action in self._stage.terminal.KEY_TABLE.available(self._stage):
            yield DiscoveryHit(_label(action), self._command(action), action.text)

    async def search(self, query: str) -> Hits:
        available = self._stage.terminal.KEY_TABLE.available(self._stage)
        actions = {action.searchable_text: action for action in available}
        for place, text in enumerate(matching(actions, query), 1):
            action = actions[text]
            yield Hit(1 / place, _label(action), self._command(action), action.text)


class _Commands(CommandList, ChangingList, can_focus=False):
    """Typing replaces its rows."""


class _Palette(CommandPalette):
    """Runs a command at once. Textual would queue it, behind keys that were typed for the dialog that it opens."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("enter", "choose", priority=True)]

    def compose(self) -> ComposeResult:
        for widget in super().compose():
            yield _Commands() if isinstance(widget, CommandList) else widget

    def action_choose(self) -> None:
        option = self.query_one(OptionList).highlighted_option
        if isinstance(option, PaletteOption) and self.app.screen is self:
            self.dismiss()
            option.hit.command()

    @on(OptionList.OptionSelected)
    def _choose_by_click(self, event: OptionList.OptionSelected) -> None:
        event.prevent_default()
        self.action_choose()

    def dismiss(self, result: None = None) -> AwaitComplete:
        """A second click, already on its way, would close the screen below."""
        return super().dismiss() if self.app.screen is self else AwaitComplete()

    def on_mount(self) -> None:
        box = self.query_one(Vertical)
        box.border_title = "Commands"
        box.border_subtitle = Choose.KEYS

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        """Textual raises on paging through a list that has no room on the screen."""
        return action != "command_list" or bool(self.query_one(OptionList).scrollable_content_region)


def show_palette(stage: Stage) -> None:
    stage.app.push_screen(_Palette([_Actions], placeholder="type to search"))
