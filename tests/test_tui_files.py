"""Saving, leaving and pasting in the TUI, through Textual's Pilot."""

from pathlib import Path

import pytest
from textual import events

import optiviz
from optiviz.player import recovery
from optiviz.tui.widgets.dialogs import Question, TextEditor, joined_lines
from tests.pilot import key_event, opened
from tests.support import write
from tests.test_saving import INLINE, MINE

RULE = """\
# above my rule
[rule.mine]  # beside its header
settings = { lr = 1e-1 }  # beside its settings
equations = '''
w = w - lr*g  # Δ in its equations
'''
"""


async def save_as(user, name):
    await user.press("ctrl+s")
    await user.answer(name)


async def test_a_nudge_and_a_save_change_one_number():
    async with opened(write("mine.toml", MINE)) as user:
        await user.press("]", "ctrl+s", "enter", "down", "enter")
        assert not user.session.has_unsaved_edits
    assert Path("mine.toml").read_text() == MINE.replace("5e-2", "0.055")


async def test_an_edited_lesson_is_saved_with_the_notes_that_it_no_longer_shows():
    async with opened("momentum") as user:
        await user.press("]")
        assert user.session.notes == []
        await save_as(user, "mine.toml")
    assert optiviz.build("mine.toml").notes == optiviz.build("momentum").notes


async def test_swapping_an_optimizer_keeps_the_users_name_and_no_empty_change():
    run = {"name": "Team Red", "optimizer": "momentum", "lr": 0.01, "change": [{"at": 3, "beta": 0.5}]}
    async with opened({"surface": {"name": "bowl"}, "run": [run]}) as user:
        await user.press("o", *"adam", "enter")
        assert user.session.scenario.raw["run"] == [{"name": "Team Red", "optimizer": "adam", "lr": 0.01}]


async def test_a_file_can_be_typed_where_data_is_chosen():
    write("mine.csv", "height,kind\n" + "".join(f"{row * 7 % 11}.5,{'ab'[row % 2]}\n" for row in range(20)))
    async with opened("momentum") as user:
        await user.press("D", *"mine.csv", "enter")
        assert list(user.app.screen.options) == ["height  0.5, 7.5, 3.5, 10.5, …", "kind    a, b"]
        await user.press("escape", "D", *"none.csv", "enter")
        await user.until("cannot read none.csv")


async def test_the_number_of_seeds_is_saved():
    async with opened("momentum", runs=["sgd noise=0.1"], steps=5) as user:
        await user.press("#")
        await user.answer("3")
        await save_as(user, "mine.toml")
    assert optiviz.build("mine.toml").table.seeds == 3


async def test_a_file_that_changed_on_disk_is_said_to_have():
    async with opened(write("mine.toml", MINE)) as user:
        write("mine.toml", MINE + "# written meanwhile\n")
        await user.press("]", "ctrl+s", "enter")
        assert "changed since" in user.app.screen.hint
        await user.press("down", "enter", "]", "ctrl+s", "enter")
        assert user.app.screen.hint == ""


async def edit_rule(user, name, text=None):
    await user.press("E")
    await user.answer(name)
    shown = user.app.screen.area.text
    if text:
        user.app.screen.area.text = text
    await user.press("ctrl+s")
    return shown


@pytest.mark.parametrize(("source", "first"), [(MINE, "mine"), (INLINE, "mine"), (None, "sgd")])
async def test_comments_in_the_rule_editor_are_kept(source, first):
    async with opened(write("mine.toml", source) if source else "momentum") as user:
        await edit_rule(user, first, RULE)
        await save_as(user, "first.toml")
        assert await edit_rule(user, "mine") == RULE and not user.session.has_unsaved_edits
        await edit_rule(user, "mine", RULE.replace("above", "over"))
        assert user.session.has_unsaved_edits
    text = Path("first.toml").read_text()
    assert all(comment in text for comment in ("# above my rule", "# beside its settings", "# Δ in its equations"))
    if source != INLINE:
        async with opened("first.toml") as user:
            assert await edit_rule(user, "mine") == RULE


async def test_a_second_copy_of_a_rule_leaves_the_first():
    async with opened("momentum") as user:
        await edit_rule(user, "lion")
        await edit_rule(user, "lion")
        assert list(user.session.scenario.table.rule) == ["my_lion", "my_lion_2"]


@pytest.mark.parametrize("keys", [["E", "enter", "#"], ["F", *"x^4"], ["F", *"x^(4"]])
@pytest.mark.parametrize("quitting", ["ctrl+c", "ctrl+q"])
async def test_quitting_asks_about_text_that_was_not_applied(keys, quitting):
    async with opened("momentum") as user:
        await user.press(*keys)
        editor = user.app.screen
        await user.press(quitting)
        assert isinstance(user.app.screen, Question)
        await user.press("enter")
        assert user.app.screen is editor and editor.draft
        await user.press(quitting, "down", "enter")
        assert user.app.return_code == 0


@pytest.mark.parametrize("keys", [["q"], ["ctrl+c"], ["escape"], ["O"], ["D"], ["R"], ["X", "enter"]])
async def test_an_export_is_not_cancelled_unasked(keys, monkeypatch):
    async with opened("momentum") as user:
        monkeypatch.setattr(user.player.background, "work", lambda _: None)
        await user.press("X")
        await user.answer("a.csv")
        task = user.player.background.task
        await user.press(*keys)
        assert user.app.screen.heading == "Still exporting a.csv"
        await user.press("escape")
        assert user.player.background.task is task and not task.job.done


@pytest.mark.parametrize("first", [[], ["A"]])
async def test_quitting_can_wait_for_an_export(first):
    async with opened("momentum", steps=5) as user:
        await user.press("X")
        await user.answer("a.csv")
        for key in [*first, "q", "enter"]:
            user.app.post_message(key_event(key))
        await user.until(lambda: user.app.return_code == 0)
    assert len(Path("a.csv").read_text().splitlines()) == 1 + 3 * 6


@pytest.mark.parametrize(
    ("pasted", "line"),
    [
        ("x^2\n  + y^2\n", "x^2 + y^2"),
        ("x^2  # across\r# and\r+ y^2 # up", "x^2 + y^2"),
        ("x^2 + \\\r\n y^2", "x^2 + y^2"),
        ('adam name="a #2"\nlr=0.1', 'adam name="a #2" lr=0.1'),
        ("run #2.toml\n", "run #2.toml"),
    ],
)
def test_pasted_lines_are_joined(pasted, line):
    assert joined_lines(pasted) == line


async def test_the_rule_editor_takes_pasted_lines_as_they_are():
    async with opened("momentum") as user:
        await user.press("E", "enter")
        user.app.post_message(events.Paste("# one\n# two\n"))
        await user.until(lambda: user.app.screen.draft)
        assert isinstance(user.app.screen, TextEditor) and user.app.screen.draft.startswith("# one\n# two\n[rule")


def test_recovery_files_never_collide_and_keep_comments(monkeypatch):
    monkeypatch.setattr(recovery.time, "strftime", lambda _: "2030-01-01-120000")
    scenario = optiviz.build(write("mine.toml", MINE))
    for steps in (5, 6):
        copy = recovery.RecoveryFile()
        copy.hold(recovery.UnsavedWork(optiviz.build(scenario, steps=steps), ""))
        copy.release()
    assert {path.read_text() for path in recovery.newest()} == {MINE.replace("3e2", steps) for steps in "56"}
