"""Verdicts are true, whatever the loss's scale, constant and origin, and their advice works."""

import re
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

import optiviz
from optiviz.analysis.arithmetic import Arithmetic
from optiviz.analysis.rates import stability_along
from optiviz.analysis.verdicts.judge import judge
from optiviz.analysis.verdicts.wording import headline, timed_sentence
from optiviz.engine.plan import plan_for
from optiviz.engine.runner import Runner
from optiviz.jobs.experiment import Experiment
from optiviz.optimizers import catalogue
from optiviz.optimizers.behaviour import behaviour_of, momentum_setting
from optiviz.optimizers.rule import Rule
from optiviz.optimizers.stability import linear_form
from optiviz.problems.data.generators import split_rows
from optiviz.problems.surface.named import SURFACES
from optiviz.record.outcome import OUT_OF_STEPS, Outcome
from optiviz.record.trace import Trace
from optiviz.record.verdict import Kind, Verdict
from tests.support import ROOT, cli, cli_json, network, one, run
from tests.test_maps import assert_cells_equal_runs

WELL = SURFACES["double-well"].formula
VALLEY = SURFACES["rosenbrock"].formula
BOWL = "x^2+10y^2"

# formula, start, optimizer, lr, status, kind, how the reason begins
CASES = [
    (BOWL, [8, 1], "sgd", 0.05, "converged", "minimum", "gradient norm fell below 1e-8"),
    (BOWL, [8, 1], "momentum beta=0.5", 0.05, "converged", "minimum", "gradient norm fell below 1e-8"),
    (BOWL, [8, 1], "sgd", 0.11, "diverged", "unstable", "lr x curvature = 2.2, above the limit of 2; try lr=0.05,"),
    (BOWL, [8, 1], "nesterov", 0.08, "diverged", "unstable", "lr x curvature = 1.6, above the limit of 1.36;"),
    (BOWL, [8, 1], "sgd", 0.1001, "out_of_steps", "unstable", "lr x curvature = 2.002"),
    (BOWL, [8, 1], "sgd", 0.001, "out_of_steps", "crawling", "crawling along a flat direction"),
    (BOWL, [8, 1], "sgd", 1e-6, "out_of_steps", "rate_too_low", "the rate is too low: it covered 0.32%"),
    ("x^2+y^2", [8, 1], "sgd", 0.001, "out_of_steps", "descending", "used all 1,000 steps, still descending"),
    (BOWL, [8, 1], "sgd schedule=exponential schedule.factor=0.5", 0.05, "out_of_steps", "schedule_collapsed", "the"),
    ("x^2-y^2", [1, 0], "sgd", 0.1, "converged", "saddle", "stuck at a saddle, curvature -2;"),
    ("x^2-y^4", [1, 0], "sgd", 0.1, "converged", "saddle", "stuck at a saddle;"),
    ("x^3", [0], "sgd", 0.1, "converged", "saddle", "stuck at a saddle;"),
    ("-x^4", [0], "sgd", 0.1, "converged", "maximum", "stuck at a maximum;"),
    ("cos(x)", [0], "sgd", 0.1, "converged", "maximum", "stuck at a maximum, curvature -1;"),
    ("x^2-y^2", [1, 0.1], "sgd", 0.1, "diverged", "no_floor", "ran downhill and found no floor"),
    (WELL, [1.8], "sgd", 0.05, "converged", "local_minimum", "stuck in a local minimum, with lower ground at x = -1"),
    ("x^3-3x", [2], "sgd", 0.1, "converged", "local_minimum", "stuck in a local minimum"),
    ("(x^2-1)^2", [1.5], "sgd", 0.05, "converged", "minimum", "gradient norm fell below 1e-8"),
    ("(x+y-3)^2", [0, 0], "sgd", 0.1, "converged", "minimum", "gradient norm fell below 1e-8"),
    ("(x^2+y^2-1)^2", [0.3, 0.2], "sgd", 0.1, "converged", "minimum", "gradient norm fell below 1e-8"),
    ("x^2*y^2", [2.625, -0.375], "sgd", 0.01, "converged", "minimum", "gradient norm fell below 1e-8"),
    ("(x*y-1)^2", [1.5, 2], "sgd", 0.05, "converged", "minimum", "gradient norm fell below 1e-8"),
    ("sin(x)cos(y)", [2.875, 2.875], "sgd", 0.1, "converged", "minimum", "gradient norm fell below 1e-8"),
    ("x^2-y^6", [1, 0], "sgd", 0.1, "converged", "saddle", "stuck at a saddle;"),
    ("x^3-3x*y^2", [1.125, -0.125], "sgd", 0.03, "diverged", "no_floor", "ran downhill and found no floor"),
    ("1-exp(-x^2-2y^2)", [2, 1], "sgd", 1000, "converged", "flat_ground", "stuck on flat ground, with lower ground"),
    ("x - log(x)", [3], "sgd", 9, "diverged", "left_domain", "left the formula's domain at x = -3; try lr=1,"),
    ("sqrt(x^2+y^2)", [0, 0], "sgd", 0.1, "converged", "minimum", "at a minimum with no gradient"),
    ("-sqrt(x^2+y^2)", [0, 0], "sgd", 0.1, "diverged", "no_gradient", "the gradient does not exist at (0, 0)"),
    ("x^4", [2], "sgd", 0.2, "diverged", "unstable", "lr x curvature = 9.6 at step 1"),
    ("abs(x)", [1], "sgd", 0.3, "out_of_steps", "cycling", "oscillating between 2 points"),
    (VALLEY, [-1.2, 1], "sgd", 0.001, "out_of_steps", "crawling", "crawling along a flat direction"),
    (VALLEY, [-1.2, 1], "sgd schedule=cosine", 1e-7, "out_of_steps", "rate_too_low", "the rate is too low"),
    (SURFACES["saddle"].formula, [1.5, 2**-20], "sgd", 0.01, "out_of_steps", "saddle", "lingering near a saddle"),
]  # fmt: skip


