"""What the panels show of several seeds, read from the cells and held to plain loops."""

import numpy as np
import pytest
from torch.optim import SGD, Adam

from optiviz.charts.palette import DARK
from tests.oracles import Network, early_stop
from tests.reading import COLOURS, SLACK, Chart, bars_by_layer, bars_of, drawn, printed, run_list, session_at
from tests.support import network, run

LAST = 6
CURSOR = 4
SO_FAR = np.arange(CURSOR + 1)
SEEDS = 6  # the fewest that can agree beyond chance; and even, so that the median lies between two
SPIRALS = network(epochs=LAST, seeds=SEEDS)
RUNS = ["sgd lr=0.001", "sgd lr=0.3", "sgd lr=0.001 weight_decay=5"]


@pytest.fixture(scope="module")
def net():
    return Network(SPIRALS)


@pytest.fixture(scope="module")
def paths():
    """By run, then by seed, then by epoch."""
    nets = [Network(SPIRALS, seed) for seed in range(SEEDS)]
    settings = [{"lr": 0.001}, {"lr": 0.3}, {"lr": 0.001, "weight_decay": 5}]
    return np.array([[net.path(SGD, **each) for net in nets] for each in settings])


def test_the_list_has_medians(net, paths):
    rows = run_list(session_at(CURSOR, SPIRALS, runs=RUNS))
    for row, weights in zip(rows, paths[:, :, CURSOR], strict=True):
        assert row["loss"] == printed(np.median(net.losses(weights, net.train)))
        assert row["val loss"] == printed(np.median(net.losses(weights, net.validation)))
        assert row["acc"] == pytest.approx(np.median(net.accuracies(weights, net.train)), abs=5e-4)
        assert row["val acc"] == pytest.approx(np.median(net.accuracies(weights, net.validation)), abs=5e-4)


def test_six_wins_in_six_are_a_finding_but_five_in_five_are_not(net, paths):
    baseline, faster, _ = (net.losses(weights, net.validation) for weights in paths[:, :, LAST])
    assert (faster < baseline).all()
    verdicts = [run_list(session_at(LAST, SPIRALS, runs=RUNS[:2], seeds=count))[1]["verdict"] for count in (6, 5)]
    assert verdicts == ["lower validation loss in 6 of 6", "validation loss within the noise (lower in 5 of 5)"]


def test_seeds_get_worse_by_their_training_loss(net, paths):
    *_, decayed = paths
    worse = np.sum(net.losses(decayed[:, LAST], net.train) > net.losses(decayed[:, 0], net.train))
    *_, row = run_list(session_at(LAST, SPIRALS, runs=RUNS))
    assert row["verdict"].startswith(f"{worse} of 6 got worse; ")


def test_a_run_that_overfits_loses_although_its_training_loss_is_lower():
    content = network(hidden=[16], data="interactions", epochs=15, seeds=SEEDS)
    content["data"] |= {"samples": 20, "noise": 30}
    nets = [Network(content, seed) for seed in range(SEEDS)]
    net = nets[0]
    slow, fast = ([each.path(SGD, lr=lr)[-1] for each in nets] for lr in (0.01, 0.1))
    assert (net.losses(fast, net.train) < net.losses(slow, net.train)).all()
    wins = np.sum(net.losses(fast, net.validation) < net.losses(slow, net.validation))
    _, row = run_list(session_at(15, content, runs=["sgd lr=0.01", "sgd lr=0.1"]))
    assert 0 < wins < SEEDS
    assert row["verdict"] == f"validation loss within the noise (lower in {wins} of 6)"


def assert_median_in_a_band(chart, values):
    """`values` is by seed, then by step up to the cursor."""
    chart.assert_lines(COLOURS[0], (SO_FAR, np.median(values, axis=0)))
    is_shaded = chart.inside.bg != DARK.background
    columns = np.flatnonzero(is_shaded.any(axis=0))
    steps = chart.x.value(columns + 0.5)
    tops = is_shaded.argmax(axis=0)[columns]
    bottoms = tops + is_shaded.sum(axis=0)[columns]
    assert steps[-1] == chart.x.about(CURSOR)
    assert len(columns) > 0.9 * chart.x.place(CURSOR)
    assert tops == pytest.approx(np.interp(steps, SO_FAR, chart.y.place(values.max(axis=0))), abs=SLACK)
    assert bottoms == pytest.approx(np.interp(steps, SO_FAR, chart.y.place(values.min(axis=0))), abs=SLACK)


