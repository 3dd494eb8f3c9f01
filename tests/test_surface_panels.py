"""What the panels show of runs on a surface, read from the cells and held to closed forms or to torch."""

import numpy as np
import pytest
import torch

from optiviz.charts.palette import DARK
from optiviz.player.view import Angles
from tests.oracles import descent, top_curvature
from tests.reading import (
    COLOURS,
    MARKERS,
    Chart,
    Ruler,
    bar_values,
    drawn,
    frames,
    half_cells,
    inside_of,
    numbers_after,
    places_of,
    printed,
    session_at,
    tint,
)

LAST = 12
CURSOR = 7
STEPS = np.arange(LAST + 1)
SO_FAR = STEPS[: CURSOR + 1]
START = [8.0, 3.0]
CURVATURES = np.array([2, 20])
RUNS = ["sgd lr=0.09", "momentum lr=0.01 beta=0.7"]
BOWL = {"surface": {"formula": "x^2 + 10y^2", "start": START, "view": [[-3, 9], [-4, 5]]}, "steps": LAST}


def bowl(x, y):
    return x**2 + 10 * y**2


def plain_descent(lr, steps=STEPS):
    return np.array(START)[:, None] * (1 - lr * CURVATURES[:, None]) ** steps


@pytest.fixture(scope="module")
def paths():
    return [plain_descent(0.09), descent(bowl, START, LAST, lr=0.01, momentum=0.7)]


@pytest.fixture
def session():
    return session_at(CURSOR, BOWL, runs=RUNS)


def assert_curve(chart, run, values):
    assert chart.mark(MARKERS[run]) == chart.about(CURSOR, values[CURSOR])
    chart.assert_lines(COLOURS[run], (SO_FAR, values[SO_FAR]))


def test_paths_in_two_dimensions(session, paths):
    chart = Chart(drawn(session, "paths"))
    assert chart.mark("◎") == chart.about(*START)
    assert chart.mark("✕") == chart.about(0, 0)
    for run, path in enumerate(paths):
        assert chart.mark(MARKERS[run]) == chart.about(*path[:, CURSOR])
        chart.assert_lines(COLOURS[run], path[:, SO_FAR])


def test_each_pane_has_its_own_run(session, paths):
    maps = [Chart(pane) for pane in frames(drawn(session, "paths", is_split=True))]
    losses = [Chart(pane, is_log=True) for pane in frames(drawn(session, "loss", is_split=True))]
    for run, path in enumerate(paths):
        assert MARKERS[run] in maps[run].title
        assert maps[run].marks(MARKERS) == [maps[run].about(*path[:, CURSOR])]
        assert_curve(losses[run], run, bowl(*path))


def test_after_an_edit_the_old_run_stays_as_a_ghost():
    session = session_at(CURSOR, BOWL, runs=["sgd lr=0.01"])
    session.edit(lambda raw: raw["run"][0].update(lr=0.09))
    while session.work(seconds=0.01):
        pass
    old = plain_descent(0.01)
    Chart(drawn(session, "paths")).assert_lines(DARK.muted, old)
    chart = Chart(drawn(session, "loss"))
    chart.assert_lines(DARK.frame, (STEPS, bowl(*old)))
    assert_curve(chart, 0, bowl(*plain_descent(0.09)))


def test_higher_ground_is_lighter(session):
    chart = Chart(drawn(session, "paths"))
    ground = half_cells(chart.inside)
    heights = np.sqrt(bowl(*chart.grid()))
    shades = sorted(set(ground[ground >= 0].tolist()), key=lambda shade: tint(shade).sum())
    bands = [heights[ground == shade] for shade in shades]
    assert len(bands) > 5
    assert [band.max() for band in bands[:-1]] == pytest.approx([band.min() for band in bands[1:]], abs=0.5)


