"""Decides whether a file may be written. The command line, Python and the TUI all ask here, before any work."""

import inspect
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from optiviz.errors import InputError
from optiviz.files import holds_something, read_start
from optiviz.scenario.code import Attached, Code
from optiviz.scenario.saving.save import scenario_bytes
from optiviz.scenario.scenario import Scenario

PICTURES = (".gif", ".png", ".svg")
_BYTES_OF_HEADER = 65_536  # a history has a few columns for each layer


def _files_of(part: Code | Attached) -> Iterator[Path]:
    if isinstance(part, Attached):
        for candidate in (part.value, type(part.value)):
            with suppress(TypeError, OSError):  # it has no file
                yield Path(inspect.getfile(candidate))
    elif part.place.endswith(".py"):
        yield Path(part.place)
    else:
        for folder in ("", *sys.path):
            module = Path(folder, *part.place.split("."))
            yield module.with_suffix(".py")
            yield module / "__init__.py"


def _inputs(scenario: Scenario, ending: str) -> Iterator[Path]:
    if scenario.path and ending != ".toml":  # a scenario may be saved over its own file
        yield scenario.path
    if scenario.table.data and scenario.table.data.file:
        yield Path(scenario.table.data.file)
    for part in scenario.python:
        yield from _files_of(part)


def _is_same_file(one: Path | None, other: Path) -> bool:
    return one is not None and one.is_file() and one.samefile(other)


def _is_a_history(path: Path) -> bool:
    """Other programs' logs also begin with run and step, but a history has these columns and quotes each run's name."""
    header, _, _ = read_start(path, _BYTES_OF_HEADER).partition(b"\n")
    begins_as_one = header.startswith((b"run,step,", b"run,seed,step,"))
    has_its_figures = {b"loss", b"rate"}.issubset(header.split(b","))
    if not (begins_as_one and has_its_figures):
        return False
    with path.open("rb") as file:  # any other line is a person's addition
        return all(row.startswith(b'"') for row in islice(file, 1, None))


def _loses_nothing(scenario: Scenario, path: Path, ending: str) -> bool:
    if ending in PICTURES:
        return path.resolve().suffix.lower() in PICTURES
    if ending == ".csv":
        return _is_a_history(path)
    if ending == ".toml" and _is_same_file(scenario.path, path):
        content = scenario_bytes(scenario, path)
        return read_start(path, len(content) + 1) == content
    return False


def check_destination(
    scenario: Scenario, path: Path, ending: str, overwrite: bool, option: str = "overwrite=True"
) -> None:
    """`ending` is the format to be written, and `option` the caller's way of allowing a file to be replaced."""
    try:
        if not path.parent.is_dir():
            raise InputError(f"cannot write {path}: there is no folder {path.parent}")
        if path.is_dir():
            raise InputError(f"cannot write {path}: it is a folder")
        if not path.is_file():
            return
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
    if any(_is_same_file(source, path) for source in _inputs(scenario, ending)):
        raise InputError(f"{path} is an input of this experiment; choose another name")
    if not os.access(path, os.W_OK):
        raise InputError(f"cannot write {path}: it is read-only")
    if holds_something(path) and not overwrite and not _loses_nothing(scenario, path, ending):
        raise InputError(f"{path} exists, and was left as it is; choose another name, or give {option} to replace it")
