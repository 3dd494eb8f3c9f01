"""Users' optimizers and models."""

import json
import threading

import numpy as np
import pytest
import torch
from torch import nn

import optiviz
from optiviz import InputError, optimizer
from optiviz.analysis.parting import compare
from optiviz.engine.plan import plan_for
from optiviz.engine.runner import Runner
from tests.support import cli, network, one, path_of, process, run, weights_at, write

DENSE = [
    "ASGD",
    "Adadelta",
    "Adafactor",
    "Adagrad",
    "Adam",
    "AdamW",
    "Adamax",
    "LBFGS",
    "Muon",
    "NAdam",
    "RAdam",
    "RMSprop",
    "Rprop",
    "SGD",
]
MINE = """
import os, time, torch

class Plain(torch.optim.Optimizer):
    def __init__(self, params, lr=0.01):
        super().__init__(params, {"lr": lr})
        self.count = 0

    @torch.no_grad()
    def step(self, closure=None):
        self.count += 1
        self.meddle()
        for p in self.param_groups[0]["params"]:
            p -= self.param_groups[0]["lr"] * p.grad

    def meddle(self):
        print("chatter")

class Raises(Plain):
    def meddle(self):
        return 1 / (4 - self.count)

class Hangs(Plain):
    def meddle(self):
        while self.count == 3:
            time.sleep(0.01)

class Deaf(Plain):
    def meddle(self):
        while self.count == 3:
            try:
                time.sleep(0.01)
            except BaseException:
                pass

class Exits(Plain):
    def meddle(self):
        raise SystemExit

class Drifts(Plain):
    def meddle(self):
        if self.count == 5:
            self.param_groups[0]["params"][0].grad[1] *= 1.01
"""


class Forgetful(torch.optim.Optimizer):
    """Keeps a counter outside `state`, draws random numbers, overwrites the gradient and takes no closure."""

    def __init__(self, params, lr=0.01):
        super().__init__(params, {"lr": lr})
        self.count = 0

    def step(self):
        self.count += 1
        for p in self.param_groups[0]["params"]:
            p.data -= self.param_groups[0]["lr"] * p.grad.add_(torch.randn_like(p) * np.random.rand()) / self.count


class Uncopyable(Forgetful):
    def __init__(self, params, lr=0.01):
        super().__init__(params, lr)
        self.lock = threading.Lock()


class LooksAhead(torch.optim.Optimizer):
    """Uses the gradient that it finds, and then one from the closure."""

    def __init__(self, params):
        super().__init__(params, {})

    def step(self, closure):
        (p,) = self.param_groups[0]["params"]
        origin = p.data.clone()
        p.data -= 0.01 * p.grad
        closure()
        p.data = origin - 0.01 * p.grad


def with_batch_norm(inputs, outputs):
    return nn.Sequential(nn.Linear(inputs, 6), nn.BatchNorm1d(6), nn.ReLU(), nn.Dropout(0.3), nn.Linear(6, outputs))


@pytest.mark.parametrize("name", [name for name in DENSE if hasattr(torch.optim, name)])
@pytest.mark.parametrize("content", [{"surface": {"name": "bowl"}, "steps": 4}, network(batch_size=99)])
def test_every_dense_torch_optimizer_descends_and_shows_its_state(name, content):
    scenario = optiviz.build(content, runs=[f"torch.optim.{name} lr=0.01"])
    loss = optiviz.run(scenario)[0].history["loss"]
    assert loss[-1] < loss[0]
    assert ("state " in optiviz.explain(scenario, 2)) == (name != "SGD")


@pytest.mark.skipif(not hasattr(torch.optim, "Muon"), reason="this torch has no Muon")
def test_muon_says_what_updates_the_rest():
    assert "AdamW" in run(network(), runs=["torch.optim.Muon"]).json["remarks"][0]


def test_lbfgs_matches_its_own_loop_and_counts_evaluations():
    w = torch.tensor([-1.2, 1.0], dtype=torch.float64, requires_grad=True)
    lbfgs = torch.optim.LBFGS([w], max_iter=1, max_eval=25, line_search_fn="strong_wolfe")
    calls = []

    def closure():
        lbfgs.zero_grad()
        calls.append((1 - w[0]) ** 2 + 100 * (w[1] - w[0] ** 2) ** 2)
        calls[-1].backward()
        return calls[-1]

    for _ in range(12):
        lbfgs.step(closure)
    summary = one("torch.optim.LBFGS max_iter=1 line_search_fn=strong_wolfe", surface="rosenbrock", steps=12).summary
    assert summary["position"] == pytest.approx(w.tolist(), rel=1e-8)
    assert summary["evaluations"] == len(calls) > 12


def test_a_closure_called_after_a_move_gives_a_fresh_gradient():
    result = one(LooksAhead, surface="bowl", steps=1)
    assert path_of(result)[1] == pytest.approx([8 - 0.01 * 2 * 7.84, 1 - 0.01 * 20 * 0.8])
    assert result.summary["evaluations"] == 2


