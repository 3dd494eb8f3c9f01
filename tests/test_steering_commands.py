"""Stepping in on scripts in processes of their own: under torchrun, and from the player's screen."""

import os
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest
import torch

from optiviz.errors import InputError
from optiviz.record.controls import Motion
from optiviz.sources.opening import open_logged
from tests.pilot import opened
from tests.support import write
from tests.terminal import Terminal
from tests.test_steering import FILE, Viewer, assert_same, marks

OPTIVIZ = [sys.executable, "-m", "optiviz"]
TIMEOUT_SECONDS = 3

# It trains twice: as it is, to be steered, and then as if it had been edited by hand.
RANKS = f"""
import copy, datetime, os, time, torch
import torch.distributed as dist
from torch import nn

rank = int(os.environ["RANK"])
dist.init_process_group("gloo", "file://" + os.path.abspath("store"), rank=rank, world_size=2)
group = dist.new_group(timeout=datetime.timedelta(seconds=60))

def train(is_by_hand):
    torch.manual_seed(0)
    model = nn.Sequential(nn.Linear(4, 8), nn.BatchNorm1d(8), nn.Linear(8, 1))
    model = nn.parallel.DistributedDataParallel(model, process_group=group)
    optimizer = torch.optim.AdamW(model.parameters(), lr=0.01)
    scheduler = torch.optim.lr_scheduler.ExponentialLR(optimizer, 0.9)
    torch.manual_seed(rank)
    while not os.path.exists("go"):
        time.sleep(0.02)
    dist.barrier()
    for step in range(1, 31):
        optimizer.zero_grad()
        model(torch.randn(8, 4)).sub(3).square().mean().backward()
        own = optimizer.param_groups[0]["lr"]
        if is_by_hand and step > 11:
            optimizer.param_groups[0].update(lr=own * 0.1, weight_decay=0.3)
            nn.utils.clip_grad_norm_(model.parameters(), 0.5)
        optimizer.step()
        optimizer.param_groups[0]["lr"] = own
        if is_by_hand and step == 10:
            saved = copy.deepcopy([model.state_dict(), optimizer.state_dict()["state"]])
        if is_by_hand and step == 20:
            model.load_state_dict(saved[0])
            for place, parameter in enumerate(model.parameters()):
                optimizer.state[parameter] = saved[1][place]
        scheduler.step()
        dist.all_reduce(torch.ones(1), async_op=True).wait(datetime.timedelta(seconds={TIMEOUT_SECONDS}))
    return dict(model.named_parameters()), dict(model.named_buffers())

torch.save([train(False), train(True)], f"rank{{rank}}.pt")
dist.barrier()
dist.destroy_process_group()
"""

ENDLESS = """
import os, time, torch

torch.manual_seed(0)
model = torch.nn.Linear(4, 1)
optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
loader = torch.utils.data.DataLoader(torch.randn(64, 4), 8, num_workers=1, persistent_workers=True)
while not os.path.exists("go"):
    time.sleep(0.02)
while True:
    for batch in loader:
        optimizer.zero_grad()
        model(batch).sub(3).square().mean().backward()
        optimizer.step()
        time.sleep(0.01)
"""


@contextmanager
def recording(*words, options=(), **environment):
    process = psutil.Popen([*OPTIVIZ, "record", "-o", FILE, *options, "--", *words], env=os.environ | environment)
    try:
        while not (FILE.exists() and FILE.stat().st_size):
            assert process.poll() is None
            time.sleep(0.02)
        yield process
    finally:
        if process.poll() is None:
            for member in [*process.children(recursive=True), process]:
                member.kill()
        process.wait()


def test_every_rank_is_steered_at_the_same_step():
    write("ranks.py", RANKS)
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1"]
    with recording(*torchrun, "--nproc-per-node=2", "ranks.py", GLOO_SOCKET_IFNAME="lo") as process:
        viewer = Viewer().heard().break_at("step = 10").break_at("step = 20")
        Path("go").touch()
        viewer.paused_at(10)
        time.sleep(TIMEOUT_SECONDS + 0.5)
        viewer.controls.take_one_update()
        viewer.paused_at(11)
        viewer.controls.change({"rate": 0.1, "decay": 0.3, "clip": 0.5}, is_for_all=True)
        viewer.controls.resume()
        viewer.paused_at(20)
        viewer.restore(10)
        viewer.break_at("step = 30").controls.resume()
        viewer.paused_at(30)
        viewer.controls.change({"rate": None, "decay": None, "clip": None}, is_for_all=True)
        viewer.heard().source.close()
        process.wait(120)  # gloo sometimes aborts as Python exits, so the status says nothing
    (first, first_by_hand), (second, second_by_hand) = (torch.load(f"rank{rank}.pt") for rank in range(2))
    assert_same(first, first_by_hand)
    assert_same(second, second_by_hand)
    assert_same(first[0], second[0])
    assert [step for step, _ in marks()] == [10, 11, 11, 20, 20, 20, 30, 30, 30]


