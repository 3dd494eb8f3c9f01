"""Ways of asking: a line of text, a choice, a page to read, and a text to edit."""

import re
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical, VerticalScroll
from textual.content import Content
from textual.screen import ModalScreen
from textual.widget import Widget
from textual.widgets import Input, Static

from optiviz.errors import InputError
from optiviz.text import printable
from optiviz.tui.widgets.options import ChangingList
from optiviz.tui.widgets.stage import top_stage
from optiviz.tui.widgets.terminal import terminal_of

Command = Callable[[], object]
Check = Callable[[str], Command]  # reads a text and raises InputError, or returns what to do once the dialog has closed
Options = dict[str, Command]

_QUOTED_OR_COMMENT = re.compile(r'("[^"]*")|#.*')
_BORDER_ROWS = 2
_TALLEST_CHOICE = 30
_HINT_WIDTH = 70  # at 80 columns


def do_nothing() -> None:
    pass


def joined_lines(text: str) -> str:
    """Several lines as one, without their comments, which would swallow the next line, or their continuation marks."""
    lines = [line for line in text.splitlines() if line.strip()]
    if len(lines) < 2:
        return "".join(lines) or text.strip("\r\n")
    bare = (_QUOTED_OR_COMMENT.sub(r"\1", line).strip().removesuffix("\\").rstrip() for line in lines)
    return " ".join(filter(None, bare))


def matching(labels: Iterable[str], text: str) -> list[str]:
    """Those that hold every word of the text, with those that begin with it first. Hyphens do not count."""

    def plain(words: str) -> str:
        return words.lower().replace("-", "")

    typed = plain(text)

    def remoteness(label: str) -> tuple[bool, bool]:
        return plain(label).split()[:1] != [typed], not plain(label).startswith(typed)

    found = [label for label in labels if all(word in plain(label) for word in typed.split())]
    return sorted(found, key=remoteness)


class Dialog(ModalScreen[None]):
    """Users' text is only ever given to Textual as Content, never as markup."""

    AUTO_FOCUS = ""
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "cancel", priority=True)]
    KEYS = "enter: accept · esc: cancel"

    def __init__(self, title: str, hint: str = "", on_close: Command | None = None) -> None:
        super().__init__()
        self.heading = title
        self.hint = hint
        self._on_close = on_close
        self.status = Static(Content(printable(hint)), classes="hint")
        self.status.display = bool(hint)

    def body(self) -> list[Widget]:
        raise NotImplementedError

    @property
    def draft(self) -> str:
        """Text that took some writing, and has not been applied."""
        return ""

    def pasted(self, text: str) -> str:
        return joined_lines(text)

    def compose(self) -> ComposeResult:
        box = Vertical(*self.body(), self.status)
        box.border_title = Content(printable(self.heading))
        box.border_subtitle = Content(self.KEYS)
        yield box

    def on_mount(self) -> None:
        self.set_focus(next((widget for widget in self.query(Widget) if widget.can_focus and widget.display), None))
        terminal_of(self.app).open_screens.append(self)

    def tried(self, command: Command) -> bool:
        """Runs the command, and shows its error, if it has one, in place of the hint."""
        try:
            command()
            error = ""
        except InputError as refusal:
            error = printable(str(refusal))
        self.status.update(Content(error or printable(self.hint)))
        self.status.set_classes("error" if error else "hint")
        self.status.display = bool(error or self.hint)
        return not error

    def submit(self, check: Check, text: str) -> None:
        self.tried(lambda: self.close(then=check(text)))

    def close(self, then: Command | None = None) -> None:
        if self.app.screen is not self:
            return
        self.app.pop_screen()
        stage = top_stage(self.app)
        assert stage is not None
        for command in filter(None, (self._on_close, then)):
            stage.attempt(command)
        terminal_of(self.app).forget(self)  # last, so that its draft outlives a crash in applying it

    def action_cancel(self) -> None:
        self.close()

    def ask_to_discard(self, then: Command | None = None) -> None:
        options: Options = {"Keep editing": do_nothing, "Discard the text": partial(self._discard, then)}
        self.app.push_screen(Question("The text has not been applied", options))

    def _discard(self, then: Command | None) -> None:
        while isinstance(self.app.screen, Dialog) and self.app.screen is not self:
            self.app.screen.close()
        self.close(then)


