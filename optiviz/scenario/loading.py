"""Makes a scenario from a lesson's name, a file, or options that stand in for one or override it."""

import tomllib
from pathlib import Path
from typing import Any

from optiviz.errors import InputError, unknown
from optiviz.files import decoded, is_recording, is_word_but_no_file, read_bytes
from optiviz.scenario.checks.data import check_data_file
from optiviz.scenario.file_text import FileText
from optiviz.scenario.library import lesson_names, lesson_path
from optiviz.scenario.overrides import Overrides
from optiviz.scenario.raw import Raw
from optiviz.scenario.scenario import Scenario
from optiviz.scenario.toml_advice import with_advice

# Lets a file that was saved without its data be checked, before the data that is given takes its place.
_STAND_IN_DATA = "moons"


def load(source: str | Path | None = None, overrides: Overrides | None = None) -> Scenario:
    overrides = overrides or Overrides()
    if source is not None:
        scenario = overrides.on(_read(source, is_data_given=overrides.data is not None))
    elif (overrides.formula, overrides.surface, overrides.data) == (None, None, None):
        raise InputError("name a scenario (see: optiviz list), or give --formula, --surface or --data")
    else:
        raw: Raw = {}
        overrides.apply(raw)
        scenario = Scenario(raw)
    if scenario.table.data:
        check_data_file(scenario.table.data)
    return scenario


def _read(source: str | Path, is_data_given: bool) -> Scenario:
    name = str(source).lower()
    if name in lesson_names():
        text = lesson_path(name).read_text(encoding="utf-8")
        return Scenario(tomllib.loads(text), name, file_text=FileText(text, is_lesson=True))
    if is_word_but_no_file(str(source)):
        raise InputError(unknown("scenario", str(source), lesson_names()))
    return _read_file(Path(source).expanduser(), is_data_given)


def _read_file(path: Path, is_data_given: bool) -> Scenario:
    if is_recording(path):
        raise InputError(f"{path} is a recording, which can be played and exported but not run again")
    if path.suffix == ".py":
        raise InputError(f"{path} is a script, not a scenario; to see it train, use: optiviz watch {path}")
    content = read_bytes(path, "bytes in a scenario file")
    text = decoded(content, path)
    raw = parse_toml(text, str(path))
    data = raw.get("data")
    if isinstance(data, dict):
        if isinstance(data.get("file"), str):
            data["file"] = str(path.parent / data["file"])
        if is_data_given and not data.keys() & {"name", "file"}:
            data["name"] = _STAND_IN_DATA
    return Scenario(raw, path.stem, path, FileText(text, content))


def parse_toml(text: str, file_name: str) -> Raw:
    try:
        return _with_lower_case_keys(tomllib.loads(text), file_name)
    except RecursionError:
        raise InputError(f"{file_name} is nested too deeply") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{file_name}: {with_advice(str(error), text)}") from None


def _with_lower_case_keys(value: Any, file_name: str) -> Any:
    if isinstance(value, list):
        return [_with_lower_case_keys(item, file_name) for item in value]
    if not isinstance(value, dict):
        return value
    lowered = [key.lower() for key in value]
    if len(set(lowered)) < len(lowered):
        repeated = max(lowered, key=lowered.count)
        raise InputError(f"{file_name}: '{repeated}' is given twice, in different letter case")
    return {key.lower(): _with_lower_case_keys(item, file_name) for key, item in value.items()}
