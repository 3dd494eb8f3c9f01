"""Bringing in rules and code of one's own."""

from collections.abc import Container
from functools import partial
from itertools import chain, count

from optiviz.errors import InputError
from optiviz.optimizers import catalogue
from optiviz.scenario.code import Code
from optiviz.scenario.loading import parse_toml
from optiviz.scenario.raw import Raw, TypedTable
from optiviz.scenario.saving.save import rule_text, to_toml
from optiviz.tui.screens.player import Player
from optiviz.tui.widgets.dialogs import Choose, Command, TextEditor


def _unused_name(original: str, taken: Container[str]) -> str:
    """A second copy must not take the place of the first."""
    names = chain([f"my_{original}"], (f"my_{original}_{number}" for number in count(2)))
    return next(name for name in names if name not in taken)


def edit_rule(player: Player) -> None:
    """Opens the focused run's own rule, or else a copy of a built-in one."""
    editor = player.editor

    def check(text: str) -> Command:
        content = parse_toml(text, "the rule")
        if list(content) != ["rule"] or not isinstance(content["rule"], dict) or len(content["rule"]) != 1:
            raise InputError("the text must hold exactly one [rule.NAME] table")
        ((name, table),) = content["rule"].items()
        is_as_written = name in editor.scenario.table.rule and text == rule_text(editor.scenario, name)
        if is_as_written:
            table = editor.scenario.raw["rule"][name]
        elif isinstance(table, dict):
            table = TypedTable(table)
            table.text = text
        edited = editor.edited(lambda raw: raw.setdefault("rule", {}).update({name: table}))
        if any(run.optimizer == name for run in edited.runs):
            return partial(editor.commit, edited)
        shared = ("batch_size",) if "lr" in table.get("settings", {}) else ("lr", "batch_size")
        inherited = {key: value for key, value in editor.focused_run().items() if key in shared}
        return partial(editor.add_run, {"optimizer": name} | inherited, {name: table})

    def open_editor(name: str) -> None:
        if name in editor.scenario.table.rule:
            text = rule_text(editor.scenario, name)
        else:
            rule = catalogue.built_in(name)
            run = editor.scenario.runs[editor.focus]
            settings = run.phases[0].settings if run.optimizer == name else dict(rule.settings)
            text = to_toml({"rule": {_unused_name(name, editor.scenario.table.rule): rule.as_table(settings)}})
        hint = "w is the weights, g the gradient and t the step, from 1. State carries over between steps."
        player.app.push_screen(TextEditor("Update rule", text, check, hint))

    current = str(editor.scenario.runs[editor.focus].optimizer)
    names = sorted([*editor.scenario.table.rule, *catalogue.NAMES], key=lambda name: name != current)
    player.app.push_screen(Choose("Write a rule, starting from", {name: partial(open_editor, name) for name in names}))


def _read_again(table: Raw, key: str) -> None:
    if isinstance(table.get(key), Code):
        table[key] = Code.parse(str(table[key]))


def reload_code(player: Player) -> None:
    editor = player.editor

    def refresh(raw: Raw) -> None:
        _read_again(raw.get("network", {}), "model")
        for run in raw["run"]:
            _read_again(run, "optimizer")

    editor.reload_code(editor.scenario.edited(refresh))
    player.say("reloaded")
