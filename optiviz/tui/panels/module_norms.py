"""Bars of weight norms for a model of any size, grouped as the map of layers groups them."""

import math

import numpy as np
from textual.geometry import Size

from optiviz.charts.axes import boxed
from optiviz.charts.bars import Bar, draw_bars
from optiviz.charts.cells import Cells
from optiviz.player.layer_rows import Row, fitted_rows, shared_start
from optiviz.record.layer_table import Measure
from optiviz.record.series import Series
from optiviz.record.source import Capability
from optiviz.text import number
from optiviz.tui.panels.bars import NormsPanel
from optiviz.tui.panels.panel import Panel

_FRAME = 2


class ModuleNormsPanel(Panel):
    title = NormsPanel.title
    about = "bars of the weights' norm, by module"
    needs = (Capability.LOGGED, Capability.LAYERS)

    def _norms(self, index: int, row: Row) -> Series:
        return self.session.layer_tables(index).series(Measure.WEIGHT, row.layers)

    def _bar(self, index: int, row: Row) -> Bar:
        value = float(self._norms(index, row).at(self.session.cursor))
        return Bar(self.session.styles[index], value if math.isfinite(value) else math.nan)

    def _longest(self, runs: list[int], rows: list[Row]) -> float:
        """It is the same at every step, so that bars can be compared over time."""
        values = np.concatenate([self._norms(index, row).values for index in runs for row in rows])
        return float(values[np.isfinite(values)].max(initial=0))

    def draw(self, size: Size, runs: list[int]) -> Cells:
        session = self.session
        layers = session.view.layers.shown_of(session.layer_tables(session.focus).layers)
        if not (layers and session.focused.has_value(Measure.WEIGHT.value, session.cursor)):
            return self.notice(size, "not recorded by this step")
        alike = [index for index in runs if layers[0] in session.layer_tables(index).layers]
        if len(alike) > size.height - _FRAME or not alike:
            alike = [session.focus]
        rows = fitted_rows(layers, (size.height - _FRAME) // len(alike))
        total = f"total {number(session.focused.value(Measure.WEIGHT.value, session.cursor))}"
        cells, inside = boxed(*size, self.title, self.palette, shared_start(layers) or total)
        if not rows:
            return cells
        groups = {row.label: [self._bar(index, row) for index in alike] for row in rows}
        longest = self.cache.get("longest", (session.version, alike, rows), lambda: self._longest(alike, rows))
        draw_bars(inside, groups, longest, self.palette)
        return cells
