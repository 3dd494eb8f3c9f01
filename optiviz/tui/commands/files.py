"""Saving, exporting and opening, with a question before any file is replaced."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from optiviz.errors import InputError
from optiviz.export.destinations import check_destination
from optiviz.export.formats import FORMATS, BackgroundExport, format_of
from optiviz.files import holds_something, read_start
from optiviz.scenario.loading import load
from optiviz.scenario.saving.save import save, scenario_bytes
from optiviz.scenario.scenario import Scenario
from optiviz.tui.dialogs import Choose, Options, Prompt, Reader

if TYPE_CHECKING:
    from optiviz.tui.player import Player
    from optiviz.tui.stage import Stage


def _has_changed_on_disk(player: "Player", path: Path) -> bool:
    """Whether this is the scenario's own file, and something else wrote to it since it was opened or saved."""
    is_own_file = path == (player.saved_as or player.session.scenario.path)
    return is_own_file and read_start(path, len(player.saved_content) + 1) != player.saved_content


def _ask_path(player: "Player", title: str, initial: Path, hint: str, write: Callable[[Path, bool], object]) -> None:
    """`write` is given the path, and whether the user agreed to replace a file there."""

    def check(text: str) -> Callable[[], object]:
        path = Path(text).expanduser()
        if not path.name:
            raise InputError("give a file name")
        path = path if path.suffix else path.with_suffix(initial.suffix)
        ending = format_of(path)
        if ending != ".toml" and initial.suffix == ".toml":
            raise InputError("a scenario file ends in .toml; X exports to other formats")
        check_destination(player.session.scenario, path, ending, overwrite=True)
        if not holds_something(path):
            return partial(write, path, False)
        options: Options = {
            "Choose another name": partial(_ask_path, player, title, path, hint, write),
            "Replace it": partial(write, path, True),
        }
        warning = "It has been changed since you opened or saved it." if _has_changed_on_disk(player, path) else ""
        return lambda: player.app.push_screen(Choose(f"{path} exists", options, warning, searches=False))

    player.app.push_screen(Prompt(title, str(initial), check, hint))


def save_scenario(player: "Player", then: Callable[[], object] | None = None) -> None:
    session = player.session

    def write(path: Path, _: bool) -> None:
        advice = save(session.scenario, path, may_leave_data_out=True)
        session.edits.saved = session.scenario
        player.saved_as = path
        player.saved_content = scenario_bytes(session.scenario, path)
        player.say(f"saved {path}")
        if advice:
            page = f"A scenario file holds no code, and no data. To restore it all:\n\n{advice}"
            player.app.push_screen(Reader("Saved, without your Python", page, then))
        elif then:
            then()

    initial = player.saved_as or session.scenario.path or Path(f"my-{session.scenario.name}.toml")
    _ask_path(player, "Save the scenario as", initial, "", write)


def export_file(player: "Player") -> None:
    from optiviz.tui.player import BackgroundJob

    session = player.session

    def write(path: Path, overwrite: bool) -> None:
        step = session.cursor if path.suffix.lower() in (".png", ".svg") else None
        job = BackgroundExport(session.scenario, path, step, overwrite)
        player.start_errand(BackgroundJob("exporting", job, lambda: player.say(f"wrote {path}. {job.advice}"), path))

    hint = f"The ending picks the format: {' '.join(FORMATS)}. A picture shows the step at the cursor."
    _ask_path(player, "Export as", Path(f"{session.scenario.name}.gif"), hint, write)


def open_file(stage: "Stage", then: Callable[[Scenario], object]) -> None:
    stage.app.push_screen(
        Prompt(
            "Open a scenario",
            "",
            lambda text: partial(then, load(text)),
            "The path of a .toml file, or a lesson's name.",
        )
    )