def test_several_machines_are_refused_and_a_killed_script_is_tidied_up():
    write("train.py", ENDLESS)
    Path("go").touch()
    with recording(sys.executable, "train.py", RANK="0", WORLD_SIZE="4", LOCAL_WORLD_SIZE="2") as process:
        viewer = Viewer().heard()
        viewer.until(lambda: viewer.history.last > 10)
        with pytest.raises(InputError, match="cannot be controlled: its ranks are on several machines"):
            viewer.controls.pause()
        viewer.process.send("change", settings={"rate": 0.5})
        viewer.until(lambda: viewer.reports)
        assert viewer.reports[0].is_refusal and not viewer.history.marks

        (worker,) = process.children()
        worker.suspend()  # so that it outlives the script
        process.kill()
        (listens,) = viewer.source.feeds[0].listeners.values()
        try:
            viewer.until(lambda: not Path(listens.address).parent.exists())
        finally:
            worker.kill()


async def test_a_player_that_joins_steers_the_script_and_stops_it():
    write("train.py", ENDLESS)
    with recording(sys.executable, "train.py") as process:
        async with opened(open_logged([FILE])) as user:
            await user.press("end", "B", "enter")
            await user.answer("loss")
            assert "give a figure and a test" in user.screen_text
            await user.answer("step = 20")
            await user.until(lambda: user.session.controls._process)
            Path("go").touch()
            await user.until("SCRIPT PAUSED: step = 20")
            await user.until("‖ step 20")
            await user.until("P resume")

            await user.press("e", "enter")
            await user.answer("0.5")
            await user.press("e", "down", "down", "enter")
            await user.answer("off")
            await user.until("rate ×0.5 · no clipping")
            await user.press(">")
            await user.until("‖ step 21")
            await user.until(lambda: user.session.standing.motion is Motion.PAUSED)
            await user.until(lambda: user.session.controls.snapshots()[-1].is_present)
            await user.press("r")
            await user.until("Step 21 (the present weights)")
            assert next(iter(user.app.screen.options)).startswith("Step 20")
            await user.press("escape", "left", "r")
            await user.until("Step 20")
            await user.press("enter")
            await user.until("restored the weights and optimizer state of step 20")

            await user.press("q")
            await user.until("The script is paused")
            await user.press("escape", "P")
            await user.until(lambda: user.session.last > 25)
            assert "PAUSED" not in user.text and "rate ×0.5" in user.text
            await user.press("K", "down", "enter")
            await user.until(lambda: not user.session.is_live)
            await user.until(lambda: "pause script" not in user.screen_text)
            assert "rate ×0.5" not in user.text.splitlines()[0]
        assert process.wait(30) != 0
    assert open_logged([FILE]).runs[0].history.series("rate").values[19:22].tolist() == [0.01, 0.005, 0.005]


def test_training_goes_on_when_the_player_is_killed_in_a_pause():
    write("train.py", ENDLESS)
    with Terminal([*OPTIVIZ, "watch", "-o", str(FILE), "--", sys.executable, "train.py"]) as terminal:
        terminal.wait_for("pause script")
        terminal.send("P")
        terminal.wait_for("PAUSING")
        terminal.read_for(0.5)
        Path("go").touch()
        terminal.wait_for("SCRIPT PAUSED")
        terminal.send("\x1b[Hr")
        terminal.wait_for("Step 0, before the first update")
        _, *family = terminal.family()
        try:
            terminal.process.kill()
            viewer = Viewer()
            viewer.until(lambda: len(viewer.history.marks) == 2)
            paused, resumed = viewer.history.marks
            assert resumed == (paused.step, "resumed, since the player left")
            viewer.until(lambda: viewer.history.last > paused.step + 5).heard().controls.stop()
            viewer.until(lambda: not viewer.source.is_live)
        finally:
            for member in filter(psutil.Process.is_running, family):
                member.kill()


def test_control_follows_a_race_from_trial_to_trial():
    write("train.py", ENDLESS)
    Path("go").touch()
    with recording("train.py", options=["--steps", "150", "--opt", "sgd lr=0.01", "--opt", "adam lr=0.02"]) as process:
        viewer = Viewer().heard().break_at("step = 120")
        viewer.paused_at(120)
        viewer.controls.change({"rate": 0.5}, is_for_all=True)
        viewer.controls.resume()
        viewer.until(lambda: len(viewer.source.runs) == 2 and viewer.controls.standing.motion is Motion.PAUSED)
        assert viewer.controls.standing.changes == () and viewer.controls.history is viewer.source.runs[1].history
        assert viewer.source.facts(0) == ["changed by hand from step 121"] and viewer.source.facts(1) == []
        viewer.controls.change({"rate": 0.25}, is_for_all=True)
        viewer.controls.resume()
        assert process.wait(60) == 0
    rates = [run.history.series("rate").values[119:121].tolist() for run in open_logged([FILE]).runs]
    assert rates == [[0.01, 0.005], [0.02, 0.005]]
