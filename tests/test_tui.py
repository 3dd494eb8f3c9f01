"""The TUI through Textual's Pilot."""

import re
from pathlib import Path

import numpy as np
import pytest
import torch
from textual.command import CommandPalette
from textual.widgets import OptionList

import optiviz
from optiviz.charts.braille import BRAILLE
from optiviz.scenario.library import lesson_names
from optiviz.scenario.tables import NETWORK_PANELS, SURFACE_PANELS
from optiviz.text import number
from optiviz.tui.actions import ACTIONS
from optiviz.tui.panels.registry import PANELS, panels_for
from optiviz.tui.widgets.dialogs import Choose, Prompt, Reader
from tests.monkey import rampage
from tests.pilot import opened
from tests.support import network, write


async def test_stepping_notes_and_verdicts():
    async with opened("learning-rate") as user:
        assert "step 0 / 1050" in user.text and "ten times steeper" in user.text and "diverged" not in user.text
        await user.press("right", "right", "right", "left")
        assert "step 2 / 1050" in user.text
        await user.press("end", "up")
        assert "step 1050 / 1050" in user.text and "2.404e-17" in user.text and "↑" in user.text.splitlines()[2]
        assert "diverged" in user.text and "lr x curvature = 2.2, above the limit of 2; try lr=0.05" in user.text
        await user.pilot.click(offset=(40, 22))
        await user.until("step 532 / 1050")
        await user.press("home", "+", "+", "space")
        await user.until(lambda: user.session.cursor > 3)


async def test_picker_searches_previews_opens_and_comes_back():
    async with opened(None) as user:
        await user.press(*"rosen")
        await user.settle()
        assert "Rosenbrock's curved valley" in user.screen_text and "◎" in user.text
        assert "learning-rate" not in user.screen_text
        await user.press("enter")
        await user.until(" / 3000")
        await user.press("escape")
        await user.until("Lessons")


async def test_nudging_leaves_a_ghost_and_can_be_undone():
    async with opened("momentum") as user:
        old = user.session.histories[0]
        await user.press("]")
        await user.settle()
        assert "lr=0.055" in user.text and "converged at 182" in user.text and "edited" in user.text
        assert user.session.ghost.history is old
        await user.press("u")
        assert "lr=0.05 " in user.text and "edited" not in user.text
        await user.press("U", "down", ".", "[")
        assert [run.phases[0].settings.get("beta") for run in user.session.scenario.runs] == [None, 0.88, 0.3]


async def test_runs_keep_their_markers_as_others_come_and_go():
    async with opened("momentum") as user:
        await user.press("x")
        assert "▲ tuned" in user.text and "● sgd" not in user.text
        await user.press("a")
        await user.answer("adam")
        await user.press("o")
        await user.answer("lion")
        await user.press("d", "h")
        assert "● lion" in user.text and "◆ lion" in user.text and "hidden" in user.text


async def test_a_branch_is_saved_and_nothing_is_overwritten_or_lost_without_asking():
    write("mine.toml", "precious")
    async with opened("momentum") as user:
        await user.press("down", "right", "right", "b")
        await user.answer("beta=0.3")
        await user.settle()
        original = user.session.histories[1]
        branch = user.session.histories[3]
        assert original["x"][2] == branch["x"][2] and original["x"][3] != branch["x"][3]
        await user.press("q")
        assert isinstance(user.app.screen, Choose)
        await user.press("enter")
        await user.answer("mine.toml")
        assert Path("mine.toml").read_text() == "precious"
        await user.press("down", "enter")
    np.testing.assert_array_equal(optiviz.run("mine.toml")[3].history["x"], branch["x"])


async def test_a_mistake_stays_in_its_prompt():
    async with opened("momentum") as user:
        await user.press("e")
        await user.answer("adam lrr=[/]1")
        assert isinstance(user.app.screen, Prompt) and not user.session.has_unsaved_edits
        await user.answer("adam lr=0,05 name=[/]")
        assert "● [/]" in user.text and "lr=0.05" in user.text


async def test_slow_mode_walks_the_equations():
    async with opened("momentum") as user:
        await user.press("up", "w")
        assert "0.3*0 - 0.115*16 = -1.84" in user.text and "= 6.16" not in user.text and "g:grad" in user.text
        await user.press("right")
        assert "8 + (-1.84) = 6.16" in user.text and "step 1 /" in user.text
        await user.press("right")
        assert "step 2 /" in user.text


async def test_the_start_moves_by_click_and_by_key():
    async with opened("momentum") as user:
        await user.pilot.click(offset=(10, 10))
        x, y = user.session.scenario.start
        assert x < 0 and y < 0
        await user.press("s", "right", "up", "enter")
        assert user.session.scenario.start[0] > x and user.session.scenario.start[1] > y


