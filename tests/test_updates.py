"""A network's figures at every update, against a plain torch loop."""

import pickle
import time
from collections import defaultdict
from functools import partial

import numpy as np
import pytest
import schedulefree
import torch
from torch import nn

import optiviz
from optiviz import InputError, optimizer
from optiviz.analysis import updates
from optiviz.analysis.updates import update_columns, update_logs
from optiviz.engine.network.setup import dataset_for
from optiviz.engine.plan import plan_for
from optiviz.jobs.experiment import Experiment
from optiviz.record.history import LayerFigure
from optiviz.sources.simulation_replay import SimulationReplay
from tests import awkward
from tests.own_loops import backward_then_step, step_with_closure
from tests.support import network, one, run, weights_at, write

ENGINES = ["numpy", "torch"]


class SharedDropout(nn.Module):
    """Draws its masks as the built-in network is documented to."""

    def __init__(self, rate, rng):
        super().__init__()
        self.rate = rate
        self.rng = rng

    def forward(self, values):
        draws = self.rng.random(values.shape[::-1]).T
        is_kept = draws >= self.rate
        return values * torch.tensor(is_kept) / (1 - self.rate)


def built_in(scenario, dropout=0.0):
    rng = np.random.default_rng([0, 1])
    hidden = [[nn.Linear(*sizes), nn.Tanh(), SharedDropout(dropout, rng)] for sizes in [(2, 5), (5, 4)]]
    classes = dataset_for(plan_for(scenario, 0)).classes
    model = nn.Sequential(*hidden[0], *hidden[1], nn.Linear(4, classes)).double()
    nn.utils.vector_to_parameters(torch.tensor(weights_at(scenario, 0)), model.parameters())
    return model, {"layer 1": model[0], "layer 2": model[3], "layer 3": model[6]}


def joined(tensors):
    return torch.cat([tensor.detach().flatten() for tensor in tensors])


def plain_loop(scenario, model, layers, stepper, update=backward_then_step, l2=0.0, clip=np.inf, before_epoch=None):
    """The columns that `updates` should have. `before_epoch` returns the batch size."""
    data = dataset_for(plan_for(scenario, 0))
    inputs = torch.tensor(data.inputs)
    targets = torch.tensor(data.targets)
    order = np.random.default_rng(0)
    columns = defaultdict(list)

    def closure(rows, passes):
        stepper.zero_grad()
        loss = nn.functional.cross_entropy(model(inputs[rows]), targets[rows])
        loss = loss + l2 / 2 * sum(weights.square().sum() for weights in model.parameters())
        loss.backward()
        figures = {"loss": loss.item()}
        for name, layer in layers.items():
            figures[f"gradient_norm of {name}"] = joined(each.grad for each in layer.parameters()).norm().item()
        length = joined(weights.grad for weights in model.parameters()).norm().item()
        if length > clip:
            for weights in model.parameters():
                weights.grad *= clip / length
        passes.append(figures | {"gradient_norm": length, "clipped": length > clip})
        return loss

    for done in range(scenario.budget):
        batch_size = before_epoch(done) if before_epoch else scenario.table.batch_size
        batches = torch.tensor(order.permutation(data.train_count)).split(batch_size)
        for number, rows in enumerate(batches, 1):
            before = {name: joined(layer.parameters()) for name, layer in layers.items()}
            passes = []
            update(stepper, partial(closure, rows, passes))
            figures = passes[0] | {"epoch": done + number / len(batches), "rate": stepper.param_groups[0]["lr"]}
            figures["weight_norm"] = joined(model.parameters()).norm().item()
            for name, layer in layers.items():
                after = joined(layer.parameters())
                figures[f"norm of {name}"] = after.norm().item()
                figures[f"update_norm of {name}"] = (after - before[name]).norm().item()
            figures["step"] = len(columns["step"]) + 1
            for name, value in figures.items():
                columns[name].append(value)
    return columns


def assert_same(ours, theirs):
    assert ours.keys() == theirs.keys()
    for name in theirs:
        np.testing.assert_allclose(ours[name], theirs[name], rtol=1e-8, err_msg=name)


@pytest.mark.parametrize("engine", ENGINES)
def test_with_clipping_dropout_and_a_penalty(engine):
    scenario = optiviz.build(network(engine=engine, seeds=3), runs=["adam lr=0.05 clip=0.4 dropout=0.25 l2=0.01"])
    model, layers = built_in(scenario, dropout=0.25)
    theirs = plain_loop(scenario, model, layers, torch.optim.Adam(model.parameters(), 0.05), l2=0.01, clip=0.4)
    assert 0 < sum(theirs["clipped"]) < len(theirs["clipped"])
    assert_same(optiviz.run(scenario)[0].updates, theirs)


@pytest.mark.parametrize("engine", ENGINES)
def test_a_branch_with_another_rate_and_batch_size(engine):
    scenario = optiviz.build(network(engine=engine), runs=["sgd lr=0.3 @2 lr=0.1 batch_size=8"])
    model, layers = built_in(scenario)
    sgd = torch.optim.SGD(model.parameters(), 0.3)

    def before_epoch(done):
        sgd.param_groups[0]["lr"] = 0.3 if done < 2 else 0.1
        return 16 if done < 2 else 8

    ours = optiviz.run(scenario)[0].updates
    assert_same(ours, plain_loop(scenario, model, layers, sgd, before_epoch=before_epoch))
    assert ours["epoch"][[2, 5, 10, 15]].tolist() == [1, 2, 3, 4]


