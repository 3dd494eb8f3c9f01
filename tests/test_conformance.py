"""Other people's optimizers and models against plain loops, through run, rewind, branch, seeds, sweep and export."""

import copy
import pickle
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import pytorch_optimizer
import schedulefree
import torch
from torch import nn
from torch.optim import lr_scheduler

import optiviz
from optiviz import InputError, optimizer
from optiviz.analysis import probes, surveys
from optiviz.engine.network.setup import dataset_for
from optiviz.engine.plan import plan_for
from optiviz.engine.runner import Runner
from optiviz.engine.runner_cache import RunnerCache
from optiviz.engine.trained_model import trained_model
from optiviz.jobs.experiment import Experiment
from optiviz.optimizers.torch.tunable import default_settings
from tests import awkward
from tests.own_loops import (
    backward_then_closure,
    backward_then_loss,
    backward_then_step,
    flat_weights,
    on_network,
    on_rosenbrock,
    step_with_closure,
)
from tests.scripts import assert_script_agrees
from tests.support import network, one, path_of, run, weights_at, write

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "ignore::FutureWarning")

ROSENBROCK = {"surface": {"name": "rosenbrock"}, "stop": {"gradient_below": 0}}
PUBLISHED = [
    *("AdaBelief", "AdaBound", "AdaFactor", "AdamP", "Adan", "AdEMAMix", "ADOPT", "AggMo", "Apollo", "ASGD", "CAME"),
    *(
        "DAdaptAdam",
        "Kron",
        "Lamb",
        "LARS",
        "Lion",
        "MADGRAD",
        "Magma",
        "MARS",
        "NovoGrad",
        "Prodigy",
        "QHAdam",
        "Ranger",
    ),
    *("ScheduleFreeAdamW", "ScheduleFreeSGD", "Shampoo", "SM3", "SOAP", "SPAM", "SPlus", "StableAdamW", "Yogi"),
]
OPTIMIZERS = [
    *((getattr(pytorch_optimizer, name), backward_then_step) for name in PUBLISHED if hasattr(pytorch_optimizer, name)),
    (pytorch_optimizer.AliG, step_with_closure),
    (partial(pytorch_optimizer.BSAM, num_data=37), backward_then_closure),
    (schedulefree.AdamWScheduleFree, backward_then_step),
    (schedulefree.RAdamScheduleFree, backward_then_step),
    (schedulefree.AdamWScheduleFreeClosure, step_with_closure),
    (schedulefree.SGDScheduleFreeClosure, step_with_closure),
    (partial(torch.optim.LBFGS, lr=0.1, max_iter=3), step_with_closure),
    (awkward.sharpness_aware, backward_then_closure),
    (awkward.looking_ahead, backward_then_step),
    (awkward.hooked_scheduler, backward_then_step),
    (awkward.HoldsScheduler, backward_then_step),
    (awkward.HoldsViews, backward_then_step),
    (awkward.KeepsHalfTheGradient, backward_then_step),
    (awkward.LooksThenAsks, backward_then_step),
    (awkward.TakesAnEpoch, backward_then_step),
    (awkward.TakesTheLoss, backward_then_loss),
    (awkward.ShakesThenAsks, step_with_closure),
    (awkward.ClearsThenAsks, step_with_closure),
    (awkward.AsksTwice, step_with_closure),
]
MODELS = [
    *(awkward.lazy, awkward.tied, awkward.normed, awkward.masked_gradient, awkward.writes_to_its_input),
    *(awkward.FrozenBackbone, awkward.Restless, awkward.Attending, awkward.Recurrent),
]


def name_of(value):
    return getattr(value, "func", value).__name__


def on_model(spec, model=awkward.noisy, **top):
    return optiviz.build(network(**top), runs=[spec], model=model)


def changing(make, at=2, **settings):
    return optimizer(make, change=[{"at": at} | settings])


def on_tokens(spec, model):
    tokens = np.random.default_rng(0).integers(0, 7, (50, 2))
    write("tokens.csv", "a,b,y\n" + "".join(f"{a},{b},{int(a > b)}\n" for a, b in tokens))
    data = {"file": "tokens.csv", "target": "y", "standardise": False}
    return optiviz.build({"data": data, "epochs": 4, "batch_size": 16}, runs=[spec], model=model)


