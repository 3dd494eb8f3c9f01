"""The figures of the bundled lessons, and what their notes claim."""

import numpy as np
import pytest
import torch
from sklearn.datasets import make_moons
from sklearn.model_selection import train_test_split

import optiviz
from optiviz.analysis.surveys import network_curvature, network_distance
from optiviz.jobs.experiment import Experiment
from optiviz.scenario.library import lessons
from tests.support import one, path_of, run


def column(results, key):
    return [result.summary[key] for result in results]


def by_seed(result, name, step=-1):
    return np.array([history[name][step] for history in result.seeds])


def test_lessons_form_a_course_with_notes_that_fit_two_lines():
    assert [lesson.order for lesson in lessons()] == list(range(1, len(lessons()) + 1))
    for lesson in lessons():
        scenario = optiviz.build(lesson.name)
        assert scenario.notes and all(len(note.text) <= 148 and note.at <= scenario.budget for note in scenario.notes)


@pytest.mark.parametrize("engine", ["numpy", "torch"])
def test_learning_rate(engine):
    results = run("learning-rate", engine=engine)
    assert column(results, "status") == ["converged", "converged", "diverged"]
    assert column(results, "steps") == [1050, 202, 76]
    assert column(results, "evaluations") == [1051, 203, 76]
    assert [f"{loss:.3e}" for loss in column(results, "loss")] == ["2.404e-17", "2.090e-17", "1.085e+13"]
    assert results[2].summary["reason"] == (
        "lr x curvature = 2.2, above the limit of 2; try lr=0.05, which converges in 202 steps"
    )


@pytest.mark.parametrize("engine", ["numpy", "torch"])
def test_momentum(engine):
    results = run("momentum", engine=engine)
    assert column(results, "steps") == [202, 386, 37]
    assert column(results, "evaluations") == [203, 387, 38]
    assert column(run("momentum", runs=["sgd lr=0.09", "momentum lr=0.1198 beta=0.3205"]), "steps") == [107, 29]


@pytest.mark.parametrize("engine", ["numpy", "torch"])
def test_minibatch_momentum(engine):
    sgd, momentum = (r.history["loss"][[0, 1, 31, 61, 91, 121, 150]] for r in run("minibatch-momentum", engine=engine))
    assert sgd == pytest.approx([0.981971, 0.622765, 0.089795, 0.064675, 0.047600, 0.039241, 0.034592], abs=5e-7)
    assert momentum == pytest.approx([0.981971, 0.230538, 0.018605, 0.011250, 0.008584, 0.007007, 0.005322], abs=5e-7)
    assert round(100 * (1 - momentum[-1] / sgd[-1]), 1) == 84.6


def test_batch_size():
    assert column(run("batch-size"), "loss") == pytest.approx([0.094914, 0.034592, 0.009087], abs=5e-7)


def test_weight_decay_is_l2():
    experiment = Experiment(optiviz.build("weight-decay-is-l2")).finish()
    assert [trace["weight_norm"][-1] for trace in experiment.traces] == pytest.approx([4.783152] * 2, abs=2e-6)
    assert max(experiment.wait_for(network_distance, tuple(experiment.plans), (300, 300)).values) < 1e-3


def test_adamw_weight_decay_equals_a_plain_torch_loop():
    """The run is chaotic, so only the same arithmetic in the same process can agree with it."""
    train, held, labels, held_labels = train_test_split(
        *make_moons(150, noise=0.3, random_state=42), test_size=0.4, random_state=42
    )
    train, held = (torch.tensor((x - train.mean(0)) / train.std(0), dtype=torch.float32) for x in (train, held))
    nn = torch.nn
    for result, decay in zip(run("adamw-weight-decay"), (0, 0.01, 0.1), strict=True):
        torch.manual_seed(42)
        model = nn.Sequential(nn.Linear(2, 128), nn.ReLU(), nn.Linear(128, 128), nn.ReLU(), nn.Linear(128, 2))
        adamw = torch.optim.AdamW(model.parameters(), lr=0.05, weight_decay=decay)
        for _ in range(1500):
            adamw.zero_grad()
            nn.functional.cross_entropy(model(train), torch.tensor(labels)).backward()
            adamw.step()
        norm = nn.utils.parameters_to_vector(model.parameters()).double().norm().item()
        assert result.summary["weight_norm"] == pytest.approx(norm, rel=1e-12)
        assert result.summary["val_accuracy"] == (model(held).argmax(1).numpy() == held_labels).mean()


def test_stability_map():
    results = run("stability-map")
    assert column(results, "steps")[::2] == [40, 339]
    assert results[0].summary["predicted_rate"] == pytest.approx(0.5194938533, abs=1e-4)
    assert results[1].history["loss"][-1] < 1e-6 < 1e6 < results[2].history["loss"][-1]


def test_heavy_ball_cycle():
    ball, plain = run("heavy-ball-cycle")
    assert sorted(ball.history["x"][42:45]) == pytest.approx([-2208 / 1225, 792 / 1225, 2592 / 1225], abs=1e-6)
    assert (ball.summary["reason"], plain.summary["steps"]) == ("cycling through 3 points", 30)
    assert run("heavy-ball-cycle", start=[3])[0].summary["status"] == "converged"


def test_rosenbrock():
    results = run("rosenbrock")
    assert results[0].summary["reason"].startswith("crawling along a flat direction")
    assert results[2].summary["steps"] == min(column(results, "steps")) == 811
    flat, steep = results.scenario.surface.curvatures(1, 1)
    assert steep / flat == pytest.approx(2500, rel=0.01)


