"""Each part of a step against its closed form. That the parts add up would hold for any split."""

import numpy as np
import pytest

import optiviz
from optiviz.analysis.arithmetic import Arithmetic
from optiviz.analysis.probes import layer_statistics
from optiviz.engine.plan import plan_for
from optiviz.engine.runner import Runner
from optiviz.engine.runner_cache import RunnerCache
from tests.support import network

# The bowl, x^2 + 10y^2.
START = np.array([8.0, 1.0])
CURVATURES = np.array([2.0, 20.0])
LR = 0.02
BETA = 0.9  # the default of momentum's beta and of Adam's beta1
BETA2 = 0.999
EPS = 1e-8


def pulls_by_hand(name, steps, weight_decay, l2, clip):
    """Of the last step, from the papers' equations."""
    w = START
    velocity = mean = mean_square = np.zeros(2)
    for t in range(1, steps + 1):
        gradient = CURVATURES * w
        scale = min(1, clip / np.linalg.norm(gradient + l2 * w)) if clip else 1
        of_data = scale * gradient
        of_decay = scale * l2 * w
        if name != "adamw":
            of_decay = of_decay + weight_decay * w
        if name in ("sgd", "momentum"):
            pulls = {"gradient": -LR * of_data, "decay": -LR * of_decay}
            if name == "momentum":
                pulls["momentum"] = BETA * velocity
        else:
            mean_square = BETA2 * mean_square + (1 - BETA2) * (of_data + of_decay) ** 2
            rate = LR / (1 - BETA**t) / (np.sqrt(mean_square / (1 - BETA2**t)) + EPS)
            pulls = {
                "gradient": -rate * (1 - BETA) * of_data,
                "momentum": -rate * BETA * mean,
                "decay": -rate * (1 - BETA) * of_decay,
            }
            if name == "adamw":
                pulls["decay"] -= LR * weight_decay * w
            mean = BETA * mean + (1 - BETA) * (of_data + of_decay)
        velocity = sum(pulls.values())
        w = w + velocity
    if not (weight_decay or l2):
        del pulls["decay"]
    return pulls


def arithmetic_of(spec, step, engine="numpy"):
    plan = plan_for(optiviz.build(surface="bowl", runs=[spec], engine=engine), 0)
    return Arithmetic(plan.run.rule, Runner(plan).update_of(step))


@pytest.mark.parametrize("engine", ["numpy", "torch"])
@pytest.mark.parametrize("clip", [0, 3])
@pytest.mark.parametrize("l2", [0, 0.7])
@pytest.mark.parametrize("weight_decay", [0, 0.3])
@pytest.mark.parametrize("name", ["sgd", "momentum", "adam", "adamw"])
def test_each_pull_is_its_closed_form(name, weight_decay, l2, clip, engine):
    found = arithmetic_of(f"{name} lr={LR} weight_decay={weight_decay} l2={l2} clip={clip}", 4, engine).pulls()
    expected = pulls_by_hand(name, 4, weight_decay, l2, clip)
    assert found.keys() == expected.keys()
    for part in expected:
        assert found[part] == pytest.approx(expected[part], rel=1e-9), part


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        ("sgd lr=0.02", [0.02, 0.02]),
        ("signsgd lr=0.02", [0.02 / 16, 0.02 / 20]),
        ("adagrad lr=0.02 initial_accumulator_value=144", [0.02 / 20, 0.02 / np.sqrt(544)]),
    ],
)
def test_the_effective_rate_of_a_first_gradient_of_16_and_20(spec, expected):
    assert arithmetic_of(spec, 1).effective_rate() == pytest.approx(expected)


def second_step_of_first_layer(spec):
    """Its statistics, and the layer's weights before the first step and after each. An epoch is one step."""
    plan = plan_for(optiviz.build(network(batch_size=99), runs=[spec]), 0)
    runner = Runner(plan)
    layer = runner.at(0).layers["layer 1"]
    weights = [runner.at(epoch).weights()[layer].copy() for epoch in range(3)]
    statistics = layer_statistics(RunnerCache(), plan, 2, 0)
    return {measure: by_layer["layer 1"] for measure, by_layer in statistics.items()}, weights


def test_with_decoupled_decay_all_the_rest_of_a_step_is_the_datas():
    found, (_, before, after) = second_step_of_first_layer("adamw lr=0.05 weight_decay=0.1")
    decay = -0.05 * 0.1 * before
    assert found["data"] == pytest.approx(np.linalg.norm(after - before - decay))
    assert "carried" not in found


def test_momentum_that_carries_decay_is_not_counted_as_the_datas():
    found, (start, before, after) = second_step_of_first_layer("momentum lr=0.05 beta=0.5 weight_decay=0.1")
    decay = -0.05 * 0.1 * before
    carried = 0.5 * (before - start)
    assert found["carried"] == pytest.approx(np.linalg.norm(carried))
    assert found["data"] == pytest.approx(np.linalg.norm(after - before - decay - carried))
