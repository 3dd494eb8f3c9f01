"""The player on a source that is built by hand: sparse steps, no scenario and no engine."""

import re
from pathlib import Path

import numpy as np
import pytest

from optiviz.analysis.events import Breakpoint
from optiviz.export.pictures import picture
from optiviz.record.history import History, LayerFigure
from optiviz.record.outcome import FAILED, Outcome
from optiviz.record.series import NO_SERIES, Series
from optiviz.record.source import Activity, Capability, Note, Presentation, RunRecord, Source
from optiviz.tui.actions import ACTIONS
from optiviz.tui.panels.registry import panels_for
from tests.pilot import opened
from tests.support import ROOT


class Log(History):
    def __init__(self, logged):
        """For each figure, its values by step."""
        super().__init__()
        self.logged = logged

    @property
    def figures(self):
        return self.logged.keys()

    @property
    def last(self):
        return max((max(values) for values in self.logged.values()), default=0)

    def series(self, figure):
        if figure not in self.logged:
            return NO_SERIES
        values = self.logged[figure]
        return Series(np.array(list(values.values()), float), np.array(list(values)))


def two_logs():
    steady = Log(
        {
            "loss": {10: 4.0, 50: 2.0, 400: 1.0, 1000: 0.5},
            "val_loss": {400: 3.5, 1000: 1.25},
            LayerFigure("weight_norm", "encoder"): {50: 3.0, 1000: 6.0},
            LayerFigure("weight_norm", "head"): {50: 1.5, 1000: 0.75},
        }
    )
    crashed = Log({"loss": {10: 5.0, 30: 3.5, 200: 7.0, 300: 9.0}})
    crashed.outcome = Outcome(FAILED, 300, message="out of memory")
    source = Source("Two logs", [RunRecord("steady", [steady], {"lr": 0.01}), RunRecord("crashed", [crashed])])
    source.capabilities = frozenset({Capability.LAYERS})
    source.presentation = Presentation(("loss", "norms"), log_loss=False)
    source.notes = [Note(400, "Validation begins here.")]
    return source


def row_of(user, name):
    """The words after a run's name, in the list of runs."""
    return re.search(rf"^..\s{name} (.*)", user.text, re.M)[1].split()


def column_of(glyph, text):
    return next(line.index(glyph) for line in text.splitlines() if glyph in line)


async def test_the_arrows_visit_the_steps_that_were_logged():
    async with opened(two_logs()) as user:
        assert row_of(user, "steady") == ["lr=0.01", "running"] and "not recorded by this step" in user.text
        visited = []
        for key in ["right"] * 8 + ["left"] * 2:
            await user.press(key)
            visited.append(int(re.search(r"step (\d+) / 1000", user.text)[1]))
        assert visited == [10, 30, 50, 200, 300, 400, 1000, 1000, 400, 300]


async def test_a_value_holds_until_the_next():
    async with opened(two_logs()) as user:
        await user.press("g", *"399", "enter")
        assert row_of(user, "steady") == ["lr=0.01", "2", "running"] and "Validation" not in user.text
        assert row_of(user, "crashed") == ["9", "failed", "at", "300"]
        assert re.search(r"encoder.* 3\b", user.text) and re.search(r"head.* 1\.5", user.text)
        await user.press("right")
        assert row_of(user, "steady") == ["lr=0.01", "1", "3.5", "running"] and "Validation begins" in user.text
        await user.press("down", "enter")
        assert "failed: out of memory" in user.app.screen.page.plain


async def test_curves_stand_at_their_own_steps():
    async with opened(two_logs()) as user:
        await user.press("m", "g", *"400", "enter")
        await user.settle()
        chart = "\n".join(user.text.splitlines()[1:-6])
        ticks = [match.start() for match in re.finditer("┬", next(line for line in chart.splitlines() if "┬" in line))]
        labels = [int(word) for word in chart.splitlines()[-1].split()]
        assert column_of("●", chart) == pytest.approx(np.interp(400, labels, ticks), abs=1)
        assert column_of("■", chart) == pytest.approx(np.interp(300, labels, ticks), abs=1)


def test_events_compare_each_value_with_the_one_logged_before():
    runs = two_logs().runs

    def steps_of(kind, threshold=None):
        steps = [0]
        while event := Breakpoint((kind,), threshold).find(runs, steps[-1], 1000):
            steps.append(event.step)
        return steps[1:]

    assert steps_of("rise") == [200]
    assert steps_of("lead") == [30, 50]
    assert steps_of("threshold", 3.0) == [50]
    assert steps_of("end") == [300]


async def test_only_what_the_source_can_do_is_offered():
    source = two_logs()
    assert list(panels_for(source)) == ["loss", "norms", "layers", "findings"]
    async with opened(source) as user:
        keys = {action.keys[0] for action in user.app.KEY_TABLE.available(user.player)}
        assert {"space", "n", "c", "l", "h"} <= keys and not keys & set("]iMGzWX>")
        await user.until("c compare")
        assert "tune" not in user.screen_text and "inspect" not in user.screen_text


@pytest.mark.parametrize("size", [(80, 24), (160, 48)])
async def test_no_key_breaks_it(size):
    keys = {key for action in ACTIONS for key in action.keys} - {"q", "escape"}
    async with opened(two_logs(), size) as user:
        for key in sorted(keys):
            await user.press(key)
            if user.app.screen is not user.player:
                await user.press("escape")
        await user.press("end")
        assert "step 1000 / 1000" in user.text


class Growing(Source):
    def __init__(self):
        self.log = Log({"loss": {5: 3.0}})
        self.waiting = []
        super().__init__("Growing", [RunRecord("first", [self.log])])

    @property
    def version(self):
        return self.last

    @property
    def activity(self):
        return Activity("following")

    def work(self, seconds):
        while self.waiting:
            step, loss = self.waiting.pop(0)
            self.log.logged["loss"][step] = loss


async def test_a_source_may_grow_and_gain_runs():
    source = Growing()
    async with opened(source, settles=False) as user:
        await user.until("step 0 / 5")
        source.runs.append(RunRecord("second", [Log({"loss": {7: 0.125}})]))
        source.waiting.append((20, 2.5))
        await user.until("step 0 / 20")
        await user.press("end")
        assert row_of(user, "first")[0] == "2.5" and row_of(user, "second")[0] == "0.125" and "following" in user.text


def test_a_picture_can_be_exported():
    svg = picture(two_logs(), 400, "svg").decode()
    assert "step 400 / 1000" in svg and "crashed (failed at 300)" in svg and "steady: lr=0.01" in svg


def test_nothing_above_a_source_asks_what_kind_of_problem_it_is():
    files = [path for folder in ("tui", "player", "charts") for path in Path(ROOT, "optiviz", folder).rglob("*.py")]
    asking = [path.name for path in files if re.search("is_network|on_torch|is_light", path.read_text("utf-8"))]
    assert len(files) > 50 and asking == []
