"""The Python API: what it takes, what it refuses and what it gives back."""

import asyncio
import inspect
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from torch.utils.data import DataLoader, Subset, TensorDataset

import optiviz
from optiviz import InputError
from optiviz.engine.network.setup import dataset_for
from optiviz.engine.plan import plan_for
from tests.support import network, run, write

X = np.random.default_rng(0).integers(-40, 40, (40, 3)) / 8  # exact in half precision
Y = (X[:, 0] > 0).astype(int)
FRAME = pd.DataFrame(X, columns=list("abc"))
TENSORS = TensorDataset(torch.tensor(X), torch.tensor(Y))


def dataset(source=None, **options):
    return dataset_for(plan_for(optiviz.build(source, **options), 0))


@pytest.mark.parametrize(
    "options",
    [
        {"data": FRAME.assign(y=Y), "target": "y"},
        {"data": FRAME.assign(y=Y).set_axis(range(4), axis=1), "target": 3},
        {"data": FRAME.assign(y=Y, id=range(40), note="x").set_axis([7] * 40), "target": "Y", "drop": "note"},
        {"data": FRAME.assign(y=Y).to_dict("list"), "target": "y"},
        {"data": FRAME.assign(y=pd.Categorical(Y)).convert_dtypes(), "target": "y"},
        {"data": (FRAME, pd.Series(Y, index=range(100, 140)))},
        {"data": (FRAME, pd.DataFrame({"y": Y == 1}))},
        {"data": (FRAME.assign(y=Y), pd.Series(Y, name="y"))},
        {"data": (FRAME.rename(columns={"a": "target"}), torch.tensor(Y))},
        {"data": (torch.tensor(X, requires_grad=True), torch.tensor(Y)[:, None])},
        {"data": (torch.tensor(X).half(), torch.tensor(Y).bfloat16())},
        {"data": [X.tolist(), Y.tolist()]},
        {"data": (X.astype(object), Y.astype(object))},
        {"data": TENSORS},
        {"data": Subset(TENSORS, range(40))},
        {"data": {"data": X, "target": Y, "DESCR": "as in scikit-learn"}},
    ],
)
def test_every_form_of_data_gives_the_same_rows(options):
    expected = dataset(data=(X, Y))
    found = dataset(**options)
    np.testing.assert_allclose(found.inputs, expected.inputs, atol=1e-12)
    assert (found.targets.tolist(), found.classes) == (expected.targets.tolist(), 2)


def test_a_frames_own_types_are_respected():
    frame = pd.DataFrame(
        {
            "grade": pd.Categorical([1, 2, 1, 2]),
            "count": pd.array([1, None, 5, 3], "Int64"),
            "member": pd.array([True, False, True, True], "boolean"),
            "seen": pd.date_range("2024-01-01", periods=4, freq="12h", tz="Asia/Tokyo"),
            "wait": pd.to_timedelta([30, 60, 90, 0], "min"),
            "y": [0.5, 1.5, 2.5, 3.5],
        }
    )
    plain = network() | {"data": {"name": "moons", "validation": 0, "standardise": False}}
    assert dataset(plain, data=frame, target="y").inputs.tolist() == [
        [1, 0, 1, 1, 0, 0.5], [0, 1, 3, 0, 0.5, 1], [1, 0, 5, 1, 1, 1.5], [0, 1, 3, 1, 1.5, 0],
    ]  # fmt: skip


def test_a_frame_is_copied_and_reaches_a_worker():
    frame = FRAME.assign(y=Y)
    scenario = optiviz.build(data=frame, target="y", epochs=2, runs="sgd lr=0.1")
    frame.loc[:, "a"] = 0.0
    swept = optiviz.sweep(scenario, "lr=0.1:0.2:2")
    assert swept["loss"][0, 0] == pytest.approx(run(data=(X, Y), epochs=2, runs="sgd lr=0.1")[0].summary["loss"])