def test_a_curve_is_the_median_in_a_band_from_lowest_to_highest(paths):
    chart = Chart(drawn(session_at(CURSOR, SPIRALS, runs=RUNS[1:2]), "norm-curve"))
    assert_median_in_a_band(chart, np.linalg.norm(paths[1][:, SO_FAR], axis=2))


def test_on_a_log_axis_the_band_of_negative_losses_is_lowered_with_its_curve():
    """The noise is optiviz's own, so the positions come from the histories."""
    content = {"surface": {"formula": "x^2 - 50", "start": [8]}, "steps": LAST, "seeds": SEEDS}
    runs = ["sgd lr=0.1 noise=5"]
    losses = np.array([history["x"] for history in run(content, runs=runs)[0].seeds]) ** 2 - 50
    session = session_at(CURSOR, content, runs=runs)
    session.view.log_loss = True
    assert_median_in_a_band(Chart(drawn(session, "loss")), losses[:, SO_FAR] - losses.min())


def test_a_bar_is_the_median_with_its_range(net, paths):
    bars = bars_of(drawn(session_at(CURSOR, SPIRALS, runs=RUNS[1:2]), "norms"))
    weights = paths[1][:, CURSOR]
    expected = {"total ●": np.linalg.norm(weights, axis=1)}
    expected |= bars_by_layer("●", np.transpose([net.norms(seed) for seed in weights]))
    cells_for_one = bars["total ●"].length / bars["total ●"].value
    for name, norms in expected.items():
        bar = bars[name]
        assert bar.value == printed(np.median(norms))
        assert bar.extent == printed((norms.min(), norms.max()), 3)
        assert bar.glyphs.count("█") == pytest.approx(cells_for_one * norms.min(), abs=1.3)
        assert len(bar.glyphs) == pytest.approx(cells_for_one * norms.max(), abs=1.3)


PATIENT = network(epochs=20, seeds=2)
PATIENT_RUN = "adam lr=0.05 patience=3"


@pytest.fixture(scope="module")
def losses_until_stopped():
    """Validation losses, by seed. The first seed stops sooner than the second."""
    nets = [Network(PATIENT, seed) for seed in range(2)]
    losses = [net.losses(net.path(Adam, lr=0.05), net.validation) for net in nets]
    first, second = (each[: early_stop(each, patience=3) + 1] for each in losses)
    assert len(first) < len(second)
    return first, second


def test_at_the_end_the_list_has_the_median_of_each_seeds_best(losses_until_stopped):
    session = session_at(0, PATIENT, runs=[PATIENT_RUN])
    session.seek(session.last)
    (row,) = run_list(session)
    assert row["val loss"] == printed(np.median([losses.min() for losses in losses_until_stopped]))


def test_against_gradients_the_median_goes_on_until_the_last_seed_stops(losses_until_stopped):
    session = session_at(20, PATIENT, runs=[PATIENT_RUN, "sgd"])
    session.view.by_evaluations = True
    chart = Chart(drawn(session, "loss"))
    first, second = losses_until_stopped
    updates = 3 * (len(second) - 1)
    assert chart.mark("○") == chart.about(updates, np.median([first[-1], second[-1]]))


def test_the_head_of_a_long_median_curve_is_at_the_median():
    content = {"surface": {"name": "bowl"}, "steps": 5000, "seeds": 3}
    runs = ["adam lr=1 noise=3"]
    losses = np.array([history["loss"] for history in run(content, runs=runs)[0].seeds])
    for cursor in range(3001, 3008):
        chart = Chart(drawn(session_at(cursor, content, runs=runs), "loss"), is_log=True)
        assert chart.mark("●") == chart.about(cursor, np.median(losses[:, cursor]))
