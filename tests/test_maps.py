from dataclasses import replace

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import optiviz
from optiviz.engine.network.setup import dataset_for
from optiviz.engine.plan import plan_for
from optiviz.engine.runner import Runner
from optiviz.optimizers import catalogue
from optiviz.problems.surface.named import SURFACES
from optiviz.search.axis import Axis
from optiviz.search.sweep import Grid, Sweep
from optiviz.search.tuning import Tuning
from tests.support import cli, cli_json, network


def assert_cells_equal_runs(scenario, x, y, interactive=False):
    grid = Grid(scenario, 0, Axis.parse(x), Axis.parse(y))
    Sweep([grid], interactive).finish()
    tables = grid.tables()
    for cell in range(tables["loss"].size):
        values = grid.values_at(cell)
        start = [values.pop("start.x"), *scenario.start[1:]] if "start.x" in values else None
        opened = optiviz.build(scenario.edited(lambda raw, values=values: raw["run"][0].update(values)), start=start)
        summary = optiviz.run(opened)[0].summary
        loss = tables["loss"].flat[cell]
        assert (tables["status"].flat[cell], tables["steps"].flat[cell]) == (summary["status"], summary["steps"])
        assert (loss if np.isfinite(loss) else None) == summary["loss"]


@given(
    st.sampled_from(sorted(SURFACES)),
    st.sampled_from(catalogue.NAMES),
    st.sampled_from(["", "schedule=cosine schedule.warmup=3", "noise=0.1 clip=2", "l2=0.1", "@20 lr=0.01"]),
    st.data(),
)
def test_a_cell_equals_the_run_opened_from_it(surface, name, extras, data):
    assume(name != "rprop" or not ("schedule" in extras or "@" in extras))  # it reads its rate only at the start
    settings = [
        s for s in catalogue.built_in(name).settings if s in ("beta", "beta1", "momentum", "weight_decay", "rho")
    ]
    other = data.draw(st.sampled_from([*settings, "l2", "clip", "start.x"]))
    scenario = optiviz.build(surface=surface, runs=[f"{name} {extras}"], steps=150)
    assert_cells_equal_runs(scenario, "lr=1e-3:2:4:log", f"{other}=0:0.9:3", data.draw(st.booleans()))


@pytest.mark.parametrize(
    ("content", "spec", "y"),
    [
        (network(), "adamw", "dropout=0:0.5:3"),
        (network(network={"dtype": "float32"}), "adamw", "weight_decay=0:0.3:2"),
        (network(), "sgd", "batch_size=4:64:2:log"),
        ({"surface": {"name": "bowl"}, "steps": 30}, "torch.optim.ASGD", "weight_decay=0:0.5:2"),
    ],
)
def test_cells_from_the_pool_equal_their_runs(content, spec, y):
    assert_cells_equal_runs(optiviz.build(content, runs=[spec]), "lr=0.01:0.3:3:log", y)


def test_sweep_json_is_indexed_by_y_then_x():
    found = cli_json("sweep", "momentum", "--run", "tuned", "--x", "lr=0.05:0.115:2", "--y", "beta=0:0.9:4")
    assert found["x"] == [0.05, 0.115] and found["y"] == pytest.approx([0, 0.3, 0.6, 0.9])
    assert (found["steps"][0][0], found["steps"][1][1], found["steps"][3][0]) == (202, 37, 386)
    assert found["status"][0][1] == "diverged"


@pytest.mark.parametrize("y", [[], ["--y", "beta=0:0.99:30"]])
def test_sweep_prints_a_map(y):
    text = cli("sweep", "momentum", "--run", "tuned", "--x", "lr=1e-3:0.3:40:log", *y)
    assert "steps to converge" in text and "diverged" in text and "best: lr=0.1" in text


@pytest.mark.parametrize(
    ("x", "cause"),
    [
        ("lr=1:2", "form"),
        ("lr=0:1:5:log", "above 0"),
        ("betta=0:1:5", "did you mean 'beta'"),
        ("lr=-1:1:5", "negative"),
        ("lr=0:1:9999999", "limit"),
    ],
)
def test_bad_axes_are_refused(x, cause):
    with pytest.raises(optiviz.InputError, match=cause):
        cli("sweep", "momentum", "--run", "tuned", "--x", x)


def test_theory_matches_the_map():
    grid = Grid(optiviz.build("momentum"), 2, Axis.parse("lr=0.05:0.25:60"), Axis.parse("beta=0:0.8:100"))
    Sweep([grid]).finish()
    share = grid.x.values / grid.outcomes().stability_limit["lr"][:, None]
    status = grid.tables()["status"]
    assert set(status[share < 0.99]) == {"converged"} and set(status[share > 1.01]) == {"diverged"}
    assert grid.outcomes().best_in_theory == pytest.approx({"lr": 0.1154430785, "beta": 0.2698738636}, abs=1e-10)


def test_tuning_on_the_bowl_comes_near_the_best_known():
    sgd, momentum = cli_json("tune", "--surface", "bowl", "--opt", "sgd", "--opt", "momentum")["runs"]
    assert sgd["steps"] <= 110 and momentum["steps"] <= 39
    assert (set(sgd["settings"]), set(momentum["settings"])) == ({"lr"}, {"lr", "beta"})


@pytest.mark.parametrize("trials", [1, 2, 7, 50])
def test_every_run_gets_the_same_number_of_trials(trials):
    tuning = Tuning(optiviz.build("fair-race"), trials).finish()
    assert [endings.finished for endings in tuning.endings] == [trials] * 3


def test_networks_are_tuned_on_held_back_loss_over_seeds():
    tuning = Tuning(optiviz.build(network(epochs=10), runs=["sgd"]), 8).finish()
    winner = replace(plan_for(tuning.winners(), 0), is_trial=True, lanes=(0, 1, 2))
    chunk = Runner(winner).record(0, np.inf)
    scores = tuning.endings[0].val_loss.reshape(8, 3).mean(axis=1)
    assert chunk.rows[-1, :, chunk.columns.index("val_loss")].mean() == np.nanmin(scores)
    assert (dataset_for(winner).train_count, len(dataset_for(winner).targets)) == (27, 37)
    assert "over 3 seeds" in tuning.summary()
