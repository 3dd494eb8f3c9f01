"""A line that can be shown up to any of its points, at a cost that does not depend on its length.

plotext draws the line once, in blocks of a few segments, and each dot remembers the block that first lit it. The line
up to a point is then the blocks before it, which is one comparison, and the few segments after them, drawn afresh.
"""

import math
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from optiviz.arrays import Array
from optiviz.charts.braille import DOTS_ACROSS, DOTS_DOWN
from optiviz.charts.plotter import Patch, draw_lines, seconds_to_draw
from optiviz.charts.segments import NO_SEGMENTS, Segments, clipped, in_dots, joined
from optiviz.charts.thinning import RepeatFilter

Shares = Callable[[slice], tuple[Array, Array]]  # for some of a line's points, their shares across and up the picture

SECONDS_IN_A_FRAME = 0.008  # that one panel may spend on lines; playback needs far less, and a jump may need more
_SECONDS_FOR_A_BUILD = 0.001  # short enough to stop near a deadline, and long beside a build's fixed cost
_POINTS_IN_A_SLICE = 4096
_PICTURES_KEPT = 3  # the line at the cursor and the whole line, with one to spare
_NEVER = np.iinfo(np.int32).max


def shares_of(across: Array, up: Array) -> Shares:
    """For a line so short that all its shares can be worked out at once."""
    return lambda points: (across[points], up[points])


class Piece(NamedTuple):
    """Segments for plotext to draw: a whole block, or the beginning of one."""

    trail: "Trail"
    block: int
    segments: Segments


class Trail:
    def __init__(self, width: int, height: int, block_size: int) -> None:
        """`block_size` counts segments. Larger blocks make the whole line cheaper, and stopping part-way dearer."""
        self.width = width
        self.height = height
        self._block_size = block_size
        self.points_read = 0
        self.segments = NO_SEGMENTS
        self._repeats = RepeatFilter(width, height)
        self._blocks_drawn = 0
        self._first_block = np.full((height, width, DOTS_ACROSS * DOTS_DOWN), _NEVER, np.int32)
        self._pictures: dict[int, Array] = {}  # by the number of segments in them; the least recently used first

    def read_slice(self, shares: Shares, length: int) -> None:
        """Takes in the next points of a line that has `length` of them so far."""
        first = max(0, self.points_read - 1)
        self.points_read = min(self.points_read + _POINTS_IN_A_SLICE, length)
        seen = clipped(*shares(slice(first, self.points_read)))
        kept = self._repeats.kept(in_dots(seen, self.width, self.height))
        if len(kept):
            self.segments = joined([self.segments, Segments(kept.start, kept.end, first + kept.point)])

    def segments_within(self, points: int) -> int:
        """How many segments lead to the first `points` points."""
        return int(self.segments.point.searchsorted(points))

    def has_drawn(self, count: int) -> bool:
        return count in self._pictures or count == self._count_in_blocks(count)

    def undrawn_pieces(self, count: int) -> Iterator[Piece]:
        """What the picture of the first `count` segments lacks, in the order in which it must be added."""
        if self.has_drawn(count):
            return
        first_block = min(self._blocks_drawn, count // self._block_size)
        for block in range(first_block, math.ceil(count / self._block_size)):
            start = block * self._block_size
            yield Piece(self, block, self.segments[start : min(start + self._block_size, count)])

    def add(self, piece: Piece, patch: Patch) -> None:
        if len(piece.segments) == self._block_size:
            first_block = self._first_block[patch.place]
            is_lit = np.unpackbits(patch.patterns[:, :, None], axis=2).view(bool)
            first_block[is_lit & (first_block == _NEVER)] = piece.block
            self._blocks_drawn = max(self._blocks_drawn, piece.block + 1)
        else:
            picture = self._picture_of_blocks(piece.block)
            picture[patch.place] |= patch.patterns
            self._keep(piece.block * self._block_size + len(piece.segments), picture)

    def picture(self, count: int) -> Array:
        """The braille patterns of the first `count` segments, or of as many of them as have been drawn."""
        in_blocks = self._count_in_blocks(count)
        best = max([in_blocks, *(kept for kept in self._pictures if kept <= count)])
        picture = self._pictures.get(best)
        if picture is None:
            picture = self._picture_of_blocks(in_blocks // self._block_size)
        self._keep(best, picture)
        return picture

    def _count_in_blocks(self, count: int) -> int:
        """How many of the first `count` segments are in whole blocks that have been drawn."""
        return min(count // self._block_size, self._blocks_drawn) * self._block_size

    def _picture_of_blocks(self, blocks: int) -> Array:
        return np.packbits(self._first_block < blocks).reshape(self.height, self.width)

    def _keep(self, count: int, picture: Array) -> None:
        self._pictures.pop(count, None)
        self._pictures[count] = picture
        if len(self._pictures) > _PICTURES_KEPT:
            del self._pictures[next(iter(self._pictures))]


class Stretch(NamedTuple):
    """The first points of a line, which is what one layer of a chart shows."""

    trail: Trail
    shares: Shares
    length: int  # of the whole line so far
    points: int

    @property
    def is_read(self) -> bool:
        return self.trail.points_read >= self.points

    @property
    def segment_count(self) -> int:
        return self.trail.segments_within(self.points)

    @property
    def is_complete(self) -> bool:
        return self.is_read and self.trail.has_drawn(self.segment_count)

    def picture(self) -> Array:
        return self.trail.picture(self.segment_count)


def draw_stretches(stretches: Sequence[Stretch], seconds: float) -> bool:
    """Works on the pictures for about this long, the last one first. Returns whether they are all complete.

    A call gets something done however short the time, unless there is none at all.
    """
    if seconds < 0:
        return all(stretch.is_complete for stretch in stretches)
    deadline = time.perf_counter() + seconds
    stretches = stretches[::-1]
    _read(stretches, deadline)
    for batch in _batches(_pieces_in_turn(stretches)):
        for piece, patch in zip(batch, draw_lines([piece.segments for piece in batch])):
            piece.trail.add(piece, patch)
        if time.perf_counter() > deadline:
            break
    return all(stretch.is_complete for stretch in stretches)


def _read(stretches: Sequence[Stretch], deadline: float) -> None:
    """The lines take turns, so that they grow together."""
    while not all(stretch.is_read for stretch in stretches):
        for stretch in stretches:
            if stretch.is_read:
                continue
            stretch.trail.read_slice(stretch.shares, stretch.length)
            if time.perf_counter() > deadline:
                return


def _pieces_in_turn(stretches: Sequence[Stretch]) -> Iterator[Piece]:
    """The lines take turns here too. Stretches of one line follow each other, since they share its blocks."""

    def pieces_of(trail: Trail) -> Iterator[Piece]:
        for stretch in stretches:
            if stretch.trail is trail:
                yield from trail.undrawn_pieces(stretch.segment_count)

    trails = dict.fromkeys(stretch.trail for stretch in stretches)
    for turn in zip_longest(*map(pieces_of, trails)):
        yield from filter(None, turn)


def _batches(pieces: Iterable[Piece]) -> Iterator[list[Piece]]:
    batch = []
    seconds = 0.0
    for piece in pieces:
        batch.append(piece)
        seconds += seconds_to_draw(piece.segments)
        if seconds >= _SECONDS_FOR_A_BUILD:
            yield batch
            batch = []
            seconds = 0.0
    if batch:
        yield batch
