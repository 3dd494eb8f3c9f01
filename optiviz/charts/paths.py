"""The paths of several runs over one backdrop, at any cursor."""

import math
from collections.abc import Hashable, Sequence
from typing import NamedTuple

from optiviz.arrays import Array
from optiviz.charts.axes import mark_share
from optiviz.charts.cells import Cells
from optiviz.charts.palette import Palette
from optiviz.charts.trail import Shares, Stretch, Trail, draw_stretches

_SEGMENTS_IN_A_BLOCK = 16  # a frame draws up to this many again, for each path
_FUTURE_STRENGTH = 0.6
_DIMMED_STRENGTH = 0.55
_POINTS_SEARCHED_FOR_AN_EXIT = 200  # behind a head that is out of view


class Path(NamedTuple):
    key: Hashable  # the same for as long as points are only added
    shares: Shares
    length: int
    colour: int
    steps: Array | None = None  # of the points, rising; by default 0, 1, 2 and so on

    def points_reached(self, cursor: int) -> int:
        if self.steps is None:
            return min(cursor + 1, self.length)
        return int(self.steps[: self.length].searchsorted(cursor, "right"))


class Pane(NamedTuple):
    inside: Cells
    paths: Sequence[Path]
    ghosts: Sequence[Path] = ()
    is_dimmed: bool = False


class Layer(NamedTuple):
    stretch: Stretch
    colour: int


class PathChart:
    """Keeps what it has drawn of the paths that it was last given. Make a new one when the size or the view changes."""

    def __init__(self, palette: Palette) -> None:
        self.palette = palette
        self._trails: dict[Hashable, Trail] = {}

    def draw(
        self,
        inside: Cells,
        paths: Sequence[Path],
        cursor: int,
        *,
        ghosts: Sequence[Path] = (),
        show_future: bool = False,
        seconds: float = math.inf,
    ) -> bool:
        """Later paths go on top, and ghosts are drawn whole beneath them all.

        Returns whether the picture is complete. If `seconds` were too few for that, the next call goes on with it.
        """
        pane = Pane(inside, paths, ghosts)
        return self.draw_panes([pane], cursor, show_future, seconds)

    def draw_panes(self, panes: Sequence[Pane], cursor: int, show_future: bool, seconds: float) -> bool:
        """The same for several panes of one size, which share plotext's builds."""
        panes = [pane for pane in panes if pane.inside.data.size]
        self._trails = {
            path.key: self._trail(path, pane.inside) for pane in panes for path in (*pane.ghosts, *pane.paths)
        }
        by_pane = [self._layers(pane, cursor, show_future) for pane in panes]
        is_complete = draw_stretches([layer.stretch for layers in by_pane for layer in layers], seconds)
        for pane, layers in zip(panes, by_pane):
            for stretch, colour in layers:
                pane.inside.dots(stretch.picture(), colour)
        return is_complete

    def _layers(self, pane: Pane, cursor: int, show_future: bool) -> list[Layer]:
        faded = self.palette.faded
        layers = [Layer(self._stretch(ghost, ghost.length), ghost.colour) for ghost in pane.ghosts]
        if show_future:
            for path in pane.paths:
                layers.append(Layer(self._stretch(path, path.length), faded(path.colour, _FUTURE_STRENGTH)))
        for path in pane.paths:
            colour = faded(path.colour, _DIMMED_STRENGTH) if pane.is_dimmed else path.colour
            layers.append(Layer(self._stretch(path, path.points_reached(cursor)), colour))
        return layers

    def _trail(self, path: Path, inside: Cells) -> Trail:
        return self._trails.get(path.key) or Trail(inside.width, inside.height, _SEGMENTS_IN_A_BLOCK)

    def _stretch(self, path: Path, points: int) -> Stretch:
        return Stretch(self._trails[path.key], path.shares, path.length, points)


def mark_head(inside: Cells, path: Path, cursor: int, glyph: str) -> None:
    """Marks the point that the path has reached, or the place where it left the view."""
    reached = path.points_reached(cursor)
    recent = slice(max(0, reached - _POINTS_SEARCHED_FOR_AN_EXIT), reached)
    mark_share(inside, *path.shares(recent), glyph, path.colour)