@pytest.mark.parametrize(("formula", "start", "optimizer", "lr", "status", "kind", "reason"), CASES)
def test_verdicts(formula, start, optimizer, lr, status, kind, reason):
    summary = one(f"{optimizer} lr={lr}", formula=formula, start=start).summary
    assert (summary["status"], summary["verdict"]["kind"]) == (status, kind)
    assert summary["reason"].startswith(reason)


@pytest.mark.parametrize("case", CASES, ids=range(len(CASES)))
@settings(max_examples=20)
@given(
    scale=st.sampled_from([1e-12, 1e-9, 1e-7, 1e-4, 0.01, 1, 30, 1e4, 1e7, 1e12]),
    constant=st.sampled_from([0, -3, 1e7, -1e9]),
    shift=st.lists(st.sampled_from([0, -7, 1000, 2e6, -1e7]), min_size=2, max_size=2),
)
def test_scale_constant_and_origin_change_no_verdict(case, scale, constant, shift):
    formula, start, optimizer, lr, status, kind, _ = case
    moved = re.sub(r"(?<![a-z])[xy](?![a-z])", lambda axis: f"({axis[0]} - ({shift['xy'.index(axis[0])]}))", formula)
    summary = one(
        f"{optimizer} lr={lr / scale}",
        formula=f"{scale}*({moved}) + ({constant})",
        start=[coordinate + by for coordinate, by in zip(start, shift)],
    ).summary
    assert (summary["status"], summary["verdict"]["kind"]) == (status, kind)


@pytest.mark.parametrize(
    ("options", "spec", "position"),
    [
        ({"formula": "(x-10000000)^2", "start": [0]}, "sgd lr=0.5", [1e7]),
        ({"formula": "(x-10000000)^2", "start": [0]}, "momentum lr=0.05 beta=0.5", [1e7]),
        ({"formula": "(x-2000000)^2+y^2", "start": [2000001, 1]}, "sgd lr=0.1", [2e6, 0]),
        ({"formula": "sqrt(x^2+y^2)", "start": [1, 0]}, "sgd lr=0.25", [0, 0]),
        ({"surface": "ackley", "start": [0, 0]}, "adam", [0, 0]),
        ({"formula": "1e-9((x-3)^2+y^2)", "start": [0, 1], "steps": 3000}, "adam lr=0.1", [3, 0]),
        ({"formula": "exp(x^2)", "start": [5], "steps": 3000}, "sgd lr=0.1 clip=1", [0]),
    ],
)
@pytest.mark.parametrize("engine", ["numpy", "torch"])
def test_runs_converge_at_the_minimum_and_nowhere_else(options, spec, position, engine):
    summary = one(spec, engine=engine, **options).summary
    assert (summary["status"], summary["verdict"]["kind"]) == ("converged", "minimum")
    assert summary["position"] == pytest.approx(position, abs=1e-6)


