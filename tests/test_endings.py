"""However the TUI ends, in a real pseudo-terminal, unsaved work is kept and the exit status says so."""

import signal
import sys
from pathlib import Path

import pytest

import optiviz
from tests.support import COMMAND, write
from tests.terminal import Terminal, survivors

PLAY = [*COMMAND, "play", "momentum", "--paused"]


def kept():
    return sorted(Path("config").rglob("*.toml"))


def kept_rate():
    (path,) = kept()
    return optiviz.build(path).runs[0].phases[0].settings["lr"]


def nudge(terminal):
    terminal.wait_for("step 0 /")
    terminal.send("]")
    terminal.wait_for("edited")


def test_the_mouse_works_in_a_terminal_that_reports_no_pixels():
    with Terminal(PLAY) as terminal:
        terminal.wait_for("step 0 / 386")
        terminal.send("\x1b[?2048;2$y\x1b[48;24;80;0;0t\x1b[<35;20;10M\x1b[<0;79;23M\x1b[<0;79;23m")
        terminal.wait_for("step 386 / 386")
        assert terminal.raw.rindex(b"\x1b[?1016l") > terminal.raw.rindex(b"\x1b[?1016h")
        terminal.send("\x1b[48;0;0;0;0t\x1b[<35;20;10M\x1b[48;24;80;480;800t\x1b[<0;15;450M\x1b[<0;15;450m")
        terminal.wait_for("step 0 / 386")
        assert terminal.raw.rindex(b"\x1b[?1016l") < terminal.raw.rindex(b"\x1b[?1016h")
        terminal.send("q")
        assert terminal.wait_for_exit() == 0


@pytest.mark.parametrize(
    ("broken", "failure", "keys"),
    [
        ("optiviz.tui.panels.board:Board.draw", "KeyError", "c"),
        ("optiviz.player.session:Session.seek", "KeyError", "\x1b[F"),
        ("optiviz.player.session:Session.seek", "SystemExit", "\x1b[F"),
        ("optiviz.tui.widgets.dialogs:Dialog.tried", "KeyError", "g1\r"),
        ("textual._xterm_parser:XTermParser._sequence_to_key_events", "KeyError", "c"),
    ],
)
def test_a_crash_keeps_the_edits_and_says_where(broken, failure, keys):
    owner, _, method = broken.rpartition(".")
    script = f"""import os, pkgutil, optiviz
owner = pkgutil.resolve_name({owner!r})
working = owner.{method}
def breaking(*args, **options):
    if os.path.exists("broken"):
        raise {failure}
    return working(*args, **options)
owner.{method} = breaking
optiviz.play("momentum", paused=True)
"""
    with Terminal([sys.executable, write("script.py", script)]) as terminal:
        nudge(terminal)
        write("broken", "")
        terminal.send(keys)
        assert terminal.wait_for_exit() == 1
    assert kept_rate() == 0.055 and f"kept in {kept()[0].resolve()}".encode() in terminal.raw


@pytest.mark.parametrize("ending", [signal.SIGQUIT, signal.SIGHUP])
def test_a_signal_keeps_the_edits_and_restores_the_terminal(ending):
    with Terminal(PLAY) as terminal:
        nudge(terminal)
        terminal.process.send_signal(ending)
        assert terminal.wait_for_exit() == 128 + ending
    assert kept_rate() == 0.055 and b"\x1b[?1049l" in terminal.raw and b"kept in" in terminal.raw


def test_even_a_killed_window_leaves_its_edits():
    with Terminal(PLAY) as terminal:
        nudge(terminal)
        terminal.wait_for(lambda _: kept() and kept()[0].stat().st_size)
    assert kept_rate() == 0.055


def test_discarded_edits_leave_no_file():
    with Terminal(PLAY) as terminal:
        nudge(terminal)
        terminal.wait_for(lambda _: kept())
        terminal.send("q\x1b[B\r")
        assert (terminal.wait_for_exit(), kept()) == (0, [])


def test_a_terminal_that_closes_with_no_signal_ends_the_app():
    with Terminal(["setsid", "--wait", *PLAY]) as terminal:
        nudge(terminal)
        terminal.send(" ")
        (app,) = terminal.process.children()
        terminal.hang_up()
        try:
            assert survivors([app]) == []
        finally:
            for process in survivors([app], 0):
                process.kill()
    assert kept_rate() == 0.055


def test_two_windows_that_hang_up_together_keep_a_rule_and_a_formula():
    with Terminal(PLAY) as first, Terminal(PLAY) as second:
        first.wait_for("step 0 /")
        first.send("E\r")
        first.wait_for("Update rule")
        first.send("an idea")
        first.wait_for("an idea")
        second.wait_for("step 0 /")
        second.send("Fx^4+y^6")
        second.wait_for(lambda text: "x^4+y^6" in text.split("\n")[0])
        first.hang_up()
        second.hang_up()
        assert (first.wait_for_exit(), second.wait_for_exit()) == (129, 129)
    formulas = {optiviz.build(path).formula: path.read_text() for path in kept()}
    assert set(formulas) == {"x^4+y^6", "x^2 + 10y^2"} and "an idea[rule.my_sgd]" in formulas["x^2 + 10y^2"]


def test_a_pasted_formula_is_joined_and_a_second_ctrl_c_keeps_it():
    with Terminal(PLAY) as terminal:
        terminal.wait_for("step 0 /")
        terminal.send("F\x1b[200~x^4  # across\r + y^6\r\x1b[201~")
        terminal.wait_for(lambda text: "x^4 + y^6" in text.split("\n")[0])
        terminal.send("\x03")
        terminal.wait_for("has not been applied")
        terminal.send("\x03")
        assert terminal.wait_for_exit() == 130
    assert [optiviz.build(path).formula for path in kept()] == ["x^4 + y^6"]


def test_edits_are_kept_when_the_data_is_in_memory():
    script = """import optiviz
optiviz.play(optiviz.build(data=([[n % 7] for n in range(20)], [0, 1] * 10), runs=["sgd lr=0.05"], epochs=2), True)
"""
    with Terminal([sys.executable, write("script.py", script)]) as terminal:
        nudge(terminal)
        terminal.process.terminate()
        assert terminal.wait_for_exit() == 143
    assert optiviz.build(kept()[0], data="iris").runs[0].phases[0].settings["lr"] == 0.055