async def test_a_formula_is_previewed_and_escape_restores():
    async with opened("momentum") as user:
        await user.press("F", *"x^4")
        assert user.session.scenario.formula == "x^4"
        await user.press("escape")
        assert user.session.scenario.formula == "x^2 + 10y^2" and not user.session.has_unsaved_edits
        await user.press("F")
        await user.answer("x² + y²")
        assert (user.session.scenario.formula, user.session.scenario.start) == ("x² + y²", (8, 1))


async def test_a_rule_copied_in_the_editor_runs_as_its_original():
    async with opened("momentum", runs=["adamw lr=0.1"]) as user:
        await user.press("E", "enter", "ctrl+s")
        await user.settle()
        assert user.session.scenario.names == ["adamw", "my_adamw"]
        np.testing.assert_array_equal(*(trace["x"] for trace in user.session.histories))


async def test_a_copied_rule_keeps_the_batch_size_of_its_run():
    async with opened("minibatch-momentum", runs=["sgd lr=0.05 batch_size=40"], epochs=2) as user:
        await user.press("E", "enter", "ctrl+s")
        await user.settle()
        np.testing.assert_array_equal(*(trace["loss"] for trace in user.session.histories))


async def test_a_cell_of_the_settings_map_becomes_a_run():
    async with opened("stability-map") as user:
        await user.press("M", "left", "up", "z")
        screen = user.app.screen
        await user.until(lambda: screen.sweep.done)
        await user.until("Polyak")
        steps = screen.grids[0].endings.steps[screen.cell]
        await user.press("enter")
        await user.settle()
        assert user.session.histories[3].last == steps


async def test_the_basin_map_names_each_runs_minimum_and_moves_the_start():
    async with opened("basins") as user:
        await user.press("A", "shift+left", "shift+up")
        await user.until(lambda: user.app.screen.sweep.done)
        await user.until("(-2.8, 3.1)")
        await user.press("enter")
        await user.settle()
        assert user.session.histories[0].path()[:, -1] == pytest.approx([-2.805118, 3.131312], abs=1e-5)


async def test_a_fair_race_states_its_terms():
    async with opened("fair-race") as user:
        await user.press("R")
        await user.until(lambda: isinstance(user.app.screen, Reader))
        assert "600 trials for each run" in user.app.screen.page.plain
        await user.press("escape")
        assert user.session.histories[0].last <= 110


async def test_seeds_stream_in_and_a_network_can_be_reshaped():
    async with opened("minibatch-momentum") as user:
        await user.press("S", "end")
        await user.until("lower loss in 12 of 12")
        assert not user.session.has_unsaved_edits
        await user.press("S", "W")
        await user.answer("hidden=(4,4) batch_size=30 epochs=3")
        await user.until("step 3 / 3")
        await user.settle()
        assert "layer 3" in user.session.histories[0].layers("weight_norm") and user.session.histories[0].updates == 12


async def test_reloading_picks_up_a_mended_file():
    source = "import torch\nclass Mine(torch.optim.SGD):\n    def step(self):\n        {}\n"
    write("mine.py", source.format("raise KeyError('oops')"))
    async with opened("momentum", runs=["mine.py:Mine lr=0.05", "adam"], steps=300) as user:
        assert "KeyError: 'oops'" in user.text and user.session.histories[1].last == 300
        write("mine.py", source.format("super().step()"))
        await user.press("r", "end")
        await user.until("converged at 202")


@pytest.mark.skipif(not hasattr(torch.optim, "Muon"), reason="this torch has no Muon")
async def test_muon_says_on_screen_what_updates_the_rest_and_its_state_fits():
    async with opened(network(), runs=["torch.optim.Muon"]) as user:
        await user.press("end", "i")
        await user.settle()
        assert "AdamW" in user.text and "momentum_buffer" in user.text and "…" not in user.text


async def test_export_from_the_player():
    async with opened("momentum") as user:
        await user.press("X")
        await user.answer("a.svg")
        await user.until("wrote a.svg")
    assert "step 0 / 386" in Path("a.svg").read_text()


@pytest.mark.parametrize(("source", "names"), [("schedules", SURFACE_PANELS), (network(), NETWORK_PANELS)])
async def test_every_panel_draws_with_no_failure(source, names):
    async with opened(source, runs=["sgd lr=0.05 weight_decay=0.01", "adam lr=0.05"]) as user:
        await user.press("end")
        for name in names:
            user.session.view.panels = [name]
            await user.press("0", "end")
            await user.settle()
            assert "Error" not in user.text
            body = "\n".join(user.text.splitlines()[1:16])
            assert "computing" not in body and ("●" in body or "■" in body), user.text
        assert set(panels_for(user.session.source)) - {"findings"} == set(names)
    assert {*SURFACE_PANELS, *NETWORK_PANELS, "console", "step-time", "findings", "script"} == set(PANELS)


