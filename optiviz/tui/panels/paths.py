"""Descent paths: over a contour map, along a curve in one dimension, or on a surface in three."""

from typing import NamedTuple

import numpy as np
from textual.geometry import Size

from optiviz.arrays import Array
from optiviz.charts.axes import mark_share, titled
from optiviz.charts.cells import Cells
from optiviz.charts.palette import marker
from optiviz.charts.paths import Pane, Path, PathChart, mark_head
from optiviz.record.history import History
from optiviz.record.source import Capability
from optiviz.tui.panels.panel import Panel
from optiviz.tui.panels.scene import FlatScene, Scene, scene_for
from optiviz.tui.panels.step_arrows import draw_step_arrows


class _Landmark(NamedTuple):
    across: Array
    up: Array
    glyph: str
    colour: int


class PathsPanel(Panel):
    title = "Paths"
    about = "each run's path over the surface"
    needs = (Capability.SURFACE,)
    splits = True

    def _scene(self, size: Size) -> Scene:
        terrain = self.session.source.terrain
        window = self.session.window
        angles = self.session.view.angles
        inputs = size, terrain.loss, window, angles
        return self.cache.get("scene", inputs, lambda: scene_for(size, terrain, window, angles, self.palette))

    def position_at(self, size: Size, column: int, row: int) -> tuple[float, float] | None:
        scene = self._scene(size)
        return scene.axes.value_at(column, row) if isinstance(scene, FlatScene) else None

    def draw(self, size: Size, runs: list[int]) -> Cells:
        scene = self._scene(size)
        (cells,) = self._with_paths(scene, [runs])
        key_to_arrows = self._draw_marks(scene, cells, runs)
        if isinstance(scene, FlatScene):
            titled(cells, self.title, self.palette, key_to_arrows or "◎ start  ✕ minimum")
        else:
            titled(cells, f"{self.title} in 3-D", self.palette, "p, then arrows: turn")
        return cells

    def draw_panes(self, size: Size, runs: list[int]) -> list[Cells]:
        scene = self._scene(size)
        pictures = self._with_paths(scene, [[index] for index in runs])
        for index, cells in zip(runs, pictures):
            self._draw_marks(scene, cells, [index])
        return pictures

    def _path(self, scene: Scene, history: History, colour: int) -> Path:
        def shares(steps: slice) -> tuple[Array, Array]:
            return scene.shares(history.path()[:, steps], history.series("loss").values[steps])

        return Path(history.identity, shares, history.last + 1, colour)

    def _paths(self, scene: Scene, runs: list[int]) -> dict[int, Path]:
        drawn = self.begun(self.session.focus_last(runs))
        return {index: self._path(scene, self.session.histories[index], self.colour_of(index)) for index in drawn}

    def _has_arrows(self, scene: Scene, runs: list[int]) -> bool:
        session = self.session
        return isinstance(scene, FlatScene) and "inspector" in session.view.panels and session.focus in runs

    def _with_paths(self, scene: Scene, groups: list[list[int]]) -> list[Cells]:
        """A picture for each group of runs."""
        session = self.session
        pictures = [scene.base.copy() for _ in groups]
        panes = []
        for cells, runs in zip(pictures, groups):
            paths = list(self._paths(scene, runs).values())
            ghost = session.ghost_among(runs)
            ghosts = [self._path(scene, ghost, self.palette.muted)] if ghost else []
            panes.append(Pane(scene.inside(cells), paths, ghosts, is_dimmed=self._has_arrows(scene, runs)))
        chart = self.cache.get("chart", scene, lambda: PathChart(self.palette))
        self.is_incomplete = not chart.draw_panes(panes, session.cursor, session.shows_future, self.seconds_for_lines)
        return pictures

    def _draw_marks(self, scene: Scene, cells: Cells, runs: list[int]) -> str:
        """Returns the key to the step's arrows, if there are any."""
        session = self.session
        terrain = session.source.terrain
        inside = scene.inside(cells)
        for landmark in self.cache.get("landmarks", (scene, terrain.start), lambda: self._landmarks(scene)):
            mark_share(inside, *landmark, arrow_if_outside=False)
        key = ""
        answer = session.explanation() if self._has_arrows(scene, runs) else None
        if answer and answer.value and isinstance(scene, FlatScene):
            key = draw_step_arrows(scene.axes, cells, answer.value, terrain)
        for index, path in self._paths(scene, runs).items():
            mark_head(inside, path, session.histories[index].shown_at(session.cursor), marker(session.styles[index]))
        return key

    def _landmarks(self, scene: Scene) -> list[_Landmark]:
        terrain = self.session.source.terrain

        def landmark(point: Array, glyph: str, colour: int) -> _Landmark:
            position = point[:, None]
            return _Landmark(*scene.shares(position, terrain.loss(*position)), glyph, colour)

        landmarks = []
        for minimum, is_lowest in zip(terrain.minima, terrain.is_lowest):
            if is_lowest:
                landmarks.append(landmark(minimum, "✕", self.palette.text))
            else:
                landmarks.append(landmark(minimum, "·", self.palette.muted))
        return [*landmarks, landmark(np.array(terrain.start), "◎", self.palette.text)]
