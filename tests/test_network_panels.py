"""What the panels show of a network's training, read from the cells and held to a plain torch loop."""

import re
from itertools import pairwise

import numpy as np
import pytest
from sklearn.decomposition import PCA
from torch.optim import SGD, Adam, AdamW

from optiviz.charts.palette import DARK
from tests.oracles import Network, early_stop, top_curvature
from tests.pilot import opened
from tests.reading import (
    COLOURS,
    HOLLOW_MARKERS,
    MARKERS,
    NUMBER,
    Chart,
    bar_values,
    bars_by_layer,
    drawn,
    half_cells,
    numbers_after,
    printed,
    run_list,
    session_at,
    simulation_of,
    tint,
)
from tests.support import network

LAST = 6
CURSOR = 4
SO_FAR = np.arange(CURSOR + 1)
SPIRALS = network(epochs=LAST)  # 37 training rows, so batches of 16 make three updates in an epoch
RUNS = ["adam lr=0.05 l2=0.1", "adamw lr=0.03 weight_decay=0.5"]


@pytest.fixture(scope="module")
def net():
    return Network(SPIRALS)


@pytest.fixture(scope="module")
def updates(net):
    """By run, then by epoch from the first."""
    return [net.updates(Adam, lr=0.05, l2=0.1), net.updates(AdamW, lr=0.03, weight_decay=0.5)]


@pytest.fixture(scope="module")
def paths(net):
    return [net.path(Adam, lr=0.05, l2=0.1), net.path(AdamW, lr=0.03, weight_decay=0.5)]


@pytest.fixture
def session():
    return session_at(CURSOR, SPIRALS, runs=RUNS)


@pytest.mark.parametrize(("panel", "measure"), [("loss", Network.losses), ("accuracy", Network.accuracies)])
@pytest.mark.parametrize("run", [0, 1])
def test_training_and_validation_curves(session, net, paths, panel, measure, run):
    session.view.hidden = {1 - run}
    session.focus = run
    chart = Chart(drawn(session, panel))
    training = measure(net, paths[run][SO_FAR], net.train)
    validation = measure(net, paths[run][SO_FAR], net.validation)
    assert chart.mark(MARKERS[run]) == chart.about(CURSOR, training[-1])
    assert chart.mark(HOLLOW_MARKERS[run]) == chart.about(CURSOR, validation[-1])
    chart.assert_lines(COLOURS[run], (SO_FAR, training), (SO_FAR, validation))


def test_the_list_of_runs(session, net, paths):
    for row, path in zip(run_list(session), paths, strict=True):
        assert row["loss"] == printed(net.losses(path, net.train)[CURSOR])
        assert row["val loss"] == printed(net.losses(path, net.validation)[CURSOR])
        assert row["acc"] == pytest.approx(net.accuracies(path, net.train)[CURSOR], abs=5e-4)
        assert row["val acc"] == pytest.approx(net.accuracies(path, net.validation)[CURSOR], abs=5e-4)


async def test_against_gradients_small_batches_reach_further(net):
    source = simulation_of(SPIRALS, runs=["sgd lr=0.1 batch_size=8", "sgd lr=0.5 batch_size=20"])
    async with opened(source) as user:
        user.session.seek(CURSOR)
        await user.press("G")
        chart = Chart(drawn(user.session, "loss"))
    assert "by gradients" in chart.title
    for run, settings in enumerate([{"lr": 0.1, "batch_size": 8}, {"lr": 0.5, "batch_size": 20}]):
        path = net.path(SGD, **settings)[SO_FAR]
        gradients = SO_FAR * np.ceil(37 / settings["batch_size"])
        lines = [(gradients, net.losses(path, rows)) for rows in (net.train, net.validation)]
        chart.assert_lines(COLOURS[run], *lines)


@pytest.mark.parametrize(("by_evaluations", "across_for_an_epoch"), [(False, 1), (True, 3)])
def test_the_flag_of_early_stopping_is_on_the_lowest_validation_loss(by_evaluations, across_for_an_epoch):
    content = network(epochs=20)
    net = Network(content)
    losses = net.losses(net.path(Adam, lr=0.05), net.validation)
    stop = early_stop(losses, patience=3)
    best = stop - 3
    session = session_at(stop, content, runs=["adam lr=0.05 patience=3"])
    session.view.by_evaluations = by_evaluations
    chart = Chart(drawn(session, "loss"))
    assert best > 0
    assert chart.mark("⚑") == chart.about(across_for_an_epoch * best, losses[best])
    assert chart.mark("○") == chart.about(across_for_an_epoch * stop, losses[stop])

    session.seek(stop - 1)
    assert "⚑" not in str(drawn(session, "loss"))


def test_once_a_run_has_stopped_early_its_best_weights_are_shown(net):
    path = net.path(Adam, lr=0.2)
    stop = early_stop(net.losses(path, net.validation), patience=1)
    best = path[stop - 1]
    session = session_at(stop, SPIRALS, runs=["adam lr=0.2 patience=1"])
    (row,) = run_list(session)
    assert row["val loss"] == printed(net.loss(best, net.validation).item())
    assert bar_values(drawn(session, "norms"))["total ●"] == printed(np.linalg.norm(best))
    assert numbers_after("largest", drawn(session, "histogram")) == [printed(np.abs(best).max(), 3)]


