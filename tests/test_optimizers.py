"""Every rule against torch.optim, on both engines, and the mistakes that other tools have shipped."""

import itertools
from functools import partial

import numpy as np
import pytest
import torch
from torch.optim import lr_scheduler

import optiviz
from optiviz import optimizer
from optiviz.analysis.arithmetic import Arithmetic
from optiviz.engine.plan import plan_for
from optiviz.engine.runner import Runner
from optiviz.optimizers import catalogue
from optiviz.optimizers.rule import array_update
from tests.support import one, path_of

DECAY = {"weight_decay": [0, 0.1]}
BETAS = {"beta1": [0.9, 0.0], "beta2": [0.999, 0.9]}
DECOUPLED = {"decoupled_weight_decay": [False, True]}
TWINS = {
    "sgd": ("SGD", {"momentum": [0, 0.9], "dampening": [0, 0.5], "nesterov": [False, True]} | DECAY),
    "momentum": ("SGD", {"beta": [0, 0.9]} | DECAY),
    "nesterov": ("SGD", {"beta": [0.5, 0.9]} | DECAY),
    "adagrad": ("Adagrad", {"lr_decay": [0, 0.1], "initial_accumulator_value": [0, 0.5]} | DECAY),
    "rmsprop": ("RMSprop", {"alpha": [0.99, 0.8], "momentum": [0, 0.5], "centered": [False, True]} | DECAY),
    "adadelta": ("Adadelta", {"rho": [0.9, 0.5], "eps": [1e-6, 1e-2]} | DECAY),
    "adam": ("Adam", {"amsgrad": [False, True]} | BETAS | DECAY | DECOUPLED),
    "amsgrad": ("Adam", BETAS | DECAY),
    "adamw": ("AdamW", {"amsgrad": [False, True], "eps": [1e-8, 1e-2]} | DECAY),
    "adamax": ("Adamax", BETAS | DECAY),
    "nadam": ("NAdam", {"momentum_decay": [0.004, 0.1]} | DECAY | DECOUPLED),
    "radam": ("RAdam", BETAS | DECAY | DECOUPLED),
    "rprop": (
        "Rprop",
        {"eta_minus": [0.5, 0.2], "eta_plus": [1.2, 2.0], "step_min": [1e-6, 1e-3], "step_max": [50, 0.02]},
    ),
}
FORMULA = "(1 - x)^2 + 3(y - x^2)^2"
START = [-1.2, 1.0]


def loss_of(w):
    return (1 - w[0]) ** 2 + 3 * (w[1] - w[0] ** 2) ** 2


def in_torch_spelling(name, settings):
    options = dict(settings)
    if name in ("nesterov", "amsgrad"):  # to torch, these are switches
        options[name] = True
    pairs = {"betas": BETAS, "etas": ("eta_minus", "eta_plus"), "step_sizes": ("step_min", "step_max")}
    for pair, keys in pairs.items():
        if set(keys) <= options.keys():
            options[pair] = tuple(float(options.pop(key)) for key in keys)
    return {"momentum" if key == "beta" else key: value for key, value in options.items()}


def torch_path(make, steps, treat=lambda w: None):
    w = torch.tensor(START, dtype=torch.float64, requires_grad=True)
    torch_optimizer = make([w])
    path = [START]
    for _ in range(steps):
        torch_optimizer.zero_grad()
        loss_of(w).backward()
        treat(w)
        torch_optimizer.step()
        path.append(w.tolist())
    return path


def our_path(name, steps, engine="numpy", **settings):
    content = {"surface": {"formula": FORMULA, "start": START}, "stop": {"gradient_below": 0}}
    return path_of(one(optimizer(name, **settings), content, steps=steps, engine=engine))


@pytest.fixture
def in_float64():
    """torch keeps NAdam's running product in its default type."""
    torch.set_default_dtype(torch.float64)
    yield
    torch.set_default_dtype(torch.float32)


@pytest.mark.usefixtures("in_float64")
@pytest.mark.parametrize("engine", ["numpy", "torch"])
@pytest.mark.parametrize("name", TWINS)
def test_rule_matches_torch_across_its_settings(name, engine):
    twin, grid = TWINS[name]
    for values in itertools.product(*grid.values()):
        settings = dict(zip(grid, values), lr=0.01)
        if settings.get("nesterov") and (settings["dampening"] or not settings["momentum"]):
            continue
        options = in_torch_spelling(name, settings)
        is_adamw = twin == "Adam" and options.pop("decoupled_weight_decay", False)
        expected = torch_path(partial(getattr(torch.optim, "AdamW" if is_adamw else twin), **options), 40)
        np.testing.assert_allclose(our_path(name, 40, engine, **settings), expected, rtol=1e-10, err_msg=str(settings))


