"""The panels of one session, laid out in the room that there is."""

import time
from typing import NamedTuple

from textual.geometry import Region, Size

from optiviz.charts.cells import Cells
from optiviz.charts.palette import BOLD, DARK, Palette
from optiviz.player.session import Session
from optiviz.tui.panels.layout import Rows, arrange
from optiviz.tui.panels.panel import Panel
from optiviz.tui.panels.registry import new_panel

_LEFT_SHARE = 0.52
_LEFT_SHARE_BESIDE_THE_INSPECTOR = 0.46
_MOST_LEFT_SHARE = 0.64
_LEAST_ROWS_FOR_MORE_THAN_PANES = 28
_WIDTH_UNDER_PANES = 50  # for each panel there
_SECONDS_FOR_ALL_LINES = 0.012  # of a frame; later panels draw the least that they can, and finish in the next


class Placed(NamedTuple):
    place: int  # in the view's list of panels
    region: Region
    is_split: bool


class Board:
    def __init__(self, session: Session) -> None:
        self.session = session
        self.palette = DARK
        self.is_incomplete = False  # whether the last picture needs more frames
        self._deadline = 0.0
        self._panels: dict[str, Panel] = {}

    def panel(self, name: str) -> Panel:
        if name not in self._panels or self._panels[name].palette is not self.palette:
            self._panels[name] = new_panel(name, self.session, self.palette)
        return self._panels[name]

    def _split_panel(self) -> int | None:
        """In the view that compares: the selected panel if it can be split into panes, or else the first that can."""
        view = self.session.view
        if not view.is_split:
            return None
        places = (view.selected, *range(len(view.panels)))
        return next((place for place in places if self.panel(view.panels[place]).splits), None)

    def _overlaid(self, area: Region) -> list[Placed]:
        view = self.session.view
        if view.is_maximised:
            return [Placed(view.selected, area, is_split=False)]

        def rows(place: int, width: int) -> Rows:
            return self.panel(view.panels[place]).rows(width)

        share = _LEFT_SHARE_BESIDE_THE_INSPECTOR if "inspector" in view.panels[1:] else _LEFT_SHARE
        share = max(share, min(_MOST_LEFT_SHARE, self.panel(view.panels[0]).columns / max(1, area.width)))
        regions = arrange(len(view.panels), view.selected, rows, area, share)
        return [Placed(place, region, is_split=False) for place, region in regions.items()]

    def _side_by_side(self, area: Region, split: int) -> list[Placed]:
        view = self.session.view
        others = [place for place in range(len(view.panels)) if place != split]
        if view.is_maximised or area.height < _LEAST_ROWS_FOR_MORE_THAN_PANES or not others:
            return [Placed(split, area, is_split=True)]
        others = others[: max(1, area.width // _WIDTH_UNDER_PANES)]
        top, bottom = area.split_horizontal(area.height * 2 // 3)
        width = area.width // len(others)
        placed = [Placed(split, top, is_split=True)]
        for column, place in enumerate(others):
            placed.append(Placed(place, Region(column * width, bottom.y, width, bottom.height), is_split=False))
        return placed

    def _begin_frame(self, palette: Palette) -> None:
        self.palette = palette
        self.is_incomplete = False
        self._deadline = time.perf_counter() + _SECONDS_FOR_ALL_LINES

    def draw(self, cells: Cells, area: Region, palette: Palette) -> list[Placed]:
        self._begin_frame(palette)
        view = self.session.view
        is_waiting = not any(history.has_begun for history in self.session.histories)
        if "console" in view.panels and is_waiting:
            cells.paste(self._drawn("console", area.size, is_split=False), area.x, area.y)  # it is all there is
            return []
        split = self._split_panel()
        placed = self._overlaid(area) if split is None else self._side_by_side(area, split)
        for place, region, is_split in placed:
            drawn = self._drawn(view.panels[place], region.size, is_split)
            if place == view.selected and len(view.panels) > 1:
                _mark_as_selected(drawn.part(0, 0, drawn.width, 1), palette)
            cells.paste(drawn, region.x, region.y)
        return placed

    def draw_column(self, cells: Cells, names: list[str], palette: Palette) -> None:
        """These panels, one below the other."""
        self._begin_frame(palette)
        size = Size(cells.width, cells.height // len(names))
        for row, name in enumerate(names):
            cells.paste(self._drawn(name, size, is_split=False), 0, row * size.height)

    def _drawn(self, name: str, size: Size, is_split: bool) -> Cells:
        panel = self.panel(name)
        panel.is_incomplete = False
        panel.is_late = time.perf_counter() > self._deadline
        runs = self.session.visible
        cells = panel.draw_split(size, runs, hint=panel.pane_hint) if is_split else panel.draw(size, runs)
        self.is_incomplete |= panel.is_incomplete
        return cells


def _mark_as_selected(top_edge: Cells, palette: Palette) -> None:
    top_edge.fg[top_edge.fg == palette.text | BOLD] = palette.accent | BOLD
    top_edge.glyph[top_edge.glyph == ord("─")] = ord("━")
