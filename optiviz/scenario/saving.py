"""Writes a scenario as a file that replays exactly."""

import copy
import os
import shlex
from pathlib import Path
from typing import Any

from optiviz.errors import InputError
from optiviz.files import write_atomically
from optiviz.scenario.code import Attached, Code
from optiviz.scenario.raw import Raw
from optiviz.scenario.run_text import format_run
from optiviz.scenario.scenario import Scenario
from optiviz.scenario.tables import FORMAT
from optiviz.text import one_line


def _item(key: str, value: Any) -> Any:
    import tomlkit

    if key in ("schedule", "settings", "state") and isinstance(value, dict):
        inline = tomlkit.inline_table()
        inline.update(value)
        return inline
    if isinstance(value, dict):
        return {name: _item("" if key == "rule" else name, inner) for name, inner in value.items()}
    if isinstance(value, list | tuple):
        return [_item("", inner) for inner in value]
    return tomlkit.string(value, multiline=True) if key == "equations" and "\n" in value else value


def to_toml(raw: Raw) -> str:
    import tomlkit

    return tomlkit.dumps(_item("", raw))


def _fits_a_file(run: Raw) -> bool:
    values = [value for stage in (run, *run.get("change", [])) for value in stage.values()]
    values += [inner for value in values if isinstance(value, list) for inner in value]
    return isinstance(run["optimizer"], str) and None not in values  # TOML has no None


def save(scenario: Scenario, path: Path) -> str:
    """Returns "" if the file holds everything, or else how to restore the Python that it cannot hold."""
    raw: Raw = {"format": FORMAT} | copy.deepcopy(scenario.raw)
    raw.pop("order", None)
    data = raw.get("data", {})
    if "arrays" in data:
        raise InputError("the data is held in memory; save it as CSV and give that file, to save the scenario")
    if "file" in data:
        file, folder = Path(data["file"]).resolve(), path.resolve().parent
        data["file"] = Path(os.path.relpath(file, folder) if file.anchor == folder.anchor else file).as_posix()
    model = raw.get("network", {}).pop("model", None)
    options = ["--model", str(model)] if isinstance(model, Code) else []
    runs, raw["run"] = raw["run"], [run for run in raw["run"] if _fits_a_file(run)]
    in_memory = [str(part) for part in (model, *(run["optimizer"] for run in runs)) if isinstance(part, Attached)]
    if len(raw["run"]) < len(runs):
        options += [word for run in runs for word in ("--opt", format_run(run))]
    advice = shlex.join(["optiviz", "play", str(path), *options]) if options else ""
    if in_memory:
        advice = f"pass {', '.join(in_memory)} to optiviz.build({str(path)!r}, ...) again"
    comment = f"# Python is never stored in a scenario file. To restore it: {one_line(advice)}\n" if advice else ""
    write_atomically(path, comment + to_toml(raw))
    return advice
