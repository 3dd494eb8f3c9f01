"""Makes a scenario from a lesson's name, a file, or options that stand in for one or override it."""

import re
import tomllib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

from optiviz.errors import InputError, unknown
from optiviz.files import read_text
from optiviz.problems.datasets import BUNDLED
from optiviz.problems.surface import parse_surface
from optiviz.problems.table_header import check_target
from optiviz.scenario.code import Attached, Code
from optiviz.scenario.library import lesson_names, lesson_path
from optiviz.scenario.raw import Raw
from optiviz.scenario.run_text import parse_run
from optiviz.scenario.scenario import Scenario


def parse_toml(text: str, source: str) -> Raw:
    try:
        return _with_lower_case_keys(tomllib.loads(text), source)
    except RecursionError:
        raise InputError(f"{source} is nested too deeply") from None
    except tomllib.TOMLDecodeError as error:
        place = re.search(r"at line (\d+)", str(error))
        line = text.split("\n")[int(place[1]) - 1].strip() if place else ""
        hints = {
            "[“”‘’]": 'use straight quotes (")',
            r"=\s*-?\d+,\d": "write decimals with a point, as in 0.05",
            r"=\s*-?\.\d": "put a 0 before the point",
            r"=\s*(True|False|TRUE|FALSE)": "true and false are lower case",
            r"=\s*[A-Za-z]": "text needs quotes",
            r'".*\\': "for a backslash, use single quotes",
        }
        hint = next((f"\n  {hint}" for pattern, hint in hints.items() if re.search(pattern, line)), "")
        raise InputError(f"{source}: {error}" + f"\n  {line[:200]}" * bool(line) + hint) from None


def _with_lower_case_keys(value: Any, source: str) -> Any:
    if isinstance(value, list):
        return [_with_lower_case_keys(item, source) for item in value]
    if not isinstance(value, dict):
        return value
    lowered = [key.lower() for key in value]
    if len(set(lowered)) < len(lowered):
        raise InputError(f"{source}: '{max(lowered, key=lowered.count)}' is given twice, in different letter case")
    return {key.lower(): _with_lower_case_keys(item, source) for key, item in value.items()}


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
                if parse_surface(self.formula)[1] == len(scenario.start):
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


def forget_lesson(raw: Raw) -> None:
    """Drops a bundled lesson's prose, which an edit makes untrue. Users' own prose is theirs to keep."""
    if raw.pop("order", None):
        raw.pop("note", None)
        raw.pop("summary", None)


def load(source: str | Path | None = None, overrides: Overrides | None = None) -> Scenario:
    overrides = overrides or Overrides()
    if source is not None:
        scenario = overrides.on(_read(source))
    elif (overrides.formula, overrides.surface, overrides.data) == (None, None, None):
        raise InputError("name a scenario (see: optiviz list), or give --formula, --surface or --data")
    else:
        overrides.apply(raw := Raw())
        scenario = Scenario(raw)
    if (data := scenario.table.data) and data.file:
        check_target(Path(data.file), data.target or "")
    return scenario


def _read(source: str | Path) -> Scenario:
    if (name := str(source).lower()) in lesson_names():
        return Scenario(tomllib.loads(lesson_path(name).read_text(encoding="utf-8")), name)
    path = Path(source).expanduser()
    if re.fullmatch(r"[\w-]{1,200}", str(source)) and not path.exists():
        raise InputError(unknown("scenario", str(source), lesson_names()))
    text = read_text(path, "bytes in a scenario file")
    raw = parse_toml(text, str(path))
    if isinstance(data := raw.get("data"), dict) and isinstance(data.get("file"), str):
        data["file"] = str(path.parent / data["file"])
    return Scenario(raw, path.stem, path, text)
