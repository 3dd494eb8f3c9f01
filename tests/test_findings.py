"""Findings from figures: on the corpus, on made-up recordings, on built-in networks, and on screen."""

import contextlib
import io
import json
import math
import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import optiviz
from optiviz.analysis.findings.diagnosis import diagnose
from optiviz.cli import commands
from optiviz.record.finding import Fault
from optiviz.record.history import LayerFigure, Observation
from optiviz.record.log import Log
from optiviz.scenario.bugs import bugs
from optiviz.sources.opening import open_logged
from optiviz.watching import recent
from tests.corpus.cases import cases
from tests.corpus.recorder import record
from tests.pilot import opened
from tests.recordings import awkward_recording, event, write_recording
from tests.support import process, write

STEPS = np.arange(1, 401)
FALLING = 0.1 + 2 * np.exp(-STEPS / 40)
TUNING = cases("tuning")
# One of each kind, and every sixth healthy one. The benchmark has them all.
SOME_FAULTY = [next(case for case in TUNING if case.fault == kind) for kind in Fault]
SOME_HEALTHY = [case for case in TUNING if case.fault is None][::6]


def findings_in(path):
    source = open_logged([path])
    return [finding for index in range(len(source.runs)) for finding in source.findings(index)]


@pytest.mark.filterwarnings("ignore:Sparse invariant")
@pytest.mark.parametrize("case", SOME_FAULTY + SOME_HEALTHY, ids=lambda case: case.name)
def test_the_corpus(case):
    found = findings_in(record(case.text, "run.optiviz"))
    assert (found[0].kind if found else None) == case.fault


def diagnosed(*words):
    with contextlib.redirect_stdout(io.StringIO()) as output:
        status = commands.optiviz.main(["diagnose", *map(str, words)], standalone_mode=False)
    return status, output.getvalue()


def wrecked(name="run.optiviz"):
    """The loss rises 53 times by update 4, and a layer is dead from update 6."""
    loss = np.full(len(STEPS), 2.3)
    loss[:5] = 2, 2.4, 40, 106, 9
    sampled = np.array([1, 2, 3, 4, 6, 100, 400])
    figures = {
        "loss": (STEPS, loss),
        "rate": (STEPS, np.full(len(STEPS), 0.5)),
        ("weight_norm", "features.2.weight"): (sampled, np.full(7, 10.0)),
        ("update_norm", "features.2.weight"): (sampled, np.full(7, 5.0)),
        ("dead_share", "features.2.weight"): (sampled, [0.2, 0.3, 0.5, 0.5, 1, 1, 1]),
    }
    return write_recording(name, {"AdamW": figures})


def test_diagnose_gives_the_cause_first_and_fails_the_job():
    status, output = diagnosed(wrecked(), "--json")
    (run,) = json.loads(output)["runs"]
    assert (status, run["name"], run["steps"], run["loss"]) == (1, "AdamW", 400, 2.3)
    assert optiviz.diagnose("run.optiviz") == json.loads(output)
    told = [(each["kind"], each["step"], each["where"], each["cause"]) for each in run["findings"]]
    assert told == [("rate_too_high", 3, None, None), ("dead_units", 6, "features.2", "rate_too_high")]
    status, output = diagnosed("run.optiviz")
    assert status == 1 and output.splitlines() == [
        "AdamW: 400 updates, loss 2.3: 2 findings",
        "  ! rate too high: the loss rose 53 times by update 4",
        "    → try lr=0.02, with a warm-up or clipping",
        "    ↳ dead units: every unit of features.2 has been dead since update 6",
    ]


def log_of(**columns):
    rows = zip(STEPS, *columns.values())
    return write("log.csv", "\n".join(["step," + ",".join(columns), *(",".join(map(str, row)) for row in rows)]))


def spiked(*places, height=9, length=6):
    loss = FALLING.copy()
    for place in places:
        loss[place - 1 : place - 1 + length] = height
    return loss


