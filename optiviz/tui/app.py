"""The application: themes, the way out, and the line to the terminal."""

import gc
import signal
from importlib import import_module

from rich.color import ColorSystem
from textual import events
from textual.app import App
from textual.screen import Screen
from textual.theme import Theme

from optiviz.charts.palette import DARK, LIGHT, Palette, choose_palette
from optiviz.scenario.scenario import Scenario
from optiviz.tui import mouse
from optiviz.tui.commands.leaving import before_leaving
from optiviz.tui.dialogs import Dialog, Question
from optiviz.tui.picker import Picker
from optiviz.tui.player import Player
from optiviz.tui.recovery import UnsavedWork
from optiviz.tui.stage import Stage

_COLOUR_SYSTEMS = {"truecolor": ColorSystem.TRUECOLOR, "256": ColorSystem.EIGHT_BIT, "windows": ColorSystem.WINDOWS}


def _theme(name: str, palette: Palette) -> Theme:
    roles = {"primary": "accent", "foreground": "text", "background": "background", "surface": "bar", "error": "bad"}
    colours = {role: f"#{getattr(palette, ours):06x}" for role, ours in roles.items()}
    return Theme(f"optiviz-{name}", **colours, dark=name == "dark")  # type: ignore[arg-type]


class OptivizApp(App[None], inherit_bindings=False):
    CSS_PATH = "app.tcss"
    ENABLE_COMMAND_PALETTE = False  # ours is made from the table of actions
    ALLOW_SELECT = False

    def __init__(
        self,
        scenario: Scenario | None = None,
        paused: bool = False,
        speed: float | None = None,
        markers: str = "braille",
        theme: str = "dark",
    ) -> None:
        super().__init__()
        self.first_scenario, self.paused, self.speed, self.markers = scenario, paused, speed, markers
        self.stages: list[Stage] = []
        # These two outlast the screens, which are gone by the time that a crash is known.
        self.last_player: Player | None = None
        self.open_dialogs: list[Dialog] = []
        self._mouse_reports_cells = False
        mouse.guard_mouse_parser()
        self.colour_system = _COLOUR_SYSTEMS.get(self.console.color_system or "", ColorSystem.STANDARD)
        self.register_theme(_theme("dark", DARK))
        self.register_theme(_theme("light", LIGHT))
        self.use_theme(theme)

    def use_theme(self, name: str) -> None:
        self.theme = f"optiviz-{name}"
        self.palette = choose_palette(name, None if self.no_color else self.console.color_system or "truecolor")

    def get_default_screen(self) -> Screen[None]:
        return Player.for_scenario(self.first_scenario, self.paused, self.speed) if self.first_scenario else Picker()

    def on_mount(self) -> None:
        self.call_after_refresh(self._finish_starting)

    def _finish_starting(self) -> None:
        """Keeps what start-up made out of collections, and collections short enough for a frame."""
        import_module("numpy.ma")  # NumPy would load it in the middle of some later key
        gc.freeze()
        gc.set_threshold(5000)

    async def on_event(self, event: events.Event) -> None:
        """Keys are dealt with strictly in order, so that those typed ahead reach the screen they were meant for."""
        if isinstance(event, events.InputEvent | events.Paste) and not self.screen_stack:  # the app is closing
            return
        if isinstance(event, events.Key) and not event.is_forwarded:
            if event.key in ("ctrl+c", "ctrl+q"):
                await self.action_quit()
                return
            if isinstance(self.screen, Stage):
                self.screen.take_key(event)
                return
            if isinstance(self.screen, Dialog):
                await self.screen.is_ready.wait()
        if isinstance(event, events.Paste) and not event.is_forwarded and isinstance(self.screen, Dialog):
            event.text = self.screen.pasted(event.text)
            await self.screen.is_ready.wait()
        await super().on_event(event)

    def on_resize(self, event: events.Resize) -> None:
        """A place in pixels means nothing without the size in pixels."""
        if event.pixel_size is not None and (event.pixel_size.area == 0) != self._mouse_reports_cells:
            self._mouse_reports_cells = not self._mouse_reports_cells
            self.send(mouse.REPORT_CELLS if self._mouse_reports_cells else mouse.REPORT_PIXELS)

    @property
    def stage(self) -> Stage | None:
        """The topmost, which may lie under a dialog."""
        return next((screen for screen in reversed(self.screen_stack) if isinstance(screen, Stage)), None)

    @property
    def player(self) -> Player | None:
        return next((stage for stage in reversed(self.stages) if isinstance(stage, Player)), None)

    @property
    def dialog_with_draft(self) -> Dialog | None:
        return next((dialog for dialog in self.open_dialogs if dialog.draft and dialog in self.screen_stack), None)

    @property
    def unsaved_work(self) -> UnsavedWork | None:
        """Only reads, since the guard's thread asks. The scenario is the one on screen, which may be a preview."""
        if self.last_player is None:
            return None
        session = self.last_player.session
        draft = "\n".join(filter(None, [dialog.draft for dialog in tuple(self.open_dialogs)]))
        return UnsavedWork(session.scenario, draft) if draft or session.has_unsaved_edits else None

    async def action_quit(self) -> None:
        if isinstance(self.screen, Question):
            self.exit(return_code=128 + signal.SIGINT)
        else:
            before_leaving(self.player, self.exit)

    def send(self, text: str) -> None:
        """Writes straight to the terminal. Textual's own partial updates send whole rows."""
        if self._driver and not self.is_headless and not self._exit:
            self._driver.write(text)

    def close_jobs(self) -> None:
        for stage in self.stages:
            stage.close_jobs()