class EveryEpochRunner(Runner):
    def _advance(self, stepper, until):
        self._seconds_apart = 0
        return super()._advance(stepper, until)


def assert_same_as(loop, scenario, tolerance=0.0):
    """As recorded, and again after rewinding and inspecting in the middle of the recording."""
    runner = EveryEpochRunner(plan_for(scenario, 0), byte_budget=10**8)
    early = runner.record(0, 0)
    assert runner.checkpoints, early.outcomes
    for epoch in (3, 2, 4, 1):
        update = runner.update_of(epoch)
        np.testing.assert_allclose(update.new_weights, loop.weights[epoch], rtol=tolerance, atol=tolerance)
        np.testing.assert_allclose(runner.at(epoch).weights(), loop.weights[epoch], rtol=tolerance, atol=tolerance)
    late = runner.record(len(early.rows), np.inf)
    history = dict(zip(late.columns, np.concatenate([early.rows, late.rows])[:, 0].T))
    np.testing.assert_allclose(history["loss"], loop.losses, rtol=1e-5)
    assert history["evaluations"][-1] == loop.passes
    return history


@pytest.mark.parametrize(("make", "update"), OPTIMIZERS, ids=name_of)
def test_an_optimizer_runs_and_rewinds_as_in_its_own_loop(make, update):
    scenario = on_model(make)
    assert_same_as(on_network(scenario, awkward.noisy, make, update), scenario)
    path = path_of(one(make, ROSENBROCK, steps=3))
    np.testing.assert_allclose(path, on_rosenbrock(make, len(path) - 1, update), rtol=1e-6)


@pytest.mark.parametrize("build", MODELS, ids=name_of)
def test_a_model_runs_and_rewinds_as_in_its_own_loop(build):
    scenario = on_model("adamw lr=0.05", build)
    assert_same_as(on_network(scenario, build, partial(torch.optim.AdamW, lr=0.05)), scenario)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_scripted_model_is_refused():
    with pytest.raises(InputError, match="TorchScript"):
        one("adam", network(), model=torch.jit.script(nn.Linear(2, 2)))


def test_a_float64_model_stays_in_float64():
    scenario = on_model("adam", awkward.in_float64, network={"dtype": "float64"})
    assert_same_as(on_network(scenario, awkward.in_float64, torch.optim.Adam), on_model("adam", awkward.in_float64))


@pytest.mark.parametrize("name", ["schedulefree:AdamWScheduleFree", "pytorch_optimizer:ScheduleFreeAdamW"])
def test_schedule_free_steps_in_train_mode_and_is_measured_in_eval_mode(name):
    scenario = optiviz.build(surface="rosenbrock", steps=200, runs=[f"{name} lr=0.1"])
    result = optiviz.run(scenario)[0]
    assert result.summary["loss"] == pytest.approx(2.112172, abs=1e-6)
    update = Runner(plan_for(scenario, 0)).update_of(50)
    np.testing.assert_array_equal([update.weights, update.new_weights], path_of(result)[49:51])


@pytest.mark.parametrize("make", [awkward.two_rates, awkward.first_frozen, awkward.fixed_rates], ids=name_of)
@pytest.mark.parametrize(
    ("schedule", "scheduler"),
    [
        ({"kind": "cosine"}, partial(lr_scheduler.CosineAnnealingLR, T_max=4)),
        ({"warmup": 4}, partial(lr_scheduler.LinearLR, start_factor=0.25, total_iters=3)),
        (
            {"kind": "one_cycle", "rise": 0.5},
            lambda o: lr_scheduler.OneCycleLR(
                o, [group["lr"] for group in o.param_groups], 4, pct_start=0.5, cycle_momentum=False
            ),
        ),
    ],
)
def test_groups_keep_their_ratios_under_a_schedule(make, schedule, scheduler):
    def step_the_scheduler(loop, done):
        if done:
            loop.scheduler.step()
        else:
            loop.scheduler = scheduler(loop.optimizer)

    scenario = on_model(optimizer(make, schedule=schedule))
    assert_same_as(on_network(scenario, awkward.noisy, make, before_epoch=step_the_scheduler), scenario, 1e-6)


