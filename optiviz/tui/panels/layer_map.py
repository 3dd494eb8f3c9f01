"""A figure of every layer against the step."""

import numpy as np
from textual.geometry import Size

from optiviz.charts.axes import boxed, titled
from optiviz.charts.cells import Cells, shortened_at_the_start
from optiviz.charts.heat import HeatMap, against_their_medians, peaks
from optiviz.charts.palette import BOLD
from optiviz.charts.scales import Scale
from optiviz.player.layer_rows import Row, fitted_rows, shared_start
from optiviz.player.view import Arrows
from optiviz.record.layer_table import TITLES, LayerTables, Measure
from optiviz.record.series import Series
from optiviz.record.source import Capability
from optiviz.text import layer_value, number
from optiviz.tui.panels.panel import Panel

_GROUP = "▸"
_VALUE_WIDTH = 9
_MOST_SHARE_FOR_LABELS = 0.4
_LEAST_WIDTH = 24
_LEAST_ROWS_FOR_STEPS = 12  # below the map
_THICKEST_ROW = 5
_WIDTH_FOR_A_LONG_TITLE = 36
_COLUMNS_FOR_A_TICK = 10


class LayerMapPanel(Panel):
    title = "Layers"
    about = "a figure of every layer against time"
    needs = (Capability.LAYERS,)
    splits = True
    shown_rows: list[Row] = []  # noqa: RUF012 (replaced, never changed) of the focused run, in the last picture

    def _heat_map(self, tables: LayerTables, rows: list[Row], width: int, thickness: int) -> HeatMap:
        session = self.session
        view = session.view.layers
        edges = np.linspace(0, session.horizon, width + 1)
        values = np.array([peaks(tables.series(view.measure, row.layers), edges) for row in rows])
        values[:, edges[:-1] >= tables.history.last] = np.nan
        if view.is_relative:
            return HeatMap(against_their_medians(values), thickness, self.palette)
        return HeatMap(values, thickness, self.palette, Scale(0, 1) if view.measure is Measure.DEAD else None)

    def _draw_row(self, line: Cells, row: Row, value: float, label_width: int, is_chosen: bool) -> None:
        palette = self.palette
        label = shortened_at_the_start(row.label, label_width - 1) + (_GROUP if row.is_group else " ")
        line.write_right(label_width, 0, label, palette.highlight if is_chosen else palette.muted)
        line.write_right(line.width, 0, layer_value(value), palette.text | BOLD if is_chosen else palette.text)
        if is_chosen:
            line.bg[:, :label_width] = palette.bar

    def _draw_steps(self, line: Cells) -> None:
        ticks = Scale(0, self.session.horizon, is_whole=True).ticks(line.width // _COLUMNS_FOR_A_TICK)
        for share, label in ticks:
            column = round(share * line.width) - len(label) // 2
            line.write(max(0, min(column, line.width - len(label))), 0, label, self.palette.muted)

    def _say_when_sampled(self, cells: Cells, series: Series, title: str) -> None:
        """Beside the values, if they are older than the cursor."""
        step = series.step_at(self.session.cursor)
        if step is not None and step != self.session.cursor:
            titled(cells, title, self.palette, f"at {number(step, 9)}")

    def _why_no_rows(self, tables: LayerTables) -> str:
        view = self.session.view.layers
        if not tables.layers:
            is_starting = self.session.is_live and not tables.history.has_begun
            return self.why_empty() if self.session.source.is_busy or is_starting else "no layers were recorded"
        if view.measure not in tables.measures:
            return f"this run has no {TITLES[view.measure].lower()}; y chooses another figure"
        return (
            ""
            if view.shown_of(tables.layers_with(view.measure))
            else f"no layer matches '{view.filter}'; / changes the filter"
        )

    def _picture(self, size: Size, index: int, title: str) -> Cells:
        session = self.session
        view = session.view.layers
        tables = session.layer_tables(index)
        cells, inside = boxed(*size, title, self.palette)
        if index == session.focus:
            self.shown_rows = []
        if reason := self._why_no_rows(tables):
            return self.notice(size, reason, title)
        has_steps = inside.height >= _LEAST_ROWS_FOR_STEPS
        room = inside.height - 1 if has_steps else inside.height
        layers = view.shown_of(tables.layers_with(view.measure))
        rows = fitted_rows(layers, room)
        if not rows or inside.width < _LEAST_WIDTH:
            return cells
        thickness = min(_THICKEST_ROW, room // len(rows))
        label_width = 1 + min(max(len(row.label) for row in rows), int(_MOST_SHARE_FOR_LABELS * inside.width))
        field = inside.part(label_width, 0, inside.width - label_width - _VALUE_WIDTH, thickness * len(rows))
        history = tables.history
        contents = history.identity, history.layer_version, history.last
        look = session.horizon, rows, field.width, thickness, view.measure, view.is_relative
        heat_map = self.cache.get(
            index,
            (contents, look),
            lambda: self._heat_map(tables, rows, field.width, thickness),
        )
        heat_map.draw(field, int(np.ceil(field.width * session.cursor / session.horizon)))

        is_choosing = session.view.arrows is Arrows.LAYERS and index == session.focus
        chosen = view.chosen_among(rows) if is_choosing else None
        for place, row in enumerate(rows):
            value = float(tables.series(view.measure, row.layers).at(session.cursor))
            line = inside.part(0, place * thickness + (thickness - 1) // 2, inside.width, 1)
            self._draw_row(line, row, value, label_width, is_chosen=place == chosen)
        if has_steps:
            self._draw_steps(inside.part(label_width, field.height, field.width, 1))
        self._say_when_sampled(cells, tables.series(view.measure, rows[0].layers), title)
        key_at = heat_map.draw_key(cells, cells.width - 1, cells.height - 1, "×" if view.is_relative else "")
        if scope := " ".join(filter(None, [shared_start(layers), view.filter and f"/{view.filter}"])):
            cells.write(1, cells.height - 1, f" {shortened_at_the_start(scope, key_at - 3)} ", self.palette.accent)
        if index == session.focus:
            self.shown_rows = rows
        return cells

    @property
    def pane_hint(self) -> str:
        return TITLES[self.session.view.layers.measure].lower()

    def draw(self, size: Size, runs: list[int]) -> Cells:
        session = self.session
        title = TITLES[session.view.layers.measure]
        if size.width >= _WIDTH_FOR_A_LONG_TITLE:
            title += " by layer"
        if len(session.runs) > 1:
            title += f": {self.name_of(session.focus)}"
        return self._picture(size, session.focus, title)

    def draw_panes(self, size: Size, runs: list[int]) -> list[Cells]:
        return [self._picture(size, index, title="") for index in runs]
