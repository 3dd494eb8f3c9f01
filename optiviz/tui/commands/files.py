"""Saving, exporting, opening and leaving, with a question wherever work could be lost."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from optiviz.errors import InputError
from optiviz.export.formats import FORMATS, BackgroundExport, check_destination
from optiviz.scenario.loading import load
from optiviz.scenario.saving import save
from optiviz.scenario.scenario import Scenario
from optiviz.tui.dialogs import Choose, Options, Prompt, Reader

if TYPE_CHECKING:
    from optiviz.tui.player import Player
    from optiviz.tui.stage import Stage


def _ask_path(player: "Player", title: str, initial: Path, hint: str, write: Callable[[Path], object]) -> None:
    def check(text: str) -> Callable[[], object]:
        path = Path(text).expanduser()
        if not path.name:
            raise InputError("give a file name")
        path = path if path.suffix else path.with_suffix(initial.suffix)
        if check_destination(path) != ".toml" and initial.suffix == ".toml":
            raise InputError("a scenario file ends in .toml; X exports to other formats")
        if not path.exists():
            return partial(write, path)
        options: Options = {
            "Choose another name": partial(_ask_path, player, title, path, hint, write),
            "Replace it": partial(write, path),
        }
        return lambda: player.app.push_screen(Choose(f"{path} exists", options, searches=False))

    player.app.push_screen(Prompt(title, str(initial), check, hint))


def save_scenario(player: "Player", then: Callable[[], object] | None = None) -> None:
    session = player.session

    def write(path: Path) -> None:
        advice = save(session.scenario, path)
        session.edits.saved = session.scenario
        player.saved_as = path
        player.say(f"saved {path}")
        if advice:
            player.app.push_screen(
                Reader(
                    "Saved, without your Python", f"A scenario file holds no code. To restore it all:\n\n{advice}", then
                )
            )
        elif then:
            then()

    initial = player.saved_as or session.scenario.path or Path(f"my-{session.scenario.name}.toml")
    _ask_path(player, "Save the scenario as", initial, "", write)


def export_file(player: "Player") -> None:
    from optiviz.tui.player import Errand

    session = player.session

    def write(path: Path) -> None:
        job = BackgroundExport(
            session.scenario, path, session.cursor if path.suffix.lower() in (".png", ".svg") else None
        )
        player.start_errand(Errand("exporting", job, lambda: player.say(f"wrote {path}. {job.advice}")))

    hint = f"The ending picks the format: {' '.join(FORMATS)}. A picture shows the step at the cursor."
    _ask_path(player, "Export as", Path(f"{session.scenario.name}.gif"), hint, write)


def after_saving_edits(player: "Player | None", then: Callable[[], object]) -> None:
    if player is None or not player.session.has_unsaved_edits:
        then()
        return
    options: Options = {
        "Save them": partial(save_scenario, player, then),
        "Discard them": then,
        "Go back": lambda: None,
    }
    player.app.push_screen(Choose("There are unsaved edits", options, searches=False, id="unsaved"))


def open_file(stage: "Stage", then: Callable[[Scenario], object]) -> None:
    stage.app.push_screen(
        Prompt(
            "Open a scenario",
            "",
            lambda text: partial(then, load(text)),
            "The path of a .toml file, or a lesson's name.",
        )
    )


def go_back(player: "Player") -> None:
    """Undoes the innermost thing: a mode, a job, a maximised panel, and at last the player itself."""
    from optiviz.tui.commands.trials import toggle_seeds
    from optiviz.tui.picker import Picker

    session, view = player.session, player.session.view

    def leave() -> None:
        player.close_jobs()
        session.edits.saved = session.scenario
        if len(player.app.screen_stack) > 1:
            player.app.pop_screen()
        else:
            player.app.push_screen(Picker())

    if view.arrows_move or view.equation is not None:
        view.arrows_move, view.equation = "", None
    elif player.errand:
        player.cancel_errand()
        player.say("cancelled")
    elif session.scenario.table.seeds > 1 and not session.experiment.done:
        toggle_seeds(player)
        player.say("cancelled the seeds")
    elif view.is_maximised:
        view.is_maximised = False
    else:
        after_saving_edits(player, leave)
