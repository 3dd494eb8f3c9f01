"""Descent paths: over a contour map, along a curve in one dimension, or on a surface in three."""

from typing import NamedTuple

import numpy as np
from textual.geometry import Size

from optiviz.arrays import Array
from optiviz.charts.axes import mark_share, titled
from optiviz.charts.cells import Cells
from optiviz.charts.palette import marker
from optiviz.charts.paths import Path, PathChart, mark_head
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
        cells, key_to_arrows = self._picture(scene, runs)
        if isinstance(scene, FlatScene):
            titled(cells, self.title, self.palette, key_to_arrows or "◎ start  ✕ minimum")
        else:
            titled(cells, f"{self.title} in 3-D", self.palette, "p, then arrows: turn")
        return cells

    def draw_pane(self, size: Size, run: int) -> Cells:
        cells, _ = self._picture(self._scene(size), [run], pane=run)
        return cells

    def _path(self, scene: Scene, history: History, colour: int) -> Path:
        def shares(steps: slice) -> tuple[Array, Array]:
            return scene.shares(history.path()[:, steps], history.series("loss").values[steps])

        return Path(history.identity, shares, history.last + 1, colour)

    def _picture(self, scene: Scene, runs: list[int], pane: int | None = None) -> tuple[Cells, str]:
        """With the key to the step's arrows, if it has any."""
        session = self.session
        terrain = session.source.terrain
        cells = scene.base.copy()
        inside = scene.inside(cells)
        has_arrows = isinstance(scene, FlatScene) and "inspector" in session.view.panels and session.focus in runs
        paths = {
            index: self._path(scene, session.histories[index], self.colour_of(index))
            for index in self.begun(session.focus_last(runs))
        }
        ghost = session.ghost_among(runs)
        chart = self.cache.get(("chart", pane), scene, lambda: PathChart(self.palette))
        is_complete = chart.draw(
            inside,
            list(paths.values()),
            session.cursor,
            ghosts=[self._path(scene, ghost, self.palette.muted)] if ghost else [],
            show_future=session.shows_future,
            is_dimmed=has_arrows,
            seconds=self.seconds_for(runs),
        )
        self.is_incomplete |= not is_complete
        for landmark in self.cache.get("landmarks", (scene, terrain.start), lambda: self._landmarks(scene)):
            mark_share(inside, *landmark, arrow_if_outside=False)
        key = ""
        answer = session.explanation() if has_arrows else None
        if answer and answer.value and isinstance(scene, FlatScene):
            key = draw_step_arrows(scene.axes, cells, answer.value, terrain)
        for index, path in paths.items():
            mark_head(inside, path, session.histories[index].shown_at(session.cursor), marker(session.styles[index]))
        return cells, key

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