def test_weight_norm_as_bars_and_as_curves(session, net, paths):
    expected = {}
    chart = Chart(drawn(session, "norm-curve"))
    for marker, colour, path in zip(MARKERS, COLOURS, paths):
        chart.assert_lines(colour, (SO_FAR, np.linalg.norm(path[SO_FAR], axis=1)))
        expected[f"total {marker}"] = np.linalg.norm(path[CURSOR])
        expected |= bars_by_layer(marker, net.norms(path[CURSOR]))
    assert bar_values(drawn(session, "norms")) == printed(expected)


def test_layer_gradients_leave_out_the_penalty(session, net, updates):
    expected = {}
    for marker, epochs in zip(MARKERS, updates):
        expected |= bars_by_layer(marker, net.norms(epochs[CURSOR - 1][-1].gradient))
    assert bar_values(drawn(session, "layer-gradients")) == printed(expected)


def test_update_ratio(session, net, updates):
    expected = {}
    for marker, epochs in zip(MARKERS, updates):
        update = epochs[CURSOR - 1][-1]
        expected |= bars_by_layer(marker, net.norms(update.after - update.before) / net.norms(update.before))
    assert bar_values(drawn(session, "update-ratio")) == printed(expected)


def adams_rate(update, lr):
    """For each weight: what Adam multiplies its running mean of gradients by."""
    t = update.state["step"]
    scale = np.sqrt(update.state["exp_avg_sq"] / (1 - 0.999**t)) + 1e-8
    return lr / (1 - 0.9**t) / scale


@pytest.mark.parametrize("decay", ["l2", "weight_decay"])  # to Adam they are the same
def test_pulls_of_adam_and_of_adamw(net, updates, decay):
    session = session_at(CURSOR, SPIRALS, runs=[f"adam lr=0.05 {decay}=0.1", RUNS[1]])
    adam, adamw = (epochs[CURSOR - 1] for epochs in updates)
    *_, previous, last = adam
    rate = adams_rate(last, 0.05)
    pulls = {
        "● data": rate * (1 - 0.9) * last.gradient,
        "● decay": rate * (1 - 0.9) * 0.1 * last.before,
        "● carried": rate * 0.9 * previous.state["exp_avg"],
        "■ data": adams_rate(adamw[-1], 0.03) * adamw[-1].state["exp_avg"],
        "■ decay": 0.03 * 0.5 * adamw[-1].before,
    }
    expected = {}
    for name, pull in pulls.items():
        expected |= bars_by_layer(name, net.norms(pull))
    assert bar_values(drawn(session, "pulls")) == printed(expected)


def test_the_inspectors_table_and_equations(session, net, updates):
    update = updates[0][CURSOR - 1][-1]
    moved = update.after - update.before
    cells = drawn(session, "inspector")
    rows = {
        "w before": update.before,
        "gradient": update.gradient,
        "g given": update.gradient + 0.1 * update.before,
        "state m": update.state["exp_avg"],
        "state v": update.state["exp_avg_sq"],
        "step": moved,
        "w after": update.after,
    }
    for label, values in rows.items():
        assert numbers_after(f"│{label}  ", cells) == printed(net.norms(values)), label
    rates = adams_rate(update, 0.05) * (1 - 0.9 ** update.state["step"])
    assert numbers_after("│effective rate", cells) == printed([np.median(layer) for layer in net.by_layer(rates)])

    results = [float(text) for text in re.findall(rf"layer \d: .* = ({NUMBER})", str(cells))]
    moved_most = [after[np.abs(move).argmax()] for after, move in zip(net.by_layer(update.after), net.by_layer(moved))]
    assert results[-3:] == printed(moved_most)


async def test_the_keys_walk_through_the_updates_of_an_epoch(net, updates):
    async with opened(simulation_of(SPIRALS, runs=RUNS[:1])) as user:
        user.session.seek(2)
        for key, epoch, place in [("<", 2, 2), ("<", 2, 1), ("<", 1, 3), (">", 2, 1), (">", 2, 2)]:
            await user.press(key)
            await user.until(f"epoch {epoch}, update {place} of 3")
            norms = net.norms(updates[0][epoch - 1][place - 1].gradient)
            inspector = drawn(user.session, "inspector")
            assert numbers_after("(t =", inspector) == [3 * (epoch - 1) + place]
            assert numbers_after("│gradient  ", inspector) == printed(norms)
            assert bar_values(drawn(user.session, "layer-gradients")) == printed(bars_by_layer("●", norms))


def column_heights(strip):
    """As shares of the strip."""
    return ((strip.glyph == ord("█")) + (strip.glyph == ord("▄")) / 2).mean(axis=0)


