"""Whole screens: who draws them, that they do not depend on the way there, and how they reach the terminal."""

import copy
import re

import numpy as np
import pytest

from optiviz.charts.braille import is_braille
from optiviz.tui.panels import panel
from optiviz.tui.widgets.terminal import BEGIN_FRAME, END_FRAME
from tests.drawing import plotext_disabled
from tests.pilot import key_event, opened
from tests.support import COMMAND, network
from tests.terminal import Terminal

BAR_GLYPHS = "█▌▐▄▒░"


async def panels_early_on(source, *keys):
    async with opened(source, (120, 40)) as user:
        await user.press("pagedown", "right", *keys)
        await user.settle()
        list_of_runs = next(row for row, line in enumerate(user.text.splitlines()) if "verdict" in line)
        return user.cells.part(0, 1, user.cells.width, list_of_runs - 1)


@pytest.mark.parametrize(
    ("source", "keys"),
    [
        ("momentum", []),
        ("momentum", ["3"]),
        ("local-minima", ["i"]),
        (network(seeds=3, panels=["loss", "norms", "histogram"]), []),
        (network(panels=["landscape", "pulls"]), []),
    ],
)
async def test_with_plotext_disabled_no_line_or_bar_is_left(source, keys):
    drawn = await panels_early_on(source, *keys)
    with plotext_disabled():
        bare = await panels_early_on(source, *keys)
    assert is_braille(drawn.glyph).any() and set(BAR_GLYPHS) & set(str(drawn))
    assert not is_braille(bare.glyph).any() and not set(BAR_GLYPHS) & set(str(bare))
    assert re.findall(r"\d[\d.e-]*", str(bare)) == re.findall(r"\d[\d.e-]*", str(drawn))


