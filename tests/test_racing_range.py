"""The range test's two rates, its panel and its key."""

import math
import re
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

from optiviz.analysis.range_test import describe_rates, range_of
from optiviz.errors import InputError
from optiviz.record.history import Observation
from optiviz.sources.opening import open_logged
from optiviz.watching import started
from optiviz.watching.starting import begin_recording
from tests.pilot import opened
from tests.recordings import write_recording
from tests.trials import alone, as_trial

RATIO = 1e9 ** (1 / 199)  # of each rate to the one before
QUADRATIC = """
import torch
x = torch.ones(1, dtype=torch.float64, requires_grad=True)
optimizer = torch.optim.SGD([x], lr=0.5)
scheduler = torch.optim.lr_scheduler.ExponentialLR(optimizer, 0.5)
for step in range({steps}):
    optimizer.zero_grad()
    ({curvature} / 2 * x**2).sum().backward()
    optimizer.step()
    scheduler.step()
"""
NETWORK = """
import torch
from torch import nn
torch.manual_seed(0)
X, Y = torch.load("digits.pt")
model = nn.Sequential({layers})
optimizer = torch.optim.{optimizer}(model.parameters(), lr={rate})
for step in range(200):
    batch = torch.randint(len(X), (64,))
    optimizer.zero_grad()
    nn.functional.cross_entropy(model(X[batch]), Y[batch]).backward()
    optimizer.step()
print(nn.functional.cross_entropy(model(X), Y).item())
"""
MLP = "nn.Linear(64, 64), nn.ReLU(), nn.Linear(64, 10)"
CNN = "nn.Unflatten(1, (1, 8, 8)), nn.Conv2d(1, 8, 3), nn.BatchNorm2d(8), nn.ReLU(), nn.Flatten(), nn.Linear(288, 10)"


def swept(script, opt=None):
    return as_trial(script, opt, steps=200, is_range_test=True).runs[0].history


@pytest.mark.parametrize("curvature", [0.3, 7, 500])
def test_a_quadratic_against_its_closed_form(curvature):
    """An update multiplies the loss by (1 - lr λ)², so it is near exp(-2 λ lr / ln r) at first, and rises from 2/λ."""
    history = swept(QUADRATIC.format(curvature=curvature, steps=1000))
    found = range_of(history)
    assert history.series("rate").values == approx(1e-7 * RATIO ** np.arange(history.last))
    assert 2 / curvature <= found.breaks.rate <= 2 / curvature * RATIO
    assert found.fastest.rate == approx(math.log(RATIO) / (2 * curvature), rel=RATIO - 1)
    assert history.series("rate").values[-1] < 20 / curvature
    assert [mark.step for mark in history.marks] == [found.fastest.step, found.breaks.step]
    assert Observation(0, "range_test", "", {}) in history.observations


@pytest.mark.parametrize(("layers", "optimizer"), [(MLP, "SGD"), (MLP, "Adam"), (CNN, "Adam")])
def test_a_network_trains_at_the_first_rate_and_not_well_above_the_second(layers, optimizer):
    import torch
    from sklearn.datasets import load_digits

    digits = load_digits()
    torch.save((torch.tensor(digits.data / 16).float(), torch.tensor(digits.target)), "digits.pt")
    found = range_of(swept(NETWORK.format(layers=layers, optimizer=optimizer, rate=1)))
    rates = found.fastest.rate, 10 * found.breaks.rate
    good, bad = (float(*alone(NETWORK.format(layers=layers, optimizer=optimizer, rate=rate))) for rate in rates)
    assert found.fastest.rate < found.breaks.rate and good < 0.4 and not bad < 4 * good


def test_a_script_that_is_too_short_or_never_learns_gets_no_made_up_rates():
    short = swept(QUADRATIC.format(curvature=1, steps=40))
    assert not short.marks and describe_rates(range_of(short)).endswith("sweep faster with --steps 40")
    noise = swept(QUADRATIC.format(curvature="torch.randn(1) + 0", steps=1000))
    assert describe_rates(range_of(noise)) == "the loss never fell, and had not broken by lr=100"


@pytest.mark.parametrize("size", [(80, 24), (160, 48)])
async def test_the_panel_opens_by_itself_and_names_both_rates(size):
    swept(QUADRATIC.format(curvature=7, steps=1000))
    async with opened(open_logged(["run.optiviz"]), size) as user:
        fastest, breaks = map(float, re.findall(r"[▼▲] (?:falls fastest|breaks) at ([\d.e-]+)", user.text))
    assert fastest == approx(math.log(RATIO) / 14, rel=0.12) and breaks == approx(2 / 7, rel=0.12)


async def test_a_strangers_command_is_never_run():
    write_recording("theirs.optiviz", {"Adam": {"loss": ([1, 2], [2, 1])}}, words=["touch", "ran"])
    async with opened(open_logged(["theirs.optiviz"])) as user:
        await user.press("R")
        assert "only a command that you started" in user.text and user.app.screen is user.player


def test_a_secret_is_not_kept(monkeypatch):
    recording, *_ = begin_recording(Path("run.optiviz"), ["python", "train.py", "--token", "hush"], None, Path.cwd())
    assert started.recall(recording.started).words[-1] == "hush"
    assert not any(b"hush" in path.read_bytes() for path in Path().rglob("*") if path.is_file())
    monkeypatch.setattr(started, "_by_this_process", {})
    with pytest.raises(InputError, match="held a secret"):
        started.recall(recording.started)