@pytest.mark.parametrize(
    ("options", "spec", "kind"),
    [
        ({"surface": "double-well"}, "sgd lr=0.05 l2=0.001", "local_minimum"),
        ({"surface": "bowl"}, "sgd lr=0.1", "cycling"),
        ({"surface": "bowl"}, "adam lr=1e7", "blew_up"),
        ({"surface": "bowl"}, "torch.optim.SGD lr=0.11", "unstable"),
        ({"surface": "bowl"}, "sgd lr=0.1 weight_decay=2", "unstable"),
        ({"surface": "bowl"}, "sgd lr=0.05 noise=0.1", "noisy"),
        ({"surface": "bowl", "steps": 200}, "sgd lr=0.05", "minimum"),
        ({"formula": "(x-1)^2", "start": [0]}, "sgd lr=0.05 weight_decay=1", "held_by_decay"),
        ({"formula": "x^2+1e-9y", "start": [1, 0]}, "sgd lr=0.4", "flat_ground"),
        ({"formula": "x^2+1e-10(y-30)^2", "start": [1, 0]}, "adam lr=0.1", "flat_ground"),
        *(({"formula": "x^2+y^2", "steps": n}, "momentum lr=0.01 beta=1", "oscillating") for n in (300, 500, 1000)),
        ({"surface": "rosenbrock"}, "sgd lr=0.001 schedule=cosine", "descending"),
        ({"surface": "rosenbrock", "steps": 30}, "sgd momentum=0.9 @5 momentum=0 @10 momentum=0.9", "descending"),
    ],
)  # fmt: skip
def test_kinds(options, spec, kind):
    assert one(spec, **options).summary["verdict"]["kind"] == kind


def test_the_lower_ground_that_is_named_is_the_lowest():
    verdict = one("sgd lr=0.001", surface="rastrigin").summary["verdict"]
    assert verdict["lower_ground"] == pytest.approx([0, 0], abs=1e-6)


@pytest.mark.parametrize(("beta", "shrinks"), [(0.97, True), (1, False)])
def test_a_heavy_balls_swings_shrink_only_with_friction(beta, shrinks):
    verdict = one(f"momentum lr=0.3 beta={beta}", formula="x^2", start=[1], steps=100).summary["verdict"]
    assert verdict == {"kind": "oscillating", "swings_shrink": shrinks}


@pytest.mark.parametrize(
    ("loss", "val_loss", "kind"),
    [
        ([4, 2, 1, 0.5], [4, 2, 3, 3], Kind.OVERFITTING),
        ([4, 2, 3, 3], [4, 2, 3, 3], Kind.BUDGET_SPENT),
        ([4, 2, 1, 0.5], [4, 2, 2.1, 2.2], Kind.BUDGET_SPENT),
        ([4, 2, 1, 0.5], [4, 2, 9, 2.1], Kind.BUDGET_SPENT),
        ([4, 2, 5, 6], [4, 2, 5, 6], Kind.WORSE_THAN_START),
    ],
)
def test_overfitting_is_training_better_and_validating_worse(loss, val_loss, kind):
    trace = Trace()
    trace.extend(np.transpose([loss, val_loss]), ["loss", "val_loss"])
    trace.outcome = Outcome(OUT_OF_STEPS, 3)
    assert judge(plan_for(optiviz.build(network(epochs=3)), 0), trace).kind is kind


