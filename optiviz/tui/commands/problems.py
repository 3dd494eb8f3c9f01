"""Editing what the runs work on, and bringing in rules and code of one's own."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from optiviz.engine.tuning import Tuning
from optiviz.errors import InputError, unknown
from optiviz.files import check_readable
from optiviz.formula.typed import read_number
from optiviz.optimizers import catalogue
from optiviz.problems.datasets import BUNDLED
from optiviz.problems.named_surfaces import SURFACES
from optiviz.scenario.code import Code
from optiviz.scenario.loading import Overrides, load, parse_toml
from optiviz.scenario.run_text import format_run, parse_run
from optiviz.scenario.saving import to_toml
from optiviz.scenario.scenario import Raw, Scenario
from optiviz.tui.commands.runs import focused_run
from optiviz.tui.dialogs import Choose, Options, Prompt, Reader, TextEditor
from optiviz.tui.edits import Version

if TYPE_CHECKING:
    from optiviz.tui.player import Player
    from optiviz.tui.stage import Stage


def edit_formula(player: "Player") -> None:
    session = player.session
    before = session.edits.current.scenario

    def scenario_for(text: str) -> Scenario:
        return (Overrides(surface=text) if text.strip().lower() in SURFACES else Overrides(formula=text)).on(before)

    def preview(text: str) -> None:
        if text != before.formula or session.scenario is not before:
            session.switch_to(Version(scenario_for(text), session.styles, session.focus))
            player.wake()

    def restore() -> None:
        if session.scenario is not before:
            session.switch_to(Version(before, session.styles, session.focus))

    session.seek(session.cursor)
    hint = "Such as x^2 + 10y^2 or sin(x)cos(y), or a name: " + ", ".join(SURFACES)
    prompt = Prompt(
        "Function of x and y",
        before.formula,
        lambda text: partial(session.commit, scenario_for(text)),
        hint,
        preview,
        restore,
    )
    prompt.input.select_on_focus = True
    player.app.push_screen(prompt)


def edit_setup(player: "Player") -> None:
    """The budget and the start, or the budget and the network, as one line."""
    session, scenario = player.session, player.session.scenario
    network = scenario.table.network
    now: Raw = {"steps": scenario.budget, "start": list(scenario.start)}
    hint = "The budget, and where every run starts."
    if scenario.is_network:
        now = {
            "hidden": network.hidden,
            "activation": network.activation,
            "batch_size": scenario.table.batch_size,
            "epochs": scenario.budget,
        }
        hint = 'hidden has a width for each layer. Activations: relu, tanh, sigmoid, gelu. Also: model="FILE.py:build"'

    def check(text: str) -> Callable[[], None]:
        typed = {name: value for name, value in parse_run(f"setup {text}").items() if name != "optimizer"}
        for name in typed.keys() - {*now, *["model"] * scenario.is_network}:
            raise InputError(unknown("setting", name, now))
        typed |= {
            name: [value]
            for name, value in typed.items()
            if name in ("hidden", "start") and not isinstance(value, list)
        }
        return partial(session.commit, session.edited(Overrides(**typed).apply))

    title = "Network" if scenario.is_network else "Budget and start"
    player.app.push_screen(Prompt(title, format_run({"optimizer": "setup"} | now).removeprefix("setup "), check, hint))


def choose_data(stage: "Stage", then: Callable[[Scenario], object]) -> None:
    def ask_target(file: str) -> Callable[[], object]:
        check_readable(Path(file).expanduser(), "bytes in a data file")

        def check(target: str) -> Callable[[], object]:
            return partial(then, load(None, Overrides(data=file, target=target or "?")))

        return lambda: stage.app.push_screen(
            Prompt("The column to predict", "", check, "Press enter to list the columns.")
        )

    options: Options = {
        "A CSV or TSV file of your own": lambda: stage.app.push_screen(
            Prompt("Data file", "", ask_target, "The path of a CSV or TSV file.")
        )
    }
    options |= {name: lambda name=name: then(load(None, Overrides(data=name))) for name in BUNDLED}
    stage.app.push_screen(Choose("Train a network on", options))


def toggle_seeds(player: "Player") -> None:
    session = player.session

    def use(count: int) -> Callable[[], None]:
        engine = session.edits.original.table.engine if count == 1 else None
        return partial(session.commit, session.scenario.edited(Overrides(seeds=count, engine=engine).apply))

    if session.scenario.table.seeds > 1:
        use(1)()
    elif not session.scenario.is_network and not any(
        phase.noise for run in session.scenario.runs for phase in run.phases
    ):
        raise InputError("seeds change nothing on a surface, unless a run has noise")
    else:
        use(12)()
        player.say("12 seeds; S goes back to one, and # chooses how many")


def choose_seed_count(player: "Player") -> None:
    def check(text: str) -> Callable[[], None]:
        return partial(player.session.commit, player.session.scenario.edited(Overrides(seeds=read_number(text)).apply))  # type: ignore[arg-type]

    player.app.push_screen(Prompt("Number of seeds", "12", check))


def edit_rule(player: "Player") -> None:
    """Opens the focused run's own rule, or else a copy of a built-in one."""
    session = player.session

    def check(text: str) -> Callable[[], None]:
        content = parse_toml(text, "the rule")
        if list(content) != ["rule"] or not isinstance(content["rule"], dict) or len(content["rule"]) != 1:
            raise InputError("the text must hold exactly one [rule.NAME] table")
        ((name, table),) = content["rule"].items()
        edited = session.edited(lambda raw: raw.setdefault("rule", {}).update({name: table}))
        if any(run.optimizer == name for run in edited.runs):
            return partial(session.commit, edited)
        inherited = {key: value for key, value in focused_run(session).items() if key in ("lr", "batch_size")}
        return partial(
            session.add_run,
            {"optimizer": name} | ({} if "lr" in table.get("settings", {}) else inherited),
            {name: table},
        )

    def open_editor(name: str) -> None:
        table = session.scenario.raw.get("rule", {}).get(name)
        if table is None:
            rule, run = catalogue.built_in(name), session.scenario.runs[session.focus]
            settings = run.phases[0].settings if run.optimizer == name else dict(rule.settings)
            name, table = f"my_{name}", rule.as_table(settings)
        hint = "w is the weights, g the gradient and t the step, from 1. State carries over between steps."
        player.app.push_screen(TextEditor("Update rule", to_toml({"rule": {name: table}}), check, hint))

    current = str(session.scenario.runs[session.focus].optimizer)
    names = sorted([*session.scenario.table.rule, *catalogue.NAMES], key=lambda name: name != current)
    player.app.push_screen(Choose("Write a rule, starting from", {name: partial(open_editor, name) for name in names}))


def reload_code(player: "Player") -> None:
    session = player.session

    def refresh(raw: Raw) -> None:
        for table, key in [(raw.get("network", {}), "model"), *((run, "optimizer") for run in raw["run"])]:
            if isinstance(table.get(key), Code):
                table[key] = Code.parse(str(table[key]))

    scenario, was_saved = session.scenario.edited(refresh), not session.has_unsaved_edits
    session.experiment.forget_user_code()
    session.edits.current = Version(scenario, session.styles, session.focus)
    session.edits.saved = scenario if was_saved else session.edits.saved
    session.switch_to(session.edits.current)
    player.say("reloaded")


def fair_race(player: "Player") -> None:
    from optiviz.tui.player import Errand

    session = player.session
    tuning = Tuning(session.scenario, interactive=True)

    def race() -> None:
        if session.scenario is not tuning.scenario:
            raise InputError("the runs were edited during tuning, so its result was not used; R tunes again")
        session.commit(tuning.winners())
        session.seek(0)
        session.ghost, session.shows_future = None, False
        player.app.push_screen(
            Reader("A fair race", tuning.summary(), lambda: setattr(session.playback, "playing", True))
        )

    player.start_errand(Errand("tuning", tuning, race))
