"""After a trial, moves to its folder the checkpoints that could not be known as such when they were opened."""

from __future__ import annotations

import os
import shutil
from contextlib import suppress

from .journal import DIVERTED, MADE, Journal
from .kinds import holds_a_checkpoint, is_named_as_a_checkpoint


def _remove_if_empty(folder: str) -> None:
    with suppress(OSError):
        os.rmdir(folder)


def tidy(folder: str, home: str) -> None:
    """A folder that it made for checkpoints goes with them, or a real run might resume from its empty shell."""
    journal = Journal(folder, home)
    journal.catch_up()
    made = {path for path, state in journal.states.items() if state == MADE and os.path.lexists(path)}
    strays = {path for path in made if is_named_as_a_checkpoint(path) or holds_a_checkpoint(path)}
    diverted = {path for path, state in journal.states.items() if state == DIVERTED}
    shells = {os.path.dirname(path) for path in strays | diverted} & made
    for path in made:
        is_a_file = os.path.islink(path) or not os.path.isdir(path)
        if is_a_file and (path in strays or os.path.dirname(path) in shells):
            os.makedirs(os.path.dirname(journal.place_of(path)), exist_ok=True)
            shutil.move(path, journal.place_of(path))
    for shell in sorted(shells, reverse=True):
        while shell in made:
            _remove_if_empty(shell)
            shell = os.path.dirname(shell)
    with suppress(FileNotFoundError):
        os.remove(journal.path)
    for inner, _, _ in os.walk(folder, topdown=False):
        _remove_if_empty(inner)