@pytest.mark.parametrize("name", sorted(set(lesson_names()) - {"adamw-weight-decay"}))
async def test_nothing_is_cut_off_at_80_by_24(name):
    async with opened(name) as user:
        for key in ["home", "end", *["down"] * (len(user.session.histories) - 1)]:
            await user.press(key)
            await user.settle()
            assert "…" not in user.text, user.text
        assert f"step {user.session.last} / {user.session.last}" in user.text


async def test_help_palette_and_keys_come_from_one_table():
    async with opened("momentum") as user:
        actions = user.app.KEY_TABLE.available(user.player)
        keys = [key for action in actions for key in action.keys]
        assert len(keys) == len(set(keys)) and len(actions) < len(ACTIONS)
        await user.press("ctrl+p")
        assert isinstance(user.app.screen, CommandPalette)
        await user.until(lambda: user.app.screen.query_one(OptionList).option_count == len(actions))
        await user.press(*"last step", "enter")
        await user.until("step 386 / 386")
        await user.press("?")
        assert "Faster" in user.app.export_screenshot()


async def test_markers_for_fonts_with_no_braille():
    async with opened("momentum", markers="ascii") as user:
        await user.press("end")
        assert "*" in user.text and not any(ord(char) >> 8 == BRAILLE >> 8 for char in user.text)


@pytest.mark.parametrize("seed", [0, 1, 2, 3, 8, 9])
async def test_a_monkey_cannot_break_it(seed):
    assert (await rampage(300, seed)).total() == 300


async def test_a_stuck_run_is_not_shown_in_green():
    async with opened("local-minima") as user:
        await user.press("end")
        cells = user.cells
        palette = user.app.palette
        colours = {
            line.split()[-3]: cells.fg[row, len(line.rstrip()) - 1]
            for row, line in enumerate(user.text.splitlines())
            if "lr=" in line
        }
        assert colours == {"stuck": palette.warning, "converged": palette.good}


async def test_seeds_that_diverge_and_seeds_still_to_come_are_counted():
    async with opened({"data": {"name": "diabetes"}}, seeds=12, epochs=10, runs=["sgd lr=0.25", "sgd"]) as user:
        assert user.text.count("3 of 12 diverged") == 2 and "median of 12 seeds" in user.text
        for trace in user.session.source.experiment.seed_traces[1][5:]:
            trace.outcome = None
        user.session.source.experiment.version += 1
        await user.press("down")
        await user.until("5 of 12 seeds in")
        assert re.search(r"in \d of 5", user.text) and "median of" not in user.text


async def test_sharpness_counts_the_decay():
    async with opened({"surface": {"formula": "x^2"}}, runs=["sgd lr=0.9 weight_decay=1"]) as user:
        found = user.session.source.replay.sharpness(0).value
        assert found.curvature.values == pytest.approx(3) and found.limit.values == pytest.approx(2 / 0.9)


class NoSecondLook(torch.nn.Linear):
    def forward(self, rows):
        if not self.training and torch.is_grad_enabled():
            raise RuntimeError("this layer gives no gradients in eval mode, and says so at some length")
        return super().forward(rows)


async def test_a_panels_error_is_shown_however_long_it_is():
    content = {"data": {"name": "spirals"}, "epochs": 2, "panels": ["sharpness", "loss"]}
    async with opened(content, model=NoSecondLook(2, 2), runs=["sgd"]) as user:
        await user.until("RuntimeError: this layer")


async def test_the_landscape_has_a_scale_and_each_runs_true_loss():
    content = network(epochs=1, batch_size=99, panels=["landscape"])
    async with opened(content, runs=["sgd lr=1", "adam lr=0.1"]) as user:
        await user.press("end")
        await user.settle()
        # Three points lie in one plane, so here its loss is the true one.
        for trace in user.session.histories:
            loss = number(trace["loss"][-1], 3)
            assert f"true {loss}, plane {loss}" in user.text
        lowest, *_, highest = map(float, re.search(r"^ plane (.*)", user.text, re.M)[1].split())
        assert lowest <= min(trace["loss"][-1] for trace in user.session.histories) + 0.01 < highest


async def test_a_lopsided_target_shows_its_majority():
    inputs = np.random.default_rng(0).normal(size=(400, 2))
    async with opened({"data": {"name": "spirals"}}, data=(inputs, np.arange(400) < 20), epochs=2) as user:
        assert "val acc majority" in user.text and "95.0%" in user.text


async def test_seeds_that_end_worse_and_predictions_off_the_scale_are_said():
    content = network(data="interactions", activation="relu", epochs=1, seeds=3)
    async with opened(content, runs=["adam", "signsgd lr=300"]) as user:
        await user.press("down", "end")
        await user.until("3 of 3 got worse")
        await user.until("100% off scale")
