"""What a trial has done to each path. All its processes append to one file, and read each other's lines."""

from __future__ import annotations

import json
import os
from os import open as open_descriptor  # these are bound before they are diverted
from os import stat

MADE = "made"  # it is where the script put it, and was not there before
DIVERTED = "diverted"  # it is in the trial's folder
HIDDEN = "hidden"  # a real run's, which the script believes it has deleted
REMADE = "remade"  # a hidden folder that it believes it has made anew
UNTOUCHED = "untouched"

NAME = ".optiviz-journal"
_ELSEWHERE = "_elsewhere"  # for paths outside the folder that the command starts in
_BINARY = getattr(os, "O_BINARY", 0)


def is_within(path: str, folder: str) -> bool:
    return (path + os.sep).startswith(folder.rstrip(os.sep) + os.sep)


class Journal:
    def __init__(self, folder: str, home: str) -> None:
        self.folder = folder
        self.path = os.path.join(folder, NAME)
        self.states: dict[str, str] = {}
        self.names: set[str] = set()  # the last parts of those paths
        self.meant: dict[str, str] = {}  # the script's path for each in the trial's folder
        self._home = home
        self._length = 0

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

    def _take(self, path: str, state: str) -> None:
        self.states[path] = state
        self.names.add(os.path.basename(path))
        if state == DIVERTED:
            self.meant[self.place_of(path)] = path

    def note(self, path: str, state: str) -> None:
        if self.states.get(path) != state:
            with os.fdopen(open_descriptor(self.path, os.O_WRONLY | os.O_APPEND | os.O_CREAT | _BINARY), "ab") as file:
                file.write(json.dumps([path, state]).encode() + b"\n")
            self._take(path, state)