@pytest.mark.parametrize(
    ("columns", "wanted"),
    [
        ({"loss": FALLING}, []),
        ({"loss": np.full(400, 0.7)}, []),
        ({"loss": -FALLING}, []),
        ({"loss": spiked(250)}, [("loss_spike", 250)]),
        ({"loss": spiked(250, length=1)}, []),
        ({"loss": spiked(250, height=50, length=1)}, [("loss_spike", 250)]),
        ({"loss": spiked(150, 250, 350, height=2)}, []),
        ({"loss": spiked(250, height=np.nan, length=1)}, [("not_finite", 250)]),
        ({"loss": spiked(250, length=200), "lr": np.where(STEPS < 245, 0.1, 1)}, [("rate_too_high", 250)]),
        ({"loss": spiked(390, height=900), "lr": 1e-8 * 1.05**STEPS}, []),
        ({"loss": 3 - STEPS / 200, "lr": 0.1 ** (STEPS // 95)}, []),
        ({"loss": 1.1**STEPS}, [("rate_too_high", 6)]),
        ({"loss": np.maximum(FALLING, FALLING[20]), "lr": 0.8**STEPS}, [("schedule_collapsed", 22)]),
        ({"loss": FALLING, "lr": 1 + np.cos(np.pi * STEPS / 400)}, []),
        ({"loss": FALLING, "val_loss": 1 + np.abs(STEPS - 120) / 200}, [("overfitting", 120)]),
        ({"loss": FALLING, "val_loss": FALLING + 0.3 * (STEPS % 7)}, []),
    ],
)
def test_a_log_is_judged_by_its_curves(columns, wanted):
    status, output = diagnosed(log_of(**columns), "--json")
    (run,) = json.loads(output)["runs"]
    assert ([(each["kind"], each["step"]) for each in run["findings"]], status) == (wanted, len(wanted))


def test_a_finding_with_a_cause_of_its_own_is_no_consequence():
    loss = spiked(250, length=100)
    loss[349:] = np.nan
    path = write_recording("run.optiviz", {"SGD": {"loss": (STEPS, loss), "rate": (STEPS, 0.1 + (STEPS > 245))}})
    with Path(path).open("ab") as file:
        file.write(event("observation", run=0, step=101, kind="in_eval", where="drop"))
        file.write(event("observation", run=0, step=350, kind="first_not_finite", details={"place": "targets"}))
    found = [(each.kind, each.step, each.cause) for each in findings_in(path)]
    assert found == [("eval_mode", 101, None), ("rate_too_high", 250, None), ("not_finite", 350, None)]


def test_an_overflow_that_a_scaler_skipped_is_no_fault():
    figures = {"loss": (STEPS, spiked(250, height=np.inf, length=1)), "skipped": ([250], [1])}
    assert findings_in(write_recording("run.optiviz", {"Adam": figures})) == []


NAMES = ["loss", "val_loss", "rate", "gradient_norm", "weight_norm", "loss_over_guess", "eps_share", "unmoved_share"]
OF_LAYERS = ["weight_norm", "gradient_norm", "update_norm", "decay_pull", "dead_share"]
KINDS = ["left_out", "no_gradients", "cut_off", "squashed_twice", "uncleared", "in_eval", "first_not_finite", "other"]


@given(st.integers(0, 10**6))
def test_no_figures_can_break_it(seed):
    rng = np.random.default_rng(seed)
    log = Log()
    for figure in [*NAMES, *(LayerFigure(name, layer) for name in OF_LAYERS for layer in ("a.weight", "b.bias", "c"))]:
        count = rng.choice([0, 1, 3, 40, 200])
        pool = rng.choice([0, 1e-300, 1e-3, 0.5, 1, 2, -1, 80, 1e300, np.inf, np.nan], rng.integers(1, 4))
        log.extend(figure, np.sort(rng.integers(0, 300, count)), rng.choice(pool, count))
    details = [{}, {"names": [], "count": "x", "place": [1]}, {"names": [3], "classes": 1}]
    log.observations = [Observation(2, str(kind), "", details[seed % 3]) for kind in rng.choice(KINDS, seed % 4)]
    for finding in diagnose(log, {"lr": 0.1, "eps": [1]}):
        assert 0 <= finding.step <= 300 and finding.evidence and finding.advice


def test_bad_input_to_diagnose():
    assert diagnosed(awkward_recording())[0] == 1
    refused = process("diagnose")
    assert refused.returncode == 2 and "takes a recording, a log or a scenario" in refused.stderr
    assert process("diagnose", wrecked()).returncode == 1


@pytest.mark.parametrize(
    ("run", "options", "wanted"),
    [
        ("adam lr=0.01", {}, []),
        ("adam lr=3", {"hidden": [16, 16]}, ["rate_too_high", "dead_units"]),
        ("torch.optim.Adam lr=3", {"hidden": [16, 16]}, ["rate_too_high", "dead_units"]),
        ("sgd lr=1e-5", {}, ["rate_too_low"]),
        ("adam lr=0.01 eps=10", {}, ["eps_dominates"]),
        ("sgd lr=0.1 weight_decay=2", {}, ["decay_dominates"]),
        ("sgd lr=0.05", {"hidden": [8] * 8, "activation": "sigmoid"}, ["vanishing_gradients"]),
        ("sgd lr=0.05 schedule=exponential schedule.factor=0.5 schedule.unit=update", {}, ["schedule_collapsed"]),
    ],
)
def test_a_built_in_networks_verdict_names_the_cause(run, options, wanted):
    scenario = optiviz.build(data="digits", runs=[run], **{"activation": "relu", "epochs": 4, **options})
    summary = optiviz.run(scenario)[0].summary
    kinds = [each["kind"] for each in summary["findings"]]
    assert [kind for kind in kinds if kind in wanted] == wanted and kinds[:1] == wanted[:1]
    assert summary["reason"].startswith(wanted[0].replace("_", " ") if wanted else "used all 4 epochs")


def test_the_rise_that_is_named_is_that_of_the_updates():
    result = optiviz.run(optiviz.build(data="digits", runs=["adam lr=3"], activation="relu", epochs=1))[0]
    rise, step = re.search(r"rose ([\d,]+) times by update (\d+)", result.summary["reason"]).groups()
    losses = result.updates["loss"]
    assert rise == f"{losses[int(step) - 1] / losses[0]:,.0f}"


@pytest.mark.parametrize(
    ("ending", "wanted"),
    [
        ("self.head(hidden).softmax(1)", ("double_softmax", "head")),
        ("self.head(hidden.detach())", ("no_gradient", "body")),
    ],
)
def test_a_model_of_ones_own_is_probed_too(ending, wanted):
    model = f"""
from torch import nn
class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.body, self.head = nn.Linear(64, 32), nn.Linear(32, 10)
    def forward(self, inputs):
        hidden = self.body(inputs.flatten(1)).relu()
        return {ending}
def build():
    return Net()
"""
    write("net.py", model)
    words = "--data", "digits", "--model", "net.py:build", "--opt", "adam lr=0.02", "--epochs", "2", "--json"
    status, output = diagnosed(*words)
    first, *_ = json.loads(output)["runs"][0]["findings"]
    assert (status, first["kind"], first["where"]) == (1, *wanted)


def test_on_a_surface_the_verdict_is_the_finding():
    status, output = diagnosed("--formula", "x^2", "--opt", "sgd lr=2", "--opt", "sgd lr=0.1", "--json")
    too_high, fine = json.loads(output)["runs"]
    assert (status, too_high["findings"][0]["kind"], fine["findings"]) == (1, "rate_too_high", [])


async def test_findings_and_marks_are_visited_and_their_evidence_is_a_key_away():
    with Path(wrecked()).open("ab") as file:
        file.write(event("mark", run=0, step=200, text="rate [b]x0.1"))
    async with opened(open_logged(["run.optiviz"])) as user:
        assert "rate too high" not in user.text
        timeline = user.text.splitlines()[-1]
        assert timeline.count("!") == 1 and timeline.index("◆") == 1 + round(200 / 400 * 77)
        await user.press("n")
        assert "step 3: rate too high: the loss rose 53 times by update 4" in user.text
        await user.press("n", "!")
        await user.settle()
        assert "Share of dead units" in user.text and "↳ dead units, from step 6" in user.text
        assert re.search(r"weight .* 1\b", user.text) and user.session.cursor == 400
        await user.press("N")
        assert "step 200: rate [b]x0.1" in user.text


async def test_a_built_in_runs_finding_is_at_its_epoch():
    async with opened("digits", runs=["adam lr=3"], activation="relu", epochs=3) as user:
        await user.press("end")
        await user.until("rate too high: the loss rose")
        await user.press("!")
        await user.until("! rate too high, from epoch 1")
        assert user.session.view.panels[:2] == ["batch-loss", "findings"]


BUGS = {
    "bug-1": "stale_gradients",
    "bug-2": "double_softmax",
    "bug-3": "not_in_optimizer",
    "bug-4": "schedule_collapsed",
    "bug-5": "rate_too_high",
}


@pytest.mark.parametrize("name", bugs())
def test_a_lessons_bug_is_found_and_its_mend_works(name):
    bug = bugs()[name]
    assert findings_in(record(bug.script, "bug.optiviz"))[0].kind == BUGS[name]
    assert findings_in(record(bug.mended, "mended.optiviz")) == []
    (broken,), (mended,) = (optiviz.read(path).values() for path in ("bug.optiviz", "mended.optiviz"))
    loss = broken["loss"].values
    assert loss[-20:].mean() > 3 * mended["loss"].values[-20:].mean()
    symptoms_hold = {
        "bug-1": lambda: loss[10] < loss[0] < loss[100] < loss[-1] and broken["gradient_norm"].values[-1] > 100,
        "bug-2": lambda: math.log(1 + 9 / math.e) < loss.min() < 1.55,
        "bug-3": lambda: loss[-1] < loss[0] and not broken["update_norm/tensor 3"].values.any(),
        "bug-4": lambda: broken["rate"].values[40] / 0.01 == pytest.approx(1e-4, rel=0.4) and loss[20:].min() > 1.7,
        "bug-5": lambda: (
            abs(loss[-50:].mean() - math.log(10)) < 0.1 and broken["gradient_norm/0.weight"].values[-1] == 0
        ),
    }
    assert symptoms_hold[name]()


async def test_a_bug_hunt_keeps_its_answer_until_it_is_asked():
    async with opened(None) as user:
        await user.press(*"bug-4")
        await user.until("schedule.step()")
        await user.press("enter")
        await user.until("ended at 400")
        assert "Why does nothing move?" in user.text and "collapsed" not in user.text
        await user.press("!")
        await user.until(lambda: "mended" in user.text and "ended at 400" in user.text)
        assert "+     schedule.step()" in user.text and "schedule collapsed" in user.text
        folder = user.session.source.paths[0].parent
    assert not folder.exists() and recent.recordings() == []
