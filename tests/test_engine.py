"""What both engines share, against outside oracles: their agreement with each other cannot show a fault in it."""

import numpy as np
import pytest
import torch
from torch import nn
from torch.utils.data import BatchSampler

import optiviz
from optiviz.engine.network.batches import batches
from optiviz.engine.network.randomness import Randomness
from optiviz.engine.network.setup import dataset_for
from optiviz.engine.plan import plan_for
from optiviz.engine.runner import Runner
from optiviz.engine.stopping import EpochStop, Limit, Patience
from tests.support import network, one, path_of

on_both_engines = pytest.mark.parametrize("engine", ["numpy", "torch"])
START = [-1.2, 1.0]
VALLEY = {"surface": {"formula": "(1 - x)^2 + 3(y - x^2)^2", "start": START}, "stop": {"gradient_below": 0}}
L2 = 0.3
NOISE = 0.5
CLIP = 0.2
TREATED_SGD = f"sgd lr=0.1 l2={L2} noise={NOISE} clip={CLIP}"


def valley(w):
    x, y = w
    return (1 - x) ** 2 + 3 * (y - x**2) ** 2


def treated_by_torch(loss_of, weights, draws):
    """The plain gradient, the one that is fed to the optimizer, and the factor of the clipping."""
    w = torch.tensor(weights, dtype=torch.float64, requires_grad=True)
    (plain,) = torch.autograd.grad(loss_of(w), w)
    (loss_of(w) + L2 / 2 * w.square().sum()).backward()
    w.grad += NOISE * torch.tensor(draws)
    length = nn.utils.clip_grad_norm_([w], CLIP)
    return plain.numpy(), w.grad.numpy(), CLIP / length.item()


def assert_first_update_is_torchs(plan, loss_of, draws):
    update = Runner(plan).update_of(1, 0)
    plain, fed, scale = treated_by_torch(loss_of, update.weights, draws)
    assert scale < 0.5
    np.testing.assert_allclose(update.gradient, plain, atol=1e-12)
    # torch adds 1e-6 to the length that it divides by.
    np.testing.assert_allclose(update.fed, fed, rtol=1e-5)
    np.testing.assert_allclose(update.new_weights - update.weights, -0.1 * fed, rtol=1e-5)
    assert update.clip_scale == pytest.approx(scale)


@on_both_engines
def test_on_a_surface_the_penalty_and_then_noise_come_before_clipping(engine):
    plan = plan_for(optiviz.build(VALLEY | {"seed": 5}, runs=[TREATED_SGD], engine=engine), 0)
    assert_first_update_is_torchs(plan, valley, np.random.default_rng([5, 0]).standard_normal(2))


@on_both_engines
def test_on_a_network_the_penalty_and_then_noise_come_before_clipping(engine):
    content = network(hidden=[3], data="interactions", batch_size=99, seed=5)
    plan = plan_for(optiviz.build(content, runs=[TREATED_SGD], engine=engine), 0)
    data = dataset_for(plan)
    inputs = torch.tensor(data.inputs[: data.train_count])
    targets = torch.tensor(data.targets[: data.train_count])

    def loss_of(w):
        first, first_bias, last, last_bias = w.split([18, 3, 3, 1])
        hidden = torch.tanh(inputs @ first.view(3, 6).T + first_bias)
        return (hidden @ last + last_bias - targets).square().mean()

    assert_first_update_is_torchs(plan, loss_of, np.random.default_rng([5, 2]).standard_normal(25))


def test_noise_on_a_surface_does_not_repeat():
    content = {"surface": {"formula": "0x"}, "stop": {"gradient_below": 0}, "steps": 3000}
    kicks = np.diff(one("sgd lr=1 noise=1", content).history["x"])
    assert len(np.unique(kicks.round(10))) == len(kicks)


@on_both_engines
def test_a_penalised_run_converges_at_the_ridge_solution(engine):
    summary = one("sgd lr=0.1 l2=2", formula="(x - 3)^2", start=[0], engine=engine).summary
    # The slope 4x - 6 starts at -6, and each step leaves 0.6 of it.
    steps = int(np.ceil(np.log(1e-8 / 6) / np.log(0.6)))
    assert (summary["status"], summary["steps"]) == ("converged", steps)
    assert summary["position"] == pytest.approx([1.5])


