"""The settings map: how a run ends for every value of one or two of its settings."""

from functools import partial

from textual.geometry import Region, Size

from optiviz.charts.axes import Axes
from optiviz.charts.cells import Cells
from optiviz.charts.maps import heat_map, range_curves
from optiviz.charts.palette import BOLD, marker
from optiviz.optimizers.catalogue import MOMENTUM_SETTINGS
from optiviz.player.editor import Editor
from optiviz.player.edits import Version
from optiviz.search.axis import START, Axis, sweepable, usual_axis
from optiviz.search.sweep import Grid
from optiviz.text import number
from optiviz.tui.panels.board import Board
from optiviz.tui.panels.registry import PANELS
from optiviz.tui.screens.map_screen import MapScreen
from optiviz.tui.widgets.dialogs import Choose, Options, Prompt
from optiviz.tui.widgets.stage import Target

_WIDE_ENOUGH_FOR_A_PREVIEW = 70
_MAP_SHARE = 0.6  # of the width, beside a preview
_AROUND_THE_MAP = Size(7, 7)  # its frame, labels and key, the header and a reading
_FEWEST_CELLS = 8  # along an axis
_SLOW_MAP = Size(12, 8)  # in cells
_SLOW_CURVE = Size(16, 0)
_ROWS_FOR_EACH_READING = 5
_PREVIEW_PANELS = ("paths", "loss")


def _map_width(width: int) -> int:
    return round(_MAP_SHARE * width) if width >= _WIDE_ENOUGH_FOR_A_PREVIEW else width


def _name_of(axis: str | Axis) -> str:
    return axis if isinstance(axis, str) else axis.name


