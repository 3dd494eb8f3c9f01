"""What every panel is."""

from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, TypeVar

from textual.geometry import Region

from optiviz.charts.axes import message, titled
from optiviz.charts.cells import Cells
from optiviz.charts.palette import Palette, marker
from optiviz.player.session import Session
from optiviz.record.answer import Answer
from optiviz.tui.layout import panes

T = TypeVar("T")


class Panel:
    title = ""
    about = ""  # for the menu of panels
    splits = False  # whether it makes sense as one pane for each run

    def __init__(self, session: Session, palette: Palette) -> None:
        self.session, self.palette = session, palette
        self._cache: OrderedDict[Hashable, tuple[Hashable, Any]] = OrderedDict()

    def rows(self, width: int) -> Sequence[int | None]:
        return [None]

    def draw(self, width: int, height: int, runs: list[int], has_title: bool = True) -> Cells:
        """A pane is drawn without a title, and gets its run's name."""
        raise NotImplementedError

    def click(self, width: int, height: int, column: int, row: int) -> None:
        """By default a click only selects the panel."""

    def cached(self, slot: Hashable, key: Hashable, build: Callable[[], T]) -> T:
        """One value in each slot, built again whenever its key changes."""
        if slot not in self._cache or self._cache[slot][0] != key:
            self._cache[slot] = key, build()
            if len(self._cache) > 400:
                self._cache.popitem(last=False)
        return self._cache[slot][1]

    def waiting(self, width: int, height: int, answer: Answer[Any] | None = None, has_title: bool = True) -> Cells:
        session = self.session
        ended = [trace.outcome.message for trace in session.traces if trace.outcome and not trace.length]
        text = (answer and answer.failure) or (ended[0] if len(ended) == len(session.traces) else "computing…")
        return message(width, height, self.title * has_title, text, self.palette)

    def failure(self, width: int, height: int, answers: Iterable[Answer[Any] | None]) -> Cells | None:
        """In place of the panel, if any of its figures could not be worked out."""
        failed = next((answer for answer in answers if answer and answer.failure), None)
        return message(width, height, self.title, failed.failure, self.palette) if failed else None

    def draw_panes(
        self, width: int, height: int, runs: list[int], draw: Callable[[int, int, int], Cells], hint: str
    ) -> Cells:
        """One pane for each run, under its name."""
        cells = Cells.blank(width, height, self.palette)
        for index, region in zip(runs, panes(len(runs), Region(0, 0, width, height))):
            pane, style = draw(region.width, region.height, index), self.session.styles[index]
            name = f"{marker(style)} {self.session.scenario.names[index]}"
            titled(pane, name, self.palette, hint, self.palette.run(style))
            cells.paste(pane, region.x, region.y)
        return cells

    def draw_split(self, width: int, height: int, runs: list[int]) -> Cells:
        return self.draw_panes(width, height, runs, lambda w, h, run: self.draw(w, h, [run], False), self.title.lower())

    def heading(self, cells: Cells, has_title: bool, hint: str = "", own: str = "") -> Cells:
        if has_title:
            titled(cells, own or self.title, self.palette, hint)
        return cells
