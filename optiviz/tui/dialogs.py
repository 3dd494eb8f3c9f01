"""Ways of asking: a line of text, a choice, a page to read, and a text to edit."""

import asyncio
import re
from collections.abc import Callable, Mapping
from functools import partial
from typing import TYPE_CHECKING, cast

from rich.console import RenderableType
from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.containers import Vertical, VerticalScroll
from textual.content import Content
from textual.screen import ModalScreen
from textual.widget import Widget
from textual.widgets import Input, OptionList, Static

from optiviz.errors import InputError
from optiviz.text import printable

if TYPE_CHECKING:
    from optiviz.tui.app import OptivizApp

Options = dict[str, Callable[[], object]]
_QUOTED_OR_COMMENT = re.compile(r'("[^"]*")|#.*')


def joined_lines(text: str) -> str:
    """Several lines as one, without their comments, which would swallow the next line, or their continuation marks."""
    lines = [line for line in text.splitlines() if line.strip()]
    if len(lines) < 2:
        return "".join(lines) or text.strip("\r\n")
    bare = (_QUOTED_OR_COMMENT.sub(r"\1", line).strip().removesuffix("\\").rstrip() for line in lines)
    return " ".join(filter(None, bare))


class Dialog(ModalScreen[None]):
    """Users' text is only ever given to Textual as Text or Content, never as markup."""

    AUTO_FOCUS = ""
    KEYS = "enter: accept · esc: cancel"

    def __init__(self, title: str, hint: str = "", on_close: Callable[[], object] | None = None) -> None:
        super().__init__()
        self.heading, self.hint, self._on_close = title, hint, on_close
        self.status = Static(Text(printable(hint)), classes="hint")
        self.status.display = bool(hint)
        self.is_ready = asyncio.Event()  # for keys

    @property
    def optiviz(self) -> "OptivizApp":
        return cast("OptivizApp", self.app)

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
        box.border_title, box.border_subtitle = Content(printable(self.heading)), Content(self.KEYS)
        yield box

    def on_mount(self) -> None:
        self.set_focus(next((widget for widget in self.query(Widget) if widget.can_focus and widget.display), None))
        self.optiviz.open_dialogs.append(self)
        self.is_ready.set()

    def tried(self, command: Callable[[], object]) -> bool:
        """Runs the command, and shows its error, if it has one, in place of the hint."""
        try:
            command()
            error = ""
        except InputError as refusal:
            error = printable(str(refusal))
        self.status.update(Text(error or printable(self.hint)))
        self.status.set_classes("error" if error else "hint")
        self.status.display = bool(error or self.hint)
        return not error

    def close(self, then: Callable[[], object] | None = None) -> None:
        if self.app.screen is not self:
            return
        self.app.pop_screen()
        stage = self.optiviz.stage
        assert stage is not None
        for command in filter(None, (self._on_close, then)):
            stage.attempt(command)
        if self in self.optiviz.open_dialogs:  # last, so that its draft outlives a crash in applying it
            self.optiviz.open_dialogs.remove(self)

    def cancel(self) -> None:
        self.close()

    def ask_to_discard(self, then: Callable[[], object] | None = None) -> None:
        options: Options = {"Keep editing": lambda: None, "Discard the text": partial(self._discard, then)}
        self.app.push_screen(Question("The text has not been applied", options))

    def _discard(self, then: Callable[[], object] | None) -> None:
        while isinstance(above := self.app.screen, Dialog) and above is not self:
            above.close()
        self.close(then)

    def pressed(self, key: str) -> bool:
        return False

    def on_key(self, event: events.Key) -> None:
        if event.key == "escape":
            self.cancel()
        elif not self.pressed(event.key):
            return
        event.stop()
        event.prevent_default()


class Prompt(Dialog):
    """`check` reads the text and raises InputError, or returns what to do once the dialog has closed."""

    def __init__(
        self,
        title: str,
        initial: str,
        check: Callable[[str], Callable[[], object]],
        hint: str = "",
        preview: Callable[[str], object] | None = None,
        on_close: Callable[[], object] | None = None,
    ) -> None:
        super().__init__(title, hint, on_close)
        self.check, self.preview = check, preview
        self.initial = joined_lines(initial)
        self.input = Input(self.initial, select_on_focus=len(initial.split()) < 2)
        self.input.cursor_blink = False

    def body(self) -> list[Widget]:
        return [self.input]

    @property
    def draft(self) -> str:
        return self.input.value.strip() if self.preview and self.input.value != self.initial else ""

    def on_input_changed(self, event: Input.Changed) -> None:
        if (
            (preview := self.preview)
            and event.value.strip()
            and event.value == self.input.value
            and self.app.screen is self
        ):
            self.tried(lambda: preview(event.value))

    def on_input_submitted(self, event: Input.Submitted) -> None:
        accepted: list[Callable[[], object]] = []
        if self.tried(lambda: accepted.append(self.check(event.value.strip()))):
            self.close(accepted[0])


