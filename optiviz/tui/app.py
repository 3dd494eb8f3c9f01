"""The application: themes, the way out, and the line to the terminal."""

import asyncio
import gc
import os
import signal
from contextlib import suppress
from importlib import import_module

from rich.color import ColorSystem
from textual import events
from textual.app import App
from textual.screen import Screen
from textual.theme import Theme

from optiviz.charts.palette import DARK, LIGHT, Palette, choose_palette
from optiviz.scenario.scenario import Scenario
from optiviz.tui import recovery
from optiviz.tui.commands.files import after_saving_edits
from optiviz.tui.dialogs import Dialog
from optiviz.tui.picker import Picker
from optiviz.tui.player import Player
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
        self.last_words = ""  # printed once the terminal is restored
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
        for name in ("SIGTERM", "SIGINT", "SIGHUP"):
            # Not every system has these signals, and only the main thread may handle them.
            with suppress(AttributeError, NotImplementedError, RuntimeError):
                asyncio.get_running_loop().add_signal_handler(getattr(signal, name), self._end_on_signal, name)
        self.call_after_refresh(self._finish_starting)

    def _finish_starting(self) -> None:
        """Keeps what start-up made out of collections, and collections short enough for a frame."""
        import_module("numpy.ma")  # NumPy would load it in the middle of some later key
        gc.freeze()
        gc.set_threshold(5000)

    async def on_event(self, event: events.Event) -> None:
        """Keys are dealt with strictly in order, so that those typed ahead reach the screen they were meant for."""
        if isinstance(event, events.InputEvent) and not self.screen_stack:  # it came while the app was closing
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
        await super().on_event(event)

    @property
    def stage(self) -> Stage | None:
        """The topmost, which may lie under a dialog."""
        return next((screen for screen in reversed(self.screen_stack) if isinstance(screen, Stage)), None)

    @property
    def player(self) -> Player | None:
        return next((stage for stage in reversed(self.stages) if isinstance(stage, Player)), None)

    def _end_on_signal(self, name: str) -> None:
        if self.player and self.player.session.has_unsaved_edits:
            self.last_words = recovery.keep(self.player.session.edits.current.scenario)
        if name == "SIGHUP":  # there is no terminal left to restore
            self.close_jobs()
            os._exit(128 + signal.Signals[name])
        self.exit(return_code=128 + signal.Signals[name])

    async def action_quit(self) -> None:
        if self.screen.id == "unsaved":
            self._end_on_signal("SIGINT")
        else:
            after_saving_edits(self.player, self.exit)

    def send(self, text: str) -> None:
        """Writes straight to the terminal. Textual's own partial updates send whole rows."""
        if self._driver and not self.is_headless and not self._exit:
            self._driver.write(text)

    def close_jobs(self) -> None:
        for stage in self.stages:
            stage.close_jobs()
