import warnings

import numpy as np
import pytest
import torch
from sklearn.neural_network import MLPClassifier

import optiviz
from optiviz.analysis import probes, surveys
from optiviz.analysis.landscape import landscape
from optiviz.engine.network.setup import dataset_for, mlp_for
from optiviz.engine.plan import plan_for
from optiviz.engine.runner import Runner
from optiviz.engine.stopping import Patience
from optiviz.jobs.experiment import Experiment
from optiviz.optimizers import catalogue
from optiviz.problems.data.datasets import BUNDLED, Table, prepare
from optiviz.problems.network.activations import ACTIVATIONS
from optiviz.problems.network.torch_models import TorchMlp, torch_loss
from optiviz.record.history import LayerFigure
from tests.support import network, one, run, weights_at

PROBLEMS = [(activation, data) for activation in ACTIVATIONS for data in ("spirals", "interactions")]


def autograd_loss(plan):
    """The training loss as a function of flat weights, by torch alone."""
    data = dataset_for(plan)
    model = TorchMlp(mlp_for(plan).sizes, plan.network.activation).double()
    shapes = {name: p.shape for name, p in model.named_parameters()}
    inputs, targets = (torch.tensor(part[: data.train_count]) for part in (data.inputs, data.targets))

    def loss(w):
        parts = w.split([shape.numel() for shape in shapes.values()])
        params = {name: part.view(shape) for (name, shape), part in zip(shapes.items(), parts)}
        return torch_loss(torch.func.functional_call(model, params, inputs), targets, data.classes, 1)

    return loss


@pytest.mark.parametrize(("activation", "data"), PROBLEMS)
def test_gradient_and_sharpness_match_autograd_and_finite_differences(activation, data):
    experiment = Experiment(
        optiviz.build(network(activation=activation, data=data), runs=["adam lr=0.05 batch_size=99"])
    )
    (plan,) = experiment.plans
    update = Runner(plan).update_of(4)
    loss = autograd_loss(plan)
    w = torch.tensor(update.weights)
    np.testing.assert_allclose(update.gradient, torch.func.grad(loss)(w), atol=1e-14)
    differences = [(loss(w + 1e-6 * unit) - loss(w - 1e-6 * unit)) / 2e-6 for unit in torch.eye(len(w), dtype=w.dtype)]
    np.testing.assert_allclose(update.gradient, differences, atol=1e-8)
    top = torch.linalg.eigvalsh(torch.autograd.functional.hessian(loss, w))[-1].item()
    assert experiment.wait_for(surveys.network_curvature, plan, 3).values[-1] == pytest.approx(top, rel=1e-5)


@pytest.mark.parametrize(("activation", "data"), PROBLEMS)
def test_both_engines_agree_for_every_rule(activation, data):
    extras = "dropout=0.3 l2=0.01 clip=0.5 noise=0.01 schedule=cosine"
    runs = [f"{name} lr=0.01" for name in catalogue.NAMES] + [f"adam {extras}", f"momentum {extras} @2 batch_size=7"]
    on_numpy, on_torch = (
        optiviz.build(network(activation=activation, data=data), runs=runs, engine=e) for e in ("numpy", "torch")
    )
    for index, spec in enumerate(runs):
        np.testing.assert_array_equal(weights_at(on_numpy, 0, index), weights_at(on_torch, 0, index))
        tolerance = 1e-7 if spec.startswith("nadam") else 1e-11  # torch keeps NAdam's product in float32
        np.testing.assert_allclose(
            weights_at(on_numpy, 3, index), weights_at(on_torch, 3, index), atol=tolerance, err_msg=spec
        )


@pytest.mark.parametrize(
    ("spec", "options"),
    [
        ("momentum lr=0.1", {"solver": "sgd", "nesterovs_momentum": False}),
        ("adam lr=0.1 eps=1e-30", {"epsilon": 1e-30}),
    ],
)
def test_training_agrees_with_scikit_learn(spec, options):
    scenario = optiviz.build(data="iris", hidden=[7], activation="tanh", batch_size=200, epochs=25, runs=[spec])
    plan = plan_for(scenario, 0)
    data = dataset_for(plan)
    mlp = mlp_for(plan)
    inputs = data.inputs[: data.train_count]
    targets = data.targets[: data.train_count]
    model = MLPClassifier(
        (7,), "tanh", alpha=0, batch_size=len(inputs), learning_rate_init=0.1, shuffle=False, **options
    )
    with warnings.catch_warnings(action="ignore"):
        model.partial_fit(inputs, targets, classes=[0, 1, 2])
        del model._optimizer
        start = mlp.unpack(weights_at(scenario, 0)[None])
        model.coefs_ = [w[0].T.copy() for w, _ in start]
        model.intercepts_ = [b.ravel().copy() for _, b in start]
        for _ in range(25):
            model.partial_fit(inputs, targets)
    result = optiviz.run(scenario)[0]
    np.testing.assert_allclose(model.loss_curve_[1:], result.history["loss"][:-1], rtol=1e-8)
    assert (
        model.score(data.inputs[data.train_count :], data.targets[data.train_count :]) == result.summary["val_accuracy"]
    )


