"""The list of runs, the timeline and its events, read from the cells and held to closed forms."""

import numpy as np
import pytest

from optiviz.analysis.events import Breakpoint
from optiviz.charts.cells import Cells
from optiviz.charts.palette import DARK
from optiviz.record.series import Series
from optiviz.tui.chrome.timeline import draw_timeline, step_at
from tests.reading import printed, run_list, session_at

STEPS = np.arange(101)
CURSOR = 60
START = np.array([8, 3])
CURVATURES = np.array([2, 20])
ENDINGS = {
    "surface": {"formula": "x^2 + 10y^2", "start": START.tolist()},
    "steps": 100,
    "stop": {"gradient_below": 0.1, "diverged_above": 1000},
    "note": [{"at": 10, "text": "Past."}, {"at": 90, "text": "To come."}],
    "run": [
        {"optimizer": "sgd", "lr": 0.05},
        {"optimizer": "sgd", "lr": 0.11},
        {"optimizer": "sgd", "lr": 0.001, "change": [{"at": 70, "lr": 0.002}]},
    ],
}


def positions(lr):
    return START * (1 - lr * CURVATURES) ** STEPS[:, None]


def losses(lr):
    return positions(lr) ** 2 @ CURVATURES / 2


CONVERGES_AT = np.argmax(np.linalg.norm(CURVATURES * positions(0.05), axis=1) < 0.1)
DIVERGES_AT = np.argmax(np.linalg.norm(positions(0.11), axis=1) > 1000)


def timeline(session):
    """With two columns to a step."""
    line = Cells.blank(201, 1, DARK)
    draw_timeline(line, session, DARK)
    return str(line)


def test_the_list_has_each_runs_loss_at_the_cursor_or_at_its_end():
    rows = run_list(session_at(CURSOR, ENDINGS))
    expected = [losses(0.05)[CONVERGES_AT], losses(0.11)[DIVERGES_AT], losses(0.001)[CURSOR]]
    assert [row["loss"] for row in rows] == printed(expected)
    converged, diverged, running = (row["verdict"] for row in rows)
    assert converged.startswith("converged") and f" {CONVERGES_AT}" in converged
    assert diverged.startswith("diverged") and f" {DIVERGES_AT}" in diverged
    assert running == "running"


def test_the_timelines_marks():
    line = timeline(session_at(CURSOR, ENDINGS))
    marks = {glyph: column / 2 for column, glyph in enumerate(line) if glyph not in "━─"}
    assert marks == {"╋": 10, "┼": 90, "█": CURSOR, "┳": 70, "●": CONVERGES_AT, "■": DIVERGES_AT}
    assert line.rindex("━") + 1 == line.index("█")


def test_a_click_on_the_cursor_leaves_it_where_it_is():
    session = session_at(0, ENDINGS)
    line = Cells.blank(130, 1, DARK)
    for step in STEPS.tolist():
        session.seek(step)
        draw_timeline(line, session, DARK)
        assert step_at(str(line).index("█"), line.width, session.last) == step


@pytest.mark.parametrize(
    ("breakpoint", "holds"),
    [
        (Breakpoint(("threshold",), 130), losses(0.101) < 130),
        (Breakpoint(("rise",)), np.diff(losses(0.101), prepend=np.inf) > 0),
    ],
)
def test_the_cursor_stops_only_where_a_condition_changes(breakpoint, holds):
    session = session_at(0, ENDINGS, runs=["sgd lr=0.101"])
    session.view.breakpoint = breakpoint
    stops = []
    while session.stop_at_event(session.cursor, session.last):
        stops.append(timeline(session).index("█") / 2)
    assert stops
    assert stops == STEPS[1:][np.diff(holds)].tolist()


def test_a_sampled_figure_holds_from_its_own_step_until_the_next():
    sampled = Series(values=np.array([5.0, 7.0]), steps=np.array([2, 4]))
    np.testing.assert_array_equal(sampled.at(np.arange(6)), [np.nan, np.nan, 5, 5, 7, 7])