@pytest.mark.parametrize(
    ("source", "step"),
    [
        ("rosenbrock", 777),
        ({"surface": {"name": "rastrigin"}, "steps": 9000, "run": [{"optimizer": "sgd", "noise": 30}]}, 5003),
        (network(epochs=30), 17),
    ],
)
async def test_a_step_looks_the_same_however_it_was_reached(source, step):
    async def picture_after(user, cursors):
        for cursor in cursors:
            user.session.seek(cursor)
            user.player.frame()
        await user.settle()
        return user.cells.data

    async with opened(source, (120, 36)) as user:
        jumped = await picture_after(user, [step])
    async with opened(source, (120, 36)) as user:
        played = await picture_after(user, [*range(0, step, step // 9), step])
        scrubbed_back = await picture_after(user, [user.session.last, *range(step + 12, step - 1, -1)])
    np.testing.assert_array_equal(played, jumped)
    np.testing.assert_array_equal(scrubbed_back, jumped)


async def test_drawing_only_reads_the_session():
    async with opened("momentum") as user:
        await user.press("f", "z", "z", "i", *"jjjjjjjj")
        user.session.playback.cursor = 200  # far out of the view that is being followed
        before = copy.deepcopy((user.session.view, vars(user.session.playback)))
        user.player.canvas.redraw()
        assert (user.session.view, vars(user.session.playback)) == before


async def test_no_write_is_too_long_for_windows(monkeypatch):
    async with opened("momentum", (300, 90)) as user:
        writes = []
        monkeypatch.setattr(user.app._driver, "write", writes.append)
        await user.press("z")
        assert sum(map(len, writes)) > 8192 >= max(map(len, writes))


@pytest.mark.parametrize("has_synchronised_output", [True, False])
def test_frames_are_synchronised_where_the_terminal_can(has_synchronised_output):
    with Terminal([*COMMAND, "play", "momentum", "--paused"]) as terminal:
        terminal.wait_for("q quit")
        if has_synchronised_output:
            terminal.send("\x1b[?2026;2$y")  # its answer to Textual's question
        terminal.read_until_quiet()
        earlier = len(terminal.raw)
        terminal.send("\x1b[F")
        terminal.wait_for("step 386 / 386")
        terminal.read_until_quiet()
        sent = terminal.raw[earlier:].decode()
    unsynchronised = re.sub(f"{re.escape(BEGIN_FRAME)}.*?{re.escape(END_FRAME)}", "", sent, flags=re.S)
    assert sent and unsynchronised == ("" if has_synchronised_output else sent)


@pytest.mark.parametrize(
    ("source", "keys", "wanted"),
    [
        ("momentum", ["g", *"12", "backspace", "7", "enter", "right"], "step 18 / 386"),
        ("momentum", ["ctrl+p", *"last step", "enter"], "step 386 / 386"),
        ("momentum", ["ctrl+p", *"step go", "enter", *"17", "enter"], "step 17 / 386"),
        ("momentum", ["ctrl+p", *"3d", "enter"], "Paths in 3-D"),
        ("momentum", ["v", *"grad", "enter", "m", "end"], "Gradient norm"),
        (None, [*"sq", "backspace", *"addle", "enter", "g", "9", "enter"], "step 9 / "),
    ],
)
async def test_keys_that_arrive_together_act_in_order(source, keys, wanted):
    async with opened(source) as user:
        for key in keys:
            user.app.post_message(key_event(key))
        await user.until(wanted)


@pytest.mark.parametrize(
    ("width", "footer"),
    [
        (40, "space play  ←→ step  ? help  q quit"),
        (80, "space play  ←→ step  ↑↓ run  [] tune  i inspect  c compare  ? help  q quit"),
    ],
)
async def test_the_footer_keeps_what_fits_and_always_the_way_out(width, footer):
    async with opened("momentum", (160, 24)) as user:
        await user.pilot.resize_terminal(width, 24)
        await user.until(lambda: user.screen_text.splitlines()[-1].strip() == footer)
        await user.pilot.click(offset=(2, 23))
        await user.until(lambda: user.session.playback.playing)


@pytest.mark.parametrize("opening", ["ctrl+p", "B"])
async def test_a_list_with_no_room_survives_paging(opening):
    async with opened("momentum", (13, 2)) as user:
        await user.press(opening, "pageup", "pagedown", "escape", "end")
        await user.until(lambda: user.session.cursor == 386)


@pytest.mark.parametrize("clicked", [(10, 6), (3, 0)])
def test_two_clicks_together_close_only_the_palette(clicked):
    click = "\x1b[<0;{0};{1}M\x1b[<0;{0};{1}m".format(clicked[0] + 1, clicked[1] + 1)
    with Terminal([*COMMAND, "play", "momentum", "--paused"]) as terminal:
        terminal.wait_for("q quit")
        terminal.send("]\x10")
        terminal.wait_for("Leap forwards")
        terminal.send(click + click)
        terminal.wait_for(lambda text: "Leap forwards" not in text)
        terminal.send("q")
        terminal.wait_for("There are unsaved edits")


def test_keys_that_follow_the_one_that_quits_do_nothing():
    with Terminal([*COMMAND, "play", "momentum", "--paused"]) as terminal:
        terminal.wait_for("q quit")
        terminal.send("qa")
        assert terminal.wait_for_exit() == 0


async def test_a_view_that_follows_a_run_keeps_it_in_sight_and_waits_for_whole_paths(monkeypatch):
    async with opened({"surface": {"name": "bowl"}}, steps=600, runs=["sgd lr=0.02 noise=5"]) as user:
        await user.press("z", "z", "g", *"500", "enter", "f")
        await user.settle()
        monkeypatch.setattr(panel, "SECONDS_IN_A_FRAME", 1e-9)  # one build in each frame
        waits = 0
        for step in range(500, 600):
            user.session.seek(step)
            user.player.frame()
            paths = user.player.board.panel("paths")
            assert "●" in str(user.cells.part(0, 1, 42, 16)), user.text
            waits += paths.is_incomplete and paths._coming is not None
        assert waits > 5
        await user.settle()
        caught_up = user.cells.data
        await user.press("m", "m")  # which draws it afresh
        await user.settle()
        np.testing.assert_array_equal(user.cells.data, caught_up)


async def test_in_the_picker_one_click_previews_and_a_second_opens():
    async with opened(None) as user:
        await user.pilot.click(offset=(8, 4))
        await user.until("A heavy ball keeps")
        assert "Lessons" in user.screen_text
        await user.pilot.click(offset=(8, 4))
        await user.until(" / 386")
