"""Writes a scenario as a file that replays exactly, and keeps whatever its author wrote around the values."""

import json
import os
import re
import shlex
from functools import partial
from pathlib import Path
from typing import Any

from optiviz.errors import InputError
from optiviz.files import decoded, write_atomically
from optiviz.limits import check_limit
from optiviz.scenario.code import Attached, Code
from optiviz.scenario.file_text import FileText
from optiviz.scenario.loading import parse_toml
from optiviz.scenario.raw import Raw, TypedTable, table_in
from optiviz.scenario.run_text import format_run
from optiviz.scenario.saving.toml_document import Document
from optiviz.scenario.saving.toml_excerpts import say_the_same, text_at, with_text_at
from optiviz.scenario.saving.toml_pieces import Place, comments_in
from optiviz.scenario.saving.toml_spelling import same
from optiviz.scenario.scenario import DEFAULT_RUNS, Scenario
from optiviz.scenario.tables import COLUMN_KEYS, FORMAT
from optiviz.text import one_line

_RESTORING = "# Python is never stored in a scenario file. To restore it: "
_SURROGATES = re.compile("[\ud800-\udfff]")  # what Python makes of bytes in arguments that are not UTF-8


def _fits_a_file(value: Any) -> bool:
    if isinstance(value, dict):
        return all(isinstance(key, str) and _fits_a_file(item) for key, item in value.items())
    if isinstance(value, list | tuple):
        return all(map(_fits_a_file, value))
    return isinstance(value, str | int | float)


def _plain(value: Any) -> Any:
    """A copy without None or surrogates, which TOML does not have. Screens, too, show a surrogate as a space."""
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items() if item is not None}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return _SURROGATES.sub(" ", value) if isinstance(value, str) else value


def _data_file_from(folder: Path, file: str, as_written: str | None) -> str:
    target = Path(file).resolve()
    if as_written is not None and (folder / as_written).resolve() == target:
        return as_written
    folder = folder.resolve()
    if target.anchor != folder.anchor:  # no relative path leads to another drive
        return target.as_posix()
    return Path(os.path.relpath(target, folder)).as_posix()


def _data_table(scenario: Scenario, path: Path, written: Raw) -> Raw:
    data = dict(scenario.raw["data"])
    if "file" in data:
        data["file"] = _data_file_from(path.parent, data["file"], table_in(written, "data").get("file"))
    return data


def why_data_is_left_out(scenario: Scenario, path: Path) -> str:
    """Or "" if a file at this path can say where the data is."""
    if not scenario.is_network:
        return ""
    data = _data_table(scenario, path, {})
    if "arrays" in data:
        return "the data is held in memory; save it as CSV and give that file, to save the scenario"
    if _SURROGATES.search(json.dumps(data, ensure_ascii=False)):
        return "the name of the data file or of a column is not valid Unicode; rename it, to save the scenario"
    return ""


def _content(scenario: Scenario, path: Path) -> Raw:
    """What the file is to hold. A key that is set to None here is left out."""
    file_text = scenario.file_text
    written = parse_toml(file_text.text, scenario.name)
    is_users_file = bool(file_text.text) and not file_text.is_lesson
    content: Raw = dict(scenario.raw) if is_users_file else {"format": FORMAT} | scenario.raw
    content.pop("order", None)
    if is_users_file:  # edits drop these, but their author did not
        content = {key: written[key] for key in ("title", "order") if key in written} | content
    if content.get("seeds") == 1 and "seeds" not in written:
        del content["seeds"]
    if scenario.is_network:
        content["data"] = _data_table(scenario, path, written)
    if why_data_is_left_out(scenario, path):
        content["data"] |= dict.fromkeys(("arrays", "file", *COLUMN_KEYS))
    if "network" in content:
        content["network"] = content["network"] | {"model": None}
    content["run"] = [run for run in content["run"] if _fits_a_file(run)] or None
    if is_users_file and not written.get("run") and content["run"] == DEFAULT_RUNS:
        content["run"] = written.get("run")
    return _plain(content)


def restoring_advice(scenario: Scenario, path: Path) -> str:
    """How to restore what the file cannot hold, or "" if it holds everything."""
    if in_memory := [str(part) for part in scenario.python if isinstance(part, Attached)]:
        return f"pass {', '.join(in_memory)} to optiviz.build({str(path)!r}, ...) again"
    model = scenario.table.network.model
    runs = scenario.raw["run"]
    options = ["--model", str(model)] if isinstance(model, Code) else []
    if not _fits_a_file(runs):
        for run in runs:
            options += ["--opt", format_run(run)]
    if why_data_is_left_out(scenario, path):
        options += ["--data", "FILE", "--target", "COLUMN"]
    return shlex.join(["optiviz", "play", str(path), *options]) if options else ""


def _stays_as_comment(file_text: FileText, place: Place, text: str) -> bool:
    """What the author commented on stays, and so do settings of theirs that a new problem or engine displaced."""
    match place:
        case ("run", index) if index in file_text.deleted_runs:
            return False
        case (("run" | "rule"), *_):
            return bool(comments_in(text))
        case _:
            return bool(comments_in(text)) or not file_text.is_lesson


def _with_rules_as_typed(text: str, rules: Raw) -> str:
    for name, table in rules.items():
        if isinstance(table, TypedTable):
            text = with_text_at(text, ("rule", name), table.text)
    return text


def _with_advice(text: str, advice: str) -> str:
    """In place of the advice from an earlier save, or else at the top."""
    line = f"{_RESTORING}{one_line(advice)}\n"
    earlier = next((comment for comment in comments_in(text) if comment.startswith(_RESTORING)), None)
    return text.replace(f"{earlier}\n", line, 1) if earlier else line + text


def scenario_text(scenario: Scenario, path: Path) -> str:
    """The text of a file at this path. Data that it cannot point to is left out."""
    file_text = scenario.file_text
    origins = [origin for origin, run in zip(file_text.run_origins, scenario.raw["run"]) if _fits_a_file(run)]
    document = Document(file_text.text, {("run",): origins}, partial(_stays_as_comment, file_text))
    text = document.changed_to(_content(scenario, path))
    text = _with_rules_as_typed(text, table_in(scenario.raw, "rule"))
    advice = restoring_advice(scenario, path)
    return _with_advice(text, advice) if advice else text


def rule_text(scenario: Scenario, name: str) -> str:
    """One of the scenario's own rules, as its author wrote it."""
    table = scenario.raw["rule"][name]
    if isinstance(table, TypedTable):
        return table.text
    as_written = text_at(scenario.file_text.text, ("rule", name))
    afresh = to_toml({"rule": {name: table}})
    return as_written if say_the_same(as_written, afresh) else afresh


def to_toml(raw: Raw) -> str:
    return Document("").changed_to(_plain(raw))


def scenario_bytes(scenario: Scenario, path: Path) -> bytes:
    """The content of a file at this path, once it has been read back and found to be the scenario."""
    content = scenario.file_text.as_bytes(scenario_text(scenario, path))
    check_limit("bytes in a scenario file", len(content))
    read_back = parse_toml(decoded(content, path), f"what was to be saved as {path}")
    if not same(read_back, _content(scenario, path)):
        raise InputError(f"{path} was not written, since it would not have opened as this scenario")
    return content


def save(scenario: Scenario, path: Path, may_leave_data_out: bool = False) -> str:
    """Returns "" if the file holds everything, or else how to restore what it cannot hold."""
    reason = why_data_is_left_out(scenario, path)
    if reason and not may_leave_data_out:
        raise InputError(reason)
    write_atomically(path, scenario_bytes(scenario, path))
    return restoring_advice(scenario, path)
