"""The options that stand in for a scenario, or override it."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from pathlib import Path

from optiviz.errors import InputError, unknown
from optiviz.formula.reading import read_formula
from optiviz.problems.datasets import BUNDLED
from optiviz.scenario.code import Attached, Code
from optiviz.scenario.raw import Raw, forget_lesson
from optiviz.scenario.run_text import parse_run
from optiviz.scenario.scenario import Scenario


@dataclass
class Overrides:
    """The options that the commands, the TUI and the Python API share."""

    formula: str | None = None
    surface: str | None = None
    start: Sequence[float] | None = None
    data: str | Path | Attached | None = None
    target: str | None = None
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
        given = {field.name: value for field in fields(self) if (value := getattr(self, field.name)) is not None}
        problems = [name for name in ("formula", "surface", "data") if name in given]
        if len(problems) > 1:
            raise InputError(f"give only one of --{' and --'.join(problems)}")
        if problems:
            self._replace_problem(raw)
        if given.keys() - {"engine", "seeds", "hung_after"}:
            forget_lesson(raw)
        if isinstance(self.model, str):
            given["model"] = Code.parse(self.model)
        if self.model:
            raw.setdefault("network", {}).setdefault("dtype", "float32")
        homes = {"surface": ("start",), "data": ("target", "task", "decimal"), "stop": ("hung_after",)}
        for home, names in (homes | {"network": ("model", "hidden", "activation")}).items():
            for name in given.keys() & set(names):
                needs = {"network": "data"}.get(home, home)
                if needs not in (*raw, "stop"):
                    raise InputError(f"--{name} needs {'--data or a network' if needs == 'data' else 'a surface'}")
                raw.setdefault(home, {})[name] = list(given[name]) if name in ("start", "hidden") else given[name]
        if (self.seeds or 1) > 1:
            raw.pop("engine", None)  # seeds are batched on NumPy, unless an engine is asked for with them
        raw |= {name: given[name] for name in ("steps", "epochs", "engine", "seeds", "batch_size") if name in given}
        if self.runs:
            raw["run"] = [parse_run(run) if isinstance(run, str) else run for run in self.runs]

    def _replace_problem(self, raw: Raw) -> None:
        dropped = ["title", "panels", "loss_axis", "speed"]
        if ("data" in raw) != (self.data is not None):
            dropped += ["surface", "steps", "data", "network", "epochs", "batch_size", "stop", "seeds", "engine"]
            dropped += ["run"] * ("data" in raw or "surface" in raw)
        for key in dropped:
            raw.pop(key, None)
        if raw.get("network", {}).get("init") == "after_data":
            del raw["network"]["init"]
        if isinstance(self.data, Attached):
            raw["data"] = {"arrays": self.data}
        elif self.data is not None:
            is_bundled = str(self.data).lower() in BUNDLED and not self.target
            if not is_bundled and re.fullmatch(r"[\w-]+", str(self.data)) and not Path(self.data).exists():
                raise InputError("no such file, and " + unknown("data set", str(self.data), BUNDLED))
            raw["data"] = {"name": self.data} if is_bundled else {"file": str(Path(self.data).expanduser())}
        else:
            raw["surface"] = {"name": self.surface} if self.formula is None else {"formula": self.formula}
