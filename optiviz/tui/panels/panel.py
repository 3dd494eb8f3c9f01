"""What every panel is. A panel only reads its session."""

from collections.abc import Iterable, Sequence
from typing import Any, ClassVar, NamedTuple

from textual.geometry import Size

from optiviz.charts.axes import boxed, message, titled
from optiviz.charts.cells import Cells
from optiviz.charts.palette import Palette, marker
from optiviz.charts.trail import SECONDS_IN_A_FRAME
from optiviz.player.session import Session
from optiviz.record.answer import Answer
from optiviz.record.source import Capability, Need, Source
from optiviz.slots import Slots
from optiviz.tui.panels.layout import AS_MANY_AS_THERE_ARE, Rows, panes

FRAME = 2  # the rows, and the columns, that a panel's box takes
_SECONDS_BESIDE_COMPUTING = 0.002


class Line(NamedTuple):
    text: str
    colour: int


class Panel:
    title = ""
    about = ""  # for the menu of panels
    needs: ClassVar[tuple[Need, ...]] = ()
    splits = False  # whether it makes sense as one pane for each run
    scrolls = 0  # 1 if it scrolls down from its top, and -1 if up from its end
    lines_out_of_sight = 0  # in the last picture

    def __init__(self, session: Session, palette: Palette) -> None:
        self.session = session
        self.palette = palette
        self.cache = Slots()
        self.is_incomplete = False  # whether the last picture needs more frames
        self.is_late = False  # whether the panels before it have used up this frame's time

    @classmethod
    def suits(cls, source: Source) -> bool:
        return source.offers(cls.needs)

    @property
    def columns(self) -> int:
        """The width that it would like, if it is the first."""
        return 0

    def rows(self, width: int) -> Rows:
        return AS_MANY_AS_THERE_ARE

    def draw(self, size: Size, runs: list[int]) -> Cells:
        raise NotImplementedError

    def draw_panes(self, size: Size, runs: list[int]) -> list[Cells]:
        """A picture of this size for each run, with no title: each gets its run's name."""
        raise NotImplementedError

    def position_at(self, column: int, row: int) -> tuple[float, float] | None:
        """The point of the surface in this cell of the last picture, if the panel shows one there."""
        return None

    def draw_split(self, size: Size, runs: list[int], hint: str = "") -> Cells:
        cells = Cells.blank(*size, self.palette)
        regions = panes(len(runs), size.region)
        for index, region, pane in zip(runs, regions, self.draw_panes(regions[0].size, runs)):
            titled(pane, self.name_of(index), self.palette, hint, self.colour_of(index))
            cells.paste(pane, region.x, region.y)
        return cells

    @property
    def pane_hint(self) -> str:
        return self.title.lower()

    @property
    def scroll(self) -> int:
        return self.session.view.scrolled.get(self.title, 0)

    def scrolled_text(self, size: Size, title: str, lines: Sequence[Line], hint: str = "", must_show: int = 0) -> Cells:
        """As far as the user has scrolled, and at least as far as line number `must_show`."""
        cells, inside = boxed(*size, title, self.palette, hint)
        self.lines_out_of_sight = max(0, len(lines) - inside.height)
        scrolled = min(self.scroll, self.lines_out_of_sight)
        first = scrolled if self.scrolls > 0 else self.lines_out_of_sight - scrolled
        first = max(first, must_show - inside.height)
        for row, line in enumerate(lines[first : first + inside.height]):
            inside.write(0, row, line.text, line.colour)
        if self.lines_out_of_sight:
            cells.write_right(cells.width - 1, cells.height - 1, " j k scroll · m maximise ", self.palette.muted)
        return cells

    def name_of(self, index: int) -> str:
        return f"{marker(self.session.styles[index])} {self.session.runs[index].name}"

    def colour_of(self, index: int) -> int:
        return self.palette.run(self.session.styles[index])

    @property
    def seconds_for_lines(self) -> float:
        """Of one frame. While the source is still computing, that takes most of it."""
        if self.is_late:
            return 0.0
        return _SECONDS_BESIDE_COMPUTING if self.session.source.activity else SECONDS_IN_A_FRAME

    def begun(self, runs: Sequence[int]) -> list[int]:
        return [index for index in runs if self.session.histories[index].has_begun]

    def notice(self, size: Size, text: str, title: str | None = None) -> Cells:
        """In place of the panel."""
        return message(*size, self.title if title is None else title, text, self.palette)

    def why_empty(self, answer: Answer[Any] | None = None) -> str:
        if answer and answer.failure:
            return answer.failure
        if Capability.LOGGED in self.session.source.capabilities:
            return "waiting for the first step" if self.session.is_live else "nothing was recorded"
        histories = self.session.histories
        failures = [history.outcome.message for history in histories if history.outcome and not history.has_begun]
        return failures[0] if len(failures) == len(histories) else "computing…"


def first_failure(answers: Iterable[Answer[Any] | None]) -> str:
    return next((answer.failure for answer in answers if answer and answer.failure), "")
