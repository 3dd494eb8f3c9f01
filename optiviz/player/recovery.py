"""Keeps a copy of unsaved work on disk, so that no way of ending loses it."""

import os
import re
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from pprint import pformat
from typing import NamedTuple

from optiviz.errors import InputError
from optiviz.files import own_folder, write_atomically
from optiviz.scenario.saving.save import scenario_text
from optiviz.scenario.saving.toml_spelling import as_comment
from optiviz.scenario.scenario import Scenario

_LISTED = 3
_LONGEST_NAME = 40
_in_use: set[Path] = set()  # by this process, so not to be offered as recovered


class UnsavedWork(NamedTuple):
    scenario: Scenario
    draft: str  # typed into a dialog, and not applied


def _folder() -> Path:
    return own_folder() / "recovered"


def _new_file(name: str) -> Path:
    """Never one that another window has."""
    short_name = re.sub(r"[^\w-]", "_", name)[:_LONGEST_NAME]
    prefix = f"{time.strftime('%Y-%m-%d-%H%M%S')}-{short_name}-"
    try:
        _folder().mkdir(parents=True, exist_ok=True)
        handle, path = tempfile.mkstemp(".toml", prefix, _folder())
    except OSError:  # a read-only home, as in many containers
        handle, path = tempfile.mkstemp(".toml", f"optiviz-{prefix}")
    os.close(handle)
    return Path(path)


def _text_of(work: UnsavedWork, path: Path) -> str:
    try:
        text = scenario_text(work.scenario, path)
    except Exception:  # the crash may have come from saving
        text = as_comment(f"These edits could not be written as TOML:\n{pformat(work.scenario.raw)}")
    return f"{text}\n\n# Typed, and not yet applied:\n{as_comment(work.draft)}" if work.draft else text


class RecoveryFile:
    """One window's copy. It exists only while there is unsaved work."""

    def __init__(self) -> None:
        self.report = ""  # where the work is, or why it is nowhere
        self._path: Path | None = None
        self._held: UnsavedWork | None = None

    def hold(self, work: UnsavedWork | None) -> None:
        if work == self._held:
            return
        if work is None or (self._held and self._held.scenario.name != work.scenario.name):
            self._remove()
        if work is None:
            return
        try:
            self._path = self._path or _new_file(work.scenario.name)
            _in_use.add(self._path)
            write_atomically(self._path, _text_of(work, self._path))
        except (OSError, InputError) as error:
            self.report = f"unsaved edits could not be kept: {error}"
        else:
            self._held = work
            self.report = f"unsaved edits were kept in {self._path}"

    def _remove(self) -> None:
        if self._path:
            with suppress(OSError):
                self._path.unlink()
        self.report = ""
        self._path = None
        self._held = None

    def release(self) -> None:
        """From now on the picker offers it."""
        if self._path:
            _in_use.discard(self._path)


def day_of(path: Path) -> str:
    """The month and the day in a recovery file's name."""
    return "-".join(path.stem.split("-")[1:3])


def newest() -> list[Path]:
    written_at = {}
    for path in set(_folder().glob("*.toml")) - _in_use:
        with suppress(OSError):  # its window has just saved
            written_at[path] = path.stat().st_mtime
    return sorted(written_at, key=written_at.__getitem__, reverse=True)[:_LISTED]
