"""A run as one line of text, such as: adam lr=0.1 schedule=cosine @50 lr=0.01"""

import re
from collections.abc import Iterator
from typing import Any

from optiviz.errors import InputError, naming
from optiviz.formula.typed import read_number
from optiviz.scenario.code import Code
from optiviz.scenario.raw import Raw
from optiviz.scenario.tables import schedule_table
from optiviz.text import exact

_QUOTED = r""""(?:[^"]|"")*"|'[^']*'"""
_OPTIMIZER = re.compile(rf"\s*(?P<optimizer>{_QUOTED}|[^=]*?\.py:[\w.]+|[^\s,]+)")
_SETTING = re.compile(
    rf"[\s,;]*(?:@(?P<at>[0-9]+)|(?P<key>[\w.-]+)\s*=\s*(?P<value>{_QUOTED}|[(\[].*?[)\]](?!\S*[^\s,;])|\S+))"
)
_WORDS = {"true": True, "false": False, "none": None}


def _unquoted(text: str) -> str:
    is_quoted = len(text) > 1 and text[0] in "\"'" and text[-1] == text[0]
    return text[1:-1].replace('""', '"') if is_quoted else text


def _quoted(text: str) -> str:
    if re.fullmatch(r"[A-Za-z_./][\w./:-]*", text):
        return text
    return '"' + text.replace('"', '""') + '"'


def _read_value(text: str) -> Any:
    unquoted = _unquoted(text)
    if unquoted != text:
        return unquoted
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    if text[0] in "([" and text[-1] in ")]":
        items = [part.strip() for part in text[1:-1].split(",")]
        return [_read_value(item) for item in items if item]
    is_word = re.fullmatch(r"[A-Za-z_]\w*", text) and text not in ("nan", "inf")
    return text if is_word else read_number(text)


def read_optimizer(text: str) -> str | Code:
    return Code.parse(text) if ":" in text else text


def set_value(stage: Raw, key: str, value: Any) -> None:
    """Sets one key of a run's or a change's table. The schedule's keys are schedule and schedule.KEY."""
    table, _, inner_key = key.partition(".")
    if table == "schedule":
        stage["schedule"] = schedule_table(stage.get("schedule", {})) | {inner_key or "kind": value}
    else:
        stage[key] = value


def _settings_in(text: str, position: int) -> Iterator[re.Match[str]]:
    """Each name=value and each @step, from the position on."""
    while rest := text[position:].strip(" ,;\t\n"):
        match = _SETTING.match(text, position)
        if match is None:
            raise InputError(f"in '{text}': '{rest}' must have the form name=value")
        yield match
        position = match.end()


def _setting_value(key: str, written: str) -> Any:
    value = written.rstrip(",;") or written
    return _unquoted(value) if key in ("name", "schedule") else _read_value(value)


def parse_run(text: str) -> Raw:
    """The [[run]] table that the text stands for."""
    head = _OPTIMIZER.match(text)
    if head is None or _is_a_setting(head["optimizer"]):
        raise InputError(f"'{text}' must begin with an optimizer, as in: adam lr=0.1")
    optimizer = read_optimizer(_unquoted(head["optimizer"]))
    run: Raw = {"optimizer": optimizer}
    stage = run
    seen: set[str] = set()
    for setting in _settings_in(text, head.end()):
        if setting["at"]:
            stage = {"at": int(setting["at"])}
            seen.clear()
            run.setdefault("change", []).append(stage)
            continue
        key = setting["key"].replace("-", "_")
        if not isinstance(optimizer, Code):  # a class's own arguments may have capitals
            key = key.lower()
        if key in seen or key == "optimizer":
            raise InputError(f"in '{text}': {key} is given twice")
        seen.add(key)
        with naming(f"in '{text}': {key}"):
            set_value(stage, key, _setting_value(key, setting["value"]))
    return run


def _is_a_setting(word: str) -> bool:
    return "=" in word and word == _unquoted(word)


def _spelled(value: Any) -> str:
    return _quoted(value) if isinstance(value, str) else exact(value)


def _setting_words(stage: Raw) -> list[str]:
    flat = {key: value for key, value in stage.items() if key not in ("optimizer", "change", "at", "schedule")}
    for key, value in schedule_table(stage.get("schedule", {})).items():
        flat["schedule" if key == "kind" else f"schedule.{key}"] = value
    return [f"{key}={_spelled(value)}" for key, value in flat.items()]


def format_run(run: Raw) -> str:
    """The text that `parse_run` turns back into this table."""
    words = [_quoted(str(run["optimizer"])), *_setting_words(run)]
    for change in run.get("change", []):
        words += [f"@{change['at']}", *_setting_words(change)]
    return " ".join(words)
