"""Descent paths: over a contour map, along a curve in one dimension, or on a surface in three."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from optiviz.arrays import Array
from optiviz.charts.axes import Axes, boxed, mark_share
from optiviz.charts.cells import Cells
from optiviz.charts.field import draw_contours
from optiviz.charts.palette import marker
from optiviz.charts.paths import Path, PathChart, mark_head
from optiviz.charts.relief import Relief
from optiviz.charts.scales import Scale, fitted
from optiviz.charts.trail import SECONDS_IN_A_FRAME
from optiviz.problems.surface.minima import is_lowest, marked_minima
from optiviz.record.trace import Trace
from optiviz.tui.commands.runs import move_start
from optiviz.tui.panels.inspector import explanation_at_cursor
from optiviz.tui.panels.panel import Panel
from optiviz.tui.panels.step_arrows import draw_step_arrows


@dataclass
class Scene:
    """A backdrop, the way that points land on it, and the trails drawn on it so far."""

    base: Cells
    inside: Callable[[Cells], Cells]
    project: Callable[[Array, Array], tuple[Array, Array]]  # from positions and losses to shares
    axes: Axes | None
    charts: dict[int | None, PathChart] = field(default_factory=dict)  # for each pane


class PathsPanel(Panel):
    title, about = "Paths", "each run's path over the surface"
    splits = True

    def _scene(self, width: int, height: int) -> Scene:
        session = self.session
        key = width, height, session.scenario.surface, session.window, session.view.angles
        return self.cached("scene", key, lambda: self._build(width, height))

    def _build(self, width: int, height: int) -> Scene:
        surface = self.session.scenario.surface
        window = self.session.window
        angles = self.session.view.angles
        palette = self.palette
        if angles and len(window) == 2:
            base, inside = boxed(width, height, "", palette)
            relief = Relief(surface.loss, window, *angles, samples=min(280, 40 + 2 * max(width, 2 * height)))
            relief.draw(inside, palette)
            return Scene(
                base,
                lambda cells: cells.part(1, 1, width - 2, height - 2),
                lambda at, loss: relief.project(at[0], at[1], loss)[:2],
                None,
            )
        x = np.linspace(*window[0], 4 * width)
        axes = Axes(
            width,
            height,
            Scale(*window[0]),
            Scale(*window[1]) if window[1:] else fitted([surface.loss(x)], margin=0.07),
            palette,
        )
        if window[1:]:
            draw_contours(axes.inside(axes.base), surface.loss(*axes.grid()), palette)
        else:
            across, up = axes.grid()
            axes.inside(axes.base).bg[up[::2] <= surface.loss(across)] = palette.bar
            axes.line(axes.inside(axes.base), x, surface.loss(x), palette.muted)
        axes.name(axes.base, surface.names)
        return Scene(
            axes.base,
            axes.inside,
            lambda at, loss: (axes.x.share(at[0]), axes.y.share(at[1] if len(at) > 1 else loss)),
            axes,
        )

    def _path(self, scene: Scene, trace: Trace, colour: int) -> Path:
        def shares(steps: slice) -> tuple[Array, Array]:
            return scene.project(trace.path()[:, steps], trace["loss"][steps])

        return Path(trace.identity, shares, trace.length, colour)

    def _follow(self) -> None:
        session, trace = self.session, self.session.traces[self.session.focus]
        if session.view.follows and trace.length:
            at, (low, high) = trace.path()[:, trace.shown_at(session.cursor)], np.transpose(session.window)
            half = (high - low) / 2
            if (np.abs(at) < 1e9 * half).all() and (np.abs(at - low - half) > 0.6 * half).any():
                session.view.window = tuple(zip((at - half).tolist(), (at + half).tolist()))

    def draw(self, width: int, height: int, runs: list[int], has_title: bool = True) -> Cells:
        self._follow()
        session, palette, scene = self.session, self.palette, self._scene(width, height)
        cells = scene.base.copy()
        inside, ghost = scene.inside(cells), session.ghost
        drawn = [(session.traces[i], session.styles[i]) for i in session.focus_last(runs) if session.traces[i].length]
        paths = [self._path(scene, trace, palette.run(style)) for trace, style in drawn]
        ghosts = []
        if ghost and any(style == ghost.style for _, style in drawn):
            ghosts.append(self._path(scene, ghost.trace, palette.muted))
        is_inspecting = "inspector" in session.view.panels and session.focus in runs and scene.axes is not None
        chart = scene.charts.setdefault(None if has_title else runs[0], PathChart(palette))
        session.is_incomplete |= not chart.draw(
            inside,
            paths,
            session.cursor,
            ghosts=ghosts,
            show_future=session.shows_future,
            is_dimmed=is_inspecting,
            seconds=SECONDS_IN_A_FRAME * len(runs) / len(session.visible),
        )
        self._landmarks(scene, inside)
        hint = "◎ start  ✕ minimum" if scene.axes else "p, then arrows: turn"
        if is_inspecting and scene.axes and (explanation := explanation_at_cursor(session)):
            hint = draw_step_arrows(scene.axes, cells, explanation, session.scenario.surface)
        for path, (trace, style) in zip(paths, drawn):
            mark_head(inside, path, trace.shown_at(session.cursor), marker(style))
        return self.heading(cells, has_title, hint, self.title if scene.axes else f"{self.title} in 3-D")

    def _landmarks(self, scene: Scene, inside: Cells) -> None:
        scenario, palette = self.session.scenario, self.palette

        def find() -> list[tuple[Array, Array, str, int]]:
            minima = marked_minima(scenario.surface, scenario.view)
            points = np.vstack([minima, scenario.start]).T
            loss = scenario.surface.loss(*points)
            across, up = scene.project(points, loss)
            lowest = is_lowest(scenario.surface, minima, scenario.start)
            looks = [("✕", palette.text) if is_low else ("·", palette.muted) for is_low in lowest]
            return [(across[[i]], up[[i]], *look) for i, look in enumerate([*looks, ("◎", palette.text)])]

        for across, up, glyph, colour in self.cached("landmarks", (scene.project, scenario.start), find):
            mark_share(inside, across, up, glyph, colour, arrow_if_outside=False)

    def click(self, width: int, height: int, column: int, row: int) -> None:
        axes = self._scene(width, height).axes
        if axes and (at := axes.value_at(column, row)):
            move_start(self.session, at)