class Choose(Dialog):
    KEYS = "↑↓ enter: choose · esc: cancel"

    def __init__(
        self,
        title: str,
        options: Mapping[str, Callable[[], object]],
        hint: str = "",
        searches: bool = True,
        other_options: Callable[[str], Options] | None = None,
    ) -> None:
        """`other_options` gives what to offer for typed text that matches no option."""
        super().__init__(title, hint)
        self.options, self.shown = options, list(options)
        self.other_options = other_options
        self.others: Options = {}
        self.input, self.list = Input(placeholder="type to search"), OptionList()
        self.input.cursor_blink, self.input.display, self.list.can_focus = False, searches, not searches

    def body(self) -> list[Widget]:
        return [self.input, self.list]

    def on_mount(self) -> None:
        extra = self.input.display + (len(self.hint) // 70 + 1) * bool(self.hint)
        self.query_one(Vertical).styles.height = min(30, len(self.options) + 2 + extra)
        self._filter("")

    def _filter(self, text: str) -> None:
        self.shown = [label for label in self.options if all(word in label.lower() for word in text.lower().split())]
        self.shown.sort(
            key=lambda label: (label.lower().split()[0] != text.lower(), not label.lower().startswith(text.lower()))
        )
        self.others = self.other_options(text) if self.other_options and not self.shown else {}
        self.shown += self.others
        self.list.set_options([Content(printable(label)) for label in self.shown])
        self.list.highlighted = 0 if self.shown else None

    def on_input_changed(self, event: Input.Changed) -> None:
        self._filter(event.value)

    def pressed(self, key: str) -> bool:
        if self.input.display and key in ("up", "down") and self.shown:
            self.list.highlighted = ((self.list.highlighted or 0) + (1 if key == "down" else -1)) % len(self.shown)
            return True
        return False

    def on_input_submitted(self) -> None:
        self.list.action_select()

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        if event.option_index < len(self.shown):
            self.close({**self.options, **self.others}[self.shown[event.option_index]])


class Question(Choose):
    """About work that is about to be lost. Ctrl-C here keeps it in a recovery file, and exits."""

    def __init__(self, title: str, options: Options) -> None:
        super().__init__(title, options, searches=False)


class Reader(Dialog):
    KEYS = "↑↓ scroll · esc: close"

    def __init__(self, title: str, page: str | RenderableType, on_close: Callable[[], object] | None = None) -> None:
        super().__init__(title, on_close=on_close)
        self.page = Text(printable(page)) if isinstance(page, str) else page

    def body(self) -> list[Widget]:
        return [VerticalScroll(Static(self.page))]

    def on_resize(self) -> None:
        self.query_one(VerticalScroll).styles.max_height = max(1, self.size.height - 2)

    def pressed(self, key: str) -> bool:
        if key in ("enter", "question_mark", "q"):
            self.close()
        if key == "q":
            self.app.call_later(self.app.action_quit)
        return key in ("enter", "question_mark", "q")


class TextEditor(Dialog):
    KEYS = "ctrl+s: apply · esc: cancel"

    def __init__(self, title: str, text: str, check: Callable[[str], Callable[[], object]], hint: str) -> None:
        from textual.widgets import TextArea

        super().__init__(title, hint)
        self.check, self.area, self.initial = check, TextArea(text), text
        self.area.cursor_blink = False

    def body(self) -> list[Widget]:
        return [self.area]

    @property
    def draft(self) -> str:
        return "" if self.area.text == self.initial else self.area.text

    def pasted(self, text: str) -> str:
        return text

    def cancel(self) -> None:
        if self.draft:
            self.ask_to_discard()
        else:
            self.close()

    def pressed(self, key: str) -> bool:
        accepted: list[Callable[[], object]] = []
        if key == "ctrl+s" and self.tried(lambda: accepted.append(self.check(self.area.text))):
            self.close(accepted[0])
        return key == "ctrl+s"
