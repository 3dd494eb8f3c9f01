"""What a trial has done to each path. All its processes append to one file, and read each other's lines."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable
from contextlib import suppress
from os import open as open_descriptor  # these are bound before they are diverted
from os import stat

MADE = "made"  # it is where the script put it, and was not there before
DIVERTED = "diverted"  # it is in the trial's folder
HIDDEN = "hidden"  # a real run's, which the script believes it has deleted
REMADE = "remade"  # a hidden folder that it believes it has made anew
CACHED = "cached"  # it was made in a cache, where it stays
UNTOUCHED = "untouched"
_TRAINING = "training"  # of the trial's own folder, from the first update on

NAME = ".optiviz-journal"
_ELSEWHERE = "_elsewhere"  # for paths outside the folder that the command starts in
_BINARY = getattr(os, "O_BINARY", 0)


def is_within(path: str, folder: str) -> bool:
    return (path + os.sep).startswith(folder.rstrip(os.sep) + os.sep)


def stamp_of(path: str) -> str:
    """Changes when the file is written."""
    status = os.lstat(path)
    return f"{status.st_size} {status.st_mtime_ns}"


class Journal:
    def __init__(self, folder: str, home: str) -> None:
        self.folder = folder
        self.path = os.path.join(folder, NAME)
        self.states: dict[str, str] = {}
        self.names: set[str] = set()  # the last parts of those paths
        self.meant: dict[str, str] = {}  # the script's path for each in the trial's folder
        self.prepared: dict[str, str] = {}  # the stamps of files that were made before training, as that began
        self._home = home
        self._length = 0

    @property
    def has_trained(self) -> bool:
        return self.states.get(self.folder) == _TRAINING

    def paths_that_are(self, state: str) -> set[str]:
        return {path for path, its_state in list(self.states.items()) if its_state == state}

    def place_of(self, path: str) -> str:
        if is_within(path, self._home):
            return os.path.join(self.folder, os.path.relpath(path, self._home))
        return os.path.join(self.folder, _ELSEWHERE, os.path.splitdrive(path)[1].lstrip(os.sep))

    def catch_up(self) -> None:
        """A process that outlives the trial finds no journal, and keeps what it knew."""
        length = self._length
        try:
            if stat(self.path).st_size == length:
                return
            with os.fdopen(open_descriptor(self.path, os.O_RDONLY | _BINARY), "rb") as file:
                file.seek(length)
                lines = [line for line in file if line.endswith(b"\n")]
        except FileNotFoundError:
            return
        for line in lines:
            self._take(*json.loads(line))
        self._length = length + sum(map(len, lines))

    def _take(self, path: str, state: str, stamp: str = "") -> None:
        self.states[path] = state
        if stamp:
            self.prepared[path] = stamp
        else:
            self.prepared.pop(path, None)
        self.names.add(os.path.basename(path))
        if state == DIVERTED:
            self.meant[self.place_of(path)] = path

    def _append(self, *fields: str) -> None:
        with os.fdopen(open_descriptor(self.path, os.O_WRONLY | os.O_APPEND | os.O_CREAT | _BINARY), "ab") as file:
            file.write(json.dumps(fields).encode() + b"\n")
        self._take(*fields)

    def note(self, path: str, state: str) -> None:
        if self.states.get(path) != state or path in self.prepared:
            self._append(path, state)

    def note_training(self, prepared: Iterable[str]) -> None:
        self._append(self.folder, _TRAINING)
        for path in prepared:
            with suppress(OSError):  # it has been deleted
                self._append(path, MADE, stamp_of(path))
