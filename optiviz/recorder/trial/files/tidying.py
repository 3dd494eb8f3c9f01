"""After a trial, moves to its folder the files that it made, so that no other run resumes from them."""

from __future__ import annotations

import os
import shutil
from contextlib import suppress

from .journal import DIVERTED, MADE, Journal, stamp_of
from .kinds import is_a_checkpoint


def _remove_if_empty(folder: str) -> None:
    with suppress(OSError):
        os.rmdir(folder)


def _is_preparation(path: str, journal: Journal) -> bool:
    """Such as a downloaded data set: it was there before the first update, and has not been written since."""
    return not journal.has_trained or journal.prepared.get(path) == stamp_of(path)


def _move(path: str, place: str) -> None:
    os.makedirs(os.path.dirname(place), exist_ok=True)
    shutil.move(path, place)


def tidy(folder: str, home: str) -> None:
    """A folder that it made for its results goes with them, or a real run might resume from its empty shell."""
    journal = Journal(folder, home)
    journal.catch_up()
    made = set(filter(os.path.lexists, journal.paths_that_are(MADE)))
    files = {path for path in made if os.path.islink(path) or not os.path.isdir(path)}
    results = {path for path in files if is_a_checkpoint(path) or not _is_preparation(path, journal)}
    shells = set(map(os.path.dirname, results | journal.paths_that_are(DIVERTED))) & made
    for path in files:
        with suppress(FileNotFoundError):  # a process that outlives the script has removed it
            if path in results or os.path.dirname(path) in shells:
                _move(path, journal.place_of(path))
    for inner in sorted(made - files, reverse=True):
        _remove_if_empty(inner)
    with suppress(FileNotFoundError):
        os.remove(journal.path)
    for inner, _, _ in os.walk(folder, topdown=False):
        _remove_if_empty(inner)