def test_a_frozen_group_stays_frozen_above_a_lowest_rate():
    scenario = on_model(optimizer(awkward.first_frozen, schedule={"kind": "cosine", "min_lr": 0.05}))
    moved = weights_at(scenario, 4) != weights_at(scenario, 0)
    assert not moved[:18].any() and moved[-2:].all()


@pytest.mark.parametrize(
    ("make", "change", "expected"),
    [
        (awkward.two_rates, {"lr": 0.2}, {"lr": [0.002, 0.2]}),
        (awkward.two_rates, {"momentum": 0.9}, {"momentum": [0.9, 0.9]}),
        (awkward.first_frozen, {"lr": 0.2}, {"lr": [0, 0.2]}),
        (awkward.fixed_rates, {"lr": 0.0005}, {"lr": [0.0005, 0.05]}),
        (awkward.fixed_rates, {"beta1": 0.5}, {"betas": [(0.5, 0.999)] * 2}),
        (awkward.tensor_rates, {"lr": 0.2}, {"lr": torch.tensor([0.002, 0.2], dtype=torch.float64)}),
        (awkward.head_rate, {"head": 0.3}, {"lr": [0.01, 0.3]}),
        (awkward.two_named_rates, {"lr": 0.2, "head_lr": 0.05}, {"lr": [0.2, 0.05]}),
        (awkward.two_named_rates, {"lr": 0, "head_lr": 0.05}, {"lr": [0, 0.05]}),
        (awkward.warming_up, {"lr": 0.08}, {"lr": [0.08]}),
        (awkward.decayed_matrices, {"weight_decay": 0.2}, {"weight_decay": [0.2, 0]}),
        (partial(awkward.decayed_matrices, weight_decay=0), {"weight_decay": 0.2}, {"weight_decay": [0.2, 0]}),
        (awkward.decayed_matrices, {"beta2": 0.5}, {"betas": [(0.9, 0.5)] * 2}),
        (awkward.HoldsScheduler, {"lr": 0.2}, {"lr": [0.2]}),
        (awkward.HoldsScheduler, {"clip": 1e9}, {}),
        (awkward.looking_ahead, {"lr": 0.2}, {"lr": [0.2]}),
        (pytorch_optimizer.AdEMAMix, {"beta3": 0.5}, {"betas": [(0.9, 0.999, 0.5)]}),
        (pytorch_optimizer.SOAP, {"weight_decay": 5}, {"weight_decay": [5.0]}),
        (schedulefree.AdamWScheduleFree, {"lr": 0.1, "beta1": 0.5}, {"lr": [0.1], "betas": [(0.5, 0.999)]}),
    ],
)
def test_a_branch_changes_each_group_as_a_user_would(make, change, expected):
    def change_the_groups(loop, done):
        for name, values in expected.items() if done == 2 else ():
            for group, value in zip(loop.optimizer.param_groups, values, strict=True):
                group[name] = value

    scenario = on_model(changing(make, **change))
    loop = on_network(scenario, awkward.noisy, make, before_epoch=change_the_groups)
    assert_same_as(loop, scenario, 1e-6)
    plan = plan_for(scenario, 0)
    parent = EveryEpochRunner(plan.parent, 10**8)
    branch = Runner(plan)
    parent.record(0, np.inf)
    branch.branch_from(parent)
    np.testing.assert_allclose(branch.at(4).weights(), loop.weights[4], rtol=1e-6, atol=1e-6)


@pytest.mark.parametrize(
    ("spec", "rates"),
    [
        (optimizer(awkward.HoldsScheduler, lr=0.01), 0.01 * 0.9 ** np.arange(5)),
        (optimizer(awkward.hooked_scheduler, lr=0.01), 0.01 * 0.9 ** np.arange(5)),
        (optimizer(awkward.DecaysFirst, lr=0.01), 0.01 * 0.9 ** np.arange(1, 6)),
        (changing(awkward.warming_up, schedule={"kind": "step", "every": 4}), np.array([1, 4, 4, 4, 0.4]) / 100),
    ],
)
def test_the_rate_shown_is_the_rate_used(spec, rates):
    history = one(spec, surface="bowl", steps=5).history
    np.testing.assert_allclose(history["rate"][1:], rates)
    np.testing.assert_allclose(history["x"][1:], 8 * np.cumprod(1 - 2 * rates))


