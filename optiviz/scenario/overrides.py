"""The options that stand in for a scenario, or override it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from optiviz.errors import InputError
from optiviz.formula.reading import read_formula
from optiviz.scenario.code import Attached, Code
from optiviz.scenario.new_problem import gives_tokens_to_a_model, replace_data, replace_surface
from optiviz.scenario.raw import Raw, forget_lesson
from optiviz.scenario.run_text import parse_run
from optiviz.scenario.scenario import Scenario
from optiviz.scenario.tables import column_names

# The table that an option's key belongs in, where that is not the top.
_HOMES = {
    "surface": ("start",),
    "data": ("target", "task", "decimal", "drop", "keep"),
    "network": ("model", "hidden", "activation"),
    "stop": ("hung_after",),
}
_AT_THE_TOP = ("steps", "epochs", "engine", "seeds", "batch_size")
_KEEP_A_LESSON_TRUE = {"engine", "seeds", "hung_after"}


@dataclass
class Overrides:
    """The options that the commands, the TUI and the Python API share."""

    formula: str | None = None
    surface: str | None = None
    start: Sequence[float] | None = None
    data: str | Path | Attached | None = None
    target: str | None = None
    drop: str | Sequence[str] | None = None
    keep: str | Sequence[str] | None = None
    task: str | None = None
    decimal: str | None = None
    model: str | Attached | None = None
    hidden: Sequence[int] | None = None
    activation: str | None = None
    batch_size: int | None = None
    steps: int | None = None
    epochs: int | None = None
    engine: str | None = None
    seeds: int | None = None
    hung_after: float | None = None
    runs: Sequence[str | Raw] | None = None

    def on(self, scenario: Scenario) -> Scenario:
        """The scenario with these options. A new formula keeps the old start, if that suits it."""
        if self.formula is not None and self.start is None and scenario.start:
            with suppress(InputError):
                if len(read_formula(self.formula).names) == len(scenario.start):
                    return scenario.edited(replace(self, start=scenario.start).apply)
        return scenario if self == Overrides() else scenario.edited(self.apply)

    def apply(self, raw: Raw) -> None:
        self._replace_problem(raw)
        if self._given().keys() - _KEEP_A_LESSON_TRUE:
            forget_lesson(raw)
        values = self._values_for(raw)
        _put_in_tables(raw, values)
        self._suit_the_model(raw)
        if self.seeds and self.seeds > 1:
            raw.pop("engine", None)  # seeds are batched on NumPy, unless an engine is asked for with them
        raw |= {name: values[name] for name in _AT_THE_TOP if name in values}
        if self.runs:
            raw["run"] = [parse_run(run) if isinstance(run, str) else run for run in self.runs]

    def _given(self) -> Raw:
        return {name: value for name, value in vars(self).items() if value is not None}

    def _replace_problem(self, raw: Raw) -> None:
        problems = [name for name in ("formula", "surface", "data") if name in self._given()]
        if len(problems) > 1:
            raise InputError(f"give only one of --{' and --'.join(problems)}")
        if self.data is not None:
            replace_data(raw, self.data, self.target)
        elif self.formula is not None:
            replace_surface(raw, {"formula": self.formula}, self.start)
        elif self.surface is not None:
            replace_surface(raw, {"name": self.surface}, self.start)

    def _values_for(self, raw: Raw) -> Raw:
        """The options that are given, as a scenario holds them."""
        values = self._given()
        values |= {name: list(values[name]) for name in ("start", "hidden") if name in values}
        values |= self._columns_to_drop_and_keep(raw.get("data", {}))
        if isinstance(self.model, str):
            values["model"] = Code.parse(self.model)
        return values

    def _suit_the_model(self, raw: Raw) -> None:
        """For a model of the user's own: refuses what cannot apply to it, and fills in its defaults."""
        for name in ("hidden", "activation"):
            if name in self._given() and raw["network"].get("model"):
                raise InputError(f"--{name} shapes the built-in network, and has no effect on a model of your own")
        if self.model:
            raw["network"].setdefault("dtype", "float32")
        if gives_tokens_to_a_model(raw):
            raw["data"].setdefault("standardise", False)

    def _columns_to_drop_and_keep(self, data: Raw) -> Raw:
        """Adds to the scenario's lists. Where an option and the scenario disagree on a column, the option holds."""
        asked = {"drop": column_names(self.drop or ()), "keep": column_names(self.keep or ())}
        target = self.target or ""
        spoken_for = {name.casefold() for name in (*asked["drop"], *asked["keep"], target)}
        lists = {}
        for key, names in asked.items():
            before = column_names(data.get(key, ()))
            left = [name for name in before if name.casefold() not in spoken_for]
            after = (*left, *names)
            if after != before:
                lists[key] = list(after)
        return lists


def _put_in_tables(raw: Raw, values: Raw) -> None:
    for home, names in _HOMES.items():
        for name in names:
            if name in values:
                _check_applies(name, home, raw)
                raw.setdefault(home, {})[name] = values[name]


def _check_applies(option: str, home: str, raw: Raw) -> None:
    if home == "surface" and "surface" not in raw:
        raise InputError(f"--{option} needs a surface")
    if home in ("data", "network") and "data" not in raw:
        raise InputError(f"--{option} needs --data or a network")
