"""An app whose screens are pictures: its colours, and its line to the terminal."""

import os
from typing import Any, ClassVar, Protocol

from rich.color import ColorSystem
from textual import events
from textual.app import App
from textual.screen import Screen
from textual.theme import Theme

from optiviz.charts.palette import Palette, as_hex, choose_palette
from optiviz.tui.widgets import mouse
from optiviz.tui.widgets.keys import KeyTable

_COLOUR_SYSTEMS = {"truecolor": ColorSystem.TRUECOLOR, "256": ColorSystem.EIGHT_BIT, "windows": ColorSystem.WINDOWS}
BEGIN_FRAME = "\x1b[?2026h"  # a terminal with synchronised output shows nothing until the end
END_FRAME = "\x1b[?2026l"
LONGEST_WRITE = 8192  # characters; Textual's own limit, since Python on Windows garbles longer writes


def _theme(name: str, palette: Palette) -> Theme:
    return Theme(
        f"optiviz-{name}",
        primary=as_hex(palette.accent),
        foreground=as_hex(palette.text),
        background=as_hex(palette.background),
        surface=as_hex(palette.bar),
        error=as_hex(palette.bad),
        dark=name == "dark",
        variables={
            "text-muted": as_hex(palette.muted),
            "border-blurred": as_hex(palette.frame),
            "scrollbar": as_hex(palette.frame),
            "scrollbar-background": as_hex(palette.background),
            "footer-background": as_hex(palette.bar),
            "footer-key-foreground": as_hex(palette.accent),
            "footer-description-foreground": as_hex(palette.muted),
        },
    )


class Training(Protocol):
    """A command that was started for the app to watch, and that outlives it."""

    @property
    def status(self) -> int | None: ...

    def interrupt(self) -> None: ...


class TerminalApp(App[None], inherit_bindings=False):
    KEY_TABLE: ClassVar[KeyTable]
    training: Training | None = None

    def __init__(self, markers: str, theme: str) -> None:
        # Without ansi_color, Textual answers NO_COLOR with greys in place of the terminal's own colours.
        super().__init__(ansi_color="NO_COLOR" in os.environ)
        self.markers = markers
        self._colours = self.console.color_system or "truecolor"
        self.colour_system = _COLOUR_SYSTEMS.get(self.console.color_system or "", ColorSystem.STANDARD)
        # Those that the user has not left. It outlasts the stack, which is gone by the time that a crash is known.
        self.open_screens: list[Screen[Any]] = []
        self._synchronises = False
        self._mouse_reports_cells = False
        mouse.guard_mouse_parser()
        for name in ("dark", "light"):
            self.register_theme(_theme(name, choose_palette(name, self._colours)))
        self.use_theme(theme)

    def use_theme(self, name: str) -> None:
        self.theme = f"optiviz-{name}"
        self.palette = choose_palette(name, None if self.no_color else self._colours)

    def forget(self, screen: Screen[Any]) -> None:
        if screen in self.open_screens:
            self.open_screens.remove(screen)

    def on_terminal_supports_synchronized_output(self) -> None:
        self._synchronises = True

    def on_resize(self, event: events.Resize) -> None:
        """A place in pixels means nothing without the size in pixels."""
        if event.pixel_size is None:
            return
        needs_cells = event.pixel_size.area == 0
        if needs_cells != self._mouse_reports_cells:
            self._mouse_reports_cells = needs_cells
            self._write(mouse.REPORT_CELLS if needs_cells else mouse.REPORT_PIXELS)

    def send_frame(self, changes: str) -> None:
        """Straight to the terminal, since Textual's own partial updates send whole rows."""
        self._write(BEGIN_FRAME + changes + END_FRAME if self._synchronises else changes)

    def _write(self, text: str) -> None:
        if self._driver is None or self._exit:
            return
        for start in range(0, len(text), LONGEST_WRITE):
            self._driver.write(text[start : start + LONGEST_WRITE])


def terminal_of(app: App[Any]) -> TerminalApp:
    assert isinstance(app, TerminalApp)
    return app
