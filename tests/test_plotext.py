"""Lines and bars: that plotext draws them, that they are where geometry says, and that history does not matter."""

import math
from itertools import pairwise
from unittest.mock import patch

import numpy as np
import plotext
import pytest
from scipy.spatial import KDTree

from optiviz.charts.axes import Axes
from optiviz.charts.bars import Bar, draw_bars, draw_columns
from optiviz.charts.cells import Cells
from optiviz.charts.curves import Curve, CurveChart
from optiviz.charts.palette import DARK, MARKERS, PLAIN, REVERSE
from optiviz.charts.paths import Path, PathChart, mark_head
from optiviz.charts.plotter import draw_lines
from optiviz.charts.scales import Scale
from optiviz.charts.segments import Segments
from optiviz.charts.trail import shares_of
from tests.drawing import clear_drawing_caches, plotext_disabled

pytestmark = pytest.mark.filterwarnings("error")

WIDTH = 50
HEIGHT = 14
UNIT = Scale(0, 1)
SEEDS = range(6)
# From the Unicode standard: the column and row of braille's dots 1 to 8.
DOT_PLACES = [(0, 0), (0, 1), (0, 2), (1, 0), (1, 1), (1, 2), (0, 3), (1, 3)]
# In dots. A segment's ends move to the middle of their dots, and so does each point along it.
NEAR = 1.25
NEAR_AFTER_THINNING = 2.0


def lit_dots(cells):
    """The middle of each lit dot, as (x, y) in dots from the top left."""
    dots = []
    for (row, column), glyph in np.ndenumerate(cells.glyph):
        if 0x2800 <= glyph <= 0x28FF:
            places = [place for bit, place in enumerate(DOT_PLACES) if glyph >> bit & 1]
            dots += [(2 * column + x + 0.5, 4 * row + y + 0.5) for x, y in places]
    return np.reshape(dots, (-1, 2))


def true_line(cells, across, up):
    """Points a tenth of a dot apart along the line, wherever it is in view."""
    size = np.array([2 * cells.width, 4 * cells.height])
    corners = np.column_stack([across, 1 - np.asarray(up)]) * size
    points = [corners]
    for start, end in pairwise(corners):
        if np.isfinite([start, end]).all():
            points.append(np.linspace(start, end, 2 + int(10 * math.dist(start, end))))
    points = np.concatenate(points)
    return points[((points >= 0) & (points <= size)).all(axis=1)]


def farthest(points, others):
    """How far any of the points is from the nearest of the others."""
    if not len(points):
        return 0
    return KDTree(others).query(points)[0].max() if len(others) else math.inf


