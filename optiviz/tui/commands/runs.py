"""Editing runs: tuning, adding, removing and branching."""

import copy
import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from optiviz.arrays import Array
from optiviz.errors import InputError
from optiviz.optimizers import catalogue
from optiviz.player.knobs import knobs, marked_knob, turned
from optiviz.player.session import Session
from optiviz.scenario.raw import Raw
from optiviz.scenario.run_text import format_run, parse_run, set_value
from optiviz.scenario.tables import RunTable
from optiviz.text import exact
from optiviz.tui.dialogs import Choose, Options, Prompt

if TYPE_CHECKING:
    from optiviz.tui.player import Player

_SYNTAX = "An optimizer, then name=value pairs. Also: schedule=cosine schedule.warmup=10 clip=1 noise=0.1 l2=0.01"


def focused_run(session: Session, keep_name: bool = False) -> Raw:
    run = copy.deepcopy(session.scenario.raw["run"][session.focus])
    return run if keep_name else {key: value for key, value in run.items() if key != "name"}


def _put(run: Raw, stage: Raw, name: str, value: Any) -> None:
    if name.startswith("schedule.") and "schedule" not in stage:  # a change names its whole schedule
        stage["schedule"] = next(each["schedule"] for each in (*run.get("change", [])[::-1], run) if "schedule" in each)
    set_value(stage, name, value)


def pick_knob(player: "Player", direction: int) -> None:
    view, names = player.session.view, list(knobs(player.session))
    view.knob = names[(names.index(view.knob) + direction) % len(names) if view.knob in names else 0]
    player.say(f"[ and ] now turn {view.knob}, which is {exact(knobs(player.session)[view.knob])}")


def nudge(player: "Player", direction: int, is_coarse: bool = False) -> None:
    """On a branch, it is the last change that is turned."""
    session = player.session
    name, old = marked_knob(session)
    session.view.knob, value = name, turned(name, old, direction, is_coarse)

    def change(raw: Raw) -> None:
        run = raw["run"][session.focus]
        _put(run, max(run.get("change", [])[::-1], key=lambda stage: int(stage["at"]), default=run), name, value)

    if value != old:
        session.edit(change)


def _replacing(session: Session, run: Raw) -> Callable[[], None]:
    return partial(session.commit, session.edited(lambda raw: raw["run"].__setitem__(session.focus, run)))


def _adding(session: Session, run: Raw) -> Callable[[], None]:
    session.edited(lambda raw: raw["run"].append(run))
    return partial(session.add_run, run)


def type_settings(player: "Player") -> None:
    session = player.session
    hint = f"{_SYNTAX}\nThis run's settings: {', '.join(knobs(session))}"
    player.app.push_screen(
        Prompt(
            "Edit the run",
            format_run(focused_run(session, True)) + " ",
            lambda text: _replacing(session, parse_run(text)),
            hint,
        )
    )


def _choose_optimizer(
    player: "Player", title: str, make: Callable[[str], Raw], use: Callable[[Session, Raw], Callable[[], None]]
) -> None:
    session = player.session
    summaries = {name: catalogue.table(name)["summary"] for name in catalogue.NAMES}
    summaries |= {name: rule.summary or "your own rule" for name, rule in session.scenario.table.rule.items()}

    def choose(name: str) -> None:
        use(session, make(name))()

    options: Options = {f"{name:<10} {summary}": partial(choose, name) for name, summary in summaries.items()}
    hint = "torch.optim.LBFGS, package.module:Class or FILE.py:Class, then any name=value pairs"
    options["other      a torch optimizer, or a class of your own"] = lambda: player.app.push_screen(
        Prompt(title, "", lambda text: use(session, parse_run(text)), hint)
    )
    player.app.push_screen(Choose(title, options))


def _with_optimizer(session: Session, name: str) -> Raw:
    """The focused run with another optimizer, and those of its settings that still apply."""
    rule = session.scenario.table.rule.get(name)
    kept = {*RunTable.model_fields, "at", "lr", *(rule.settings if rule else catalogue.table(name)["settings"])}
    old = focused_run(session, keep_name=True)
    # A lesson's names describe its optimizers. Any other name is the user's own text.
    if session.edits.original.table.order or old.get("name") == old["optimizer"]:
        kept.remove("name")
    run = {key: value for key, value in old.items() if key in kept - {"change"}}
    changes = [{key: value for key, value in change.items() if key in kept} for change in old.get("change", [])]
    if still_changes := [change for change in changes if change.keys() != {"at"}]:
        run["change"] = still_changes
    return run | {"optimizer": name}


def add_run(player: "Player") -> None:
    shared = {key: value for key, value in focused_run(player.session).items() if key in ("lr", "batch_size")}
    _choose_optimizer(player, "Add a run", lambda name: {"optimizer": name} | shared, _adding)


def swap_optimizer(player: "Player") -> None:
    _choose_optimizer(player, "Swap the optimizer", partial(_with_optimizer, player.session), _replacing)


def copy_run(player: "Player") -> None:
    player.session.add_run(focused_run(player.session))


def remove_run(player: "Player") -> None:
    session, index = player.session, player.session.focus
    if len(session.traces) == 1:
        raise InputError("this is the only run")
    styles = session.styles[:index] + session.styles[index + 1 :]
    session.commit(session.edited(lambda raw: raw["run"].pop(index)), styles, min(index, len(styles) - 1))
    player.say("removed; u brings it back")


def branch(player: "Player") -> None:
    session = player.session
    session.seek(at := session.cursor)
    if session.traces[session.focus].has_ended_by(at):
        raise InputError("this run has ended by now; go back to a step before its end to branch")

    def check(text: str) -> Callable[[], None]:
        run, change = focused_run(session), {"at": at}
        run["change"] = [earlier for earlier in run.get("change", []) if earlier["at"] <= at]
        typed = parse_run(f"run {text}" if "=" in text or not text else f"run {knob}={text}")
        for name, value in typed.items():
            if (
                name == "schedule"
                and "kind" not in value
                and session.scenario.runs[session.focus].phase_after(at).schedule
            ):
                for key, inner in value.items():
                    _put(run, change, f"schedule.{key}", inner)
            elif name != "optimizer":
                change[name] = value
        if len(change) == 1:
            raise InputError("give a setting to change, as in lr=0.01")
        run["change"].append(change)
        return _adding(session, run)

    knob, now = marked_knob(session)
    hint = "The branch keeps the optimizer's state, and the original stays in view."
    player.app.push_screen(Prompt(f"Branch after {session.scenario.unit} {at}", f"{knob}={exact(now)}", check, hint))


def move_start(session: Session, at: Sequence[float] | Array) -> None:
    """Rounded to what the view can tell apart."""
    start = [round(float(x), 3 - math.floor(math.log10(high - low))) for x, (low, high) in zip(at, session.window)]
    session.edit(lambda raw: raw["surface"].update(start=start))


def undo(player: "Player") -> None:
    player.session.switch_to(player.session.edits.undo())


def redo(player: "Player") -> None:
    player.session.switch_to(player.session.edits.redo())
