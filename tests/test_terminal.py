"""The real program in a real pseudo-terminal."""

import re
import signal
import sys
from pathlib import Path

import pytest

import optiviz
from tests.support import COMMAND, write
from tests.terminal import Terminal, survivors

RESTORED = b"\x1b[?1049l"


def test_from_the_picker_to_the_books_numbers():
    with Terminal(COMMAND) as terminal:
        terminal.wait_for("learning-rate")
        terminal.send("\r")
        terminal.wait_for(lambda text: re.search(r"step [1-9]\d* / 1050", text))
        terminal.send("\x1b[F")
        terminal.wait_for(lambda text: "step 1050 / 1050" in text and "2.404e-17" in text)
        terminal.send("q")
        assert terminal.wait_for_exit() == 0 and RESTORED in terminal.raw


def test_keys_typed_ahead_reach_the_prompt_that_they_were_meant_for():
    with Terminal([*COMMAND, "play", "momentum", "--paused"]) as terminal:
        terminal.wait_for("step 0 /")
        terminal.send("g123\r")
        assert "Go to" not in terminal.wait_for("step 123 / 386")


def test_keys_work_while_torch_loads_and_quitting_leaves_no_process():
    with Terminal([*COMMAND, "play", "adamw-weight-decay"]) as terminal:
        terminal.wait_for("loading torch")
        terminal.send("m")
        terminal.wait_for(lambda text: "Weight norm" not in text and "loading torch" in text)
        terminal.wait_for(lambda text: re.search(r"step [1-9]\d* / 1500", text))
        family = terminal.family()
        terminal.send("q")
        assert (terminal.wait_for_exit(), survivors(family)) == (0, [])


@pytest.mark.parametrize("ending", ["ctrl+c", "SIGTERM", "closed terminal"])
def test_every_ending_is_clean_and_keeps_unsaved_edits(ending):
    with Terminal([*COMMAND, "play", "batch-size"]) as terminal:
        terminal.wait_for("running")
        terminal.send("]")
        terminal.wait_for("edited")
        family = terminal.family()
        if ending == "ctrl+c":
            terminal.send("\x03")
            terminal.wait_for("unsaved edits")
            terminal.send("\x03")
        elif ending == "SIGTERM":
            terminal.process.send_signal(signal.SIGTERM)
        else:
            terminal.hang_up()
        assert terminal.wait_for_exit() == {"ctrl+c": 130, "SIGTERM": 143, "closed terminal": 129}[ending]
        assert survivors(family) == [] and b"Traceback" not in terminal.raw
        assert RESTORED in terminal.raw or ending == "closed terminal"
    (kept,) = Path("config").rglob("*.toml")
    assert optiviz.build(kept).runs[0].phases[0].settings["lr"] == 0.055


@pytest.mark.parametrize(
    ("env", "absent"), [({"NO_COLOR": "1"}, rb"[\[;][34]8;[25];"), ({"COLORTERM": ""}, rb"[34]8;2;")]
)
def test_fewer_colours(env, absent):
    with Terminal([*COMMAND, "play", "momentum", "--speed", "1000"], env=env) as terminal:
        assert "▲ tuned" in terminal.wait_for("converged at 386")
        assert not re.search(absent, terminal.raw)


def test_the_python_api_opens_the_tui_on_a_class_from_the_script():
    script = """import optiviz, torch
class Mine(torch.optim.SGD): pass
optiviz.play(optiviz.build(surface="bowl", runs=[optiviz.optimizer(Mine, lr=0.05)]), speed=1000)
print("carried on")
"""
    with Terminal([sys.executable, write("script.py", script)]) as terminal:
        terminal.wait_for("converged at 202")
        terminal.send("q")
        assert terminal.wait_for_exit() == 0 and terminal.raw.count(b"carried on") == 1


def test_with_no_colour_the_chosen_lesson_is_underlined():
    with Terminal(COMMAND, env={"NO_COLOR": "1"}) as terminal:
        terminal.wait_for("q quit")
        terminal.send("\x1b[B")
        terminal.wait_for("A heavy ball keeps")
        rows = terminal.screen.buffer.values()
        underlined = "".join(cell.data for row in rows for _, cell in sorted(row.items()) if cell.underscore)
    assert underlined.strip() == "2 momentum"