@pytest.mark.usefixtures("in_float64")
@pytest.mark.parametrize("name", sorted(TWINS.keys() - {"momentum", "nesterov"}))
def test_defaults_are_those_of_torch(name):
    expected = torch_path(
        lambda params: getattr(torch.optim, TWINS[name][0])(params, **in_torch_spelling(name, {})), 30
    )
    np.testing.assert_allclose(our_path(name, 30), expected, rtol=1e-11)


def test_every_rule_is_tested_and_cited():
    assert set(catalogue.NAMES) == {*TWINS, "lion", "signsgd"}
    assert all(catalogue.built_in(name).citation for name in catalogue.NAMES)


@pytest.mark.parametrize("engine", ["numpy", "torch"])
@pytest.mark.parametrize("name", ["lion", "signsgd"])
def test_sign_rules_match_their_definitions(name, engine):
    w = np.array(START)
    m = 0
    path = [START]
    for _ in range(50):
        g = torch.func.grad(loss_of)(torch.tensor(w)).numpy()
        direction = np.sign(0.9 * m + 0.1 * g if name == "lion" else g) + 0.1 * w
        w = w - 0.03 * direction
        m = 0.99 * m + 0.01 * g
        path.append(w)
    np.testing.assert_allclose(our_path(name, 50, engine, lr=0.03, weight_decay=0.1), path, rtol=1e-12)


@pytest.mark.parametrize(
    ("schedule", "make"),
    [
        ({"kind": "step", "every": 7, "factor": 0.5}, lambda o: lr_scheduler.StepLR(o, 7, 0.5)),
        ({"kind": "exponential", "factor": 0.9}, lambda o: lr_scheduler.ExponentialLR(o, 0.9)),
        ({"kind": "cosine", "min_lr": 0.001}, lambda o: lr_scheduler.CosineAnnealingLR(o, 40, 0.001)),
        ({"kind": "warm_restarts", "every": 6}, lambda o: lr_scheduler.CosineAnnealingWarmRestarts(o, 6)),
        (
            {"kind": "warm_restarts", "every": 4, "growth": 2},
            lambda o: lr_scheduler.CosineAnnealingWarmRestarts(o, 4, 2),
        ),
        ({"kind": "one_cycle"}, lambda o: lr_scheduler.OneCycleLR(o, 0.01, 40, cycle_momentum=False)),
        (
            {"kind": "cosine", "warmup": 5},
            lambda o: lr_scheduler.SequentialLR(
                o, [lr_scheduler.LinearLR(o, 0.2, total_iters=4), lr_scheduler.CosineAnnealingLR(o, 35)], [5]
            ),
        ),
    ],
)
def test_schedules_match_torch(schedule, make):
    sgd = torch.optim.SGD([torch.zeros(1)], lr=0.01)
    scheduler = make(sgd)
    expected = []
    for _ in range(40):
        expected.append(sgd.param_groups[0]["lr"])
        sgd.step()
        scheduler.step()
    result = one(optimizer("sgd", lr=0.01, schedule=schedule), surface="bowl", steps=40)
    np.testing.assert_allclose(result.history["rate"][1:], expected, rtol=1e-10)
    np.testing.assert_allclose(result.history["x"][1:], 8 * np.cumprod(1 - 2 * np.array(expected)), rtol=1e-10)


@pytest.mark.parametrize("engine", ["numpy", "torch"])
@pytest.mark.parametrize(
    ("spec", "formula", "expected"),
    [
        ("sgd lr=0.1 momentum=0.9 @1 lr=0.01", "x^2", [0.8, 0.766]),
        ("momentum lr=0.1 beta=0.9 @1 lr=0.01", "x^2", [0.8, 0.604]),
        ("sgd lr=0.1 momentum=0.9 dampening=0.5", "x^2", [0.8, 0.54]),
        ("adam lr=0.1", "x", [0.9, 0.8, 0.7]),
        ("adamw lr=0.1 weight_decay=0.1", "0x", [0.99]),
        ("adam lr=0.1 weight_decay=0.1", "0x", [0.9]),
        ("sgd lr=0.1 schedule=step schedule.every=5 schedule.factor=0.5", "x", [0.9, 0.8, 0.7, 0.6, 0.5, 0.45]),
        ("sgd lr=0,05", "x", [0.95]),
    ],
)
def test_mistakes_that_other_tools_have_shipped(spec, formula, expected, engine):
    content = {"surface": {"formula": formula}, "stop": {"gradient_below": 0}, "steps": len(expected)}
    assert one(spec, content, engine=engine).history["x"][1:] == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize(("name", "expected"), [("adam", [0.000144, 0.359814, 0.972650]), ("adamw", [0.361366] * 3)])