@pytest.mark.parametrize("gap", [None, np.nan, pd.NA])
def test_a_missing_label_is_no_class(gap):
    labels = [gap, *np.where(Y, "yes", "no")[1:].tolist()]
    data = dataset(data=FRAME.assign(y=labels), target="y")
    assert (data.classes, len(data.targets)) == (2, 39)
    for targets in (labels, pd.Series(labels)):
        with pytest.raises(InputError, match="row 0 has a target that is missing"):
            optiviz.build(data=(X, targets))


def test_integers_reach_a_users_model_as_they_are():
    tokens = np.arange(120).reshape(40, 3)
    scenario = optiviz.build(data=(torch.tensor(tokens), Y), model=torch.nn.Identity)
    data = dataset(scenario)
    assert sorted(data.inputs.tolist()) == tokens.tolist()
    assert dataset(data=(tokens, Y)).inputs.min() < 0  # the built-in network gets them standardised
    assert abs(dataset(scenario, data=(X + 9, Y)).inputs.mean()) < 0.5


def test_an_embedding_learns_from_token_ids():
    tokens = torch.arange(80).reshape(80, 1) % 5
    result = run(data=(tokens, tokens % 2), model=torch.nn.EmbeddingBag(5, 2), epochs=20, runs="adam lr=0.1")[0]
    assert result.summary["val_accuracy"] == 1


def test_arguments_take_their_natural_forms():
    for runs in (torch.optim.Adam, optiviz.optimizer(torch.optim.Adam), iter([{"optimizer": torch.optim.Adam}])):
        assert optiviz.build(surface="bowl", runs=runs).runs[0].optimizer == "torch.optim.Adam"
    for hidden in (4, (4,), np.int64(4), "4", torch.tensor([4])):
        assert optiviz.build(data="spirals", hidden=hidden).table.network.hidden == [4]
    for start in (torch.tensor([1.5, 2.0], requires_grad=True), "1.5,2", np.array([[1.5, 2]]), pd.Series([1.5, 2])):
        assert optiviz.build(surface="bowl", start=start).start == (1.5, 2)
    assert optiviz.optimizer("adam", lr=torch.tensor(0.5)) == {"optimizer": "adam", "lr": 0.5}


SMALL = optiviz.build(surface="bowl", steps=3, runs=["sgd", "adam"])


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: optiviz.build(SMALL, runs=torch.optim.SGD([torch.ones(1)], lr=1)), r"optiviz\.optimizer\(SGD, lr"),
        (lambda: optiviz.build(data=DataLoader(TENSORS)), r"data=loader\.dataset"),
        (lambda: optiviz.build(data=FRAME), "name the column to predict"),
        (lambda: optiviz.build(data=FRAME, target="aa"), "did you mean 'a'"),
        (lambda: optiviz.build(data=(FRAME, Y), target="a"), "is a pair"),
        (lambda: optiviz.build(data=X), r"a pair \(inputs, targets\)"),
        (lambda: optiviz.build(data=(X, Y[1:])), "40 rows of inputs need one target each"),
        (lambda: optiviz.build(data=(X, np.eye(2)[Y])), "argmax"),
        (lambda: optiviz.build(data=([[1, 2], [3]], [0, 1])), "do not form an array"),
        (lambda: optiviz.build(data=(X * 1j, Y)), "real numbers"),
        (lambda: optiviz.build(data="iris", epoch=3), "did you mean 'epochs'"),
        (lambda: optiviz.explain(SMALL), "missing a required argument: 'step'"),
        (lambda: optiviz.run(optiviz.run(SMALL)), r"results\.scenario"),
        (lambda: optiviz.run(SMALL)["nope"], "unknown run 'nope'"),
        (lambda: optiviz.run(SMALL)[2], "there are 2 runs"),
    ],
)
def test_a_refusal_says_what_to_pass(call, cause):
    with pytest.raises(InputError, match=cause):
        call()