@pytest.mark.parametrize(
    ("verdict", "status", "unit", "expected"),
    [
        (
            Verdict(Kind.FLAT_GROUND, ("x", "y"), lower_ground=[0, 0], tolerance=1e-8),
            "converged",
            "step",
            "stuck at 16: on flat ground, with lower ground at (0, 0); gradient norm fell below 1e-8",
        ),
        (
            Verdict(Kind.SADDLE, curvature=-2, tolerance=1e-8),
            "converged",
            "step",
            "stuck at 16: at a saddle, curvature -2; gradient norm fell below 1e-8",
        ),
        (Verdict(Kind.MINIMUM, tolerance=1e-8), "converged", "step", "converged at 16: gradient norm fell below 1e-8"),
        (
            Verdict(Kind.LOCAL_MINIMUM, steps=16),
            "out_of_steps",
            "step",
            "out of steps: stuck in a local minimum; used all 16 steps",
        ),
        (Verdict(Kind.BUDGET_SPENT, epochs=16), "out_of_steps", "epoch", "out of epochs: used all 16 epochs"),
        (Verdict(Kind.FAILED, message="bad step"), "failed", "epoch", "failed at 16: bad step"),
    ],
)
def test_a_timed_sentence_says_each_thing_once(verdict, status, unit, expected):
    assert timed_sentence(verdict, status, unit, 16) == expected
    assert expected.startswith(headline(verdict, status, unit))


def test_limits_that_a_scenario_sets_are_taken_as_they_are():
    content = {"surface": {"formula": "1e-9(x-3)^2", "start": [0]}, "stop": {"gradient_below": 1e-8}}
    assert one("adam", content).summary["steps"] == 0
    content = {"surface": {"formula": "(x-20)^2", "start": [9]}, "stop": {"diverged_above": 10}}
    assert one("sgd lr=0.5", content).summary["status"] == "diverged"


def test_large_weights_that_fit_the_data_have_not_diverged():
    inputs = np.linspace(-1, 1, 40)[:, None]
    scenario = optiviz.build(data=(inputs, 1e7 * inputs[:, 0]), hidden=[], epochs=60, runs=["sgd lr=0.5"])
    summary = optiviz.run(scenario.edited(lambda raw: raw["data"].update(standardise=False)))[0].summary
    assert summary["status"] == "out_of_steps" and summary["weight_norm"] == pytest.approx(1e7)


@pytest.mark.parametrize("formula", ["1e9((x-3)^2+y^4)", "1e-9(x^2+10y^2)", "(x-3e6)^2+y^2", "sqrt(x^2+y^2)"])
def test_maps_stop_as_single_runs_do_at_any_scale(formula):
    scenario = optiviz.build(formula=formula, start=[1, 0], runs=["sgd"], steps=300)
    assert_cells_equal_runs(scenario, "lr=2.5e-11:2.5e9:5:log", "start.x=-1:1:3")


@given(
    st.sampled_from(sorted(SURFACES)),
    st.sampled_from(["sgd", "momentum", "nesterov", "sgd momentum=0.5 schedule=cosine", "adagrad"]),
    st.sampled_from([1e-9, 1e-6, 0.3, 1, 10, 1e7]),
)
def test_any_rate_that_is_advised_works_as_it_says(surface, optimizer, lr):
    summary = one(f"{optimizer} lr={lr}", surface=surface, steps=300).summary
    if summary["verdict"]["kind"] == "unstable":
        assert "try lr=" in summary["reason"]
    if advised := re.search(r"try lr=([^,]+), which", summary["reason"]):
        tried = one(f"{optimizer} lr={advised[1]}", surface=surface, steps=300)
        advice = summary["verdict"]["advice"]
        assert tried.summary["status"] == ("converged" if advice["converges"] else "out_of_steps")
        assert (tried.summary["steps"], tried.summary["loss"]) == (advice["steps"], advice["loss"])
        assert tried.summary["loss"] < tried.history["loss"][0] and "try" not in tried.summary["reason"]


def test_advice_looks_past_rates_that_also_diverge():
    reason = one("sgd lr=1", surface="himmelblau", start=[-2, 0]).summary["reason"]
    assert reason.endswith("try lr=0.02, which converges in 48 steps")


