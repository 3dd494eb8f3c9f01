"""Editing the list of runs: adding, removing, and changing an optimizer."""

from collections.abc import Callable
from functools import partial

from optiviz.errors import InputError
from optiviz.optimizers import catalogue
from optiviz.player.editor import Editor
from optiviz.record.source import Capability
from optiviz.scenario.raw import Raw
from optiviz.scenario.run_text import format_run, parse_run
from optiviz.scenario.tables import RunTable
from optiviz.tui.screens.player import Player
from optiviz.tui.widgets.dialogs import Choose, Command, Options, Prompt

_SYNTAX = "An optimizer, then name=value pairs. Also: schedule=cosine schedule.warmup=10 clip=1 noise=0.1 l2=0.01"
_UNITS = "A schedule counts epochs, or updates with schedule.unit=update"


def _replacing(editor: Editor, run: Raw) -> Command:
    def put_in_place(raw: Raw) -> None:
        raw["run"][editor.focus] = run

    return partial(editor.commit, editor.edited(put_in_place))


def adding(editor: Editor, run: Raw) -> Command:
    editor.edited(lambda raw: raw["run"].append(run))  # so that a mistake is shown while it can be mended
    return partial(editor.add_run, run)


def type_settings(player: Player) -> None:
    editor = player.editor
    line = format_run(editor.focused_run(keep_name=True)) + " "
    syntax = f"{_SYNTAX}\n{_UNITS}" if player.offers([Capability.LAYERS]) else _SYNTAX
    hint = f"{syntax}\nThis run's settings: {', '.join(editor.knobs)}"
    player.app.push_screen(Prompt("Edit the run", line, lambda text: _replacing(editor, parse_run(text)), hint))


def _choose_optimizer(
    player: Player, title: str, make: Callable[[str], Raw], use: Callable[[Editor, Raw], Command]
) -> None:
    editor = player.editor
    summaries = {name: catalogue.table(name)["summary"] for name in catalogue.NAMES}
    summaries |= {name: rule.summary or "your own rule" for name, rule in editor.scenario.table.rule.items()}

    def choose(name: str) -> None:
        use(editor, make(name))()

    def ask_for_another() -> None:
        hint = "torch.optim.LBFGS, package.module:Class or FILE.py:Class, then any name=value pairs"
        player.app.push_screen(Prompt(title, "", lambda text: use(editor, parse_run(text)), hint))

    options: Options = {f"{name:<10} {summary}": partial(choose, name) for name, summary in summaries.items()}
    options["other      a torch optimizer, or a class of your own"] = ask_for_another
    player.app.push_screen(Choose(title, options))


def _with_optimizer(editor: Editor, name: str) -> Raw:
    """The focused run with another optimizer, and those of its settings that still apply."""
    own_rule = editor.scenario.table.rule.get(name)
    settings = own_rule.settings if own_rule else catalogue.table(name)["settings"]
    kept = {*RunTable.model_fields, "at", "lr", *settings}
    old = editor.focused_run(keep_name=True)
    is_a_lesson = bool(editor.edits.original.table.order)
    # A lesson's names describe its optimizers. Any other name is the user's own text.
    if is_a_lesson or old.get("name") == old["optimizer"]:
        kept.remove("name")
    changes = [{key: value for key, value in change.items() if key in kept} for change in old.pop("change", [])]
    changes = [change for change in changes if change.keys() != {"at"}]
    run = {key: value for key, value in old.items() if key in kept}
    if changes:
        run["change"] = changes
    return run | {"optimizer": name}


def add_run(player: Player) -> None:
    shared = {key: value for key, value in player.editor.focused_run().items() if key in ("lr", "batch_size")}
    _choose_optimizer(player, "Add a run", lambda name: {"optimizer": name} | shared, adding)


def swap_optimizer(player: Player) -> None:
    _choose_optimizer(player, "Swap the optimizer", partial(_with_optimizer, player.editor), _replacing)


def copy_run(player: Player) -> None:
    player.editor.add_run(player.editor.focused_run())


def remove_run(player: Player) -> None:
    editor = player.editor
    if len(editor.runs) == 1:
        raise InputError("this is the only run")
    editor.remove_run(editor.focus)
    player.say("removed; u brings it back")