def uncovered(cells, points):
    """Those that no marker hides."""
    is_plain = (cells.glyph == ord(" ")) | (cells.glyph >> 8 == 0x28)
    columns, rows = (points // [2, 4]).clip(0, [cells.width - 1, cells.height - 1]).astype(int).T
    hidden = np.argwhere(~is_plain)
    is_by_a_marker = (abs(rows[:, None] - hidden[:, 0]) <= 1) & (abs(columns[:, None] - hidden[:, 1]) <= 1)
    return points[~is_by_a_marker.any(axis=1)]


def assert_shows(cells, across, up):
    line = true_line(cells, across, up)
    assert farthest(lit_dots(cells), line) <= NEAR
    assert farthest(uncovered(cells, line), lit_dots(cells)) <= NEAR_AFTER_THINNING


def wandering(seed, length):
    """Small steps, leaps, pauses and gaps, in view and out of it."""
    rng = np.random.default_rng(seed)
    sizes = rng.choice([0, 0.002, 0.02, 0.4], length, p=[0.2, 0.45, 0.3, 0.05])
    points = 0.5 + 0.7 * np.sin(np.cumsum(rng.normal(0, sizes, (2, length)), axis=1))
    points[:, rng.random(length) < 0.02] = np.nan
    return points


def path_through(points, style=0, length=None):
    return Path(style, shares_of(*points), points.shape[1] if length is None else length, DARK.run(style))


def drawn_paths(chart, paths, cursor, **options):
    """The picture once it is complete."""
    while True:
        cells = Cells.blank(WIDTH, HEIGHT, DARK)
        if chart.draw(cells, paths, cursor, **options):
            return cells


def sparse_curve(seed, style=0, length=90):
    rng = np.random.default_rng(seed)
    steps = np.cumsum(rng.choice([1, 2, 3, 60], length, p=[0.4, 0.3, 0.2, 0.1]))
    _, values = wandering(seed, length)
    return Curve(style, values + rng.normal(0, 0.1, length), steps)


def curve_axes(last):
    return Axes(WIDTH, HEIGHT, Scale(0, last, is_whole=True), UNIT, DARK)


def one_bar(bar, width=41, palette=DARK):
    """Against a top of 10. At this width a bar has 30 cells, between its marker and its value."""
    cells = Cells.blank(width, 1, palette)
    draw_bars(cells, {"total": [bar]}, 10, palette)
    return cells


def every_kind_of_chart():
    axes = curve_axes(100)
    curves = [Curve(0, np.linspace(0, 1, 100)), Curve(1, np.full(100, 0.7), dashed=True), Curve(None, np.ones(100) / 4)]
    line = axes.base.copy()
    axes.line(axes.inside(line), [0, 100], [0, 1], DARK.text)
    columns = Cells.blank(3, 2, DARK)
    draw_columns(columns, [0.2, 1, 0.5], DARK.text)
    path = path_through(wandering(0, 200))
    return {
        "curves": CurveChart(axes, curves).draw(60, show_future=True),
        "paths": drawn_paths(PathChart(DARK), [path], 90, ghosts=[path._replace(key="old")], show_future=True),
        "line": line,
        "bar": one_bar(Bar(0, 5.2)),
        "bar with a range": one_bar(Bar(0, 5, (2, 9)), width=70),
        "small bar": one_bar(Bar(0, 9), width=12),
        "columns": columns,
    }


def has_data(cells):
    is_block = (cells.glyph >= ord("▀")) & (cells.glyph <= ord("▟"))
    return bool(len(lit_dots(cells)) or is_block.any() or (cells.bg != DARK.background).any())


def test_lines_and_bars_vanish_without_plotext():
    assert [name for name, cells in every_kind_of_chart().items() if not has_data(cells)] == []
    with plotext_disabled():
        assert [name for name, cells in every_kind_of_chart().items() if has_data(cells)] == []


def test_plotext_is_given_the_ends_of_a_segment_and_joins_them():
    with patch.object(plotext.figure, "draw", wraps=plotext.figure.draw) as draw:
        cells = drawn_paths(PathChart(DARK), [path_through(np.array([[0, 1], [0.1, 0.8]]))], 1)
    (signal,) = draw.call_args.args
    assert signal.length() <= 3
    assert len(lit_dots(cells)) == 2 * WIDTH


@pytest.mark.parametrize("seed", SEEDS)
def test_a_path_is_its_line_as_far_as_the_cursor(seed):
    points = wandering(seed, 300)
    chart = PathChart(DARK)
    for cursor in (0, 1, 170, 15, 16, 299, 63, 1000):
        assert_shows(drawn_paths(chart, [path_through(points)], cursor), *points[:, : cursor + 1])


@pytest.mark.parametrize("seed", SEEDS)
def test_a_path_looks_the_same_however_it_was_reached(seed):
    rng = np.random.default_rng(seed)
    histories = [wandering([seed, style], 9000) for style in range(3)]
    chart = PathChart(DARK)
    for length in [*np.sort(rng.integers(1, 9000, 6)).tolist(), 9000]:
        paths = [path_through(points, style, length) for style, points in enumerate(histories)]
        for cursor in rng.integers(0, length, 3).tolist():
            some = paths[rng.integers(2) :]
            chart.draw(Cells.blank(WIDTH, HEIGHT, DARK), some, cursor, show_future=rng.random() < 0.5, seconds=0)
        cursor = int(rng.integers(length))
        expected = Cells.blank(WIDTH, HEIGHT, DARK)
        for style, points in enumerate(histories):
            assert PathChart(DARK).draw(expected, [path_through(points[:, : cursor + 1], style)], cursor)
        np.testing.assert_array_equal(drawn_paths(chart, paths, cursor, seconds=0).data, expected.data)


def test_playing_and_scrubbing_back_show_the_same_path():
    paths = [path_through(wandering(1, 80))]
    chart = PathChart(DARK)
    forwards = [str(drawn_paths(chart, paths, cursor)) for cursor in range(80)]
    backwards = [str(drawn_paths(chart, paths, cursor)) for cursor in reversed(range(80))]
    assert forwards == backwards[::-1]


def test_a_long_segment_gets_the_same_dots_alone_and_among_others():
    """Lines share plotext's canvas, so this fails if we misjudge how it scales its axes."""
    ends = np.random.default_rng(0).integers(0, [[600], [100]], (100, 2, 2))
    lines = [Segments(points[:, :1], points[:, 1:], np.array([1])) for points in ends]
    for line, among_others in zip(lines, draw_lines(lines)):
        (alone,) = draw_lines([line])
        np.testing.assert_array_equal(among_others.patterns, alone.patterns)


def test_a_path_with_sparse_steps_waits_at_its_latest_point():
    points = np.array([[0.1, 0.5, 0.9], [0.1, 0.8, 0.3]])
    path = path_through(points)._replace(steps=np.array([10, 20, 300]))
    for cursor, reached in ((9, 0), (10, 1), (299, 2), (300, 3)):
        assert_shows(drawn_paths(PathChart(DARK), [path], cursor), *points[:, :reached])


def test_ghosts_and_futures_are_whole_and_lie_beneath():
    level = np.array([np.linspace(0.01, 0.99, 11), np.full(11, 0.55)])
    ghost = Path("old", shares_of(level[0], level[1] - 0.3), 11, DARK.muted)
    cells = drawn_paths(PathChart(DARK), [path_through(level)], 5, ghosts=[ghost], show_future=True)
    own_row, ghost_row = np.flatnonzero((cells.glyph != ord(" ")).all(axis=1))
    assert set(cells.fg[ghost_row]) == {DARK.muted}
    assert set(cells.fg[own_row, :25]) == {DARK.run(0)}
    assert set(cells.fg[own_row, 26:]) == {DARK.faded(DARK.run(0), 0.6)}


@pytest.mark.parametrize("seed", SEEDS)
def test_a_path_reaches_its_head(seed):
    points = np.random.default_rng(seed).beta(2, 2, (2, 5000))
    path = path_through(points)
    chart = PathChart(DARK)
    for cursor in (0, 3, 40, 4999):
        cells = drawn_paths(chart, [path], cursor)
        head = true_line(cells, *points[:, [cursor]])
        assert farthest(head, lit_dots(cells)) <= NEAR_AFTER_THINNING
        mark_head(cells, path, cursor, "●")
        assert np.argwhere(cells.glyph == ord("●")).tolist() == (head // [2, 4])[:, ::-1].tolist()


def test_a_wild_path_fills_in_over_frames_and_costs_no_more_than_its_dots():
    paths = [path_through(np.random.default_rng(0).random((2, 100_000)))]
    chart = PathChart(DARK)
    dot_count = 8 * WIDTH * HEIGHT
    with patch.object(plotext.figure, "draw", wraps=plotext.figure.draw) as draw:
        assert not chart.draw(Cells.blank(WIDTH, HEIGHT, DARK), paths, 100_000, seconds=0)
        cells = drawn_paths(chart, paths, 100_000, seconds=0)
    assert sum(call.args[0].length() for call in draw.call_args_list) <= 2 * dot_count
    assert len(lit_dots(cells)) > 0.99 * dot_count


def test_a_tangle_on_a_large_picture_is_thinned_alike_however_it_arrives():
    points = np.random.default_rng(0).uniform(0.3, 0.7, (2, 30_000))
    at_once = Cells.blank(240, 60, DARK)
    PathChart(DARK).draw(at_once, [path_through(points)], 30_000)
    chart = PathChart(DARK)
    for length in (1, 700, 2345, 2346, 11_111, 30_000):
        streamed = Cells.blank(240, 60, DARK)
        chart.draw(streamed, [path_through(points, length=length)], length)
    np.testing.assert_array_equal(streamed.data, at_once.data)


@pytest.mark.parametrize("far", [1e12, 1e300, np.inf])
def test_a_line_between_far_points_crosses_where_it_should(far):
    cells = drawn_paths(PathChart(DARK), [path_through(np.array([[0.705, 0.705], [-far, far]]))], 1)
    assert_shows(cells, [0.705, 0.705], [0, 1])


@pytest.mark.parametrize("seed", SEEDS)
def test_a_curve_is_its_line_as_far_as_the_cursor(seed):
    curve = sparse_curve(seed)
    last = int(curve.steps[-1])
    axes = curve_axes(last)
    chart = CurveChart(axes, [curve])
    for cursor in [0, *curve.steps[::2], *(curve.steps[::7] - 1), last]:
        reached = curve.steps <= cursor
        assert_shows(axes.inside(chart.draw(cursor)), curve.steps[reached] / last, curve.values[reached])


def test_a_spike_in_the_heads_column_does_not_show_early():
    values = np.array([0.1, 0.1, 0.9, 0.1, 0.1])
    steps = np.array([0, 5000, 5001, 5002, 10_000])
    axes = curve_axes(10_000)
    chart = CurveChart(axes, [Curve(0, values, steps)])
    for reached in range(1, 6):
        assert_shows(axes.inside(chart.draw(steps[reached - 1])), steps[:reached] / 10_000, values[:reached])


def test_a_long_curve_keeps_its_spike_and_its_head_keeps_up():
    values = np.full(1_000_000, 0.2)
    values[300_000] = 0.9
    axes = curve_axes(1_000_000)
    inside = axes.inside(CurveChart(axes, [Curve(0, values)]).draw(500_000))
    corners = true_line(inside, [0, 0.3, 0.3, 0.3, 0.5], [0.2, 0.2, 0.9, 0.2, 0.2])
    assert farthest(lit_dots(inside), corners) <= NEAR_AFTER_THINNING
    assert farthest(uncovered(inside, corners), lit_dots(inside)) <= NEAR_AFTER_THINNING
    ((_, column),) = np.argwhere(inside.glyph == ord("●"))
    assert 0 <= inside.width / 2 - column <= 1.5


@pytest.mark.parametrize(
    ("values", "dots", "glyphs"),
    [([], 0, ""), ([0.5], 0, "●"), ([np.nan] * 3, 0, ""), ([0.2, np.nan, 0.5, np.nan, 0.8], 2, "●")],
)
def test_a_curve_with_nothing_to_join(values, dots, glyphs):
    axes = curve_axes(5)
    inside = axes.inside(CurveChart(axes, [Curve(0, np.array(values))]).draw(5))
    assert len(lit_dots(inside)) == dots
    assert "".join(glyph for glyph in str(inside) if glyph in MARKERS) == glyphs


@pytest.mark.parametrize(("x", "y"), [([0, 1], [0.5, 0.5]), ([0.5, 0.5], [0, 1]), ([0, 1], [0, 1])])
def test_a_dashed_line_has_a_third_of_the_dots(x, y):
    axes = curve_axes(1)
    solid = Cells.blank(axes.width, axes.height, DARK)
    dashed = solid.copy()
    axes.line(solid, x, y, DARK.text)
    axes.line(dashed, x, y, DARK.text, dashed=True)
    assert_shows(solid, x, y)
    assert farthest(lit_dots(dashed), lit_dots(solid)) == 0
    assert farthest(lit_dots(solid), lit_dots(dashed)) <= 3
    assert len(lit_dots(dashed)) == pytest.approx(len(lit_dots(solid)) / 3, abs=1)


def streamed_curves(seed, length):
    """Two runs, of which the second ends early and so stops changing."""
    growing = sparse_curve(seed, length=600)
    ended = sparse_curve(seed + 100, style=1)
    ended.dashed = True
    return [Curve(0, growing.values[:length], growing.steps[:length]), ended]


@pytest.mark.parametrize("seed", SEEDS)
def test_curves_look_the_same_however_they_were_reached(seed):
    rng = np.random.default_rng(seed)
    axes = curve_axes(4000)
    chart = None
    for length in [*np.sort(rng.integers(0, 600, 8)), 600]:
        chart = CurveChart(axes, streamed_curves(seed, length), chart)
        for _ in range(rng.integers(4)):
            chart.draw(rng.integers(4000), show_future=rng.random() < 0.5, seconds=0)
    while not chart.is_complete:
        chart.draw(rng.integers(4000), seconds=0)
    for cursor in rng.integers(0, 4000, 5):
        clear_drawing_caches()
        expected = CurveChart(axes, streamed_curves(seed, 600)).draw(cursor)
        np.testing.assert_array_equal(chart.draw(cursor, seconds=0).data, expected.data)


def test_an_unchanged_curve_is_not_drawn_again():
    first = CurveChart(curve_axes(4000), streamed_curves(0, 300))
    expected = first.draw(2000)
    with patch.object(plotext.figure, "draw") as draw:
        rebuilt = CurveChart(curve_axes(4000), streamed_curves(0, 300)).draw(2000)
    assert not draw.called
    assert str(rebuilt) == str(expected)


def test_a_changed_curve_is_drawn_again():
    axes = curve_axes(1)
    charts = {end: CurveChart(axes, [Curve(0, np.array([0.5, end]))]) for end in (0.1, 0.9)}
    for end, chart in charts.items():
        assert_shows(axes.inside(chart.draw(1)), [0, 1], [0.5, end])


def test_the_previous_chart_stands_in_until_the_next_is_complete():
    axes = curve_axes(4000)
    previous = CurveChart(axes, [sparse_curve(0)])
    old_picture = str(previous.draw(4000))
    chart = CurveChart(axes, [sparse_curve(seed, seed) for seed in range(1, 5)], previous)
    pictures = []
    while not chart.is_complete:
        pictures.append(str(chart.draw(4000, seconds=0)))
    assert set(pictures[:-1]) == {old_picture}
    assert pictures[-1] != old_picture


def test_charts_that_come_faster_than_they_are_drawn_still_get_shown():
    axes = curve_axes(4000)
    chart = CurveChart(axes, [])
    blank = str(chart.draw(4000))
    for length in range(300, 330):
        chart = CurveChart(axes, streamed_curves(0, length), chart)
        picture = str(chart.draw(4000, seconds=0))
    assert picture != blank


def test_charts_that_were_never_started_are_passed_over():
    axes = curve_axes(4000)
    chart = None
    for length in range(300, 330):
        chart = CurveChart(axes, streamed_curves(0, length), chart)
    frames = 0
    while not chart.is_complete:
        chart.draw(4000, seconds=0)
        frames += 1
    assert frames < 30


def test_a_bars_length_is_its_value_to_a_quarter_of_a_cell():
    for value in np.linspace(0.1, 10, 200):
        text = str(one_bar(Bar(0, value)))
        assert text.count("█") + text.count("▌") / 2 == pytest.approx(3 * value, abs=0.25)


@pytest.mark.parametrize(
    ("bar", "expected"),
    [
        (Bar(0, 2.5), "● █████▌ 2.5"),
        (Bar(0, 1e-9), "● ⡇ 1e-9"),
        (Bar(0, 0), "●  0"),
        (Bar(0, np.nan), "●  nan"),
        (Bar(0, np.inf), "● █████████████████████→ inf"),
    ],
)
def test_a_bar_has_its_value_beside_it(bar, expected):
    assert str(one_bar(bar, width=33)).rstrip() == expected


def test_a_bar_shows_its_range_over_seeds():
    assert str(one_bar(Bar(0, 5, (2, 9)), width=47)).rstrip() == "● ████▒▒▒▒▒▒░░░░░░░░ 5 (2 to 9)"


def test_a_small_bar_runs_behind_its_value():
    assert str(one_bar(Bar(0, 7.5), width=12)) == "● 7.5████▌  "
    is_shaded = one_bar(Bar(0, 2.04), width=12).bg[0] != DARK.background
    is_reversed = one_bar(Bar(0, 2.04), width=12, palette=PLAIN).fg[0] & REVERSE
    assert np.flatnonzero(is_shaded).tolist() == np.flatnonzero(is_reversed).tolist() == [2, 3]


def test_a_tall_columns_height_is_its_value_to_half_a_cell():
    cells = Cells.blank(5, 4, DARK)
    draw_columns(cells, [0, 1e-6, 0.5, 0.6, 1], DARK.text)
    assert str(cells).splitlines() == ["    █", "   ▄█", "  ███", " ▄███"]


def test_a_short_columns_height_is_its_value_to_a_dot():
    heights = [0, 1e-6, *np.linspace(0.05, 1, 30)]
    cells = Cells.blank(len(heights), 3, DARK)
    draw_columns(cells, heights, DARK.text)
    x, y = lit_dots(cells).T
    for column, height in enumerate(heights):
        levels = 12 - y[x // 2 == column]
        assert sorted(levels) == np.repeat(np.arange(math.ceil(12 * height)) + 0.5, 2).tolist()