@pytest.mark.parametrize(
    ("options", "spec", "limit"),
    [({"surface": "bowl", "steps": 10}, "sgd", 0.1), ({"formula": "x^2+y^2"}, "sgd lr=1e-7 noise=0.001", 1)],
)
def test_advice_stays_inside_the_limit_of_stability(options, spec, limit):
    assert one(spec, **options).summary["verdict"]["advice"]["lr"] < limit


def test_advice_and_tuning_hold_on_every_seed():
    options = {"surface": "rosenbrock", "steps": 300, "seeds": 12}
    lr = one("momentum lr=0.1 noise=20", **options).summary["verdict"]["advice"]["lr"]
    assert one(f"momentum lr={lr} noise=20", **options).summary["seeds_diverged"] == 0
    scenario = optiviz.build(**options | {"steps": 100}, runs=["sgd noise=10", "momentum noise=10"])
    assert [winner.summary["seeds_diverged"] for winner in optiviz.tune(scenario)] == [0, 0]


@pytest.mark.parametrize(
    ("options", "spec", "rates"),
    [
        ({"data": "diabetes", "epochs": 8}, "sgd", (0.1, 0.28)),
        ({"surface": "rosenbrock", "steps": 300}, "momentum noise=20", (0.0001, 0.002)),
    ],
)
def test_a_sweep_counts_the_seeds_that_diverge(options, spec, rates):
    axis = f"lr={rates[0]}:{rates[1]}:2"
    tables = optiviz.sweep(optiviz.build(seeds=8, runs=[spec], **options), axis)
    singly = [one(f"{spec} lr={lr}", seeds=8, **options).summary["seeds_diverged"] for lr in rates]
    assert tables["seeds_diverged"][0].tolist() == singly and singly[0] == 0 < singly[1]
    words = [f"--{name}={value}" for name, value in options.items()]
    assert f"best: lr={rates[0]}:" in cli("sweep", *words, "--seeds", "8", "--opt", spec, "--x", axis)


@pytest.mark.parametrize(("lr", "beta"), [(0.11, 0), (0.2, 0.5), (0.001, 0)])
def test_a_class_that_takes_a_heavy_balls_steps_gets_its_verdict(lr, beta):
    def mine(params):
        return torch.optim.SGD(params, lr=lr, momentum=beta)

    own, built_in = (result.summary for result in run(surface="bowl", runs=[mine, f"momentum lr={lr} beta={beta}"]))
    assert own["verdict"]["kind"] in ("unstable", "crawling") and built_in["reason"].startswith(own["reason"])


def test_a_class_that_takes_other_steps_is_not_judged_as_a_heavy_ball():
    def damped(params):
        return torch.optim.SGD(params, lr=0.2, momentum=0.5, dampening=0.001)

    assert one(damped, surface="bowl").summary["verdict"]["kind"] == "blew_up"


def test_momentum_is_tuned_under_any_name():
    def my_adam(params, lr=1e-3, b2=0.999, b1=0.9):
        return torch.optim.Adam(params, lr=lr, betas=(b1, b2))

    adam, mine = optiviz.tune(optiviz.build(surface="booth", steps=30, runs=["adam", my_adam]), 8)
    assert list(mine.summary["settings"].values()) == list(adam.summary["settings"].values())


def test_seeds_that_diverge_are_counted_wherever_the_run_is_shown():
    options = ["--data", "diabetes", "--seeds", "12", "--epochs", "10", "--opt", "sgd lr=0.25"]
    (result,) = cli_json("run", *options)["runs"]
    assert result["seeds_diverged"] == sum(seed["status"] == "diverged" for seed in result["seeds"]) == 3
    assert result["reason"].startswith("3 of 12 diverged")
    assert cli("run", *options).count("3 of 12 diverged") == 2
    cli("export", "seeds.svg", *options)
    assert "(3 of 12 diverged)" in Path("seeds.svg").read_text(encoding="utf-8")


def test_every_kind_is_in_the_manual():
    page = (ROOT / "docs/verdicts.md").read_text(encoding="utf-8")
    assert set(re.findall(r"^\| `(\w+)` \|", page, re.M)) >= set(Kind)