ODD_VALUES = [
    None, True, -1, 2, 1.5, np.nan, 10**30, 1j, "", "?", "\0", b"x", [], [None], [[1], "x"], (1, 2), (X, None), {},
    {1: 2}, {"optimizer": 3}, {"run": 3, "data": 4}, {3}, object(), object, len, X, np.float32(2), np.array(3), FRAME,
    FRAME["a"], torch.ones(2, 2), torch.nn.ReLU(), Path("absent"), range(2),
]  # fmt: skip
CALLS = [
    (optiviz.build, {"source": SMALL}),
    (optiviz.build, {"source": optiviz.build(data=FRAME.assign(y=Y), target="y")}),
    (optiviz.run, {"source": SMALL}),
    (optiviz.play, {"source": SMALL}),
    (optiviz.explain, {"source": SMALL, "step": 1}),
    (optiviz.sweep, {"source": SMALL, "x": "lr=0.1:0.2:2"}),
    (optiviz.tune, {"source": SMALL, "trials": 4}),
    (optiviz.save, {"source": SMALL, "path": "a.csv"}),
    (lambda which, lr=0.1: optiviz.build(SMALL, runs=optiviz.optimizer(which, lr=lr)), {"which": "adam"}),
    (lambda run: optiviz.run(SMALL)[run], {}),
]


@pytest.mark.parametrize(("function", "good"), CALLS)
def test_any_value_of_any_argument_works_or_raises_input_error(function, good):
    for name in inspect.signature(function).parameters:
        for value in ODD_VALUES:
            try:
                with suppress(InputError):
                    function(**good | {name: value})
            except Exception as error:
                pytest.fail(f"{name}={value!r} raised {error!r}")


def test_play_inside_an_event_loop_says_what_to_do():
    async def notebook_cell():
        optiviz.play(SMALL)

    with pytest.raises(InputError, match=r"event loop.*optiviz play"):
        asyncio.run(notebook_cell())


def test_frames_hold_the_histories():
    results = run(surface="bowl", steps=3, runs=["sgd", "adam"])
    optiviz.save(results.scenario, "history.csv")
    pd.testing.assert_frame_equal(results.to_frame(), pd.read_csv("history.csv"))
    seeded = run(network(), seeds=3, runs=["sgd", "adam"])
    frame = seeded.to_frame()
    assert list(frame.columns[:3]) == ["run", "seed", "step"] and len(frame) == 2 * 3 * 5
    assert frame.query("run == 'adam' and seed == 2")["loss"].tolist() == seeded["adam"].seeds[2]["loss"].tolist()
    assert seeded["sgd"].to_frame()["step"].tolist() == [0, 1, 2, 3, 4] * 3


MINE = """
title = "Mine"
panels = ["loss", "sharpness"]
loss_axis = "linear"
seeds = 2
[stop]
hung_after = 99
[data]
file = "old.csv"
target = "y"
drop = ["a"]
standardise = false
validation = 0
seed = 7
[[run]]
optimizer = "rmsprop"
batch_size = 4
"""


@pytest.fixture
def mine():
    for name in ("old.csv", "new.csv"):
        FRAME.assign(y=Y).to_csv(name, index=False)
    return write("mine.toml", MINE)


def test_other_data_keeps_the_scenarios_settings(mine):
    for data, inputs in (("new.csv", X[:, 1:]), (FRAME.assign(y=Y), X[:, 1:]), ((X, Y), X)):
        np.testing.assert_array_equal(dataset(mine, data=data).inputs, inputs)
    table = optiviz.build(mine, data="iris").table
    assert (table.data.standardise, table.data.validation, table.data.seed) == (False, 0, 7)
    assert (table.title, table.panels, table.loss_axis) == ("Mine", ["loss", "sharpness"], "linear")
    assert optiviz.build(network(), data="moons").table.data.samples == 50


def test_another_kind_of_problem_keeps_a_users_runs_but_not_a_lessons(mine):
    scenario = optiviz.build(mine, surface="bowl")
    assert (scenario.names, scenario.table.seeds, scenario.table.stop.hung_after) == (["rmsprop"], 2, 99)
    lesson = optiviz.build("momentum", data="iris")
    assert (lesson.title, lesson.names) == ("iris", ["sgd", "momentum", "adam"])


def test_drop_and_keep_add_to_the_scenarios_lists_and_are_saved(mine):
    assert optiviz.build(mine, drop="b").table.data.drop == ("a", "b")
    optiviz.save(optiviz.build(mine, keep="a", drop=3), "saved.toml")
    np.testing.assert_array_equal(dataset("saved.toml").inputs, X[:, :2])


