"""Editing what the runs work on."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from optiviz.errors import InputError, unknown
from optiviz.formula.reading import on_one_line
from optiviz.player.edits import Version
from optiviz.problems.surface.named import SURFACES
from optiviz.scenario.overrides import Overrides
from optiviz.scenario.raw import Raw
from optiviz.scenario.run_text import format_run, parse_run
from optiviz.scenario.scenario import Scenario
from optiviz.tui.dialogs import Prompt

if TYPE_CHECKING:
    from optiviz.tui.player import Player


class _FormulaPrompt(Prompt):
    def pasted(self, text: str) -> str:
        return on_one_line(text)


def edit_formula(player: "Player") -> None:
    session = player.session
    before = session.edits.current.scenario

    shown = on_one_line(before.formula)

    def scenario_for(text: str) -> Scenario:
        if text == shown != before.formula:
            text = before.formula  # keeps its lines and comments
        return (Overrides(surface=text) if text.strip().lower() in SURFACES else Overrides(formula=text)).on(before)

    def preview(text: str) -> None:
        if text != shown or session.scenario is not before:
            session.switch_to(Version(scenario_for(text), session.styles, session.focus))
            player.wake()

    def restore() -> None:
        if session.scenario is not before:
            session.switch_to(Version(before, session.styles, session.focus))

    session.seek(session.cursor)
    hint = "Such as x^2 + 10y^2 or (2w + b)^2, as maths, code or LaTeX. Or a name: " + ", ".join(SURFACES)
    prompt = _FormulaPrompt(
        "Function of one or two variables",
        shown,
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
        allowed = {*now, "model"} if scenario.is_network else set(now)
        for name in typed.keys() - allowed:
            raise InputError(unknown("setting", name, now))
        typed |= {
            name: [value]
            for name, value in typed.items()
            if name in ("hidden", "start") and not isinstance(value, list)
        }
        changed = {name: value for name, value in typed.items() if value != now.get(name)}
        return partial(session.commit, session.edited(Overrides(**changed).apply))

    title = "Network" if scenario.is_network else "Budget and start"
    player.app.push_screen(Prompt(title, format_run({"optimizer": "setup"} | now).removeprefix("setup "), check, hint))
