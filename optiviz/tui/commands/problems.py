"""Editing what the runs work on."""

from collections.abc import Collection
from functools import partial

from optiviz.errors import InputError, unknown
from optiviz.formula.reading import on_one_line
from optiviz.problems.surface.named import SURFACES
from optiviz.scenario.overrides import Overrides
from optiviz.scenario.raw import Raw
from optiviz.scenario.run_text import format_run, parse_run
from optiviz.scenario.scenario import Scenario
from optiviz.tui.screens.player import Player
from optiviz.tui.widgets.dialogs import Command, Prompt

_LISTS = ("hidden", "start")  # for which one number may be typed


class _FormulaPrompt(Prompt):
    def pasted(self, text: str) -> str:
        return on_one_line(text)


def edit_formula(player: Player) -> None:
    editor = player.editor
    before = editor.edits.current.scenario
    shown = on_one_line(before.formula)

    def scenario_for(text: str) -> Scenario:
        if text == shown:
            text = before.formula  # keeps its lines and comments
        is_a_name = text.strip().lower() in SURFACES
        return (Overrides(surface=text) if is_a_name else Overrides(formula=text)).on(before)

    def check(text: str) -> Command:
        return partial(editor.commit, scenario_for(text))

    def preview(text: str) -> None:
        if text != shown or editor.scenario is not before:
            editor.switch_to(editor.version_with(scenario_for(text)))
            player.wake()

    def restore() -> None:
        if editor.scenario is not before:
            editor.switch_to(editor.version_with(before))

    editor.pause()
    hint = "Such as x^2 + 10y^2 or (2w + b)^2, as maths, code or LaTeX. Or a name: " + ", ".join(SURFACES)
    prompt = _FormulaPrompt("Function of one or two variables", shown, check, hint, preview, on_close=restore)
    prompt.input.select_on_focus = True
    player.app.push_screen(prompt)


def _edit_on_one_line(player: Player, title: str, now: Raw, hint: str, also: Collection[str] = ()) -> None:
    """The line is spelled as a run's settings are."""
    editor = player.editor

    def check(text: str) -> Command:
        typed = parse_run(f"setup {text}")
        del typed["optimizer"]
        changed = {}
        for name, value in typed.items():
            if name not in now and name not in also:
                raise InputError(unknown("setting", name, now))
            if name in _LISTS and not isinstance(value, list):
                value = [value]
            if value != now.get(name):
                changed[name] = value
        return partial(editor.commit, editor.edited(Overrides(**changed).apply))

    line = format_run({"optimizer": "setup"} | now).removeprefix("setup ")
    player.app.push_screen(Prompt(title, line, check, hint))


def edit_budget_and_start(player: Player) -> None:
    scenario = player.editor.scenario
    now = {"steps": scenario.budget, "start": list(scenario.start)}
    _edit_on_one_line(player, "Budget and start", now, "The budget, and where every run starts.")


def edit_network(player: Player) -> None:
    scenario = player.editor.scenario
    now = {
        "hidden": scenario.table.network.hidden,
        "activation": scenario.table.network.activation,
        "batch_size": scenario.table.batch_size,
        "epochs": scenario.budget,
    }
    hint = 'hidden has a width for each layer. Activations: relu, tanh, sigmoid, gelu. Also: model="FILE.py:build"'
    _edit_on_one_line(player, "Network", now, hint, also=["model"])
