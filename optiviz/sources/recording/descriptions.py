"""The names, settings and descriptions of recorded runs."""

import re
import shlex
import time
from pathlib import PurePath

from optiviz.sources.recording.events import Command, Group, Process, RunBegins
from optiviz.sources.recording.words import script_among
from optiviz.text import counted, exact

_OPTION = re.compile(r"--?([A-Za-z][\w.-]*)")
_ASSIGNMENT = re.compile(r"-{0,2}([A-Za-z][\w.-]*)=(.*)")
_MOST_GROUPS_DESCRIBED = 20


def script_name(command: Command | None) -> str:
    return PurePath(script_among(command.words if command else [])).name


def options_of(command: Command | None) -> dict[str, object]:
    """From `--name value`, `--name=value`, `name=value` and `--name`."""
    words = command.words if command else []
    options: dict[str, object] = {}
    for word, following in zip(words, [*words[1:], ""]):
        if assignment := _ASSIGNMENT.fullmatch(word):
            options[assignment[1]] = assignment[2]
        elif option := _OPTION.fullmatch(word):
            is_switch = not following or _OPTION.match(following) or following.endswith(".py")
            options[option[1]] = True if is_switch else following
    return options


def _own_settings(group: Group) -> dict[str, object]:
    """A scheduler has changed the rate by the first update, and keeps the one that the script chose."""
    settings: dict[str, object] = dict(group.settings)
    if "initial_lr" in settings:
        settings["lr"] = settings.pop("initial_lr")
    if "max_lr" in settings:  # one cycle's
        settings["lr"] = settings.pop("max_lr")
        settings.pop("min_lr", None)
    return settings


def settings_of(run: RunBegins, command: Command | None) -> dict[str, object]:
    own = _own_settings(run.groups[0]) if run.groups else {}
    return own | {name: value for name, value in options_of(command).items() if name not in own}


def describe_command(command: Command | None, process: Process | None) -> list[str]:
    if command is None:
        return []
    started = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(command.started))
    where = f", as process {process.pid} on {process.host}" if process else ""
    return [f"{shlex.join(command.words)}\nin {command.folder}\nstarted {started}{where}"]


def describe_groups(run: RunBegins) -> list[str]:
    paragraphs = []
    for index, group in enumerate(run.groups[:_MOST_GROUPS_DESCRIBED]):
        settings = " ".join(f"{name}={exact(value)}" for name, value in _own_settings(group).items())
        paragraphs.append(f"{run.optimizer}, group {index}, {counted(group.tensors, 'tensor')}: {settings}")
    return paragraphs
