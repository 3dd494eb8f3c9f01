"""Descent paths: over a contour map, along a curve in one dimension, or on a surface in three."""

from typing import NamedTuple

import numpy as np
from textual.geometry import Size

from optiviz.arrays import Array
from optiviz.charts.axes import mark_share, titled
from optiviz.charts.cells import Cells
from optiviz.charts.palette import marker
from optiviz.charts.trail import Trail
from optiviz.record.history import History
from optiviz.record.source import Capability
from optiviz.tui.panels.panel import Panel
from optiviz.tui.panels.scene import FlatScene, Scene, scene_for
from optiviz.tui.panels.step_arrows import draw_step_arrows

_FUTURE_STRENGTH = 0.6
_STRENGTH_UNDER_ARROWS = 0.55
_STEPS_BEHIND_A_HEAD = 200  # searched for where a run left the view


class _Landmark(NamedTuple):
    across: Array
    up: Array
    glyph: str
    colour: int


def _shares(scene: Scene, history: History, steps: slice) -> tuple[Array, Array]:
    return scene.shares(history.path()[:, steps], history.series("loss").values[steps])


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
        cells, _ = self._picture(self._scene(size), [run])
        return cells

    def _picture(self, scene: Scene, runs: list[int]) -> tuple[Cells, str]:
        """With the key to the step's arrows, if it has any."""
        session = self.session
        cells = scene.base.copy()
        inside = scene.inside(cells)
        drawn = self.begun(session.focus_last(runs))
        has_arrows = isinstance(scene, FlatScene) and "inspector" in session.view.panels and session.focus in runs
        self._draw_paths(scene, inside, drawn, _STRENGTH_UNDER_ARROWS if has_arrows else 1)
        terrain = session.source.terrain
        for landmark in self.cache.get("landmarks", (scene, terrain.start), lambda: self._landmarks(scene)):
            mark_share(inside, *landmark, arrow_if_outside=False)
        key = ""
        answer = session.explanation() if has_arrows else None
        if answer and answer.value and isinstance(scene, FlatScene):
            key = draw_step_arrows(scene.axes, cells, answer.value, terrain)
        for index in drawn:
            history = session.histories[index]
            end = history.shown_at(session.cursor) + 1
            across, up = _shares(scene, history, slice(max(0, end - _STEPS_BEHIND_A_HEAD), end))
            mark_share(inside, across, up, marker(session.styles[index]), self.colour_of(index))
        return cells, key

    def _trail(self, scene: Scene, history: History) -> Trail:
        inside = scene.inside(scene.base)
        return self.cache.get(
            history.identity,
            (scene, history.last),
            lambda: Trail(inside.width, inside.height).add(
                *_shares(scene, history, slice(None)), np.arange(history.last + 1)
            ),
        )

    def _draw_paths(self, scene: Scene, inside: Cells, runs: list[int], strength: float) -> None:
        session = self.session
        palette = self.palette
        ghost = session.ghost
        if ghost and any(session.styles[index] == ghost.style for index in runs):
            inside.dots(self._trail(scene, ghost.history).bits(), palette.muted)
        if session.shows_future:
            for index in runs:
                inside.dots(
                    self._trail(scene, session.histories[index]).bits(),
                    palette.faded(self.colour_of(index), _FUTURE_STRENGTH),
                )
        for index in runs:
            inside.dots(
                self._trail(scene, session.histories[index]).bits(session.cursor),
                palette.faded(self.colour_of(index), strength),
            )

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
