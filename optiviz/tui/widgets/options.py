"""A list of options that may be replaced while it is on screen."""

from textual import events
from textual.widgets import OptionList


class ChangingList(OptionList, can_focus=False):
    def on_click(self, event: events.Click) -> None:
        """A click can land on a row that is still drawn but has gone. The list's own handler would crash on it."""
        if event.style.meta.get("option", -1) >= self.option_count:
            event.prevent_default()
