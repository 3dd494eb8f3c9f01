"""The panels of one session, laid out in the room that there is."""

from functools import partial

import numpy as np
from textual.geometry import Region

from optiviz.charts.cells import Cells
from optiviz.charts.palette import BOLD, DARK, Palette
from optiviz.player.session import Session
from optiviz.tui.layout import arrange
from optiviz.tui.panels.panel import Panel
from optiviz.tui.panels.registry import PANELS
from optiviz.tui.stage import Target


class Board:
    def __init__(self, session: Session) -> None:
        self.session, self.palette = session, DARK
        self._panels: dict[str, Panel] = {}

    def panel(self, name: str) -> Panel:
        if name not in self._panels or self._panels[name].palette is not self.palette:
            self._panels[name] = PANELS[name](self.session, self.palette)
        return self._panels[name]

    def _regions(self, area: Region, split: int | None) -> dict[int, Region]:
        view = self.session.view
        if view.is_maximised or (split is not None and area.height < 28):
            return {view.selected if split is None else split: area}
        if split is None:
            share = 0.46 if "inspector" in view.panels[1:] else 0.52
            return arrange(
                len(view.panels), view.selected, lambda i, width: self.panel(view.panels[i]).rows(width), area, share
            )
        others = [index for index in range(len(view.panels)) if index != split][: max(1, area.width // 50)]
        top, bottom = area.split_horizontal(area.height * 2 // 3 if others else area.height)
        width = area.width // max(1, len(others))
        return {split: top} | {
            index: Region(place * width, bottom.y, width, bottom.height) for place, index in enumerate(others)
        }

    def split_panel(self) -> int | None:
        """The selected panel if it can be split into panes, or else the first that can."""
        view = self.session.view
        return next((i for i in (view.selected, *range(len(view.panels))) if PANELS[view.panels[i]].splits), None)

    def draw(self, cells: Cells, area: Region, palette: Palette) -> list[Target]:
        session, view, self.palette = self.session, self.session.view, palette
        split, targets = self.split_panel() if view.is_split else None, []
        for index, region in self._regions(area, split).items():
            panel = self.panel(view.panels[index])
            if index == split:
                drawn = panel.draw_split(*region.size, session.visible)
            else:
                drawn = panel.draw(*region.size, session.visible)
            if index == view.selected and len(view.panels) > 1:
                title = drawn.fg[:1]
                title[:] = np.where(title == palette.text | BOLD, palette.accent | BOLD, title)
                drawn.glyph[:1][drawn.glyph[:1] == ord("─")] = ord("━")
            cells.paste(drawn, region.x, region.y)
            targets.append(Target(region, partial(self._click, index, region, index == split)))
        return targets

    def _click(self, index: int, region: Region, is_split: bool, column: int, row: int) -> None:
        view = self.session.view
        view.selected = index
        if not is_split:
            self.panel(view.panels[index]).click(*region.size, column, row)

    def draw_one(self, name: str, width: int, height: int, palette: Palette) -> Cells:
        self.palette = palette
        return self.panel(name).draw(width, height, self.session.visible)