@pytest.mark.parametrize("own", [Forgetful, Uncopyable])
def test_users_optimizers_and_models_rewind_exactly(own):
    scenario = optiviz.build(network(epochs=12, batch_size=18), runs=[own], model=with_batch_norm)
    runner = Runner(plan_for(scenario, 0), byte_budget=10**8)
    state = torch.get_rng_state()
    runner._seconds_apart = 0
    chunk = runner.record(0, np.inf)
    assert chunk.outcomes[0].status == "out_of_steps"  # 37 rows in batches of 18 leave one, which BatchNorm refuses
    assert bool(runner.checkpoints) == (own is Forgetful)
    for step in (6, 3, 6, 2, 9):
        np.testing.assert_array_equal(runner.at(step).weights(), weights_at(scenario, step))
        np.testing.assert_array_equal(runner.record(step, 0).rows[0], chunk.rows[step])
    assert torch.equal(state, torch.get_rng_state())


def test_a_module_is_copied_and_not_trained_in_place():
    model = nn.Sequential(nn.Flatten(), nn.Linear(4, 1))
    inputs = np.random.default_rng(0).normal(size=(60, 2, 2))
    before = model[1].weight.clone()
    result = one("sgd lr=0.1", data=(inputs, inputs.sum(axis=(1, 2))), model=model, epochs=30, seeds=2)
    assert result.summary["val_loss"] < 1e-3 and torch.equal(before, model[1].weight)
    first, second = (history["loss"] for history in result.seeds)
    assert first[0] == second[0] and first[1] != second[1]


def test_objects_in_memory_reach_the_pool():
    swept = optiviz.sweep(optiviz.build(surface="bowl", steps=20, runs=[Forgetful]), "lr=0.01:0.02:2")
    assert swept["loss"][0, 1] == one(optimizer(Forgetful, lr=0.02), surface="bowl", steps=20).summary["loss"]


def test_seeds_on_torch_share_the_cores_and_equal_those_on_numpy():
    on_torch, on_numpy = (
        optiviz.run(optiviz.build(network(), runs=["adam"], seeds=7, engine=engine), isolate=True)[0]
        for engine in ("torch", "numpy")
    )
    np.testing.assert_allclose(
        *([history["loss"] for history in run.seeds] for run in (on_torch, on_numpy)), rtol=1e-12
    )


def test_exceptions_and_hangs_end_only_their_own_run():
    write("mine.py", MINE)
    specs = [word for name in ("Raises", "Hangs", "Deaf", "Exits", "Plain") for word in ("--opt", f"mine.py:{name}")]
    printed = process("run", "--surface", "bowl", "--steps", "20", "--hung-after", "2", "--json", *specs)
    raises, hangs, deaf, exits, plain = json.loads(printed.stdout)["runs"]
    assert [run["status"] for run in (raises, hangs, deaf, exits, plain)] == ["failed"] * 4 + ["out_of_steps"]
    assert (raises["steps"], raises["reason"]) == (3, "ZeroDivisionError: division by zero")
    assert hangs["reason"] == deaf["reason"] and hangs["reason"].startswith("Hung") and hangs["steps"] == 2
    for failed in (raises, hangs, deaf):
        assert "mine.py" in failed["traceback"] and "in meddle" in failed["traceback"]
        assert "engine" not in failed["traceback"]
    assert plain["position"][0] == pytest.approx(8 * 0.98**20)


def test_check_names_the_first_step_and_coordinate():
    write("mine.py", MINE)
    parted = process("check", "mine.py:Drifts", "--against", "sgd lr=0.001")
    assert (parted.returncode, parted.stdout.split(":")[0]) == (1, "they part at step 5, in y")
    assert cli("check", "mine:Plain", "--against", "sgd lr=0.001").startswith("they agree over 100 steps")


def test_check_counts_a_layers_weights_from_1():
    def nudges_the_first_weight(params):
        first, *_ = params
        first.register_hook(lambda gradient: gradient + torch.eye(1, first.numel()).view_as(first))
        return torch.optim.SGD(params, lr=0.1)

    scenario = optiviz.build(network(batch_size=99), runs=[nudges_the_first_weight, "sgd lr=0.1"])
    agree, finding = compare(scenario, 1e-6)
    assert not agree and finding.startswith("they part at epoch 1, in layer 1, weight 1:")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"runs": ["torch.optim.Adamm"]}, "did you mean 'Adam'"),
        ({"runs": ["torch.optim.SGD lrr=1"]}, "did you mean 'lr'"),
        ({"runs": ["torch.optim.SGD lr=-1"]}, "Invalid learning rate"),
        ({"runs": ["torch.optim.SparseAdam"]}, "sparse"),
        ({"runs": ["absent.py:A"]}, "cannot read"),
        ({"runs": ["absent.module:A"]}, "no module"),
        ({"runs": ["mine.py:Plane"]}, "did you mean 'Plain'"),
        ({"model": lambda: nn.Linear(2, 7)}, "must give 2 output"),
        ({"model": lambda: 3}, "nn.Module"),
        ({"runs": ["torch.optim.SGD"], "engine": "numpy"}, "only on the torch engine"),
    ],
)
def test_mistakes_in_naming_code_are_bad_input(options, cause):
    write("mine.py", MINE)
    with pytest.raises(InputError, match=cause):
        run(network(), **options)
