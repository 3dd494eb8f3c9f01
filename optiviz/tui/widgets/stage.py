"""A screen round a canvas, with the clock that moves its work and its picture on."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from textual import events
from textual.app import App, ComposeResult
from textual.binding import ActiveBinding
from textual.geometry import Region
from textual.screen import Screen
from textual.timer import Timer

from optiviz.charts.cells import Cells
from optiviz.charts.palette import Palette
from optiviz.errors import InputError
from optiviz.record.source import Need
from optiviz.text import one_line
from optiviz.tui.widgets.canvas import Canvas
from optiviz.tui.widgets.footer import SteadyFooter
from optiviz.tui.widgets.terminal import TerminalApp, terminal_of

FRAME_SECONDS = 1 / 60
WORK_SECONDS = 0.008  # of each frame, for the source
_FIRST_WORK_SECONDS = 0.02  # enough for a short lesson to be whole in its first frame


class Target(NamedTuple):
    """A part of the screen that answers the mouse, with the pointer's column and row inside it."""

    region: Region
    respond: Callable[[int, int], object]
    drags: bool = False


class Said(NamedTuple):
    """Text that stays until the next key."""

    text: str
    is_error: bool


class Stage(Screen[None], inherit_bindings=False):
    AUTO_FOCUS = ""

    def __init__(self) -> None:
        super().__init__()
        self.canvas = Canvas(self._draw_with_targets, self.wake)
        self.targets: list[Target] = []
        self.said: Said | None = None
        self.is_still = False  # whether nothing will change until the user does something
        self._clock: Timer | None = None
        self._dragged: Target | None = None
        self._frame_is_due = False

    @property
    def terminal(self) -> TerminalApp:
        return terminal_of(self.app)

    @property
    def palette(self) -> Palette:
        return self.terminal.palette

    def offers(self, needs: Iterable[Need]) -> bool:
        """Whether an action with these needs can be taken here."""
        return not tuple(needs)

    def work(self, seconds: float) -> bool:
        """Moves time and computing on. Returns whether there is more to do."""
        raise NotImplementedError

    def work_out_of_sight(self, seconds: float) -> bool:
        """The same, while another stage covers this one."""
        return False

    def draw(self, cells: Cells) -> None:
        raise NotImplementedError

    @property
    def is_incomplete(self) -> bool:
        """Whether the last picture needs more frames."""
        raise NotImplementedError

    def close_jobs(self) -> None:
        raise NotImplementedError

    def before_typing(self, event: events.Key | events.Paste) -> None:
        """A chance to move the focus, which decides whether the key is text or an action."""

    def compose(self) -> ComposeResult:
        yield self.canvas
        yield SteadyFooter()

    @property
    def active_bindings(self) -> dict[str, ActiveBinding]:
        """Textual's footer shows these, and would cut them off at its edge."""
        return self.terminal.KEY_TABLE.for_footer(super().active_bindings, self.app.size.width)

    def on_mount(self) -> None:
        self.terminal.open_screens.append(self)
        self._clock = self.set_interval(FRAME_SECONDS, self.frame)
        self.frame(_FIRST_WORK_SECONDS)

    def on_unmount(self) -> None:
        self.close_jobs()

    def on_resize(self) -> None:
        self.refresh_bindings()
        self.wake()

    def on_screen_resume(self) -> None:
        self.wake()

    def leave(self) -> None:
        self.terminal.forget(self)
        self.app.pop_screen()

    def wake(self) -> None:
        """Asks for a frame now. Keys that arrive together share one."""
        self.is_still = False
        if not self._frame_is_due:
            self._frame_is_due = True
            self.call_later(self.frame, 0)

    def frame(self, seconds: float = WORK_SECONDS) -> None:
        self._frame_is_due = False
        assert self._clock is not None
        if top_stage(self.app) is self:
            has_work = self.work(seconds)
            self.canvas.redraw()
            self.is_still = not (has_work or self.is_incomplete)
        else:
            self.is_still = not self.work_out_of_sight(seconds)
        if self.is_still:
            self._clock.pause()  # a still picture costs nothing
        else:
            self._clock.resume()

    def _draw_with_targets(self, cells: Cells) -> None:
        self.targets = []
        self.draw(cells)

    def say(self, text: str, is_error: bool = False) -> None:
        self.said = Said(one_line(text), is_error)

    def attempt(self, command: Callable[..., object], *args: Any) -> None:
        self.said = None
        try:
            command(*args)
        except InputError as error:
            self.say(str(error), is_error=True)
        self.wake()

    def _point_at(self, target: Target, event: events.MouseEvent) -> None:
        if self.app.screen is self:
            self.attempt(target.respond, *(event.screen_offset - target.region.offset))

    def on_mouse_down(self, event: events.MouseDown) -> None:
        target = next(
            (each for each in reversed(self.targets) if each.region.contains_point(event.screen_offset)), None
        )
        self._dragged = target if target and target.drags else None
        if target:
            self._point_at(target, event)

    def on_mouse_move(self, event: events.MouseMove) -> None:
        if self._dragged and event.button:
            self._point_at(self._dragged, event)

    def on_mouse_up(self) -> None:
        self._dragged = None


def top_stage(app: App[Any]) -> Stage | None:
    """It may lie under a dialog."""
    return next((screen for screen in reversed(app.screen_stack) if isinstance(screen, Stage)), None)
