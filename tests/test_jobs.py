"""An experiment's records, its questions, and workers that die."""

import os
from pathlib import Path

import numpy as np
import pytest

import optiviz
from optiviz.jobs.experiment import Experiment
from tests.support import network


def dies_at_first(runners, plan, deaths):
    """Ends its worker as if killed from outside. Each try leaves a mark in a file."""
    tries = Path("tries")
    with tries.open("a") as file:
        file.write("x")
    if len(tries.read_text()) <= deaths:
        os._exit(1)
    return "answered"


def doubled(runners, plan, value):
    return 2 * value


def counts_to(runners, plan, last):
    yield from range(1, last + 1)


@pytest.fixture
def on_a_worker():
    with Experiment(optiviz.build(network(), runs=["sgd"]), interactive=True) as experiment:
        while not experiment.done:
            experiment.work(0.1)
        yield experiment


def test_work_whose_worker_is_killed_once_is_done_again(on_a_worker):
    assert on_a_worker.wait_for(dies_at_first, on_a_worker.plans[0], 1) == "answered"
    assert Path("tries").read_text() == "xx"


def test_work_whose_worker_is_killed_twice_fails_and_the_next_goes_on(on_a_worker):
    (plan,) = on_a_worker.plans
    with pytest.raises(optiviz.InputError, match="ended without warning"):
        on_a_worker.wait_for(dies_at_first, plan, 2)
    assert Path("tries").read_text() == "xx"
    assert on_a_worker.wait_for(doubled, plan, 4) == 8


def test_an_earlier_answer_stands_in_until_the_new_one_comes(on_a_worker):
    (plan,) = on_a_worker.plans
    assert on_a_worker.wait_for(doubled, plan, 1) == 2
    assert on_a_worker.ask(doubled, doubled, plan, 5).value == 2
    assert on_a_worker.wait_for(doubled, plan, 5) == 10


def test_a_long_answer_is_waited_for_to_its_end():
    experiment = Experiment(optiviz.build(surface="bowl", runs=["sgd"])).finish()
    assert experiment.wait_for(counts_to, experiment.plans[0], 200_000) == 200_000


def test_a_branch_takes_over_only_the_steps_before_its_change():
    scenario = optiviz.build(formula="x^2", start=[1], steps=6, runs=["sgd lr=0.1"])
    experiment = Experiment(scenario, interactive=True).finish()
    experiment.load(optiviz.build(scenario, runs=["sgd lr=0.1 @3 lr=0.25"]))
    (trace,) = experiment.traces
    assert trace.last == 3
    experiment.finish()
    assert trace["x"] == pytest.approx(np.cumprod([1, 0.8, 0.8, 0.8, 0.5, 0.5, 0.5]))