def test_the_rate_shown_counts_a_schedule_free_warm_up():
    rates = one("schedulefree:SGDScheduleFree lr=0.01 warmup_steps=4", surface="bowl", steps=5).history["rate"]
    np.testing.assert_allclose(rates[1:], [0.0025, 0.005, 0.0075, 0.01, 0.01])


@pytest.mark.parametrize(
    ("make", "settings", "own"),
    [
        (pytorch_optimizer.AdEMAMix, {"beta1": 0.5}, {"betas": (0.5, 0.999, 0.9999)}),
        (pytorch_optimizer.Prodigy, {"beta2": 0.5, "beta3": 0.4}, {"betas": (0.9, 0.5), "beta3": 0.4}),
        (pytorch_optimizer.ScheduleFreeAdamW, {"use_palm": True}, {"use_palm": True}),
        (awkward.PassesOn, {"beta1": 0.5, "lr": 0.1}, {"betas": (0.5, 0.999), "lr": 0.1}),
        (awkward.NoBetas, {"beta2": 0.5}, {"betas": (0.8, 0.5)}),
        (awkward.KeepsOptions, {"gain": 0.01}, {"gain": 0.01}),
    ],
)
def test_a_setting_reaches_the_optimizer(make, settings, own):
    path = path_of(one(optimizer(make, **settings), ROSENBROCK, steps=5))
    np.testing.assert_allclose(path, on_rosenbrock(partial(make, **own), 5), rtol=1e-9)


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ("pytorch_optimizer:SOAP weight_deacy=10", "did you mean 'weight_decay'"),
        ("pytorch_optimizer:AdEMAMix weight_deacy=10", "did you mean 'weight_decay'"),
        ("pytorch_optimizer:Lion beta3=0.5", "unknown setting 'beta3'"),
        ("pytorch_optimizer:SOAP @2 weight_deacy=10", "did you mean 'weight_decay'"),
        ("pytorch_optimizer:AliG schedule=cosine", "no lr"),
        ("pytorch_optimizer:Ranger21", "no default for 'num_iterations'"),
        ("pytorch_optimizer:SAM", "wraps another optimizer"),
        ("pytorch_optimizer:Lookahead", "wraps another optimizer"),
        ("schedulefree:ScheduleFreeWrapper", "wraps another optimizer"),
        ("pytorch_optimizer:LOMO", "takes a whole model"),
        ("pytorch_optimizer:AggMo @2 beta1=0.5", "cannot change mid-run"),
        (optimizer(awkward.PassesOn, weight_deacy=1), "did you mean 'weight_decay'"),
        (optimizer(awkward.KeepsOptions, gian=2), "gian"),
        (changing(awkward.ReadsOnce, gain=0.5), "does not read 'gain' again"),
        (changing(awkward.ReadsOnce, boost=0.5), "cannot change mid-run"),
        (lambda params: torch.optim.SGD(awkward.MODULE.parameters()), "the parameters that it is given"),
        ("torch.optim:Rprop schedule=cosine", "does not read 'lr' again"),
        (optimizer(awkward.hooked_scheduler, schedule="cosine"), "changes its own rate"),
        (changing(awkward.by_a_function, lr=0.5), "has a LambdaLR, which would overwrite"),
        ("torch.optim.Adam maximize=off", "maximize must be true or false"),
        ("torch.optim.SGD momentum=0.9 nesterov=no", "nesterov must be true or false"),
        ("pytorch_optimizer:Lion maximize=no", "maximize must be true or false"),
        ("torch.optim.Rprop @2 lr=1", "does not read it"),
        ("rprop schedule=cosine", "has no effect"),
        ("rprop @2 lr=1", "does not read it"),
        ("adagrad @2 initial_accumulator_value=1", "does not read it"),
        ("adam betas=(0.9,0.99,0.5)", "2 numbers: beta1 and beta2"),
        ("adam betas=(0.9,1)", "below 1"),
        ("adam schedule.warmup=100", "counts epochs, not updates, and the run has only 4 epochs"),
        ("adam schedule=step schedule.every=100", "counts epochs"),
    ],
)
def test_what_cannot_take_effect_is_refused(spec, cause):
    with pytest.raises(InputError, match=cause):
        run(network(), runs=[spec])