class Prompt(Dialog):
    def __init__(
        self,
        title: str,
        initial: str,
        check: Check,
        hint: str = "",
        preview: Callable[[str], object] | None = None,
        on_close: Command | None = None,
    ) -> None:
        super().__init__(title, hint, on_close)
        self.check = check
        self.preview = preview
        self.initial = joined_lines(initial)
        is_one_word = len(initial.split()) <= 1
        self.input = Input(self.initial, select_on_focus=is_one_word)
        self.input.cursor_blink = False

    def body(self) -> list[Widget]:
        return [self.input]

    @property
    def draft(self) -> str:
        return self.input.value.strip() if self.preview and self.input.value != self.initial else ""

    def on_input_changed(self, event: Input.Changed) -> None:
        is_current = event.value == self.input.value and self.app.screen is self
        if self.preview and is_current and event.value.strip():
            self.tried(partial(self.preview, event.value))

    def on_input_submitted(self, event: Input.Submitted) -> None:
        self.submit(self.check, event.value.strip())


class Choose(Dialog):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("down", "next", priority=True),
        Binding("up", "previous", priority=True),
        Binding("enter", "choose", priority=True),
    ]
    KEYS = "↑↓ enter: choose · esc: cancel"

    def __init__(
        self,
        title: str,
        options: Mapping[str, Command],
        hint: str = "",
        searches: bool = True,
        other_options: Callable[[str], Options] | None = None,
    ) -> None:
        """`other_options` gives what to offer for typed text that matches no option."""
        super().__init__(title, hint)
        self.options = options
        self.other_options = other_options
        self.shown: Options = {}
        self.input = Input(placeholder="type to search")
        self.input.cursor_blink = False
        self.input.display = searches
        self.list = ChangingList()

    def body(self) -> list[Widget]:
        return [self.input, self.list]

    def on_mount(self) -> None:
        rows = _BORDER_ROWS + len(self.options)
        if self.input.display:
            rows += 1
        if self.hint:
            rows += 1 + len(self.hint) // _HINT_WIDTH
        self.query_one(Vertical).styles.height = min(_TALLEST_CHOICE, rows)
        self._filter("")

    def _filter(self, text: str) -> None:
        self.shown = {label: self.options[label] for label in matching(self.options, text)}
        if self.other_options and not self.shown:
            self.shown = self.other_options(text)
        self.list.set_options([Content(printable(label)) for label in self.shown])
        self.list.action_first()

    def on_input_changed(self, event: Input.Changed) -> None:
        self._filter(event.value)

    def action_next(self) -> None:
        self.list.action_cursor_down()

    def action_previous(self) -> None:
        self.list.action_cursor_up()

    def action_choose(self) -> None:
        if self.shown and self.list.highlighted is not None:
            self.close(list(self.shown.values())[self.list.highlighted])

    def on_option_list_option_selected(self) -> None:
        self.action_choose()


class Question(Choose):
    """About work that is about to be lost. Ctrl-C here keeps it in a recovery file, and exits."""

    def __init__(self, title: str, options: Options) -> None:
        super().__init__(title, options, searches=False)


class Reader(Dialog):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("enter,question_mark", "cancel"), Binding("q", "quit")]
    KEYS = "↑↓ scroll · esc: close"

    def __init__(self, title: str, page: str | Content, on_close: Command | None = None) -> None:
        super().__init__(title, on_close=on_close)
        self.page = Content(printable(page)) if isinstance(page, str) else page

    def body(self) -> list[Widget]:
        return [VerticalScroll(Static(self.page))]

    def on_resize(self) -> None:
        self.query_one(VerticalScroll).styles.max_height = max(1, self.size.height - _BORDER_ROWS)

    async def action_quit(self) -> None:
        self.close()
        await self.app.action_quit()


class TextEditor(Dialog):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+s", "apply", priority=True)]
    KEYS = "ctrl+s: apply · esc: cancel"

    def __init__(self, title: str, text: str, check: Check, hint: str) -> None:
        from textual.widgets import TextArea

        super().__init__(title, hint)
        self.check = check
        self.initial = text
        self.area = TextArea(text)
        self.area.cursor_blink = False

    def body(self) -> list[Widget]:
        return [self.area]

    @property
    def draft(self) -> str:
        return "" if self.area.text == self.initial else self.area.text

    def pasted(self, text: str) -> str:
        return text

    def action_cancel(self) -> None:
        if self.draft:
            self.ask_to_discard()
        else:
            self.close()

    def action_apply(self) -> None:
        self.submit(self.check, self.area.text)