def renamed_copy(name, settings):
    """The rule as the editor copies it, with every name changed and no hint left."""
    table = catalogue.built_in(name).as_table(dict(catalogue.built_in(name).settings) | settings)
    names = {old: f"q{index}" for index, old in enumerate([*table["settings"], *table["state"]]) if old != "lr"}

    def rename(text):
        return re.sub(r"[a-z_]\w*", lambda word: names.get(word[0], word[0]), text) if isinstance(text, str) else text

    copy = {key: {rename(old): rename(value) for old, value in table[key].items()} for key in ("settings", "state")}
    return copy | {"equations": rename(table["equations"])}


@pytest.mark.parametrize("name", catalogue.NAMES)
def test_a_copy_of_a_rule_gets_the_same_pulls_and_verdict(name):
    rule = catalogue.built_in(name)
    chosen = {"lr": 0.3} | {key: 0.5 for key in ("weight_decay", "momentum") if key in rule.settings}
    content = {"surface": {"name": "bowl"}, "steps": 200, "rule": {"mine": renamed_copy(name, chosen)}}
    scenario = optiviz.build(content, runs=[optiviz.optimizer(name, **chosen), "mine"])
    original, copy = (
        Arithmetic(run.rule, Runner(plan_for(scenario, index)).update_of(7)).pulls()
        for index, run in enumerate(scenario.runs)
    )
    assert list(copy) == list(original)
    for part in original:
        assert copy[part] == pytest.approx(original[part], rel=1e-9)
    behaviours = [behaviour_of(run.rule, run.phases[0].settings) for run in scenario.runs]
    assert behaviours[0].decay_is_carried == behaviours[1].decay_is_carried
    first, second = optiviz.run(scenario)
    assert first.summary["reason"] == second.summary["reason"]


def test_the_parts_of_an_adamw_step():
    scenario = optiviz.build(surface="bowl", runs=["adamw lr=0.1 weight_decay=0.2"])
    update = Runner(plan_for(scenario, 0)).update_of(4)
    pulls = Arithmetic(scenario.runs[0].rule, update).pulls()
    rate = 0.1 / (np.sqrt(update.new_state["v"] / (1 - 0.999**4)) + 1e-8) / (1 - 0.9**4)
    assert pulls["gradient"] == pytest.approx(-rate * 0.1 * update.gradient)
    assert pulls["momentum"] == pytest.approx(-rate * 0.9 * update.state["m"])
    assert pulls["decay"] == pytest.approx(-0.1 * 0.2 * update.weights)


@pytest.mark.parametrize(
    ("name", "is_carried"), [("adam", True), ("adamw", False), ("momentum", True), ("lion", False), ("nadam", True)]
)
def test_decay_is_carried_only_where_it_enters_the_gradient(name, is_carried):
    rule = catalogue.built_in(name)
    assert behaviour_of(rule, dict(rule.settings) | {"weight_decay": 0.1}).decay_is_carried == is_carried


@given(st.floats(0, 0.99), st.floats(1e-9, 1e3), st.floats(0, 0.9))
def test_stability_limits_equal_their_closed_forms(beta, lr, dampening):
    def limit(name, **settings):
        rule = catalogue.built_in(name)
        return linear_form(rule, dict(rule.settings) | settings | {"lr": lr}).limit.item()

    assert limit("sgd") == pytest.approx(2, rel=1e-12)
    assert limit("momentum", beta=beta) == pytest.approx(2 * (1 + beta), rel=1e-9)
    assert limit("nesterov", beta=beta) == pytest.approx(2 * (1 + beta) / (1 + 2 * beta), rel=1e-9)
    damped = limit("sgd", momentum=beta + 0.001, dampening=dampening)
    assert damped == pytest.approx(2 * (1.001 + beta) / (1 - dampening), rel=1e-9)


@pytest.mark.parametrize("step", ["min(g, 5)", "max(g, -5)", "g*where(t > 1500, 2, 1)"])
def test_a_rule_that_is_clipped_on_one_side_or_changes_late_has_no_limit(step):
    rule = Rule(settings={}, state={}, equations=f"w = w - lr*{step}")
    assert linear_form(rule, rule.settings) is None


