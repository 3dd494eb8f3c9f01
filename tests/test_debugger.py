"""Rewinding, branching, the inspector and breakpoints."""

import re

import numpy as np
import pytest

import optiviz
from optiviz.analysis.arithmetic import Arithmetic
from optiviz.analysis.events import Breakpoint
from optiviz.engine.plan import plan_for
from optiviz.engine.runner import Runner
from optiviz.engine.runner_cache import RunnerCache
from optiviz.formula.compiler import evaluate
from optiviz.formula.parser import parse
from optiviz.jobs.experiment import Experiment
from optiviz.optimizers import catalogue
from optiviz.sources.simulation import Simulation
from tests.support import cli, network, one, weights_at

NOISY = "adam lr=0.02 noise=0.1 schedule=cosine"
CASES = [({"surface": {"name": "rosenbrock"}, "steps": 600}, NOISY), (network(epochs=40), NOISY + " dropout=0.2")]


def recorded(runner, rows_held=0):
    runner._seconds_apart = 0
    return runner.record(rows_held, np.inf).rows


@pytest.mark.parametrize("engine", ["numpy", "torch"])
@pytest.mark.parametrize(("content", "spec"), CASES)
def test_rewinding_is_bit_exact_twice_in_a_row(content, spec, engine):
    scenario = optiviz.build(content, runs=[spec], engine=engine)
    runner = Runner(plan_for(scenario, 0), byte_budget=10**8)
    recorded(runner)
    saved = runner.checkpoints[0].step
    for step in [saved + 3, saved + 1, saved + 3, saved, scenario.budget, saved + 2, 0]:
        np.testing.assert_array_equal(runner.at(step).weights(), weights_at(scenario, step))


@pytest.mark.parametrize("engine", ["numpy", "torch"])
@pytest.mark.parametrize(("content", "spec"), CASES)
def test_branches_from_checkpoints_equal_runs_from_the_start(content, spec, engine):
    at = optiviz.build(content).budget // 2
    scenario = optiviz.build(
        content, runs=[spec, f"{spec} @{at} lr=0.02", f"{spec} @{at} beta1=0.5 amsgrad=true"], engine=engine
    )
    runners = RunnerCache()
    plans = [plan_for(scenario, index) for index in range(3)]
    original = recorded(runners.runner(plans[0]))
    unchanged, changed = (recorded(runners.runner(plan), at + 1) for plan in plans[1:])
    assert runners.runner(plans[1]).checkpoints[0] is runners.runner(plans[0]).checkpoints[0]
    np.testing.assert_array_equal(unchanged, original[at + 1 :])
    np.testing.assert_array_equal(changed, recorded(Runner(plans[2]))[at + 1 :])
    assert changed[0, 0, 0] != unchanged[0, 0, 0]


def test_checkpoints_stay_inside_their_budget():
    scenario = optiviz.build(network(hidden=[64, 64], epochs=300), runs=["adam"])
    runner = Runner(plan_for(scenario, 0), byte_budget=500_000)
    recorded(runner)
    assert 0 < runner.bytes_held <= 500_000
    np.testing.assert_array_equal(runner.at(222).weights(), weights_at(scenario, 222))


def test_an_edit_keeps_the_records_that_it_leaves_true():
    experiment = Experiment(optiviz.build("momentum"), interactive=True).finish()
    before = list(experiment.traces)
    experiment.load(experiment.scenario.edited(lambda raw: raw["run"][1].update(lr=0.01, name="other")))
    assert [trace in before for trace in experiment.traces] == [True, False, True]


@pytest.mark.parametrize("engine", ["numpy", "torch"])
@pytest.mark.parametrize("name", catalogue.NAMES)
def test_the_arithmetic_shown_is_the_arithmetic_that_ran(name, engine):
    scenario = optiviz.build(surface="rosenbrock", runs=[f"{name} lr=0.001 l2=0.1"], engine=engine, steps=9)
    for step in (1, 7):
        text = optiviz.explain(scenario, step)
        worked = re.findall(r"^  [xy]: (.*) = (\S+)$", text, re.M)
        for filled, shown in worked:
            assert evaluate(parse(filled, ()), {}) == pytest.approx(float(shown), rel=1e-6, abs=1e-9), text
        assert [float(shown) for _, shown in worked[-4:]].count(pytest.approx(weights_at(scenario, step)[1])) >= 1
        update = Runner(plan_for(scenario, 0)).update_of(step)
        pulls = Arithmetic(scenario.runs[0].rule, update).pulls()
        assert sum(pulls.values()) == pytest.approx(update.new_weights - update.weights, rel=1e-6)


def test_explain_counts_from_the_first_update():
    text = cli("explain", "momentum", "--run", "tuned", "--step", "1")
    assert "x: 0.3*0 - 0.115*16 = -1.84" in text
    assert "x: 8 + (-1.84) = 6.16" in text
    assert "condition number 10" in text
    for step in ("0", "38"):
        with pytest.raises(optiviz.InputError, match="steps 1 to 37"):
            cli("explain", "momentum", "--run", "tuned", "--step", step)


def test_explain_goes_into_an_epoch_by_layer():
    text = cli("explain", "minibatch-momentum", "--step", "2", "--update", "3")
    assert "epoch 2, update 3 of 8 (t = 11)" in text and "layer 2: " in text


def test_the_parts_of_a_heavy_ball_step():
    scenario = optiviz.build(surface="bowl", runs=["momentum lr=0.05 beta=0.5 weight_decay=0.1"])
    update = Runner(plan_for(scenario, 0)).update_of(3)
    pulls = Arithmetic(scenario.runs[0].rule, update).pulls()
    assert pulls["gradient"] == pytest.approx(-0.05 * update.weights * [2, 20])
    assert pulls["momentum"] == pytest.approx(0.5 * (update.weights - weights_at(scenario, 1)))
    assert pulls["decay"] == pytest.approx(-0.05 * 0.1 * update.weights)


def test_convergence_is_tested_before_an_update_and_only_then():
    ends = [one("sgd lr=0.05", surface="bowl", steps=steps).summary for steps in (202, 203)]
    assert [(end["status"], end["evaluations"]) for end in ends] == [("out_of_steps", 202), ("converged", 203)]
    assert one("sgd lr=0.5", formula="x^2", start=[2e6]).summary["status"] == "converged"


def test_breakpoints():
    experiment = Experiment(optiviz.build("momentum")).finish()
    traces = experiment.traces

    def find(kind, cursor, limit, threshold=None):
        return Breakpoint((kind,), threshold).find(Simulation(experiment).runs, cursor, limit)

    assert find("end", 0, 386) == (37, "tuned ends: converged")
    assert (find("end", 37, 386)[0], find("end", 386, 0)[0], find("end", 37, 0)) == (202, 202, None)
    assert find("threshold", 0, 386, 1e-3)[0] == (traces[2]["loss"] < 1e-3).argmax()
    assert find("rise", 0, 386)[0] == np.flatnonzero(np.diff(traces[1]["loss"]) > 0)[0] + 1
    leaders = np.array([trace["loss"][:30] for trace in traces]).argmin(axis=0)
    assert find("lead", 0, 386)[0] == np.flatnonzero(np.diff(leaders[1:]))[0] + 2