def test_a_saved_file_keeps_its_idle_settings():
    idle = [{"optimizer": "rprop", "schedule": {"kind": "cosine", "warmup": 100}}]
    assert run(network(format=1, run=idle))[0].summary["loss"] == one("rprop", network()).summary["loss"]


@pytest.mark.parametrize("name", ["AdaHessian", "SophiaH"])
def test_an_optimizer_that_needs_the_graph_says_so(name):
    summary = one(f"pytorch_optimizer:{name}", network()).summary
    assert summary["status"] == "failed" and "create_graph=True" in summary["reason"]


def test_a_sweep_of_one_beta_among_three():
    scenario = optiviz.build(ROSENBROCK, runs=["pytorch_optimizer:AdEMAMix lr=0.01"], steps=10)
    for beta, loss in zip((0.1, 0.9), optiviz.sweep(scenario, "beta1=0.1:0.9:2")["loss"][0], strict=True):
        x, y = on_rosenbrock(partial(pytorch_optimizer.AdEMAMix, lr=0.01, betas=(beta, 0.999, 0.9999)), 10)[-1]
        assert loss == pytest.approx((1 - x) ** 2 + 100 * (y - x**2) ** 2)


@pytest.mark.parametrize(
    ("values", "build", "make"),
    [
        ({"lr": 0.3}, awkward.Attending, partial(awkward.two_rates, lr=0.3)),
        ({"dropout": 0.0}, partial(awkward.Attending, 0.0), awkward.two_rates),
    ],
)
def test_a_cell_of_a_sweep_is_the_loop_with_those_values(values, build, make):
    scenario = on_model(awkward.two_rates, awkward.Attending)
    cell = Runner(plan_for(scenario, 0).with_values(values))
    np.testing.assert_array_equal(cell.at(4).weights(), on_network(scenario, build, make).weights[4])


@pytest.mark.parametrize("given_as", ["object", "loaded by a builder", "handed out by a builder"])
def test_seeds_keep_pretrained_and_frozen_weights(given_as):
    pretrained = awkward.noisy()
    pretrained[0].requires_grad_(False)
    original = copy.deepcopy(pretrained)

    def loading():
        model = awkward.noisy()
        model.load_state_dict(original.state_dict())
        model[0].requires_grad_(False)
        return model

    model = {"object": pretrained, "loaded by a builder": loading}.get(given_as, lambda: pretrained)
    scenario = on_model("adam", model, seeds=3)
    build = loading if model is loading else partial(copy.deepcopy, original)
    for seed, history in enumerate(optiviz.run(scenario)[0].seeds):
        loop = on_network(scenario, build, torch.optim.Adam, seed=seed)
        np.testing.assert_allclose(history["loss"], loop.losses, rtol=1e-6)
    np.testing.assert_array_equal(flat_weights(pretrained), flat_weights(original))


@pytest.mark.parametrize(
    ("spec", "rates"), [("adam dropout=0.5 @2 dropout=0", {0: 0.5, 2: 0.0}), ("adam dropout=0", {0: 0.0})]
)
def test_dropout_reaches_every_kind_of_layer(spec, rates):
    def set_dropout(loop, done):
        model = loop.model
        block = loop.model.block
        if done in rates:
            block.self_attn.dropout = rates[done]
            for layer in (model.channels, model.alpha, block.dropout, block.dropout1, block.dropout2):
                layer.p = rates[done]

    scenario = on_model(spec, awkward.Attending)
    assert_same_as(on_network(scenario, awkward.Attending, torch.optim.Adam, before_epoch=set_dropout), scenario)


class SparseAndDenseAdam:
    def __init__(self, params):
        self.both = torch.optim.SparseAdam(params[:1]), torch.optim.Adam(params[1:])

    def zero_grad(self):
        for each in self.both:
            each.zero_grad()

    def step(self):
        for each in self.both:
            each.step()