class SettingsMap(MapScreen):
    counts_seeds = True
    axes: Axes

    def __init__(self, session: Editor, size: Size) -> None:
        super().__init__(session)
        self._room = Size(_map_width(size.width), size.height)
        self._measure = 0
        self._board: Board | None = None
        settings = self.scenario.runs[session.focus].phases[0].settings
        second = next((name for name in ("weight_decay", *MOMENTUM_SETTINGS) if settings.get(name)), None)
        self.use_axes("lr", second)

    def _choices(self, index: int) -> list[str]:
        return [name for name in sweepable(self.scenario, index) if not name.startswith(START)]

    def _runs_for_curves(self, name: str) -> list[int]:
        """Those that have the setting. Runs that differ in nothing else would give the same curve, so one stands in."""
        session = self.session
        others = [index for index in session.visible if index != session.focus and name in self._choices(index)]
        plans = session.source.experiment.plans
        distinct = {plans[index].with_values({name: 0}): index for index in [*others, session.focus]}
        return sorted(distinct.values())

    def _cell_counts(self, runs: list[int], is_map: bool) -> Size:
        if not all(map(self.session.source.is_quick, runs)):
            return _SLOW_MAP if is_map else _SLOW_CURVE
        columns = max(_FEWEST_CELLS, self._room.width - _AROUND_THE_MAP.width)
        half_rows = max(_FEWEST_CELLS, 2 * (self._room.height - _AROUND_THE_MAP.height))
        dots_across = 2 * columns
        return Size(columns if is_map else dots_across, half_rows)

    def _with_range(self, axis: str | Axis, count: int) -> Axis:
        return usual_axis(self.scenario, self.session.focus, axis, count) if isinstance(axis, str) else axis

    def use_axes(self, x: str | Axis, y: str | Axis | None) -> None:
        """With one setting there is a curve for each run that has it; with two, a map of the focused run."""
        if y and _name_of(y) == _name_of(x):
            y = None
        runs = [self.session.focus] if y else self._runs_for_curves(_name_of(x))
        counts = self._cell_counts(runs, is_map=y is not None)
        phase = self.scenario.runs[self.session.focus].phases[0]
        across = self._with_range(x, counts.width)
        up = self._with_range(y, counts.height) if y else None
        self.survey(runs, across, up, around=vars(phase) | phase.settings)

    def choose_axis(self, is_y: bool) -> None:
        def use(axis: str | Axis) -> None:
            if is_y:
                self.use_axes(self.x.name, axis)
            else:
                self.use_axes(axis, self.y.name if self.y else None)

        def ask_for_a_range() -> None:
            hint = "NAME=from:to:count[:log]"
            self.app.push_screen(
                Prompt("Range", "lr=1e-3:0.3:60:log", lambda text: partial(use, Axis.parse(text)), hint)
            )

        options: Options = {}
        if is_y:
            options["none: a curve for each optimizer"] = partial(self.use_axes, self.x.name, None)
        options |= {name: partial(use, name) for name in self._choices(self.session.focus)}
        options["type a range"] = ask_for_a_range
        self.app.push_screen(Choose("The setting up" if is_y else "The setting across", options))

    def next_measure(self) -> None:
        self._measure += 1

    def move(self, across: int, up: int) -> None:
        super().move(across, up)
        if up and not self.y:
            runs = [grid.index for grid in self.grids]
            place = runs.index(self.session.focus) + (-1 if up > 0 else 1)
            self.session.focus = runs[place % len(runs)]

    def previewed_version(self) -> Version:
        focus = self.session.focus
        scenario = self.scenario.with_only(focus).edited(lambda raw: raw["run"][0].update(self.values))
        return Version(scenario, styles=(self.session.styles[focus],), focus=0)

    def accept(self) -> None:
        self.session.add_run(self.session.focused_run() | self.values)
        self.leave()

    def draw_maps(self, width: int, height: int) -> Cells:
        grid = max(self.grids, key=lambda grid: grid.measures[0] == "steps")
        measure = grid.measures[self._measure % len(grid.measures)]
        if self.y:
            name = self.session.runs[grid.index].optimizer
            drawn = heat_map(grid.outcomes(), name, measure, width, height, self.palette)
        else:
            styles = [self.session.styles[each.index] for each in self.grids]
            outcomes = [each.outcomes() for each in self.grids]
            drawn = range_curves(outcomes, styles, measure, width, height, self.palette)
        self.axes = drawn.axes
        return drawn.cells

    def _draw_reading(self, line: Cells, grid: Grid) -> None:
        style = self.session.styles[grid.index]
        colour = self.palette.run(style)
        if grid.index == self.session.focus:
            colour |= BOLD
            line.write(0, 0, "›", colour)
        settings = " ".join(f"{name}={number(value)}" for name, value in self.values.items())
        x = line.write(1, 0, f"{marker(style)} {self.session.runs[grid.index].optimizer} {settings}: ", colour)
        line.write(x, 0, grid.reading(self.cell), self.palette.text)

    @property
    def is_incomplete(self) -> bool:
        return self._board is not None and self._board.is_incomplete

    def draw(self, cells: Cells) -> None:
        with_readings = self.grids[: max(1, cells.height // _ROWS_FOR_EACH_READING)]
        area = Region(0, 1, _map_width(cells.width), max(0, cells.height - 1 - len(with_readings)))
        picture = self.picture(area.width, area.height, self._measure)
        self.draw_cursor(self.axes, picture)
        cells.paste(picture, area.x, area.y)
        self.targets.append(Target(area, partial(self.point_at, self.axes), drags=True))
        if self.preview and cells.width > area.width:
            self._board = self._board or Board(self.preview)
            names = [name for name in _PREVIEW_PANELS if PANELS[name].suits(self.session.source)]
            beside = cells.part(area.right, area.y, cells.width - area.right, area.height)
            self._board.draw_column(beside, names, self.palette)
        for row, grid in enumerate(with_readings, area.bottom):
            self._draw_reading(cells.part(0, row, cells.width, 1), grid)
        self.draw_edges(cells, "Settings map")