def test_saddle_escape():
    plain, momentum, adam, noisy = (int((np.abs(r.history["y"]) > 0.5).argmax()) for r in run("saddle-escape"))
    assert 0 < adam < 15 and max(momentum, noisy) < 100 < plain < 280
    *stuck, noisy = run("saddle-escape", start=(1.5, 0))
    assert all(result.summary["reason"].startswith("stuck at a saddle") for result in stuck)
    assert noisy.summary["loss"] < 0.01


def test_local_minima():
    results = run("local-minima")
    assert [round(x) for (x,) in column(results, "position")] == [6, 3, 0, -3]
    assert ["local minimum" in reason for reason in column(results, "reason")] == [True, True, False, True]
    assert column(results, "steps")[2:] == [218, 441]


def test_basins():
    assert np.round(column(run("basins"), "position")).tolist() == [[4, -2], [4, -2], [3, 2]]


def test_adaptive():
    momentum, rmsprop, adam = (result.history["x"][200] for result in run("adaptive"))
    assert momentum == pytest.approx(8 * 2 / 3, abs=0.2) and max(abs(rmsprop), abs(adam)) < 0.1


def test_adam_bias_correction():
    adam, uncorrected = (path_of(result) for result in run("adam-bias-correction"))
    assert adam[0] - adam[1] == pytest.approx([0.1, 0.1])
    assert uncorrected[0] - uncorrected[1] == pytest.approx([0.316] * 2, abs=1e-3)
    assert (np.diff(uncorrected[:5, 0], 2) < 0).all()
    assert (uncorrected[:21].min(axis=0) < 0).all()


def test_schedules():
    large, small, step, cosine = (by_seed(r, "loss", slice(-50, None)).mean(1) for r in run("schedules", seeds=12))
    assert (np.maximum(step, cosine) < large / 4).all() and (small > 10 * large).all()


def test_fair_race():
    assert np.argmin(steps := column(run("fair-race"), "steps")) == 2 and min(steps) < 100
    assert np.argmin(column(optiviz.tune("fair-race"), "steps")) == 1


def test_adam_vs_adamw():
    adam, adamw = run("adam-vs-adamw")
    assert adam.summary["position"] == pytest.approx([0.666667, 0.995025], abs=1e-6)
    assert path_of(adam)[200] == pytest.approx([0.667, 0.995], abs=5e-4)
    assert np.abs(np.diff(path_of(adamw)[800:])).max() < 0.01


def test_adam_vs_adamw_layers():
    adam, adamw = run("adam-vs-adamw-layers", seeds=10)
    shrunk = [by_seed(adam, f"norm of layer {n}", 100) / by_seed(adam, f"norm of layer {n}", 0) for n in (1, 2, 3)]
    assert (np.array(shrunk[:2]) < 0.5).all()
    assert (by_seed(adamw, "norm of layer 2", 100) > by_seed(adamw, "norm of layer 2", 0)).all()
    assert by_seed(adam, "weight_norm") / by_seed(adamw, "weight_norm") == pytest.approx([0.1] * 10, abs=0.03)
    assert (by_seed(adam, "loss") > 3 * by_seed(adamw, "loss")).all()


def test_one_seed_proves_little():
    none, decayed = run("one-seed-proves-little", seeds=12)
    assert (by_seed(decayed, "weight_norm") < by_seed(none, "weight_norm")).all()
    assert (by_seed(decayed, "val_loss") < by_seed(none, "val_loss")).sum() >= 11
    assert set(np.sign(by_seed(decayed, "val_accuracy") - by_seed(none, "val_accuracy"))) >= {-1, 1}


def test_dropout():
    plain, dropped = run("dropout", seeds=10)
    assert dropped.summary["agreement"][0] == "lower validation loss in 10 of 10"
    assert (by_seed(dropped, "loss") > by_seed(plain, "loss")).all()
    assert (by_seed(plain, "val_loss", 200) > by_seed(plain, "val_loss", 20)).all()


def test_early_stopping():
    full, stopped = run("early-stopping", seeds=10)
    assert (stopped.summary["status"], stopped.summary["epochs"]) == ("stopped_early", 89)
    for ours, theirs in zip(stopped.summary["seeds"], full.summary["seeds"]):
        assert ours["val_loss"] < theirs["val_loss"] / 2 and ours["loss"] > theirs["loss"]
    assert "within the noise" in stopped.summary["agreement"][1]


@pytest.mark.parametrize("seed", range(10))
def test_edge_of_stability(seed):
    experiment = Experiment(optiviz.build("edge-of-stability").edited(lambda raw: raw.update(seed=seed)))
    fast, slow = (
        experiment.wait_for(network_curvature, plan, 2000, count) for plan, count in zip(experiment.plans, (100, 8))
    )
    assert fast.values[0] < 4.5 and fast.values[fast.steps <= 850].max() > 7.9
    assert np.median(fast.values[fast.steps > 800]) == pytest.approx(8, rel=0.04)
    assert slow.values.max() < 10


def test_digits():
    sgd, *others = run("digits", seeds=10)
    for result in others:
        assert (by_seed(result, "val_accuracy", 5) > np.maximum(0.9, by_seed(sgd, "val_accuracy", 5) + 0.05)).all()
        assert (by_seed(result, "loss") < 0.02).all() and (by_seed(result, "val_accuracy") < 1).all()


@pytest.mark.parametrize(("spec", "limit"), [("sgd", 2), ("momentum beta=0.6", 3.2), ("nesterov beta=0.6", 3.2 / 2.2)])
def test_stability_limits(spec, limit):
    inside, outside = (
        one(f"{spec} lr={share * limit / 20}", surface="bowl", steps=3000).summary for share in (0.99, 1.01)
    )
    assert (inside["status"], outside["status"]) == ("converged", "diverged")
    assert f"above the limit of {limit:.3g}" in outside["reason"]
    assert outside["observed_rate"] == pytest.approx(outside["predicted_rate"], rel=1e-3)