@pytest.mark.parametrize(
    ("spec", "build", "make"),
    [
        ("momentum", awkward.embedding, partial(torch.optim.SGD, lr=0.01, momentum=0.9)),
        ("sgd lr=0.1 momentum=0.9", awkward.embedding, partial(torch.optim.SGD, lr=0.1, momentum=0.9)),
        ("torch.optim.SGD lr=0.1 momentum=0.9", awkward.embedding, partial(torch.optim.SGD, lr=0.1, momentum=0.9)),
        ("torch.optim.Adagrad clip=1e9", awkward.embedding, torch.optim.Adagrad),
        ("torch.optim.SparseAdam", awkward.embedding, SparseAndDenseAdam),
        ("torch.optim.SparseAdam", awkward.bag, torch.optim.SparseAdam),
    ],
)
def test_sparse_embeddings_on_integer_inputs(spec, build, make):
    scenario = on_tokens(spec, build)
    assert_same_as(on_network(scenario, build, make), scenario, 1e-6)
    assert probes.predictions(RunnerCache(), plan_for(scenario, 0), 2, 8, 8).classes.shape == (8, 8)


def test_an_embedding_of_fractions_is_refused():
    with pytest.raises(InputError, match="not whole numbers"):
        optiviz.run(on_model("adam", awkward.embedding))


@pytest.mark.parametrize("build", [awkward.Attending, awkward.Recurrent, awkward.embedding, awkward.bag], ids=name_of)
def test_sharpness_is_the_top_eigenvalue_by_differences(build):
    experiment = Experiment((on_tokens if build in (awkward.embedding, awkward.bag) else on_model)("sgd", build))
    (plan,) = experiment.plans
    model = trained_model(plan, 0).double()
    data = dataset_for(plan)
    inputs, targets = (torch.tensor(part[: data.train_count]) for part in (data.inputs, data.targets))
    inputs = inputs.long() if plan.data.file else inputs.double()
    weights = torch.tensor(flat_weights(model))

    def gradient(at):
        nn.utils.vector_to_parameters(at, model.parameters())
        parts = torch.autograd.grad(nn.functional.cross_entropy(model(inputs), targets), list(model.parameters()))
        return torch.cat([part.to_dense().flatten() for part in parts])

    hessian = torch.stack(
        [(gradient(weights + 1e-6 * unit) - gradient(weights)) / 1e-6 for unit in torch.eye(len(weights))]
    )
    experiment.isolate = False
    found = experiment.wait_for(surveys.network_curvature, plan, 0).values
    assert found == pytest.approx([torch.linalg.eigvalsh(hessian)[-1].item()], rel=2e-3)


def test_the_trained_model_is_the_loops_own():
    scenario = on_model(schedulefree.AdamWScheduleFree)
    model = trained_model(plan_for(scenario, 0), 4)
    expected = on_network(scenario, awkward.noisy, schedulefree.AdamWScheduleFree).model
    torch.testing.assert_close(model.state_dict(), expected.state_dict(), rtol=0, atol=0)
    assert not model.training


@pytest.mark.parametrize("engine", ["numpy", "torch"])
def test_the_built_in_network_is_handed_back_as_plain_torch(engine):
    scenario = optiviz.build(network(), runs=["adam lr=0.1 dropout=0.2"], engine=engine)
    plan = plan_for(scenario, 0)
    model = trained_model(plan, 3)
    data = dataset_for(plan)
    inputs, targets = (torch.tensor(part[: data.train_count]) for part in (data.inputs, data.targets))
    loss = nn.functional.cross_entropy(model(inputs), targets).item()
    assert loss == pytest.approx(optiviz.run(scenario)[0].history["loss"][3], rel=1e-12)
    assert b"optiviz" not in pickle.dumps(model)


def test_default_settings_are_the_numbers_that_a_sweep_could_set():
    adamw = {"lr": 0.001, "beta1": 0.9, "beta2": 0.999, "eps": 1e-8, "weight_decay": 0.01}
    assert default_settings(torch.optim.AdamW, {}) == adamw
    assert default_settings(awkward.PassesOn, {"beta1": 0.5, "lr": 1}) == adamw | {"beta1": 0.5, "lr": 1}
    assert default_settings(awkward.decayed_matrices, {}) == adamw | {"weight_decay": 0.1}
    assert default_settings(awkward.NoBetas, {}) == {"lr": 0.01, "beta1": 0.8, "beta2": 0.9}
    assert default_settings(pytorch_optimizer.AdEMAMix, {})["beta3"] == 0.9999
    assert default_settings(awkward.fixed_rates, {}) == {}