def test_a_path_in_one_dimension_rides_the_curve():
    def well(x):
        return (x**2 - 1) ** 2 + 0.3 * x

    content = {"surface": {"formula": "(x^2 - 1)^2 + 0.3x", "start": [1.6], "view": [[-1.5, 1.7]]}, "steps": LAST}
    chart = Chart(drawn(session_at(2, content, runs=["momentum lr=0.04 beta=0.8"]), "paths"))
    (x,) = descent(well, [1.6], 2, lr=0.04, momentum=0.8)
    lowest, _, other = np.sort(np.roots([4, 0, -4, 0.3]))
    everywhere = np.linspace(-1.5, 1.7, 40)
    assert chart.mark("●") == chart.about(x[-1], well(x[-1]))
    assert chart.mark("✕") == chart.about(lowest, well(lowest))
    assert chart.mark("·") == chart.about(other, well(other))
    chart.assert_lines(COLOURS[0], (x, well(x)))
    chart.assert_lines(DARK.muted, (everywhere, well(everywhere)))
    across, up = chart.grid()
    is_shaded = chart.inside.bg.repeat(2, axis=0) != DARK.background
    assert np.mean(is_shaded == (up < well(across))) > 0.97


def test_from_straight_above_the_third_dimension_is_a_turned_map(session, paths):
    """There are no ticks, so the minimum and the start serve as a ruler."""

    def turned(x, y):
        on_a_square = x / 12 + 1j * y / 9
        return on_a_square * np.exp(1j * np.radians(20))

    session.view.angles = Angles(turn=20, tilt=90)
    inside = inside_of(drawn(session, "paths"))
    landmarks = np.array([turned(0, 0), turned(*START)])
    columns, rows = np.concatenate([places_of("✕", inside), places_of("◎", inside)]).T
    across = Ruler(landmarks.real, columns)
    up = Ruler(landmarks.imag, rows)
    assert columns[1] > columns[0] and rows[1] < rows[0]
    for run, path in enumerate(paths):
        ((column, row),) = places_of(MARKERS[run], inside)
        expected = turned(*path[:, CURSOR])
        assert across.value(column) == across.about(expected.real)
        assert up.value(row) == up.about(expected.imag)


def test_from_the_side_a_higher_loss_is_higher_up(session, paths):
    session.view.angles = Angles(turn=0, tilt=0)
    steps = range(1, 9)
    rows = []
    for step in steps:
        session.seek(step)
        ((_, row),) = places_of("■", inside_of(drawn(session, "paths")))
        rows.append(row)
    losses = bowl(*paths[1][:, steps])
    assert np.corrcoef(losses, rows)[0, 1] < -0.98


@pytest.mark.parametrize("is_log", [True, False])
def test_loss(session, paths, is_log):
    session.view.log_loss = is_log
    chart = Chart(drawn(session, "loss"))
    assert chart.y.is_log == is_log
    for run, path in enumerate(paths):
        assert_curve(chart, run, bowl(*path))


def test_negative_losses_on_a_log_axis_are_measured_from_the_lowest(paths):
    session = session_at(CURSOR, BOWL, formula="x^2 + 10y^2 - 50", start=START, runs=RUNS)
    losses = np.array([bowl(*path) - 50 for path in paths])
    assert_curve(Chart(drawn(session, "loss")), 1, losses[1])

    session.view.log_loss = True
    chart = Chart(drawn(session, "loss"))
    assert chart.y.is_log
    assert numbers_after("Loss − (", chart.title) == [printed(losses.min())]
    for run, values in enumerate(losses):
        assert_curve(chart, run, values - losses.min())


def test_gradient_norm(session, paths):
    chart = Chart(drawn(session, "gradient"))
    for run, path in enumerate(paths):
        assert_curve(chart, run, np.linalg.norm(CURVATURES[:, None] * path, axis=0))


def test_weight_norm_as_curves_and_as_bars(session, paths):
    norms = np.linalg.norm(paths, axis=1)
    chart = Chart(drawn(session, "norm-curve"))
    for run, values in enumerate(norms):
        assert_curve(chart, run, values)
    assert bar_values(drawn(session, "norms")) == printed({"●": norms[0, CURSOR], "■": norms[1, CURSOR]})


