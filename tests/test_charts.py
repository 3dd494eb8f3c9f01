import re

import numpy as np
import pyte
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rich.color import ColorSystem

from optiviz.charts.axes import Axes
from optiviz.charts.bars import Bar, draw_bars
from optiviz.charts.cells import Cells
from optiviz.charts.curves import Curve, CurveChart
from optiviz.charts.escapes import difference
from optiviz.charts.field import draw_contour_key, draw_contours
from optiviz.charts.palette import BOLD, DARK, LIGHT, PLAIN
from optiviz.charts.scales import Scale, fitted
from optiviz.charts.thinning import thinned

pytestmark = pytest.mark.filterwarnings("error")
awkward = st.sampled_from([np.nan, np.inf, -np.inf, 1e300, -1e300, 1e-300, 0.0, 1.0, 1e5]) | st.floats()
series = (st.lists(awkward, max_size=12) | awkward.map(lambda value: [value] * 5)).map(np.array)


@settings(max_examples=400)
@given(series, st.booleans(), st.integers(0, 90), st.integers(0, 30), st.sampled_from([DARK, PLAIN]))
def test_any_series_draws_at_any_size(values, is_log, width, height, palette):
    axes = Axes(width, height, Scale(0, 12, is_whole=True), fitted([values], is_log), palette)
    cells = CurveChart(axes, [Curve(0, values), Curve(1, values[::-1], dashed=True, band=(values, values))]).draw(8)
    draw_contours(axes.inside(cells), np.resize(values, (2 * axes.height, axes.width)), palette)
    draw_bars(cells, {"a": [Bar(0, v, (v, v)) for v in values.tolist()]}, max(values.tolist(), default=1), palette)
    assert [len(line) for line in str(cells).splitlines()] == [width] * height or not width


@pytest.mark.parametrize("size", [(40, 12), (57, 23), (100, 40)])
def test_data_lands_on_the_tick_that_names_it(size):
    axes = Axes(*size, Scale(-0.3, 10.4), Scale(-0.13, 1.06), DARK)
    cells = axes.base.copy()
    axes.mark(axes.inside(cells), 10, 1, "●", 0)
    lines = str(cells).splitlines()
    (row,) = (line for line in lines if "●" in line)
    assert row.strip().startswith("1┤") and lines[-2].rindex("┬") == row.index("●")


def test_a_run_that_leaves_gets_an_arrow_where_it_left():
    axes = Axes(40, 12, Scale(0, 10), Scale(0, 1), DARK)
    top_row = str(CurveChart(axes, [Curve(0, np.array([0.5] * 6 + [1e300, np.inf]))]).draw(7)).splitlines()[1]
    assert top_row.index("↑") == axes.left + axes.width // 2


def test_thinning_keeps_the_peaks_and_the_ends():
    values = np.zeros(100_003)
    values[[777, 100_001]] = 5, -5
    kept = thinned(values, 500)
    assert len(kept) <= 504 and {0, 777, 100_001, 100_002} <= set(kept)


def test_thinning_keeps_a_gap_and_the_peaks_beside_it():
    values = np.zeros(100_000)
    values[[5000, 5001, 5002]] = 5, np.nan, -5
    assert {5000, 5001, 5002} <= set(thinned(values, 500))


def test_differences_turn_one_picture_into_the_next():
    rng = np.random.default_rng(0)
    screen = pyte.Screen(30, 6)
    shown = Cells.blank(30, 6, PLAIN)
    stream = pyte.Stream(screen)
    for _ in range(40):
        cells = Cells.blank(30, 6, LIGHT)
        for row in range(6):
            text = rng.choice(["loss", "学習率 x", "⣿⠁", "\x1b[2Jé"])
            cells.write(int(rng.integers(28)), row, str(text), int(rng.choice([0x102030, 0xFFEE00 | BOLD])))
        stream.feed(difference(shown, cells, ColorSystem.TRUECOLOR))
        shown = cells
        assert "\n".join("".join(screen.buffer[y][x].data for x in range(30)) for y in range(6)) == str(cells)
        seen = [(screen.buffer[0][x].fg, screen.buffer[0][x].bold) for x in range(30)]
        assert seen == [(f"{fg & 0xFFFFFF:06x}", bool(fg & BOLD)) for fg in cells.fg[0].tolist()]
    assert difference(shown, shown, ColorSystem.TRUECOLOR) == ""


def test_a_difference_lands_at_its_origin():
    before = Cells.blank(6, 2, DARK)
    after = before.copy()
    after.write(1, 1, "loss", DARK.text)
    screen = pyte.Screen(12, 5)
    pyte.Stream(screen).feed(difference(before, after, ColorSystem.TRUECOLOR, origin=(4, 2)))
    assert [line.rstrip() for line in screen.display] == ["", "", "", "     loss", ""]


@pytest.mark.parametrize(("width", "labels"), [(30, 2), (70, 4)])
def test_a_contour_key_shows_both_its_ends(width, labels):
    line = Cells.blank(width, 1, DARK)
    draw_contour_key(line, "plane", np.geomspace(0.00079, 2.1, 400), DARK)
    _, *numbers = str(line).split()
    assert (numbers[0], numbers[-1], len(numbers)) == ("0.00079", "2.1", labels)


def test_a_group_that_lacks_a_run_leaves_its_row_empty():
    cells = Cells.blank(40, 3, DARK)
    draw_bars(cells, {"first": [Bar(0, 1.0), Bar(1, 2.0)], "second": [Bar(1, 3.0)]}, 3.0, DARK)
    assert [re.findall(r"[●■\d]", line) for line in str(cells).splitlines()[1:]] == [["●", "1"], ["■", "2", "3"]]
