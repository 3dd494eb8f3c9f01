"""Draws a panel in this process, and reads its values back from the cells as a user would."""

import re
from typing import NamedTuple

import numpy as np
import pytest
from textual.geometry import Size

import optiviz
from optiviz.charts.cells import Cells
from optiviz.charts.palette import DARK
from optiviz.jobs.experiment import Experiment
from optiviz.player.editor import Editor
from optiviz.sources.simulation import Simulation
from optiviz.tui.chrome.run_list import RunList
from optiviz.tui.panels.registry import PANELS

LARGE = Size(160, 60)  # so that a cell is a small share of an axis
MARKERS = "●■▲"
HOLLOW_MARKERS = "○□△"
COLOURS = DARK.runs
NUMBER = r"-?\d+(?:\.\d+)?(?:e-?\d+)?"
SLACK = 1.1  # in cells: a mark is known to half a cell, and so are the ticks
_BRAILLE = range(0x2800, 0x2900)
_BRAILLE_BITS = np.array([[0x01, 0x08], [0x02, 0x10], [0x04, 0x20], [0x40, 0x80]])
_POINTS_ON_A_SEGMENT = 100
_RGB = 0xFFFFFF


def simulation_of(content, **options):
    return Simulation(Experiment(optiviz.build(content, **options), isolate=False).finish())


def session_at(cursor, content, **options):
    session = Editor(simulation_of(content, **options))
    session.seek(cursor)
    assert session.cursor == cursor
    return session


def drawn(session, name, size=LARGE, is_split=False):
    """The panel, once nothing is left to work out or to draw."""
    panel = PANELS[name](session, DARK)
    draw = panel.draw_split if is_split else panel.draw
    while True:
        panel.is_incomplete = False
        cells = draw(size, session.visible)
        answers = session.source.experiment.questions.answers.values()
        if not panel.is_incomplete and all(answer.is_final for answer in answers):
            return cells


def printed(value, digits=4):
    """Equal to any spelling of the value with this many significant digits."""
    return pytest.approx(value, rel=5.01 * 10.0**-digits, abs=1e-14)


def numbers_after(label, cells):
    """Those that follow the label directly, wherever it first appears."""
    found = re.search(rf"{re.escape(label)}((?: *{NUMBER})+)", str(cells))
    assert found, f"no number after {label!r} in:\n{cells}"
    return [float(text) for text in found[1].split()]


def places_of(glyphs, cells):
    """The middle of each cell that holds one of the glyphs, as (column, row)."""
    rows, columns = np.isin(cells.glyph, [ord(glyph) for glyph in glyphs]).nonzero()
    return np.column_stack([columns, rows]) + 0.5


def frames(cells):
    """Each framed pane in a row of them, with its labels."""
    rights = [int(column) + 1 for column, _ in places_of("┐", cells)]
    top = int(places_of("┐", cells)[:, 1].min())
    return [cells.part(left, top, right - left, cells.height - top) for left, right in zip([0, *rights], rights)]


def inside_of(cells):
    """What lies within the first frame."""
    left, top = places_of("┌", cells)[0].astype(int)
    right, bottom = places_of("┘", cells)[0].astype(int)
    return cells.part(left + 1, top + 1, right - left - 1, bottom - top - 1)


def half_cells(cells):
    """The colour of each upper and lower half of a cell, or -1 where something is written."""
    is_ground = np.isin(cells.glyph, [ord(" "), ord("▀")])
    upper = np.where(cells.glyph == ord("▀"), cells.fg, cells.bg)
    halves = np.stack([upper, cells.bg], axis=1).astype(int)
    return np.where(is_ground[:, None], halves, -1).reshape(-1, cells.width)


def tint(colours):
    """Red, green and blue, less the background's, along a new last axis."""
    shifts = np.array([16, 8, 0])
    return (np.asarray(colours, int)[..., None] >> shifts & 0xFF) - (DARK.background >> shifts & 0xFF)


def hue_among(colours, choices):
    """For each colour, the index of the choice that it is a faded form of."""
    directions = tint(choices) / np.linalg.norm(tint(choices), axis=1, keepdims=True)
    return (tint(colours) @ directions.T).argmax(axis=-1)


class Ruler:
    """Turns values into places on the screen and back, given some of each."""

    def __init__(self, values, places, is_log=False):
        self.values = values
        self.is_log = is_log
        self._slope, self._origin = np.polyfit(self._straightened(values), places, 1)
        assert self.place(values) == pytest.approx(places, abs=0.75), f"{values} are not in line"

    def _straightened(self, values):
        return np.log(values) if self.is_log else np.asarray(values, float)

    def place(self, values):
        return self._origin + self._slope * self._straightened(values)

    def value(self, places):
        straight = (np.asarray(places) - self._origin) / self._slope
        return np.exp(straight) if self.is_log else straight

    def about(self, value):
        """Equal to whatever the screen cannot tell from the value."""
        return pytest.approx(value, abs=abs(self.value(self.place(value) + SLACK) - value))