@pytest.mark.parametrize(
    "options",
    [{}, {"engine": "torch"}, {"model": lambda: torch.nn.Sequential(torch.nn.BatchNorm1d(4), torch.nn.Linear(4, 3))}],
)
def test_the_trained_model_gives_the_figures_that_are_reported(options):
    results = run(data="iris", epochs=30, seeds=2, runs=["adam lr=0.3 patience=2"], **options)
    (result,) = results
    inputs, targets = map(torch.from_numpy, results.data.validation)
    assert result.summary["best_epoch"] < result.summary["epochs"] and not result.model.training

    def loss_of(model):
        return torch.nn.functional.cross_entropy(model(inputs), targets).item()

    assert loss_of(result.model) == pytest.approx(result.summary["val_loss"], rel=1e-5)
    assert (result.model(inputs).argmax(dim=1) == targets).numpy().mean() == result.summary["val_accuracy"]
    assert loss_of(result.model_at(1, seed=1)) == pytest.approx(result.seeds[1]["val_loss"][1], rel=1e-5)
    for wrong in ({"epoch": 99}, {"seed": 2}, {"epoch": "last"}):
        with pytest.raises(InputError):
            result.model_at(**wrong)


def test_a_trained_model_predicts_new_rows_in_their_own_units():
    inputs = np.random.default_rng(0).normal(50, 10, (60, 2))
    results = run(data=(inputs, inputs @ [2.0, -1.0] + 7), hidden=[], epochs=200, runs=["sgd lr=0.1"])
    mean, deviation = results.data.input_scaling
    output = results[0].model(torch.from_numpy((np.array([[10.0, 20.0]]) - mean) / deviation)).item()
    mean, deviation = results.data.target_scaling
    assert output * deviation + mean == pytest.approx(7)


def test_labels_name_a_models_outputs():
    frame = pd.DataFrame({"size": [1.5, 9.5] * 20, "kind": ["small", "large"] * 20})
    results = run(data=frame, target="kind", epochs=20, runs=["adam lr=0.1"])
    mean, deviation = results.data.input_scaling
    guess = results[0].model(torch.from_numpy((np.array([[9.0]]) - mean) / deviation)).argmax()
    assert results.data.labels[guess] == "large"


def test_histories_go_by_the_formulas_own_names():
    results = run(formula="(2w+b-3)^2", start=[0, 0], runs=["sgd lr=0.01"], steps=1)
    assert results.to_frame()[["w", "b"]].iloc[1].tolist() == pytest.approx([0.12, 0.06])
    optiviz.save(results.scenario, "history.csv")
    assert pd.read_csv("history.csv")["b"][1] == pytest.approx(0.06)
    with pytest.raises(InputError, match="no model"):
        _ = results[0].model


def test_the_largest_class_is_printed_beside_the_accuracy():
    inputs = np.random.default_rng(0).normal(size=(400, 2))
    headings, row, *_ = str(run(data=(inputs, np.arange(400) < 20), epochs=2)).splitlines()
    assert "val acc  majority" in headings and row.split()[-2] == "95.0%"


def test_a_saved_file_keeps_its_idle_settings_but_gains_none():
    content = {"format": 1, "data": {"name": "spirals"}, "epochs": 8}
    with pytest.raises(InputError, match="counts epochs"):
        optiviz.build(content, runs=["adam schedule.warmup=100"])
    saved = content | {"run": [{"optimizer": "adam", "lr": 0.1, "schedule": {"warmup": 100}}]}
    assert run(saved, hidden=4)[0].history["rate"][-1] == pytest.approx(0.008)


def test_the_shape_of_the_built_in_network_is_refused_beside_a_model():
    with pytest.raises(InputError, match="no effect on a model"):
        optiviz.build(data="iris", model=torch.nn.Linear(4, 3), hidden=8)


def test_results_know_their_runs_by_name():
    results = optiviz.run("momentum")
    assert "tuned" in results and results[0] in results and "adam" not in results
