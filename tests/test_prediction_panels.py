"""The four kinds of predictions, read from the cells and held to a plain torch loop."""

import re

import numpy as np
import pytest
from sklearn.metrics import confusion_matrix
from torch.optim import Adam

from optiviz.charts.palette import DARK
from tests.oracles import Network
from tests.reading import (
    COLOURS,
    HOLLOW_MARKERS,
    MARKERS,
    SLACK,
    Chart,
    Ruler,
    drawn,
    farthest,
    frames,
    half_cells,
    hue_among,
    inside_of,
    places_of,
    session_at,
    tint,
)
from tests.support import network, write

CURSOR = 3
RATES = [0.05, 0.02]


def panes_and_weights(content, heading):
    """The network, and for each of two runs its pane and its weights at the cursor."""
    session = session_at(CURSOR, content, runs=[f"adam lr={lr}" for lr in RATES])
    cells = drawn(session, "predictions")
    assert heading in cells.line(0)
    net = Network(content)
    return net, list(zip(frames(cells), [net.path(Adam, lr=lr)[CURSOR] for lr in RATES], strict=True))


def three_classes(inputs, rows):
    """A table whose class is that of the largest of three mixtures of its inputs, with some noise."""
    rng = np.random.default_rng(1)
    values = rng.uniform(-1, 1, size=(rows, inputs))
    classes = (values @ rng.normal(size=(inputs, 3)) + rng.normal(scale=0.5, size=(rows, 3))).argmax(axis=1)
    lines = [",".join([*"uvw"[:inputs], "kind"])]
    lines += [",".join([*map(str, row), "abc"[kind]]) for row, kind in zip(values, classes)]
    return network() | {"data": {"file": write("table.csv", "\n".join(lines)), "target": "kind"}}


def assert_scattered(places, expected, hiding):
    """Each place is expected, and each expected one is there, unless one of `hiding` took its cell."""
    assert farthest(places, expected) < SLACK
    assert farthest(expected, hiding) < SLACK


def test_decision_boundary():
    net, panes = panes_and_weights(three_classes(inputs=2, rows=80), "Decision boundary")
    x, y = np.concatenate([net.train[0], net.validation[0]]).T
    for pane, weights in panes:
        inside = inside_of(pane)
        points = places_of(MARKERS + HOLLOW_MARKERS, inside)
        columns, rows = points.T
        across = Ruler([x.min(), x.max()], [columns.min(), columns.max()])  # there are no ticks
        up = Ruler([y.min(), y.max()], [rows.max(), rows.min()])
        for markers, (inputs, classes) in [(MARKERS, net.train), (HOLLOW_MARKERS, net.validation)]:
            expected = np.column_stack([across.place(inputs[:, 0]), up.place(inputs[:, 1])])
            for kind, marker in enumerate(markers):
                assert_scattered(places_of(marker, inside), expected[classes == kind], points)

        ground = half_cells(inside)
        half_rows, columns = (ground >= 0).nonzero()
        grid = np.column_stack([across.value(columns + 0.5), up.value((half_rows + 0.5) / 2)])
        chances = net.outputs(weights, grid).softmax(dim=1).numpy()
        class_colours = [inside.fg[inside.glyph == ord(marker)][0] for marker in MARKERS]
        shown = hue_among(ground[ground >= 0], class_colours)
        assert len(set(shown)) > 1
        assert np.mean(shown == chances.argmax(axis=1)) > 0.98

        strength = (
            np.linalg.norm(tint(ground[ground >= 0]), axis=1) / np.linalg.norm(tint(class_colours), axis=1)[shown]
        )
        is_strong = strength > 0.23  # half way between the two shades
        assert np.mean(is_strong == (chances.max(axis=1) > 0.8)) > 0.97


def test_fitted_curve():
    net, panes = panes_and_weights(network(data="cubic"), "Fitted curve")
    for run, (pane, weights) in enumerate(panes):
        chart = Chart(pane)
        for glyph, (inputs, targets) in [("•", net.train), ("○", net.validation)]:
            expected = chart.places(inputs.ravel(), targets)
            assert_scattered(places_of(glyph, chart.inside), expected, places_of("•○", chart.inside))
        x = chart.x.value(np.linspace(0, chart.inside.width, 30))
        chart.assert_lines(COLOURS[run], (x, net.outputs(weights, x[:, None]).numpy().ravel()))


def test_predicted_against_true():
    net, panes = panes_and_weights(network(data="interactions"), "Predicted (up) against true")
    for pane, weights in panes:
        chart = Chart(pane)
        for glyph, (inputs, targets) in [("•", net.train), ("○", net.validation)]:
            expected = chart.places(targets, net.outputs(weights, inputs).numpy().ravel())
            assert_scattered(places_of(glyph, chart.inside), expected, places_of("•○", chart.inside))
        ends = chart.x.value([0, chart.inside.width])
        chart.assert_lines(DARK.muted, (ends, ends))


def test_of_many_rows_the_points_shown_are_still_told_apart():
    content = network(epochs=1, batch_size=500) | {"data": {"name": "cubic", "samples": 1000}}
    chart = Chart(drawn(session_at(1, content, runs=["sgd"]), "predictions"))
    net = Network(content)
    for glyph, (inputs, targets) in [("•", net.train), ("○", net.validation)]:
        assert farthest(places_of(glyph, chart.inside), chart.places(inputs.ravel(), targets)) < SLACK


def test_predictions_off_the_scale_are_counted():
    content = network(data="interactions")
    cells = drawn(session_at(1, content, runs=["adam lr=3"]), "predictions")
    chart = Chart(cells)
    net = Network(content)
    inputs = np.concatenate([net.train[0], net.validation[0]])
    rows = chart.y.place(net.outputs(net.path(Adam, lr=3)[1], inputs).numpy())
    above = np.mean(rows < 0)
    below = np.mean(rows > chart.inside.height)
    assert above > 0 and below > 0
    assert f"{above + below:.0%} off scale" in str(cells)


def test_the_confusion_matrix_counts_the_validation_rows():
    net, panes = panes_and_weights(three_classes(inputs=3, rows=120), "True (down) against predicted")
    inputs, classes = net.validation
    for run, (pane, weights) in enumerate(panes):
        inside = inside_of(pane)
        counts = np.zeros((3, 3), int)
        for row in range(inside.height):
            for found in re.finditer(r"\d+", inside.line(row)):
                counts[3 * row // inside.height, 3 * found.start() // inside.width] = int(found[0])
        expected = confusion_matrix(classes, net.outputs(weights, inputs).argmax(dim=1))
        assert (expected != expected.T).any()
        assert counts.tolist() == expected.tolist()

        corners = inside.bg[np.ix_(np.arange(3) * inside.height // 3 + 1, np.arange(3) * inside.width // 3 + 1)]
        is_wrong = ~np.eye(3, dtype=bool)
        full = np.where(is_wrong, DARK.bad, COLOURS[run])
        strength = np.linalg.norm(tint(corners), axis=2) / np.linalg.norm(tint(full), axis=2)
        root_of_share = np.sqrt(expected / expected.sum(axis=1, keepdims=True))
        assert strength / strength.max() == pytest.approx(root_of_share / root_of_share.max(), abs=0.02)
