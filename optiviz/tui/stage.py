"""A screen that is one picture, drawn afresh each frame and sent as a difference."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple, cast

from rich.segment import Segment
from textual import events
from textual.app import ComposeResult
from textual.geometry import Region
from textual.screen import Screen
from textual.strip import Strip
from textual.timer import Timer
from textual.widget import Widget

from optiviz.charts.cells import Cells, style_of
from optiviz.charts.escapes import difference
from optiviz.charts.palette import BOLD, Palette
from optiviz.errors import InputError
from optiviz.text import one_line
from optiviz.tui.actions import actions_for

if TYPE_CHECKING:
    from optiviz.tui.app import OptivizApp

FRAME_SECONDS = 1 / 60
WORK_SECONDS = 0.008  # of each frame, for the engine


class Canvas(Widget):
    cells: Cells | None = None

    def render_lines(self, crop: Region) -> list[Strip]:
        """Never cached, since the terminal has been sent changes that Textual has not seen."""
        cells, strips = self.cells, []
        for row in crop.line_range:
            stretches = cells.stretches(row) if cells and row < cells.height else ()
            strip = Strip([Segment(text, style_of(fg, bg)) for text, fg, bg in stretches])
            strips.append(strip.crop_extend(crop.x, crop.right, None))
        return strips


class Target(NamedTuple):
    """A part of the screen that answers the mouse, with the pointer's place inside it."""

    region: Region
    respond: Callable[[int, int], object]
    drags: bool = False


class Stage(Screen[None], inherit_bindings=False):
    AUTO_FOCUS = ""

    def __init__(self) -> None:
        super().__init__()
        self.canvas = Canvas()
        self._clock: Timer | None = None
        self.targets: list[Target] = []
        self.message = ("", False)  # text that stays until the next key, and whether it is an error
        self._dragged: Target | None = None
        self._frame_is_due = False

    @property
    def optiviz(self) -> "OptivizApp":
        return cast("OptivizApp", self.app)

    @property
    def palette(self) -> Palette:
        return self.optiviz.palette

    def scopes(self) -> set[str]:
        """Which rows of the table of actions apply here."""
        raise NotImplementedError

    def work(self, seconds: float) -> bool:
        """Moves time and computing on. Returns whether more frames are needed."""
        raise NotImplementedError

    def work_out_of_sight(self, seconds: float) -> bool:
        """The same, while another stage covers this one."""
        return False

    def draw(self, cells: Cells) -> bool:
        """Returns whether the picture is still incomplete."""
        raise NotImplementedError

    def close_jobs(self) -> None:
        raise NotImplementedError

    def compose(self) -> ComposeResult:
        yield self.canvas

    def on_mount(self) -> None:
        self.optiviz.stages.append(self)
        self._clock = self.set_interval(FRAME_SECONDS, self.frame)
        self.frame(0.02)

    def on_unmount(self) -> None:
        self.close_jobs()
        if self in self.optiviz.stages:
            self.optiviz.stages.remove(self)

    def on_resize(self) -> None:
        self.wake()

    def on_screen_resume(self) -> None:
        self.wake()

    def wake(self) -> None:
        """Asks for a frame now. Keys that arrive together share one."""
        if not self._frame_is_due:
            self._frame_is_due = True
            self.call_later(self.frame, 0)

    def frame(self, seconds: float = WORK_SECONDS) -> None:
        self._frame_is_due, app = False, self.optiviz
        if self._clock is None:  # a key came before the screen was mounted
            return

        if app.stage is not self:
            if not self.work_out_of_sight(seconds):
                self._clock.pause()
            return
        is_busy = self.work(seconds)
        self.targets, cells, before = [], Cells.blank(*app.size, self.palette), self.canvas.cells
        is_busy |= self.draw(cells)
        cells.replace_braille(app.markers)
        self.canvas.cells = cells
        if before is None or before.data.shape != cells.data.shape:
            self.canvas.refresh()
        elif changes := difference(before, cells, app.colour_system):
            if app.screen_stack[-1:] == [self]:
                app.send(changes)
            else:
                self.canvas.refresh()
        if is_busy:
            self._clock.resume()
        else:
            self._clock.pause()  # a still picture costs nothing

    def say(self, text: str, is_error: bool = False) -> None:
        self.message = one_line(text), is_error

    def attempt(self, command: Callable[..., object], *args: Any) -> None:
        self.say("")
        try:
            command(*args)
        except InputError as error:
            self.say(str(error), is_error=True)
        self.wake()

    def typed(self, event: events.Key) -> bool:
        """Takes a key as text, before the actions see it."""
        return False

    def take_key(self, event: events.Key) -> None:
        key = event.character if event.is_printable and event.character != " " else event.key
        if self.typed(event):
            self.wake()
        elif action := next((action for action in actions_for(self) if key in action.keys), None):
            self.attempt(action.run, self)

    def on_mouse_down(self, event: events.MouseDown) -> None:
        target = next((t for t in reversed(self.targets) if t.region.contains(event.screen_x, event.screen_y)), None)
        self._dragged = target if target and target.drags else None
        if target and self.app.screen is self:
            self.attempt(target.respond, event.screen_x - target.region.x, event.screen_y - target.region.y)

    def on_mouse_move(self, event: events.MouseMove) -> None:
        if (target := self._dragged) and event.button and self.app.screen is self:
            self.attempt(target.respond, event.screen_x - target.region.x, event.screen_y - target.region.y)

    def on_mouse_up(self) -> None:
        self._dragged = None

    def draw_footer(self, cells: Cells) -> None:
        """As many of the table's footer actions as fit, with those for help and quitting always last."""
        palette, row, x = self.palette, cells.height - 1, 1
        cells.bg[row:] = palette.bar
        listed = [action for action in actions_for(self) if action.footer]
        listed.sort(key=lambda action: (action.scope == "all", action.rank))
        room = cells.width - sum(len(a.footer) + 2 for a in listed if a.scope == "all")
        for action in listed:
            width = len(action.footer) + 2
            if action.scope == "all" or x + width <= room:
                self.targets.append(Target(Region(x, row, width - 1, 1), lambda *_, a=action: a.run(self)))
                keys, _, label = action.footer.partition(" ")
                cells.write(cells.write(x, row, keys, palette.accent | BOLD) + 1, row, label, palette.muted)
                x += width
