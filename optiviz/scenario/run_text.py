"""A run as one line of text, such as: adam lr=0.1 schedule=cosine @50 lr=0.01"""

import re
from typing import Any

from optiviz.errors import InputError, naming
from optiviz.formula.typed import read_number
from optiviz.scenario.code import Code
from optiviz.text import exact

_QUOTED = r""""(?:[^"]|"")*"|'[^']*'"""
_OPTIMIZER = re.compile(rf"\s*({_QUOTED}|[^=]*?\.py:[\w.]+|[^\s,]+)")
_SETTING = re.compile(
    rf"[\s,;]*(?:@(?P<at>[0-9]+)|(?P<key>[\w.-]+)\s*=\s*(?P<value>{_QUOTED}|[(\[].*?[)\]](?!\S*[^\s,;])|\S+))"
)
_WORDS = {"true": True, "false": False, "none": None}


def _unquoted(text: str) -> str:
    if text[0] not in "\"'" or len(text) < 2 or text[-1] != text[0]:
        return text
    return text[1:-1].replace('""', '"')


def _quoted(text: str) -> str:
    return text if re.fullmatch(r"[A-Za-z_./][\w./:-]*", text) else '"' + text.replace('"', '""') + '"'


def read_value(text: str) -> Any:
    if (inside := _unquoted(text)) != text:
        return inside
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    if text[0] in "([" and text[-1] in ")]":
        return [read_value(part.strip()) for part in text[1:-1].split(",") if part.strip()]
    return text if re.fullmatch(r"(?!nan$|inf$)[A-Za-z_]\w*", text) else read_number(text)


def read_optimizer(text: str) -> str | Code:
    return Code.parse(text) if ":" in text else text


def set_value(stage: dict[str, Any], key: str, value: Any) -> None:
    """Sets one key of a run's or a change's table. The schedule's keys are schedule and schedule.KEY."""
    if key.partition(".")[0] != "schedule":
        stage[key] = value
        return
    held = stage.get("schedule", {})
    stage["schedule"] = ({"kind": held} if isinstance(held, str) else held) | {key.partition(".")[2] or "kind": value}


def parse_run(text: str) -> dict[str, Any]:
    """The [[run]] table that the text stands for."""
    head = _OPTIMIZER.match(text)
    if head is None or ("=" in head[1] and head[1] == _unquoted(head[1])):
        raise InputError(f"'{text}' must begin with an optimizer, as in: adam lr=0.1")
    optimizer = read_optimizer(_unquoted(head[1]))
    run: dict[str, Any] = {"optimizer": optimizer}
    stage, position, seen = run, head.end(), set[str]()
    while rest := text[position:].strip(" ,;\t\n"):
        match = _SETTING.match(text, position)
        if match is None:
            raise InputError(f"in '{text}': '{rest}' must have the form name=value")
        position = match.end()
        if match["at"]:
            stage, seen = {"at": int(match["at"])}, set()
            run.setdefault("change", []).append(stage)
            continue
        key = match["key"].replace("-", "_")
        key = key if isinstance(optimizer, Code) else key.lower()
        if key in seen or key == "optimizer":
            raise InputError(f"in '{text}': {key} is given twice")
        seen.add(key)
        with naming(f"in '{text}': {key}"):
            value = match["value"].rstrip(",;") or match["value"]
            is_word = key in ("name", "schedule")
            set_value(stage, key, _unquoted(value) if is_word else read_value(value))

    return run


def format_run(run: dict[str, Any]) -> str:
    """The text that `parse_run` turns back into this table."""

    def settings(stage: dict[str, Any]) -> list[str]:
        flat = {key: value for key, value in stage.items() if key not in ("optimizer", "change", "at", "schedule")}
        schedule = stage.get("schedule", {})
        for key, value in ({"kind": schedule} if isinstance(schedule, str) else schedule).items():
            flat["schedule" if key == "kind" else f"schedule.{key}"] = value
        return [f"{key}={_quoted(value) if isinstance(value, str) else exact(value)}" for key, value in flat.items()]

    words = [_quoted(str(run["optimizer"])), *settings(run)]
    for change in run.get("change", []):
        words += [f"@{change['at']}", *settings(change)]
    return " ".join(words)
