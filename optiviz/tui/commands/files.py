"""Saving, exporting and opening, with a question before any file is replaced."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from optiviz.errors import InputError
from optiviz.export.destinations import Subject, check_destination
from optiviz.export.formats import FORMATS, FORMATS_OF_ANY_SOURCE, BackgroundExport, format_of
from optiviz.files import holds_something, read_start
from optiviz.player.edits import Edits
from optiviz.scenario.loading import load
from optiviz.scenario.saving.save import save, scenario_bytes
from optiviz.scenario.scenario import Scenario
from optiviz.sources.followed import Followed
from optiviz.tui.screens.background import Task
from optiviz.tui.screens.player import Player
from optiviz.tui.widgets.dialogs import Choose, Command, Options, Prompt, Reader
from optiviz.tui.widgets.stage import Stage


def _has_changed_on_disk(edits: Edits, path: Path) -> bool:
    """Whether this is the scenario's own file, and something else wrote to it since it was opened or saved."""
    return path == edits.path and read_start(path, len(edits.content_on_disk) + 1) != edits.content_on_disk


def _subject(player: Player) -> Subject:
    source = player.session.source
    return source.paths if isinstance(source, Followed) else player.editor.scenario


def _ask_path(player: Player, title: str, initial: Path, hint: str, write: Callable[..., object]) -> None:
    """`write` is given the path, and as `overwrite` whether the user agreed to replace a file there."""

    def check(text: str) -> Command:
        path = Path(text).expanduser()
        if not path.name:
            raise InputError("give a file name")
        path = path if path.suffix else path.with_suffix(initial.suffix)
        subject = _subject(player)
        ending = format_of(path, is_logged=not isinstance(subject, Scenario))
        if ending != ".toml" and initial.suffix == ".toml":
            raise InputError("a scenario file ends in .toml; X exports to other formats")
        check_destination(subject, path, ending, overwrite=True)
        if not holds_something(path):
            return partial(write, path, overwrite=False)
        options: Options = {
            "Choose another name": partial(_ask_path, player, title, path, hint, write),
            "Replace it": partial(write, path, overwrite=True),
        }
        has_changed = isinstance(subject, Scenario) and _has_changed_on_disk(player.editor.edits, path)
        warning = "It has been changed since you opened or saved it." if has_changed else ""
        return lambda: player.app.push_screen(Choose(f"{path} exists", options, warning, searches=False))

    player.app.push_screen(Prompt(title, str(initial), check, hint))


def save_scenario(player: Player, then: Command | None = None) -> None:
    editor = player.editor

    def write(path: Path, overwrite: bool) -> None:
        advice = save(editor.scenario, path, may_leave_data_out=True)
        editor.edits.mark_saved(editor.scenario, path, scenario_bytes(editor.scenario, path))
        player.say(f"saved {path}")
        if advice:
            page = f"A scenario file holds no code, and no data. To restore it all:\n\n{advice}"
            player.app.push_screen(Reader("Saved, without your Python", page, then))
        elif then:
            then()

    initial = editor.edits.path or Path(f"my-{editor.scenario.name}.toml")
    _ask_path(player, "Save the scenario as", initial, "", write)


def export_file(player: Player) -> None:
    subject = _subject(player)

    def write(path: Path, overwrite: bool) -> None:
        step = player.session.cursor if path.suffix.lower() in (".png", ".svg") else None
        job = BackgroundExport(subject, path, step, overwrite)
        player.background.start(Task("exporting", job, [lambda: player.say(f"wrote {path}. {job.advice}")], path))

    formats = FORMATS if isinstance(subject, Scenario) else FORMATS_OF_ANY_SOURCE
    name = f"{subject.name}.gif" if isinstance(subject, Scenario) else f"{subject[0].resolve().stem}.png"
    hint = f"The ending picks the format: {' '.join(formats)}. A picture shows the step at the cursor."
    _ask_path(player, "Export as", Path(name), hint, write)


def open_file(stage: Stage, then: Callable[[Scenario], object]) -> None:
    hint = "The path of a .toml file, or a lesson's name."
    stage.app.push_screen(Prompt("Open a scenario", "", lambda text: partial(then, load(text)), hint))
