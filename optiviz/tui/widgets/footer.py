"""Textual's footer, built again only when its keys change."""

from typing import Any

from textual.binding import Binding
from textual.screen import Screen
from textual.widgets import Footer


class SteadyFooter(Footer):
    """Textual announces new bindings whenever a dialog opens or closes, and a new footer costs more than the dialog."""

    def __init__(self) -> None:
        super().__init__(compact=True)
        self._shown: list[Binding] = []

    def bindings_changed(self, screen: Screen[Any]) -> None:
        shown = [active.binding for active in screen.active_bindings.values() if active.binding.show]
        if screen.is_active and screen.app.app_focus and shown != self._shown:
            self._shown = shown
            super().bindings_changed(screen)
