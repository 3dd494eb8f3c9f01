"""The application: its keys, its first screen, and the work that must not be lost."""

import gc
import signal
from importlib import import_module
from typing import ClassVar

from textual import events
from textual.actions import SkipAction
from textual.binding import Binding, BindingType
from textual.screen import Screen

from optiviz.player.editor import Editor
from optiviz.player.recovery import UnsavedWork
from optiviz.player.session import Session
from optiviz.tui.actions import ACTIONS
from optiviz.tui.commands.leaving import ask_and_quit
from optiviz.tui.commands.lessons import new_picker
from optiviz.tui.screens.player import Player
from optiviz.tui.widgets.dialogs import Dialog, Question
from optiviz.tui.widgets.keys import KeyTable
from optiviz.tui.widgets.stage import Stage, top_stage
from optiviz.tui.widgets.terminal import TerminalApp
from optiviz.tui.widgets.typeahead import finish_earlier_keys, run_binding_now

_QUIT_KEYS = ("ctrl+c", "ctrl+q")  # on any screen, even where text is being typed
_OBJECTS_BETWEEN_COLLECTIONS = 5000  # few enough that a collection fits in a frame


class OptivizApp(TerminalApp):
    CSS_PATH = "app.tcss"
    ALLOW_SELECT = False
    ENABLE_COMMAND_PALETTE = False  # an action opens it, so that the help lists its key
    KEY_TABLE = KeyTable(ACTIONS)
    BINDINGS: ClassVar[list[BindingType]] = [
        *(Binding(key, "quit", priority=True) for key in _QUIT_KEYS),
        *KEY_TABLE.bindings(),
    ]

    def __init__(self, session: Session | None = None, markers: str = "braille", theme: str = "dark") -> None:
        """With no session, it opens the picker."""
        super().__init__(markers, theme)
        self._first_session = session

    def get_default_screen(self) -> Screen[None]:
        return Player(self._first_session) if self._first_session else new_picker()

    def on_mount(self) -> None:
        self.call_after_refresh(self._finish_starting)

    def _finish_starting(self) -> None:
        import_module("numpy.ma")  # NumPy would load it in the middle of some later key
        gc.freeze()  # keeps what start-up made out of collections
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)

    @property
    def _is_closing(self) -> bool:
        return self.return_code is not None or not self.screen_stack

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.InputEvent | events.Paste) and self._is_closing:
            return
        if isinstance(event, events.Key | events.Paste) and not event.is_forwarded:
            await finish_earlier_keys(self)
            if self._is_closing or await self._take_typed(event):
                return
        await super().on_event(event)

    async def _take_typed(self, event: events.Key | events.Paste) -> bool:
        """Returns whether it has been dealt with."""
        if isinstance(self.screen, Stage):
            self.screen.before_typing(event)
        if isinstance(event, events.Key):
            return self.focused is not None and event.key not in _QUIT_KEYS and await run_binding_now(self, event.key)
        if isinstance(self.screen, Dialog):
            event.text = self.screen.pasted(event.text)
        return False

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action != "perform":
            return True
        (index,) = parameters
        assert isinstance(index, int)
        return ACTIONS[index].applies_to(top_stage(self))

    def action_perform(self, index: int) -> None:
        stage = self.screen
        if not isinstance(stage, Stage):
            raise SkipAction  # the key is for the dialog on top
        stage.attempt(ACTIONS[index].run, stage)

    async def action_quit(self) -> None:
        if isinstance(self.screen, Question):
            self.exit(return_code=128 + signal.SIGINT)
        else:
            ask_and_quit(self)

    @property
    def unsaved_work(self) -> UnsavedWork | None:
        """Only reads, since the guard's thread asks. The scenario is the one on screen, which may be a preview."""
        screens = tuple(self.open_screens)
        session = next((screen.session for screen in reversed(screens) if isinstance(screen, Player)), None)
        if not isinstance(session, Editor):
            return None
        draft = "\n".join(screen.draft for screen in screens if isinstance(screen, Dialog) and screen.draft)
        return UnsavedWork(session.scenario, draft) if draft or session.has_unsaved_edits else None

    def close_jobs(self) -> None:
        for screen in self.open_screens:
            if isinstance(screen, Stage):
                screen.close_jobs()