def test_the_rate_is_the_one_that_each_step_used():
    runs = ["sgd lr=0.08 schedule=cosine", "sgd lr=0.01 @4 lr=0.06"]
    chart = Chart(drawn(session_at(CURSOR, BOWL, runs=runs), "rate"))
    steps = SO_FAR[1:]
    cosine = 0.04 * (1 + np.cos(np.pi * (steps - 1) / LAST))
    assert chart.mark("●") == chart.about(CURSOR, cosine[-1])
    chart.assert_lines(COLOURS[0], (steps, cosine))
    chart.assert_lines(COLOURS[1], (steps, np.where(steps <= 4, 0.01, 0.06)))


def test_distance_is_from_the_first_run(paths):
    chart = Chart(drawn(session_at(CURSOR, BOWL, runs=[*RUNS, "sgd lr=0.004"]), "difference"))
    assert not chart.marks("●")
    for run, path in [(1, paths[1]), (2, plain_descent(0.004))]:
        assert chart.mark(MARKERS[run]) == chart.about(CURSOR, np.linalg.norm((path - paths[0])[:, CURSOR]))


def test_distance_is_from_where_the_first_run_ended():
    runs = ["sgd lr=0.05", "sgd lr=0.004"]
    chart = Chart(drawn(session_at(CURSOR, BOWL | {"stop": {"gradient_below": 13}}, runs=runs), "difference"))
    ends_at = np.argmax(np.linalg.norm(CURVATURES[:, None] * plain_descent(0.05), axis=0) < 13)
    apart = plain_descent(0.004, CURSOR) - plain_descent(0.05, ends_at)
    assert 0 < ends_at < CURSOR
    assert chart.mark("■") == chart.about(CURSOR, np.linalg.norm(apart))


@pytest.mark.parametrize(
    ("spec", "settings", "limit", "key"),
    [
        ("sgd lr=0.04", {"lr": 0.04}, 2 / 0.04, " dotted: 2/lr"),
        ("sgd lr=0.04 l2=2", {"lr": 0.04, "weight_decay": 2}, 2 / 0.04, "with decay; dotted: 2/lr"),
        ("sgd lr=0.04 weight_decay=2", {"lr": 0.04, "weight_decay": 2}, 2 / 0.04, "with decay; dotted: 2/lr"),
        ("momentum lr=0.05 beta=0.3", {"lr": 0.05, "momentum": 0.3}, 2 * 1.3 / 0.05, "dotted: stability limit"),
    ],
)
def test_sharpness_and_its_limit(spec, settings, limit, key):
    def quartic(x, y):
        return x**4 / 4 + x * y + y**2

    content = {"surface": {"formula": "x^4/4 + xy + y^2", "start": [3, 1]}, "steps": LAST}
    chart = Chart(drawn(session_at(CURSOR, content, runs=[spec]), "sharpness"))
    path = descent(quartic, [3, 1], LAST, **settings)
    curvatures = np.array([top_curvature(lambda point: quartic(*point), position) for position in path.T])
    assert_curve(chart, 0, curvatures + settings.get("weight_decay", 0))
    chart.assert_lines(DARK.muted, ([0, LAST], [limit, limit]))
    assert key in chart.title


def test_under_a_schedule_the_limit_is_that_of_the_next_update():
    chart = Chart(drawn(session_at(CURSOR, BOWL, runs=["sgd lr=0.08 @4 lr=0.05"]), "sharpness"))
    assert chart.mark("●") == chart.about(CURSOR, CURVATURES.max())
    chart.assert_lines(DARK.muted, (STEPS, np.where(STEPS < 4, 2 / 0.08, 2 / 0.05)))


CLIPPED = "momentum lr=0.05 beta=0.6 l2=4 clip=20"