def test_a_line_search_sees_the_penalty_in_the_loss():
    w = torch.tensor(START, dtype=torch.float64, requires_grad=True)
    lbfgs = torch.optim.LBFGS([w], max_iter=2, max_eval=9, line_search_fn="strong_wolfe")

    def closure():
        lbfgs.zero_grad()
        loss = valley(w) + 2 * w.square().sum()
        loss.backward()
        return loss

    expected = [START]
    for _ in range(3):
        lbfgs.step(closure)
        expected.append(w.tolist())
    result = one("torch.optim.LBFGS max_iter=2 max_eval=9 line_search_fn=strong_wolfe l2=4", VALLEY, steps=3)
    np.testing.assert_allclose(path_of(result), expected, rtol=1e-9)


def test_a_rule_may_name_its_state_as_the_kernel_names_its_inputs():
    rule = {"state": {"centre": 0, "draw": 0}, "equations": "centre = centre + g\ndraw = draw + 1\nw = w - centre/draw"}
    content = {"surface": {"formula": "2x", "start": [5]}, "rule": {"mean": rule}}
    assert one("mean", content, steps=3).history["x"].tolist() == [5, 3, 1, -1]


def test_dropout_masks_are_those_of_torch_in_value_and_in_share():
    (mask,) = Randomness(0, 0, lanes=[0]).masks([100], rows=200, rate=0.25, dtype=np.dtype(float))
    of_torch = nn.functional.dropout(torch.ones(1000, dtype=torch.float64), 0.25)
    assert np.unique(mask) == pytest.approx(of_torch.unique().numpy())
    assert np.mean(mask == 0) == pytest.approx(0.25, abs=0.01)


@pytest.mark.parametrize("rows", [8, 9, 10])
def test_batches_are_cut_as_torch_cuts_them(rows):
    found = batches(rows, batch_size=4, smallest=1, randomness=Randomness(0, 7, lanes=[0]))
    order = np.random.default_rng(7).permutation(rows).tolist()
    assert [batch[0].tolist() for batch in found] == list(BatchSampler(order, 4, drop_last=False))


@pytest.mark.parametrize(("rows", "sizes"), [(9, [4, 5]), (10, [4, 4, 2])])
def test_only_a_last_batch_that_is_too_small_joins_the_one_before(rows, sizes):
    found = batches(rows, batch_size=4, smallest=2, randomness=Randomness(0, 0, lanes=[0]))
    assert [batch.size for batch in found] == sizes


def test_an_equal_validation_loss_is_no_improvement():
    patience = Patience(2, lanes=1)
    answers = [patience.has_run_out(epoch, np.array([0.5]))[0] for epoch in range(3)]
    assert answers == [False, False, True]
    assert patience.best.tolist() == [0]


@pytest.mark.parametrize(("is_strict", "diverged"), [(False, [1]), (True, [0, 1])])
def test_large_weights_pass_the_usual_limit_only_while_they_fit_better(is_strict, diverged):
    stop = EpochStop(Limit(100, is_strict), budget=9)
    ones = np.ones(3)
    assert stop.ended(0, ones, ones, ones, patience=None) == {}
    loss = np.array([0.5, 2, 2])
    ended = stop.ended(1, loss, loss, weight_norm=np.array([200, 200, 50]), patience=None)
    assert {lane: outcome.status for lane, outcome in ended.items()} == dict.fromkeys(diverged, "diverged")


class AsksThreeTimes(torch.optim.SGD):
    def step(self, closure):
        for _ in range(3):
            closure()
        super().step()


def test_a_network_counts_updates_and_evaluations_apart():
    content = network(epochs=2) | {"data": {"name": "cubic", "samples": 40, "validation": 0}}
    history = one(AsksThreeTimes, content).history
    assert history["updates"].tolist() == [0, 3, 6]  # batches of 16, 16 and 8
    assert history["evaluations"].tolist() == [0, 9, 18]
