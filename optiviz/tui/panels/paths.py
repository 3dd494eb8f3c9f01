"""Descent paths: over a contour map, along a curve in one dimension, or on a surface in three."""

from typing import NamedTuple

import numpy as np
from textual.geometry import Size

from optiviz.arrays import Array, Window, contains
from optiviz.charts.axes import mark_share, titled
from optiviz.charts.cells import Cells
from optiviz.charts.palette import marker
from optiviz.charts.paths import Pane, Path, PathChart, mark_head
from optiviz.player.view import Angles
from optiviz.record.history import History
from optiviz.record.source import Capability
from optiviz.tui.panels.panel import Panel
from optiviz.tui.panels.scene import FlatScene, Scene, scene_for
from optiviz.tui.panels.step_arrows import draw_step_arrows

# Moving the view changes no other panel, so the paths may take most of the 50 ms that a key has.
_SECONDS_FOR_A_MOVED_VIEW = 0.025


class _Landmark(NamedTuple):
    across: Array
    up: Array
    glyph: str
    colour: int


class _Viewpoint(NamedTuple):
    """Everything that decides a scene."""

    size: Size
    loss: object
    angles: Angles | None
    window: Window

    def is_shifted_from(self, other: "_Viewpoint") -> bool:
        if self._replace(window=other.window) != other or len(self.window) != len(other.window):
            return False
        return np.allclose(np.ptp(self.window, axis=1), np.ptp(other.window, axis=1), atol=0)


class _Drawing(NamedTuple):
    """A scene, and the paths that have been drawn on it so far."""

    viewpoint: _Viewpoint
    scene: Scene
    chart: PathChart


class PathsPanel(Panel):
    title = "Paths"
    about = "each run's path over the surface"
    needs = (Capability.SURFACE,)
    splits = True

    _shown: _Drawing | None = None
    _coming: _Drawing | None = None  # while following a run

    def position_at(self, column: int, row: int) -> tuple[float, float] | None:
        scene = self._shown.scene if self._shown else None
        return scene.axes.value_at(column, row) if isinstance(scene, FlatScene) else None

    def draw(self, size: Size, runs: list[int]) -> Cells:
        scene, (cells,) = self._pictures(size, [runs])
        key_to_arrows = self._draw_marks(scene, cells, runs)
        if isinstance(scene, FlatScene):
            titled(cells, self.title, self.palette, key_to_arrows or "◎ start  ✕ minimum")
        else:
            titled(cells, f"{self.title} in 3-D", self.palette, "p, then arrows: turn")
        return cells

    def draw_panes(self, size: Size, runs: list[int]) -> list[Cells]:
        scene, pictures = self._pictures(size, [[index] for index in runs])
        for index, cells in zip(runs, pictures):
            self._draw_marks(scene, cells, [index])
        return pictures

    def _new_drawing(self, viewpoint: _Viewpoint) -> _Drawing:
        scene = scene_for(viewpoint.size, self.session.source.terrain, viewpoint.window, viewpoint.angles, self.palette)
        return _Drawing(viewpoint, scene, PathChart(self.palette))

    def _pictures(self, size: Size, groups: list[list[int]]) -> tuple[Scene, list[Cells]]:
        """One for each group of runs."""
        session = self.session
        wanted = _Viewpoint(size, session.source.terrain.loss, session.view.angles, session.window)
        shown = self._shown
        seconds = self.seconds_for_lines
        if shown and self._may_stay(shown, wanted):
            shown = self._catch_up(shown, wanted, groups)
        elif shown is None or shown.viewpoint != wanted:
            if shown and shown.viewpoint.size == size and shown.viewpoint.loss == wanted.loss:
                seconds = _SECONDS_FOR_A_MOVED_VIEW
            shown = self._new_drawing(wanted)
            self._coming = None
        self._shown = shown
        pictures, is_complete = self._with_paths(shown, groups, seconds)
        self.is_incomplete = not is_complete or shown.viewpoint != wanted
        return shown.scene, pictures

    def _has_the_run_in_sight(self, drawing: _Drawing) -> bool:
        position = self.session.focused.position_at(self.session.cursor)
        return position is not None and contains(drawing.viewpoint.window, position)

    def _may_stay(self, shown: _Drawing, wanted: _Viewpoint) -> bool:
        """While it still has the followed run, a view waits for the next one's paths, so that they do not flicker."""
        if not self.session.view.follows or shown.viewpoint == wanted:
            return False
        return wanted.is_shifted_from(shown.viewpoint) and self._has_the_run_in_sight(shown)

    def _catch_up(self, shown: _Drawing, wanted: _Viewpoint, groups: list[list[int]]) -> _Drawing:
        coming = self._coming
        if coming is None or not self._has_the_run_in_sight(coming):
            coming = self._new_drawing(wanted)
        _, is_complete = self._with_paths(coming, groups, self.seconds_for_lines)
        self._coming = None if is_complete else coming
        return coming if is_complete else shown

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

    def _with_paths(self, drawing: _Drawing, groups: list[list[int]], seconds: float) -> tuple[list[Cells], bool]:
        """The pictures, and whether they are complete."""
        session = self.session
        scene = drawing.scene
        pictures = [scene.base.copy() for _ in groups]
        panes = []
        for cells, runs in zip(pictures, groups):
            paths = list(self._paths(scene, runs).values())
            ghost = session.ghost_among(runs)
            ghosts = [self._path(scene, ghost, self.palette.muted)] if ghost else []
            panes.append(Pane(scene.inside(cells), paths, ghosts, is_dimmed=self._has_arrows(scene, runs)))
        return pictures, drawing.chart.draw_panes(panes, session.cursor, session.shows_future, seconds)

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