def test_histogram(session, paths):
    chart = Chart(drawn(session, "histogram"))
    reach = max(chart.x.values)
    rows = chart.inside.height // len(paths)
    assert chart.x.value(chart.inside.width) == chart.x.about(reach)
    for run, path in enumerate(paths):
        strip = chart.inside.part(0, run * rows, chart.inside.width, rows)
        counts, _ = np.histogram(path[CURSOR], strip.width, (-reach, reach))
        assert counts.sum() == len(path[CURSOR])
        assert column_heights(strip) == pytest.approx(np.sqrt(counts / counts.max()), abs=0.5 / rows)
        assert numbers_after(f"{MARKERS[run]} largest", strip) == [printed(np.abs(path[CURSOR]).max(), 3)]


def test_the_histogram_of_more_weights_than_are_sent_keeps_its_shape():
    content = network(hidden=[80, 80], epochs=1)
    weights = Network(content).start
    chart = Chart(drawn(session_at(0, content, runs=["sgd"]), "histogram"))
    reach = max(chart.x.values)
    counts, _ = np.histogram(weights.clip(-reach, reach), chart.inside.width, (-reach, reach))
    assert column_heights(chart.inside) ** 2 == pytest.approx(counts / counts.max(), abs=0.03)


def test_sharpness_is_the_top_eigenvalue_of_the_training_loss_plus_the_penalty(net):
    chart = Chart(drawn(session_at(CURSOR, SPIRALS, runs=["sgd lr=1.2 l2=0.05"]), "sharpness"))
    path = net.path(SGD, lr=1.2, l2=0.05)[SO_FAR]
    curvatures = np.array([top_curvature(lambda weights: net.loss(weights, net.train), point) for point in path])
    chart.assert_lines(COLOURS[0], (SO_FAR, curvatures + 0.05))
    chart.assert_lines(DARK.muted, ([0, LAST], [2 / 1.2, 2 / 1.2]))


def test_distance_from_the_first_run(session, paths):
    for cursor in (1, CURSOR):
        session.seek(cursor)
        chart = Chart(drawn(session, "difference"))
        assert chart.mark("■") == chart.about(cursor, np.linalg.norm(paths[1][cursor] - paths[0][cursor]))


def test_distance_is_from_where_the_first_run_stopped(net):
    first = net.path(Adam, lr=0.2)
    stop = early_stop(net.losses(first, net.validation), patience=1)
    session = session_at(LAST, SPIRALS, runs=["adam lr=0.2 patience=1", "adam lr=0.1"])
    chart = Chart(drawn(session, "difference"))
    assert stop < LAST
    assert chart.mark("■") == chart.about(LAST, np.linalg.norm(net.path(Adam, lr=0.1)[LAST] - first[stop]))


@pytest.fixture(scope="module")
def pca(net, paths):
    pca = PCA(2).fit(np.concatenate(paths))
    pca.components_ *= -np.sign(pca.transform([net.start])).T  # the start is at the lower left
    return pca


def test_the_landscape_has_the_visible_runs_on_their_principal_components(net, paths, pca):
    session = session_at(CURSOR, SPIRALS, runs=["sgd lr=1", *RUNS])
    session.view.hidden = {0}
    session.focus = 1
    cells = drawn(session, "landscape")
    chart = Chart(cells)
    across, up = pca.explained_variance_ratio_
    assert f"{across + up:.0%} of variance" in chart.title
    assert f"{across:.0%} across, {up:.0%} up" in chart.title
    assert chart.mark("◎") == chart.about(*pca.transform([net.start])[0])
    for run, path in enumerate(paths, 1):
        points = pca.transform(path[SO_FAR])
        assert chart.mark(MARKERS[run]) == chart.about(*points[-1])
        chart.assert_lines(COLOURS[run], points.T)
        true, on_plane = net.losses([path[CURSOR], pca.inverse_transform(points)[-1]], net.train)
        reading = re.search(rf"{MARKERS[run]} true ({NUMBER}), plane ({NUMBER})", str(cells))
        assert [float(text) for text in reading.groups()] == printed([true, on_plane], 3)


def test_the_landscapes_ground_is_the_training_loss_on_the_plane(session, net, pca):
    cells = drawn(session, "landscape")
    chart = Chart(cells)
    some = np.s_[::9, ::11]
    ground = half_cells(chart.inside)[some]
    points = np.stack(chart.grid(), axis=-1)[some][ground >= 0]
    losses = net.losses(pca.inverse_transform(points), net.train)
    lightness = tint(ground[ground >= 0]).sum(axis=1)
    bands = [losses[lightness == level] for level in np.unique(lightness)]
    overlaps = [lower.max() - higher.min() for lower, higher in pairwise(bands)]
    assert len(bands) > 5
    assert max(overlaps) < 0.02 * np.ptp(losses)
    lowest, *_, highest = map(float, re.findall(NUMBER, re.search("^ plane .*", str(cells), re.M)[0]))
    assert [lowest, highest] == pytest.approx([losses.min(), losses.max()], rel=0.1)
