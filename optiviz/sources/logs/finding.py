"""Finds the logs at a path."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from optiviz.errors import InputError
from optiviz.files import check_readable
from optiviz.limits import LIMITS
from optiviz.sources.logs.kinds import Kind, kind_by_standard_name, kind_of
from optiviz.sources.logs.tail import BYTES_LIMIT

_MOST_ENTRIES_SEARCHED = 500_000
_CHECKPOINT = re.compile(r"checkpoint-\d+")


class Location(NamedTuple):
    """The files of one kind in one folder make one log."""

    folder: Path
    kind: Kind


def _in_natural_order(path: Path) -> list[str | int]:
    """version_2 comes before version_10."""
    return [int(part) if part.isdecimal() else part for part in re.split(r"(\d+)", str(path))]


def _log_files_under(root: Path) -> Iterator[tuple[Path, Kind]]:
    waiting = [os.fspath(root)]
    visited = set()  # links may lead in a circle
    entries_seen = 0
    while waiting:
        folder = waiting.pop()
        with suppress(OSError), os.scandir(folder) as entries:  # folders come and go during training
            status = Path(folder).stat()
            if (status.st_dev, status.st_ino) in visited:
                continue
            visited.add((status.st_dev, status.st_ino))
            for entry in entries:
                entries_seen += 1
                if entries_seen > _MOST_ENTRIES_SEARCHED:
                    raise InputError(f"{root} has over {_MOST_ENTRIES_SEARCHED:,} files; name a folder nearer the logs")
                if entry.name.startswith("."):
                    continue
                if entry.is_dir():
                    waiting.append(entry.path)
                elif (kind := kind_by_standard_name(entry.name)) and entry.is_file():
                    yield Path(entry.path), kind


def logs_in_folder(root: Path) -> dict[Location, list[Path]]:
    """Each log's files are in the order of their names, which is the order they were begun in."""
    logs = defaultdict(list)
    for path, kind in sorted(_log_files_under(root), key=lambda found: _in_natural_order(found[0])):
        folder = path.parent
        if kind is Kind.TRAINER_STATE and folder != root and _CHECKPOINT.fullmatch(folder.name):
            folder = folder.parent
        logs[Location(folder, kind)].append(path)
    if len(logs) > LIMITS["runs"]:
        raise InputError(
            f"too many runs: {root} holds {len(logs):,} logs, past the limit of {LIMITS['runs']}; "
            "name one of its folders, or a folder of links to some"
        )
    return dict(sorted(logs.items(), key=lambda log: _in_natural_order(log[0].folder)))


def log_in_file(path: Path) -> dict[Location, list[Path]]:
    check_readable(path, BYTES_LIMIT)
    kind = kind_of(path)
    if kind is None:
        raise InputError(f"{path} is not named like a log: a TensorBoard events file, a .csv, a .tsv or a .json")
    return {Location(path.parent, kind): [path]}
