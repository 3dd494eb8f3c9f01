"""Makes a scenario from a lesson's name, a file, or options that stand in for one or override it."""

import re
import tomllib
from pathlib import Path
from typing import Any

from optiviz.errors import InputError, unknown
from optiviz.files import decoded, read_bytes
from optiviz.formula.commas import comma_advice
from optiviz.scenario.checks.data import check_data_file
from optiviz.scenario.file_text import FileText
from optiviz.scenario.library import lesson_names, lesson_path
from optiviz.scenario.overrides import Overrides
from optiviz.scenario.raw import Raw, table_in
from optiviz.scenario.scenario import Scenario

# Lets a file that was saved without its data be checked, before the data that is given takes its place.
_STAND_IN_DATA = "moons"
_HINTS = {
    "[“”‘’]": 'use straight quotes (")',
    r'".*\\': "for a backslash, use single quotes",
    r"=\s*-?\.\d": "put a 0 before the point",
    r"=\s*(True|False|TRUE|FALSE)": "true and false are lower case",
    r"=\s*[A-Za-z]": "text needs quotes",
}


def parse_toml(text: str, source: str) -> Raw:
    try:
        return _with_lower_case_keys(tomllib.loads(text), source)
    except RecursionError:
        raise InputError(f"{source} is nested too deeply") from None
    except tomllib.TOMLDecodeError as error:
        place = re.search(r"at line (\d+)", str(error))
        line = text.split("\n")[int(place[1]) - 1].strip() if place else ""
        hint = _hint(line, str(error))
        quoted = f"\n  {line[:200]}" if line else ""
        advice = f"\n  {hint}" if hint else ""
        raise InputError(f"{source}: {error}{quoted}{advice}") from None


def _hint(line: str, complaint: str) -> str | None:
    """The likely way to mend a line that is not TOML."""
    if number := re.match(r"[^\"']*=\s*(-?\d+(?:,\d+)+)", line):
        return comma_advice(number[1])
    if repeated := re.match(r"\[+\s*(run|note|run\.change)\s*\]", line, re.IGNORECASE):
        return f"a repeated table takes double brackets each time: [[{repeated[1]}]]"
    if line.startswith("[") and "twice" in complaint:
        return "write this table once, with all its keys"
    return next((hint for pattern, hint in _HINTS.items() if re.search(pattern, line)), None)


def _with_lower_case_keys(value: Any, source: str) -> Any:
    if isinstance(value, list):
        return [_with_lower_case_keys(item, source) for item in value]
    if not isinstance(value, dict):
        return value
    lowered = [key.lower() for key in value]
    if len(set(lowered)) < len(lowered):
        raise InputError(f"{source}: '{max(lowered, key=lowered.count)}' is given twice, in different letter case")
    return {key.lower(): _with_lower_case_keys(item, source) for key, item in value.items()}


def load(source: str | Path | None = None, overrides: Overrides | None = None) -> Scenario:
    overrides = overrides or Overrides()
    if source is not None:
        scenario = _read(source, overrides)
    elif (overrides.formula, overrides.surface, overrides.data) == (None, None, None):
        raise InputError("name a scenario (see: optiviz list), or give --formula, --surface or --data")
    else:
        overrides.apply(raw := Raw())
        scenario = Scenario(raw)
    if scenario.table.data:
        check_data_file(scenario.table.data)
    return scenario


def _read(source: str | Path, overrides: Overrides) -> Scenario:
    if (name := str(source).lower()) in lesson_names():
        text = lesson_path(name).read_text(encoding="utf-8")
        return overrides.on(Scenario(tomllib.loads(text), name, file_text=FileText(text, is_lesson=True)))
    path = Path(source).expanduser()
    if re.fullmatch(r"[\w-]{1,200}", str(source)) and not path.exists():
        raise InputError(unknown("scenario", str(source), lesson_names()))
    content = read_bytes(path, "bytes in a scenario file")
    text = decoded(content, path)
    raw = parse_toml(text, str(path))
    data = table_in(raw, "data")
    if isinstance(data.get("file"), str):
        data["file"] = str(path.parent / data["file"])
    if overrides.data is not None and isinstance(raw.get("data"), dict) and not data.keys() & {"name", "file"}:
        data["name"] = _STAND_IN_DATA
    return overrides.on(Scenario(raw, path.stem, path, FileText(text, content)))
