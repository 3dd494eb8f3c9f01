"""Schedules that count updates, against torch's schedulers stepped after every batch."""

from functools import partial

import numpy as np
import pytest
import torch
from torch import nn
from torch.optim import lr_scheduler

import optiviz
from optiviz import InputError, optimizer
from optiviz.engine.plan import plan_for
from optiviz.engine.runner import Runner
from optiviz.jobs.experiment import Experiment
from optiviz.player.knobs import knobs
from optiviz.scenario.run_text import parse_run
from tests.own_loops import on_network
from tests.scripts import assert_script_agrees
from tests.support import network, one, weights_at

ENGINES = ["numpy", "torch"]
BY_UPDATE = "schedule.unit=update"
COSINE = f"sgd lr=0.5 schedule=cosine {BY_UPDATE}"
UPDATES = 12  # four epochs of 37 rows, in batches of 16


def warm_then_cosine(sgd):
    stages = [lr_scheduler.LinearLR(sgd, 1 / 4, total_iters=3), lr_scheduler.CosineAnnealingLR(sgd, UPDATES - 4)]
    return lr_scheduler.SequentialLR(sgd, stages, milestones=[4])


SCHEDULERS = {
    "one_cycle": partial(lr_scheduler.OneCycleLR, max_lr=0.5, total_steps=UPDATES, cycle_momentum=False),
    "cosine": partial(lr_scheduler.CosineAnnealingLR, T_max=UPDATES),
    "cosine schedule.length=20": partial(lr_scheduler.CosineAnnealingLR, T_max=20),
    "cosine schedule.warmup=4": warm_then_cosine,
    "step schedule.every=5 schedule.factor=0.5": partial(lr_scheduler.StepLR, step_size=5, gamma=0.5),
    "exponential schedule.factor=0.9": partial(lr_scheduler.ExponentialLR, gamma=0.9),
    "warm_restarts schedule.every=2 schedule.growth=2": partial(
        lr_scheduler.CosineAnnealingWarmRestarts, T_0=2, T_mult=2
    ),
}


def scheduled_loop(scenario, build, make_optimizer, make_scheduler):
    """The loop, and the rate of each update."""
    rates = []
    schedulers = []

    def make(params):
        made = make_optimizer(params)
        schedulers.append(make_scheduler(made))
        return made

    def update(stepper, closure):
        rates.append(stepper.param_groups[0]["lr"])
        stepper.step(closure)
        schedulers[0].step()

    return on_network(scenario, build, make, update), rates


def half_cosine(lr, done, length):
    return lr * (1 + np.cos(np.pi * np.array(done) / length)) / 2


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("schedule", SCHEDULERS)
def test_rates_and_weights_are_those_of_torch(schedule, engine):
    scenario = optiviz.build(network([5], engine=engine), runs=[f"sgd lr=0.5 schedule={schedule} {BY_UPDATE}"])

    def build():
        model = nn.Sequential(nn.Linear(2, 5), nn.Tanh(), nn.Linear(5, 2)).double()
        nn.utils.vector_to_parameters(torch.tensor(weights_at(scenario, 0)), model.parameters())
        return model

    loop, rates = scheduled_loop(scenario, build, partial(torch.optim.SGD, lr=0.5), SCHEDULERS[schedule])
    (result,) = optiviz.run(scenario)
    np.testing.assert_allclose(result.updates["rate"], rates)
    np.testing.assert_allclose(result.history["rate"][1:], rates[2::3])
    np.testing.assert_allclose(weights_at(scenario, 4), loop.weights[4])


def normed():
    return nn.Sequential(nn.Linear(2, 5), nn.BatchNorm1d(5), nn.Tanh(), nn.Linear(5, 2))


def test_a_row_that_joins_the_batch_before_it_is_no_update():
    rates = one(COSINE, network(batch_size=12) | {"network": {}}, model=normed).updates["rate"]
    np.testing.assert_allclose(rates, half_cosine(0.5, range(12), 12))
    rates = one(COSINE, network(batch_size=12)).updates["rate"]
    np.testing.assert_allclose(rates, half_cosine(0.5, range(16), 16))


def test_an_own_optimizer_follows_it():
    class Own(torch.optim.Adam):
        pass

    own = optimizer(Own, lr=0.5, schedule={"kind": "one_cycle", "unit": "updates"})
    scenario = optiviz.build(network() | {"network": {}}, model=normed, runs=[own])
    loop, rates = scheduled_loop(scenario, normed, Own, SCHEDULERS["one_cycle"])
    np.testing.assert_allclose(optiviz.run(scenario)[0].updates["rate"], rates)
    np.testing.assert_allclose(weights_at(scenario, 4), loop.weights[4], rtol=1e-5)