def own_model():
    return nn.Sequential(nn.Linear(2, 6), nn.Tanh(), nn.Dropout(0.2), nn.Linear(6, 2)).double()


def test_an_own_model_and_a_closure_give_the_figures_of_each_first_pass():
    make = partial(torch.optim.LBFGS, lr=0.1, max_iter=3)
    scenario = optiviz.build(network() | {"network": {"dtype": "float64"}}, model=own_model, runs=[make])
    torch.manual_seed(0)
    model = own_model()
    layers = {"0 Linear": model[0], "3 Linear": model[3]}
    theirs = plain_loop(scenario, model, layers, make(model.parameters()), step_with_closure)
    assert_same(optiviz.run(scenario)[0].updates, theirs)


@pytest.mark.parametrize("make", [schedulefree.AdamWScheduleFree, awkward.ShakesThenAsks, awkward.sharpness_aware])
def test_watching_does_not_change_the_run(make):
    result = one(make, network())
    at_the_ends = result.history["updates"][1:].astype(int) - 1
    np.testing.assert_allclose(result.updates["weight_norm"][at_the_ends], result.history["weight_norm"][1:], 1e-14)
    assert result.updates["step"].tolist() == list(range(1, 13))


def test_a_peak_inside_an_epoch_shows_which_its_last_update_hides():
    scenario = optiviz.build(network(batch_size=4), runs=["sgd lr=0.5"])
    model, layers = built_in(scenario)
    theirs = plain_loop(scenario, model, layers, torch.optim.SGD(model.parameters(), 0.5))
    by_epoch = optiviz.run(scenario)[0].updates["gradient_norm"].reshape(4, -1)
    np.testing.assert_allclose(by_epoch.ravel(), theirs["gradient_norm"])
    assert by_epoch[3].max() == pytest.approx(1.408, abs=1e-3)
    assert by_epoch[3, -1] == pytest.approx(0.706, abs=1e-3)


def test_noise_counts_in_the_gradient_that_is_clipped():
    ours = one("sgd lr=0.1 noise=0.1 clip=0.8", network()).updates
    moves = np.sqrt(sum(ours[f"update_norm of layer {number}"] ** 2 for number in (1, 2, 3)))
    assert 0 < ours["clipped"].sum() < 12
    np.testing.assert_allclose(moves, 0.1 * np.minimum(ours["gradient_norm"], 0.8))


def test_a_full_batch_has_the_loss_of_the_epoch_before():
    result = one("sgd lr=0.1", network(batch_size=100))
    np.testing.assert_allclose(result.updates["loss"], result.history["loss"][:-1])


@pytest.mark.parametrize("spec", ["sgd lr=1e9", "sgd lr=3 patience=1"])
def test_they_end_with_a_run_that_ends_early(spec):
    result = one(spec, network(epochs=50))
    assert result.summary["epochs"] < 50
    assert result.updates["epoch"][-1] == result.summary["epochs"]


FAILING = """
import torch

class Raises(torch.optim.SGD):
    count = 0
    def step(self):
        self.count += 1
        if self.count == 8:
            raise ValueError("the eighth")
        super().step()
"""


def test_a_failed_run_has_the_updates_before_its_failure():
    result = one(f"{write('failing.py', FAILING)}:Raises lr=0.1", network())
    assert result.summary["status"] == "failed"
    np.testing.assert_allclose(result.updates["loss"], one("sgd lr=0.1", network()).updates["loss"][:7])


def test_a_run_that_failed_at_once_has_none():
    def broken(params):
        raise ValueError("no optimizer")

    assert one(optimizer(broken), network()).updates["loss"].tolist() == []


def test_a_long_run_keeps_every_loss_and_thins_its_layers(monkeypatch):
    whole = one("adam", network(epochs=40)).updates
    monkeypatch.setattr(updates, "MOST_LAYER_VALUES", 200)
    with Experiment(optiviz.build(network(epochs=40), runs=["adam"])) as experiment:
        (log,) = update_logs(experiment)
    assert log.series("loss").values.tolist() == whole["loss"].tolist()
    assert "clipped" not in log
    thinned = log.series(LayerFigure("update_norm", "layer 2"))
    assert thinned.steps.tolist() == [*range(1, 11), *range(21, 121, 11)]
    assert thinned.values.tolist() == whole["update_norm of layer 2"][thinned.steps - 1].tolist()
    assert np.isfinite(update_columns(log)["weight_norm"]).sum() == 20


def test_the_log_grows_in_a_worker_and_outlives_it():
    scenario = optiviz.build(network(epochs=600), runs=["adam clip=0.3"])
    lengths = set()
    with Experiment(scenario, interactive=True) as experiment:
        replay = SimulationReplay(experiment)
        has_restarted = False
        give_up_at = time.monotonic() + 60
        while not (answer := replay.updates(0)).is_final and time.monotonic() < give_up_at:
            lengths.add(answer.value.last)
            if answer.value.last and not has_restarted:
                experiment.close()
                has_restarted = True
            experiment.work(0.01)
        assert replay.updates(0).value is answer.value
    assert len(lengths) > 1
    assert not answer.failure
    assert_same(update_columns(answer.value), optiviz.run(scenario)[0].updates)


def test_results_can_be_pickled_before_the_replay():
    result = one("adam", network())
    assert_same(pickle.loads(pickle.dumps(result)).updates, result.updates)


def test_a_surface_has_no_updates_beside_its_steps():
    with pytest.raises(InputError, match="every step is one update"):
        _ = run(surface="rosenbrock", runs=["adam"], steps=3)[0].updates