def clipped_step(step):
    """The rows of the inspector's table for CLIPPED, and the share of the gradient that clipping left."""
    position = np.array(START)
    velocity = np.zeros(2)
    for _ in range(step):
        gradient = CURVATURES * position
        penalised = gradient + 4 * position
        share = min(1, 20 / np.linalg.norm(penalised))
        rows = {
            "w before": position,
            "gradient": gradient,
            "g given": share * penalised,
            "gradient's pull": -0.05 * share * gradient,
            "momentum's pull": 0.6 * velocity,
            "decay's pull": -0.05 * share * 4 * position,
        }
        velocity = 0.6 * velocity - 0.05 * share * penalised
        position = position + velocity
    return rows | {"state v": velocity, "step": velocity, "w after": position}, share


def test_the_inspector_on_a_clipped_step():
    session = session_at(3, BOWL, runs=["sgd", CLIPPED])
    session.focus = 1
    cells = drawn(session, "inspector")
    rows, share = clipped_step(3)
    assert numbers_after("step 3, rate used", cells) == [0.05]
    assert numbers_after("gradient clipped to", cells) == [printed(share, 3)]
    for label, values in rows.items():
        assert numbers_after(f"│{label}  ", cells) == printed(values), label


def test_the_inspector_measures_the_rate_of_an_optimizer_that_has_no_equations():
    cells = drawn(session_at(3, BOWL, runs=["torch.optim.Adagrad lr=0.5"]), "inspector")
    path = descent(bowl, START, 3, torch.optim.Adagrad, lr=0.5)
    squares = ((CURVATURES[:, None] * path[:, :3]) ** 2).sum(axis=1)
    assert numbers_after("│state sum", cells) == printed(squares)
    assert numbers_after("│effective rate", cells) == printed(0.5 / np.sqrt(squares))
    assert numbers_after("│w after", cells) == printed(path[:, 3])


def test_each_arrow_ends_where_its_part_of_the_step_leads():
    session = session_at(3, BOWL, runs=[CLIPPED])
    session.view.panels.append("inspector")
    chart = Chart(drawn(session, "paths"))
    (stretch,) = numbers_after("×", chart.title)
    rows, _ = clipped_step(3)
    for label in ("gradient's pull", "momentum's pull", "decay's pull", "step"):
        tip = places_of(label[0], chart.inside) - [1, 0]  # the letter follows the arrowhead
        expected = chart.places(*(rows["w before"] + stretch * rows[label]))
        assert tip == pytest.approx(expected, abs=1.1), label
    chart.assert_lines(DARK.text, np.column_stack([rows["w before"], rows["w before"] + stretch * rows["step"]]))
    assert "↙s" in str(chart.inside)


def test_in_one_dimension_the_arrows_point_left_or_right():
    content = {"surface": {"formula": "x^2", "start": [2], "view": [[-3, 3]]}, "steps": LAST}
    session = session_at(3, content, runs=["momentum lr=0.3 beta=0.9"])
    session.view.panels.append("inspector")
    chart = Chart(drawn(session, "paths"))
    (x,) = descent(torch.square, [2], 3, lr=0.3, momentum=0.9)
    assert "×" not in chart.title
    assert chart.mark("→")[0] == chart.x.about(x[2] - 0.3 * 2 * x[2])
    assert sorted(tip for tip, _ in chart.marks("←")) == [
        chart.x.about(x[2] + 0.9 * (x[2] - x[1])),
        chart.x.about(x[3]),
    ]


@pytest.mark.parametrize("steps", [1000, 20_000])
def test_a_thinned_curves_head_is_at_the_true_loss(steps):
    content = BOWL | {"steps": steps, "loss_axis": "linear"}
    losses = bowl(*descent(bowl, START, 60, lr=0.01, momentum=0.99))
    for cursor in range(41, 60, 3):
        chart = Chart(drawn(session_at(cursor, content, runs=["momentum lr=0.01 beta=0.99"]), "loss"))
        assert chart.mark(MARKERS[0]) == chart.about(cursor, losses[cursor])