def test_decay_under_gradients_of_very_different_sizes(name, expected):
    rule = catalogue.built_in(name)
    settings = rule.settings | {"lr": 0.01, "weight_decay": 0.1}
    update = array_update(rule, rule.switches(settings), "float64")
    w = np.ones(3)
    state = rule.initial_state(settings, w)
    for t in range(1, 1001):
        w, *state = update(float(t), *settings.values(), w, np.array([0.01, 1, 100]) * (-1) ** (t + 1), *state)
    assert w == pytest.approx(expected, abs=5e-7)


@pytest.mark.parametrize("engine", ["numpy", "torch"])
def test_clipping_matches_torch(engine):
    expected = torch_path(
        lambda params: torch.optim.SGD(params, 0.05), 40, lambda w: torch.nn.utils.clip_grad_norm_([w], 2)
    )
    np.testing.assert_allclose(our_path("sgd", 40, engine, lr=0.05, clip=2), expected, atol=1e-5)


def test_noise_is_seeded_and_has_the_size_asked_for():
    def kicks(engine, seed=0):
        content = {"surface": {"formula": "0x"}, "stop": {"gradient_below": 0}, "steps": 2000, "seed": seed}
        return np.diff(one("sgd lr=1 noise=0.5", content, engine=engine).history["x"])

    np.testing.assert_array_equal(kicks("numpy"), kicks("torch"))
    assert kicks("numpy").std() == pytest.approx(0.5, rel=0.05)
    assert kicks("numpy")[0] != kicks("numpy", seed=1)[0]


@pytest.mark.parametrize("engine", ["numpy", "torch"])
def test_momentum_that_is_switched_on_starts_from_the_whole_gradient(engine):
    scenario = optiviz.build(
        surface="rosenbrock", steps=30, runs=["sgd lr=0.001 @10 momentum=0.9 dampening=0.2"], engine=engine
    )
    result = optiviz.run(scenario)[0]
    assert result.summary["loss"] == pytest.approx(3.775592, abs=1e-6)
    for step in (10, 11, 12):
        worked = Arithmetic(catalogue.built_in("sgd"), Runner(plan_for(scenario, 0)).update_of(step))
        np.testing.assert_allclose(worked.stages[-1]["w"], path_of(result)[step], rtol=1e-13)


@pytest.mark.parametrize(
    "spec",
    [
        "sgd momentum=0.9 @5 momentum=0 @10 momentum=0.5 dampening=0.5",
        "sgd @5 momentum=0.9 nesterov=true @10 momentum=0",
        "nesterov lr=0.001 beta=0 @5 beta=0.9 @10 beta=0 @15 beta=0.5",
        "rmsprop @5 momentum=0.9 @8 centered=true @12 centered=false momentum=0 @15 centered=true momentum=0.5",
        "adam lr=0.1 weight_decay=0.5 @5 amsgrad=true @10 decoupled_weight_decay=true @15 amsgrad=false",
        "adamw lr=0.1 weight_decay=0.5 @5 decoupled_weight_decay=false",
        "radam lr=0.001 weight_decay=0.5 @5 decoupled_weight_decay=true",
    ],
)
def test_the_engines_agree_when_options_are_switched_mid_run(spec):
    on_numpy, on_torch = (one(spec, surface="rosenbrock", steps=20, engine=engine) for engine in ("numpy", "torch"))
    np.testing.assert_allclose(path_of(on_torch), path_of(on_numpy), rtol=1e-10)


def test_signsgd_decouples_its_decay():
    position = one("signsgd lr=0.01 weight_decay=0.5", formula="x^2", start=[1], steps=20).summary["position"]
    assert position == pytest.approx([3 * 0.995**20 - 2])


def test_a_built_in_rule_takes_the_pairs_of_torch():
    expected = torch_path(lambda params: torch.optim.Adam(params, 0.1, (0.5, 0.9)), 9)
    np.testing.assert_allclose(our_path("adam", 9, lr=0.1, betas=(0.5, 0.9)), expected, rtol=1e-11)
    spellings = ["adam betas=(0.9,0.99) @3 betas=(0.5,0.6)", "torch.optim.Adam beta2=0.99 @3 betas=(0.5,0.6)"]
    np.testing.assert_allclose(*(path_of(one(spec, surface="bowl", steps=9)) for spec in spellings), rtol=1e-11)
