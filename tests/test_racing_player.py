"""A race as the player and the result lines show it, from recordings with chosen contents."""

import os
import socket
from pathlib import Path

import pytest

from optiviz.errors import InputError
from optiviz.player.interventions import check_it_is_not_past, read_condition
from optiviz.player.session import follow
from optiviz.sources.opening import open_logged
from optiviz.watching.results import Results
from tests.pilot import opened
from tests.recordings import PREAMBLE, STARTED, event, points

FILE = Path("run.optiviz")
ENDS = event("trial_end", status=0)


def append(*frames):
    with FILE.open("ab") as file:
        file.write(b"".join(frames))


def begin_race():
    append(PREAMBLE, event("command", words=["train.py"], folder="/home/me", started=STARTED))
    append(event("process", host=socket.gethostname(), pid=os.getpid()))
    append(event("race", trials=3), event("notice", text="the script runs 3 times"))


def begin_trial(writer, name, losses, val_loss=0.5):
    append(event("trial", name=name), event("run", writer, id=0, optimizer="SGD"))
    for number, figure in enumerate(["loss", "rate", "val_loss"]):
        append(event("figure", writer, id=number, run=0, name=figure, is_logged=figure == "val_loss"))
    for step, loss in enumerate(losses, 1):
        append(points((0, step, loss), (1, step, 0.125), writer=writer))
    append(points((2, len(losses), val_loss), writer=writer))


async def test_the_player_keeps_to_the_live_trial_until_another_is_chosen():
    begin_race()
    begin_trial(1, "torch.optim.Muon lr=0.02 momentum=0.9 weight_decay=0", [1.0] * 50)
    append(event("notice", text="of the first alone"), event("mark", run=0, step=2, text="rate", kind="change"))
    async with opened(open_logged([FILE])) as user:
        await user.press("end")
        await user.until("trial 1 of 3  step 50")
        assert "changed by hand from step 3; of the first alone" in user.text and user.session.view.smoothing
        append(ENDS)
        begin_trial(2, "lion", [1.0] * 7)
        await user.until("trial 2 of 3  step 7")
        assert user.session.focus == 1 and user.text.count("0.125") >= 2 and "changed by hand" in user.text
        assert "of the first" not in user.text and "3 times" not in user.text
        await user.press("left")
        assert user.session.cursor == 6
        await user.press("end", "up")
        append(ENDS)
        begin_trial(3, "adam", [1.0] * 3)
        await user.until("trial 3 of 3  step 3")
        assert user.session.focus == 0


def test_results_are_means_and_the_lowest_is_named():
    begin_race()
    results = Results(FILE)
    begin_trial(1, "steady", [9.0] * 18 + [1.0, 3.0], val_loss=0.75)
    append(ENDS)
    assert results.of_latest_trial() == (["steady: 20 updates, mean loss 2 over the last 2, last val_loss 0.75"], False)
    begin_trial(2, "lucky", [9.0] * 18 + [6.0, 0.5], val_loss=0.25)
    append(ENDS)
    begin_trial(3, "crashed", [0.1], val_loss=0.1)
    append(event("trial_end", status=1))
    results.of_latest_trial()
    assert results.lowest() == "lowest mean loss: steady (2); lowest val_loss: lucky (0.25)"


def test_a_step_that_cannot_come_is_refused():
    begin_race()
    begin_trial(1, "adam", [1.0] * 7)
    history = follow(open_logged([FILE])).focused
    for text in ("step = 8", "step > 2", "step < 9", "loss = 1.5"):
        check_it_is_not_past(read_condition(text, history), history)
    for text, cause in {"step = 1.5": "whole", "step = 0": "step 1", "step = 7": "past", "step < 8": "past"}.items():
        with pytest.raises(InputError, match=cause):
            check_it_is_not_past(read_condition(text, history), history)