def test_each_seed_of_a_batch_equals_the_single_run_with_that_seed():
    spec = "adam lr=0.02 dropout=0.2 noise=0.01 clip=1 patience=2"
    batched = one(spec, network(epochs=12), seeds=5)
    assert len({len(history["loss"]) for history in batched.seeds}) > 1
    for seed, history in enumerate(batched.seeds):
        np.testing.assert_array_equal(history["val_loss"], one(spec, network(epochs=12, seed=seed)).history["val_loss"])


def test_all_runs_share_weights_and_batches():
    same, also_same = run(network(), runs=["sgd lr=0.1", "momentum lr=0.1 beta=0"])
    np.testing.assert_allclose(same.history["loss"], also_same.history["loss"], rtol=1e-13)


def test_patience_keeps_the_best_epoch():
    patience = Patience(2, 1)
    assert [patience.has_run_out(epoch, np.array([loss]))[0] for epoch, loss in enumerate([0.5, 0.3, 0.4, 0.6])] == [
        False,
        False,
        False,
        True,
    ]
    assert patience.best[0] == 1


@pytest.mark.parametrize("engine", ["numpy", "torch"])
@pytest.mark.parametrize(("patience", "status"), [(3, "stopped_early"), (500, "out_of_steps")])
def test_early_stopping_restores_the_best_weights(patience, status, engine):
    scenario = optiviz.build(network(epochs=60), runs=[f"adam lr=0.1 patience={patience}"], engine=engine)
    result = optiviz.run(scenario)[0]
    best = int(result.history["val_loss"].argmin())
    assert best < result.summary["epochs"]
    assert (result.summary["status"], result.summary["best_epoch"]) == (status, best)
    assert result.summary["val_loss"] == result.history["val_loss"][best]
    assert result.summary["weight_norm"] == pytest.approx(np.linalg.norm(weights_at(scenario, best)))


def test_scaling_and_filling_are_fitted_on_the_training_rows():
    inputs = np.random.default_rng(0).normal(5, 3, (80, 2))
    inputs[::9, 0] = np.nan
    data = prepare(Table(inputs, np.arange(80) % 4), 0.25, True, True, 0, "float64")
    assert data.inputs[:60].mean(axis=0) == pytest.approx([0, 0], abs=1e-12)
    assert data.inputs[:60].std(axis=0) == pytest.approx([1, 1])
    assert abs(data.inputs[60:, 1].mean()) > 0.01
    assert np.bincount(data.targets[60:]).tolist() == [5] * 4


@pytest.mark.parametrize("name", BUNDLED)
def test_every_bundled_data_set_trains(name):
    loss = one("adam lr=0.01", data=name, epochs=5).history["loss"]
    assert loss[-1] < loss[0]


def test_a_network_that_blows_up_has_diverged():
    summary = one("sgd lr=1e9", network(data="interactions")).summary
    assert (summary["status"], summary["epochs"]) == ("diverged", 1)


def test_the_landscape_is_the_true_loss_on_the_principal_plane():
    experiment = Experiment(optiviz.build(network(epochs=8), runs=["sgd lr=0.3", "adam lr=0.05"]))
    found = experiment.wait_for(landscape, tuple(experiment.plans), (8, 8))
    points = np.array([weights_at(experiment.scenario, step, run) for run in (0, 1) for step in found.steps[run]])
    _, singular, axes = np.linalg.svd(points - points.mean(axis=0))
    assert found.explained == pytest.approx(singular[:2] ** 2 / (singular**2).sum())
    axes = axes[:2] * np.sign(axes[:2] @ (points[0] - points.mean(axis=0)) * found.paths[0][:, 0])[:, None]
    corner = points.mean(axis=0) + found.window[0][0] * axes[0] + found.window[1][1] * axes[1]
    assert found.loss[0, 0] == pytest.approx(autograd_loss(experiment.plans[0])(torch.tensor(corner)).item())


def test_the_pull_of_decoupled_decay_is_its_closed_form():
    experiment = Experiment(optiviz.build(network(), runs=["adamw lr=0.05 weight_decay=0.1"])).finish()
    found = experiment.wait_for(probes.layer_statistics, experiment.plans[0], 3, 0)
    assert found["decay"]["layer 2"] == pytest.approx(
        0.05 * 0.1 * experiment.traces[0][LayerFigure("weight_norm", "layer 2")][2]
    )
