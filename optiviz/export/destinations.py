"""Decides whether a file may be written. The command line, Python and the TUI all ask here, before any work."""

import inspect
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from optiviz.files import check_replaceable, is_same_file, read_start
from optiviz.scenario.code import Attached, Code
from optiviz.scenario.saving.save import scenario_bytes
from optiviz.scenario.scenario import Scenario

Subject = Scenario | Sequence[Path]  # what is exported: a scenario, or recordings and logs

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


def _logs_near(logs: Sequence[Path], path: Path) -> Iterator[Path]:
    """A folder of logs counts with any table in it that optiviz did not write."""
    yield from logs
    is_inside = any(path.resolve().is_relative_to(log.resolve()) for log in logs)
    if is_inside and path.suffix.lower() == ".csv" and not _is_a_history(path):
        yield path


def _is_a_history(path: Path) -> bool:
    """Other programs' logs also begin with run and step, but a history has these columns and quotes each run's name."""
    header, _, _ = read_start(path, _BYTES_OF_HEADER).partition(b"\n")
    begins_as_one = header.startswith((b"run,step,", b"run,seed,step,"))
    has_its_figures = {b"loss", b"rate"}.issubset(header.split(b","))
    if not (begins_as_one and has_its_figures):
        return False
    with path.open("rb") as file:  # any other line is a person's addition
        return all(row.startswith(b'"') for row in islice(file, 1, None))


def _loses_nothing(subject: Subject, path: Path, ending: str) -> bool:
    if ending in PICTURES:
        return path.resolve().suffix.lower() in PICTURES
    if ending == ".csv":
        return _is_a_history(path)
    if ending == ".toml" and isinstance(subject, Scenario) and is_same_file(subject.path, path):
        content = scenario_bytes(subject, path)
        return read_start(path, len(content) + 1) == content
    return False


def check_destination(
    subject: Subject, path: Path, ending: str, overwrite: bool, option: str = "overwrite=True"
) -> None:
    """`ending` is the format to be written, and `option` the caller's way of allowing a file to be replaced."""
    inputs = _inputs(subject, ending) if isinstance(subject, Scenario) else _logs_near(subject, path)
    check_replaceable(path, inputs, lambda: overwrite or _loses_nothing(subject, path, ending), option)