class Chart:
    """A frame with ticks. Unless told, it takes the vertical axis to be logarithmic if the title says so."""

    def __init__(self, cells, is_log=None):
        self.cells = cells
        self.inside = inside_of(cells)
        self._corner = places_of("┌", cells)[0].astype(int) + 1
        left, top = self._corner
        self.title = cells.line(top - 1)

        bottom = top + self.inside.height
        columns = places_of("┬", cells.part(left, bottom, self.inside.width, 1))[:, 0]
        self.x = Ruler([float(label) for label in cells.line(bottom + 1).split()], columns)
        rows = places_of("┤", cells.part(left - 1, top, 1, self.inside.height))[:, 1]
        if len(rows):
            labels = [float(cells.line(top + int(row))[: left - 1]) for row in rows]
            self.y = Ruler(labels, rows, "(log)" in self.title if is_log is None else is_log)

    def marks(self, glyphs):
        return [(float(self.x.value(x)), float(self.y.value(y))) for x, y in places_of(glyphs, self.inside)]

    def mark(self, glyph):
        found = self.marks(glyph)
        assert len(found) == 1, f"{len(found)} of {glyph} in:\n{self.cells}"
        return found[0]

    def about(self, x, y):
        return self.x.about(x), self.y.about(y)

    def places(self, x, y):
        return np.column_stack([self.x.place(x), self.y.place(y)])

    def grid(self):
        """x and y at the middle of each half cell."""
        columns = np.arange(self.inside.width) + 0.5
        rows = (np.arange(2 * self.inside.height) + 0.5) / 2
        return np.meshgrid(self.x.value(columns), self.y.value(rows))

    def _dots(self, colour):
        is_ours = np.isin(self.inside.glyph, _BRAILLE) & (self.inside.fg & _RGB == colour)
        patterns = np.where(is_ours, self.inside.glyph - _BRAILLE.start, 0)
        rows, columns, down, across = (patterns[..., None, None] & _BRAILLE_BITS).nonzero()
        return np.column_stack([columns + (across + 0.5) / 2, rows + (down + 0.5) / 4])

    def _along(self, x, y):
        corners = self.places(x, y)
        return np.linspace(corners[:-1], corners[1:], _POINTS_ON_A_SEGMENT).reshape(-1, 2)

    def assert_lines(self, colour, *lines):
        """Every dot of this colour is on one of the lines, each an (x, y), and no part of a line is left bare."""
        expected = np.concatenate([self._along(x, y) for x, y in lines])
        assert farthest(self._dots(colour), expected) < SLACK, f"a dot is off the line in:\n{self.cells}"
        rows, columns = (~np.isin(self.inside.glyph, [ord(" "), ord("▀")])).nonzero()
        written = np.column_stack([columns, rows]) + 0.5  # another line or a marker may lie on top
        assert farthest(expected, written) < SLACK + 0.5, f"some of the line is missing in:\n{self.cells}"


def farthest(places, others):
    """How many columns or rows any of the places can be from the nearest of the others."""
    assert len(places) and len(others)
    across = np.abs(places[:, None, 0] - others[:, 0])
    down = np.abs(places[:, None, 1] - others[:, 1])
    return np.maximum(across, down).min(axis=1).max()


class Bar(NamedTuple):
    value: float
    extent: tuple[float, ...]  # the printed range over seeds, if there is one
    glyphs: str

    @property
    def length(self):
        """In cells, without the shading beyond the value."""
        return len(self.glyphs.rstrip("░").removeprefix("⡇")) - self.glyphs.count("▌") / 2


_BAR = re.compile(
    rf"(?P<group>total|layer \d)? *(?P<marker>[{MARKERS}]) (?P<label>[a-z]*) *(?P<glyphs>[█▒▌░⡇]*) "
    rf"(?P<value>{NUMBER})(?: \((?P<low>{NUMBER}) to (?P<high>{NUMBER})\))?"
)


def bars_of(cells):
    """By name, such as "layer 2 ■ decay". Their lengths must be in proportion to their numbers."""
    bars = {}
    group = None
    for found in _BAR.finditer(str(cells)):
        group = found["group"] or group
        name = " ".join(filter(None, [group, found["marker"], found["label"]]))
        extent = (float(found["low"]), float(found["high"])) if found["low"] else ()
        bars[name] = Bar(float(found["value"]), extent, found["glyphs"])
    longest = max(bars.values(), key=lambda bar: bar.value)
    assert longest.length > cells.width / 4, f"the bars are too short to read in:\n{cells}"
    for bar in bars.values():
        assert bar.length == pytest.approx(bar.value / longest.value * longest.length, abs=0.6), str(cells)
    return bars


def bar_values(cells):
    return {name: bar.value for name, bar in bars_of(cells).items()}


def bars_by_layer(name, values):
    """Under the names that `bars_of` gives them."""
    return {f"layer {layer} {name}": value for layer, value in enumerate(values, 1)}


def run_list(session):
    """For each run: the figures by their headings, with percentages as shares, and the verdict."""
    cells = Cells.blank(LARGE.width, 1 + len(session.runs), DARK)
    RunList(session).draw(cells, DARK)
    headings, *lines = str(cells).splitlines()
    rows = []
    for line in lines:
        row = {"verdict": line[headings.index("verdict") :].strip()}
        for heading in re.finditer(r"(val )?(loss|acc)", headings):
            text = line[: heading.end()].split()[-1]
            row[heading[0]] = float(text.removesuffix("%")) / 100 if text.endswith("%") else float(text)
        rows.append(row)
    return rows