@pytest.mark.parametrize(("option", "added"), [("", 0), ("l2=1", 1), ("weight_decay=1", 1), ("l2=1 weight_decay=2", 3)])
def test_decay_adds_curvature_to_the_predicted_rate(option, added):
    summary = one(f"sgd lr=0.02 {option}", surface="bowl", steps=150).summary
    slowest = 1 - 0.02 * (2 + added)
    assert summary["predicted_rate"] == pytest.approx(slowest)
    assert summary["observed_rate"] == pytest.approx(slowest)


def test_the_limit_at_a_step_is_that_of_the_update_that_follows():
    spec = "sgd lr=0.08 schedule=step schedule.every=2 schedule.factor=0.5"
    experiment = Experiment(optiviz.build(surface="bowl", steps=6, runs=[spec])).finish()
    found = stability_along(experiment.plans[0].run, experiment.traces[0], np.arange(6))
    assert found.steepest == pytest.approx(2 / np.array([0.08, 0.08, 0.04, 0.04, 0.02, 0.02]))
    assert found.limit == pytest.approx([2] * 6)


def test_only_linear_rules_have_a_limit_and_momentum_is_found_by_what_it_does():
    rules = {name: catalogue.built_in(name) for name in catalogue.NAMES}
    assert [name for name, rule in rules.items() if linear_form(rule, rule.settings)] == ["sgd", "momentum", "nesterov"]
    for rule in rules.values():
        named = next((name for name in ("beta", "beta1") if name in rule.settings), None)
        assert momentum_setting(rule, rule.settings) == named
    assert momentum_setting(rules["rmsprop"], dict(rules["rmsprop"].settings) | {"momentum": 0.5}) == "momentum"


@pytest.mark.parametrize("formula", ["1e7(x^2+10y^2)", "1e-9(x^2+10y^2)", "1e20(x^2+10y^2)"])
def test_tuning_follows_the_scale_of_the_problem(formula):
    (tuned,) = cli_json("tune", "--formula", formula, "--start", "8,1", "--opt", "sgd")["runs"]
    assert tuned["status"] == "converged" and tuned["steps"] <= 110
    assert tuned["settings"]["lr"] * float(formula.partition("(")[0]) == pytest.approx(2 / 22, rel=0.02)


def test_tuning_finds_nothing_where_nothing_works():
    content = {"surface": {"name": "bowl"}, "rule": {"uphill": {"equations": "w = w + lr*g"}}, "steps": 50}
    optiviz.save(optiviz.build(content, runs=["uphill"]), "uphill.toml")
    assert "uphill: no trial worked" in cli("tune", "uphill.toml")


@pytest.mark.parametrize("source", [{"surface": {"name": "rosenbrock"}, "steps": 40}, network()])
def test_equivalent_optimizers_are_tuned_alike(source):
    runs = ["adamw", "torch.optim.AdamW", "sgd momentum=0.9", "torch.optim.SGD momentum=0.9"]
    found = [result.summary["settings"] for result in optiviz.tune(optiviz.build(source, runs=runs), 8)]
    assert found[0] == found[1] and set(found[0]) == {"lr", "beta1"}
    assert found[2] == found[3] and set(found[2]) == {"lr", "momentum"}


def test_tuning_never_sees_the_validation_rows():
    rng = np.random.default_rng(0)
    inputs = rng.normal(size=(80, 3))
    targets = rng.normal(size=80)
    _, held = split_rows(targets, 0.25, False, 0)
    other_targets = targets.copy()
    other_targets[held] = rng.normal(3, 1, len(held))
    first, second = (
        optiviz.tune(optiviz.build(data=(inputs, labels), epochs=5, runs=["adam"]), 12)[0].summary
        for labels in (targets, other_targets)
    )
    assert (first["settings"], first["loss"]) == (second["settings"], second["loss"])
    assert first["val_loss"] < second["val_loss"] / 2


def test_verdicts_and_results_use_the_formulas_own_names():
    assert "lower ground at θ = -1.04" in cli(
        "run", "--formula", "(θ^2-1)^2+0.3θ", "--start", "1.5", "--opt", "momentum beta=0"
    )
    assert "(w, b)" in cli("run", "--formula", "(2w+b-3)^2").splitlines()[0]
    assert cli_json("run", "--formula", "(2w+b-3)^2")["variables"] == ["w", "b"]