LOCAL_OPTIMIZER = """
import helpers, torch

def make(params):
    from schedulefree import RATE
    return torch.optim.SGD(params, RATE + helpers.RATE)
"""


def write_project(folder, rate):
    """An optimizer whose rate comes from a package named like an installed one."""
    Path(folder, "schedulefree").mkdir(parents=True, exist_ok=True)
    write(f"{folder}/schedulefree/__init__.py", "from .inner import RATE\n")
    write(f"{folder}/schedulefree/inner.py", f"RATE = {rate}\n")
    write(f"{folder}/helpers.py", f"RATE = {rate}\n")
    write(f"{folder}/my.py", LOCAL_OPTIMIZER)


def rates_of(*runs):
    return [result.history["rate"][1] for result in run(surface="bowl", steps=2, runs=runs)]


def test_modules_beside_a_file_win_over_installed_ones_and_other_folders():
    write_project("a", 0.01)
    write_project("b", 0.02)
    runs = ["a/my.py:make", "schedulefree:SGDScheduleFree lr=0.03", "b/my.py:make"]
    assert rates_of(*runs) == [0.02, 0.03, 0.04]
    assert sys.modules["schedulefree"] is schedulefree
    write_project("a", 0.03)
    assert rates_of(*runs) == [0.06, 0.03, 0.04]
    assert_script_agrees(optiviz.build(surface="bowl", steps=2, runs=runs))


def test_a_module_by_name_comes_from_the_current_folder():
    write_project(".", 0.01)
    assert rates_of("my:make") == [0.02]


def own(name):
    return f"{awkward.__file__}:{name}"


def test_scripts_drive_optimizers_as_optiviz_does():
    runs = [
        "rmsprop @2 momentum=0.9 @3 centered=true",
        "torch.optim.RMSprop @2 momentum=0.9 @3 centered=true",
        "adam lr=0.1 weight_decay=0.1 @2 amsgrad=true @3 decoupled_weight_decay=true",
        "torch.optim.Adam @2 amsgrad=true",
        "lion lr=0.01 dropout=0.5 @2 dropout=0",
        "schedulefree:AdamWScheduleFree lr=0.1",
        "schedulefree:AdamWScheduleFreeClosure lr=0.1",
        own("two_rates schedule=cosine @2 lr=0.3"),
        own("decayed_matrices lr=0.1 @2 weight_decay=0.9"),
        own("HoldsScheduler @2 clip=0.1"),
        *map(own, ("ShakesThenAsks", "LooksThenAsks", "TakesTheLoss", "KeepsHalfTheGradient")),
    ]
    assert_script_agrees(optiviz.build(network(), runs=runs, model=own("MODULE")))
    runs = ["schedulefree:AdamWScheduleFree lr=0.1", own("ShakesThenAsks lr=1e-3"), own("HoldsScheduler lr=1e-3")]
    assert_script_agrees(optiviz.build(ROSENBROCK, runs=runs, steps=9))


def test_scripts_train_models_as_optiviz_does():
    tokens = on_tokens("momentum", own("embedding"))
    assert_script_agrees(optiviz.build(tokens, runs=["momentum", "adam", "torch.optim.SparseAdam clip=0.1"]))
    assert_script_agrees(on_model("adamw lr=0.1", own("Restless")))


@pytest.mark.parametrize("spec", ["pytorch_optimizer:AggMo @2 beta1=0.5", "pytorch_optimizer:AdaHessian"])
def test_a_script_that_would_fail_is_not_written(spec):
    with pytest.raises(InputError, match=r"mid-run|create_graph"):
        optiviz.save(on_model(spec, own("noisy")), "script.py")
    assert not Path("script.py").exists()


def test_a_rewound_run_shows_the_rate_used():
    runner = EveryEpochRunner(plan_for(optiviz.build(surface="bowl", steps=9, runs=[awkward.DecaysFirst]), 0), 10**8)
    runner.record(0, np.inf)
    assert [runner.update_of(step).lr for step in (7, 3)] == pytest.approx([0.05 * 0.9**7, 0.05 * 0.9**3])
