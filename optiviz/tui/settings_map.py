"""The settings map: how a run ends for every value of one or two of its settings."""

from functools import partial

from textual.geometry import Region

from optiviz.charts.axes import Axes
from optiviz.charts.cells import Cells
from optiviz.charts.maps import heat_map, range_curves
from optiviz.charts.palette import BOLD, marker
from optiviz.engine.plan import plan_for
from optiviz.optimizers.catalogue import MOMENTUM_SETTINGS
from optiviz.player.edits import Version
from optiviz.search.axis import START, Axis, sweepable, usual_axis
from optiviz.text import number
from optiviz.tui.commands.runs import focused_run
from optiviz.tui.dialogs import Choose, Prompt
from optiviz.tui.map_screen import MapScreen
from optiviz.tui.player import Player
from optiviz.tui.stage import Target


def _map_width(width: int) -> int:
    return width if width < 70 else round(0.6 * width)


class SettingsMap(MapScreen):
    counts_seeds = True

    def __init__(self, player: Player) -> None:
        super().__init__(player)
        self.measure = 0
        settings = self.scenario.runs[self.session.focus].phases[0].settings
        others = [name for name in (*MOMENTUM_SETTINGS, "weight_decay") if settings.get(name)]
        self.use_axes("lr", "weight_decay" if "weight_decay" in others else next(iter(others), None))

    def scopes(self) -> set[str]:
        return {"all", "maps", "map"}

    def _choices(self, index: int) -> list[str]:
        return [name for name in sweepable(self.scenario, index) if not name.startswith(START)]

    def use_axes(self, x: str | Axis, y: str | Axis | None) -> None:
        """With one setting there is a curve for each run that has it; with two, a map of the focused run."""
        session, scenario, (width, height) = self.session, self.scenario, self.player.size
        name = x if isinstance(x, str) else x.name
        runs = (
            [session.focus]
            if y
            else [
                i for i in sorted({*session.visible, session.focus}) if name in self._choices(i) or i == session.focus
            ]
        )
        counts = max(8, _map_width(width) - 7) * (1 if y else 2), max(8, 2 * (height - 8))
        if not all(plan_for(scenario, index).is_light for index in runs):
            counts = (12, 8) if y else (16, 0)
        if not y:  # runs that differ only in this setting would give the same curve
            kinds = {repr(plan_for(scenario, i).with_values({name: 0})): i for i in session.focus_last(runs)}
            runs = sorted(kinds.values())
        axes = [
            usual_axis(scenario, session.focus, a, count) if isinstance(a, str) else a
            for a, count in zip((x, y), counts)
        ]
        phase = scenario.runs[session.focus].phases[0]
        assert axes[0] is not None
        self.survey(runs, axes[0], axes[1], vars(phase) | phase.settings)

    def choose_axis(self, is_y: bool) -> None:
        def use(axis: str | Axis | None) -> None:
            x, y = (self.x.name, axis) if is_y else (axis or "lr", self.y and self.y.name)
            self.use_axes(x, None if getattr(x, "name", x) == getattr(y, "name", y) else y)

        options = {"none: a curve for each optimizer": partial(use, None)} if is_y else {}
        options |= {name: partial(use, name) for name in self._choices(self.session.focus)}
        prompt = partial(
            Prompt,
            "Range",
            "lr=1e-3:0.3:60:log",
            lambda text: partial(use, Axis.parse(text)),
            "NAME=from:to:count[:log]",
        )
        self.app.push_screen(
            Choose(
                f"The setting {'up' if is_y else 'across'}",
                options | {"type a range": lambda: self.app.push_screen(prompt())},
            )
        )

    def next_measure(self) -> None:
        self.measure += 1

    def move(self, across: int, up: int) -> None:
        super().move(across, up)
        if not self.y:
            runs = [grid.index for grid in self.grids]
            self.session.focus = runs[(runs.index(self.session.focus) - (up > 0) + (up < 0)) % len(runs)]

    def previewed_version(self) -> Version:
        scenario = self.scenario.with_only(self.session.focus).edited(lambda raw: raw["run"][0].update(self.values))
        return Version(scenario, (self.session.styles[self.session.focus],), 0)

    def accept(self) -> None:
        self.session.add_run(focused_run(self.session) | self.values)
        self.leave()

    def draw_maps(self, width: int, height: int) -> Cells:
        grid = max(self.grids, key=lambda grid: grid.measures[0] == "steps")
        measure = grid.measures[self.measure % len(grid.measures)]
        if self.y:
            drawn = heat_map(
                grid.outcomes(), self.scenario.runs[grid.index].label, measure, width, height, self.palette
            )
        else:
            drawn = range_curves(
                [g.outcomes() for g in self.grids],
                [self.session.styles[g.index] for g in self.grids],
                measure,
                width,
                height,
                self.palette,
            )
        self.axes: Axes = drawn.axes
        return drawn.cells

    def draw(self, cells: Cells) -> bool:
        palette, shown = self.palette, self.grids[: max(1, cells.height // 5)]
        width, height = _map_width(cells.width), max(0, cells.height - 2 - len(shown))
        picture = self.picture(width, height, self.measure)
        self.draw_cursor(self.axes, picture)
        cells.paste(picture, 0, 1)
        self.targets.append(Target(Region(0, 1, width, height), partial(self.point_at, self.axes), drags=True))
        if self.preview and cells.width > width:
            self.preview.session.is_incomplete = False
            names = ["loss"] if self.scenario.is_network else ["paths", "loss"]
            for place, name in enumerate(names):
                rows = height // len(names)
                cells.paste(self.preview.draw_one(name, cells.width - width, rows, palette), width, 1 + place * rows)
        settings = " ".join(f"{name}={number(value)}" for name, value in self.values.items())
        for row, grid in enumerate(shown, 1 + height):
            style, is_focused = self.session.styles[grid.index], grid.index == self.session.focus
            label = f"{'›' if is_focused else ' '}{marker(style)} {self.scenario.runs[grid.index].label} {settings}: "
            cells.write(
                cells.write(0, row, label, palette.run(style) | BOLD * is_focused),
                row,
                grid.reading(self.cell),
                palette.text,
            )
        return self.draw_edges(cells, "Settings map")