@pytest.mark.parametrize("engine", ENGINES)
def test_a_branch_keeps_its_past_and_ends_its_schedule_with_the_run(engine):
    parent = optiviz.build(network(engine=engine), runs=[COSINE])
    branched = optiviz.build(parent, runs=[f"{COSINE} @2 batch_size=8"])
    (afresh,) = optiviz.run(branched)
    expected = [*half_cosine(0.5, range(6), 12), *half_cosine(0.5, range(6, 16), 16)]
    np.testing.assert_allclose(afresh.updates["rate"], expected)
    experiment = Experiment(parent).finish()
    experiment.load(branched)
    assert experiment.traces[0].last == 2
    assert experiment.finish().traces[0]["loss"].tolist() == afresh.history["loss"].tolist()


@pytest.mark.parametrize("engine", ENGINES)
def test_rewinding_and_explaining(engine):
    scenario = optiviz.build(network(engine=engine), runs=[COSINE])
    runner = Runner(plan_for(scenario, 0))
    stepper = runner.at(1)
    with stepper.active():
        snapshot = stepper.save()
    at_the_end = runner.at(4).weights().copy()
    stepper.restore(snapshot)
    assert runner.at(4).weights().tolist() == at_the_end.tolist()
    assert "update 2 of 3 (t = 5), rate used 0.375\n" in optiviz.explain(scenario, 2, update=2)


def test_seeds_and_sweeps_agree_with_single_runs():
    scenario = optiviz.build(network(), runs=[f"{COSINE} schedule.warmup=6"])
    seeds = optiviz.run(optiviz.build(scenario, seeds=2))[0].seeds
    second = optiviz.run(scenario.edited(lambda raw: raw.update(seed=1)))[0]
    np.testing.assert_allclose(seeds[1]["loss"], second.history["loss"])
    by_rate = optiviz.sweep(scenario, "lr=0.1:0.5:4")
    assert by_rate["loss"][0, -1] == pytest.approx(seeds[0]["loss"][-1])
    by_batch = optiviz.sweep(scenario, "batch_size=16:64:2")  # a cell may end within the warm-up
    assert by_batch["loss"][0, 0] == pytest.approx(seeds[0]["loss"][-1])
    assert by_batch["steps"].tolist() == [[12, 4]]


def test_an_exported_script_agrees():
    runs = [
        f"adam lr=0.1 schedule=one_cycle {BY_UPDATE} @2 batch_size=8",
        f"lion lr=0.05 schedule=cosine schedule.warmup=5 {BY_UPDATE} @3 schedule=exponential",
    ]
    source = assert_script_agrees(optiviz.build(network(), runs=runs))
    assert "one_cycle(length=16, rise=0.3)" in source


def test_it_is_saved_only_where_it_was_given():
    scenario = optiviz.build(network(), runs=[COSINE, "sgd schedule=cosine"])
    optiviz.save(scenario, "saved.toml")
    loaded = optiviz.build("saved.toml")
    assert loaded.raw["run"][0]["schedule"] == {"kind": "cosine", "unit": "update"}
    assert "unit" not in loaded.raw["run"][1]["schedule"]
    assert loaded.raw["format"] == 1
    assert plan_for(loaded, 0) == plan_for(scenario, 0)


@pytest.mark.parametrize(
    ("source", "unit"), [("momentum", "update"), ("momentum", "epoch"), (network(), "epoch"), (network(), "Epochs")]
)
def test_it_changes_nothing_where_it_is_the_usual_unit(source, unit):
    scenario = optiviz.build(source, runs=["sgd schedule=cosine", f"sgd schedule=cosine schedule.unit={unit}"])
    assert plan_for(scenario, 0) == plan_for(scenario, 1)


def test_only_numbers_are_knobs():
    found = knobs(optiviz.build(network(), runs=[COSINE]), 0, first_rate=0.5)
    assert {name for name in found if name.startswith("schedule")} == {"schedule.warmup", "schedule.min_lr"}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("schedule.warmup=10", "only 4 epochs; .* or count updates with schedule.unit=update"),
        (f"schedule.warmup=13 {BY_UPDATE}", "sgd, schedule.warmup: counts 13 updates, and the run has only 12"),
        (f"@1 schedule=step schedule.every=50 {BY_UPDATE}", "@1 schedule.every: counts 50 updates"),
        ("schedule=cosine schedule.unit=updat", "schedule, unit: cannot be 'updat'; did you mean 'update'"),
    ],
)
def test_mistakes_are_named(settings, message):
    with pytest.raises(InputError, match=message):
        one(parse_run(f"sgd {settings}"), network())
