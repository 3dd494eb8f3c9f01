"""The files as a trial sees them: the real ones, with its own laid over them. Folders are always real.

Nothing in here is diverted again, so `os` means what it says.
"""

from __future__ import annotations

import errno
import os
import shutil
from typing import Any

from .journal import CACHED, DIVERTED, HIDDEN, MADE, REMADE, UNTOUCHED, Journal, is_within
from .kinds import cache_prefixes, holds_a_checkpoint, is_a_checkpoint, is_shared_by_name


def _error(number: int, path: str) -> OSError:
    return OSError(number, os.strerror(number), path)


def _is_a_folder(path: str) -> bool:
    return os.path.isdir(path) and not os.path.islink(path)


def _is_special(path: str) -> bool:
    """Such as a pipe."""
    return os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path))


class Overlay:
    def __init__(self, folder: str, home: str) -> None:
        self._journal = Journal(folder, home)
        self._all_trials = os.path.dirname(folder)
        self._caches = tuple(prefix for prefix in cache_prefixes() if not (home + os.sep).startswith(prefix))

    def _full(self, given: str) -> str:
        """One spelling for each file. A link stays itself."""
        folder, name = os.path.split(given.rstrip(os.sep) or given)
        path = os.path.realpath(given) if name in ("", ".", "..") else os.path.join(os.path.realpath(folder), name)
        self._journal.catch_up()
        return self._journal.meant.get(path, path)

    def _state(self, path: str) -> str:
        return self._journal.states.get(path, UNTOUCHED)

    def _is_shared(self, path: str) -> bool:
        """A checkpoint that was there before never is, since real runs may be kept even inside a cache."""
        if self._state(path) != UNTOUCHED:
            return self._state(path) == CACHED
        if is_within(path, self._journal.folder) or is_shared_by_name(path) or _is_special(path):
            return True
        return self._is_in_a_cache(path) and not (os.path.isfile(path) and is_a_checkpoint(path))

    def _is_in_a_cache(self, path: str) -> bool:
        return (path + os.sep).startswith(self._caches)

    def _note_new(self, path: str) -> None:
        if not self._is_shared(path):
            self._journal.note(path, MADE)
        elif self._is_in_a_cache(path):
            self._journal.note(path, CACHED)

    def training_begins(self) -> None:
        """What was made until now holds nothing of the training. Beside a checkpoint, though, it may refer to that."""
        journal = self._journal
        journal.catch_up()
        if journal.has_trained:  # in another of its processes
            return
        made = journal.paths_that_are(MADE)
        saved = (path for path in made | journal.paths_that_are(DIVERTED) if holds_a_checkpoint(self._located(path)))
        beside_checkpoints = set(map(os.path.dirname, saved))
        journal.note_training(path for path in made if os.path.dirname(path) not in beside_checkpoints)

    def _is_anothers(self, path: str) -> bool:
        """Whether something is really there which this trial did not make."""
        if not os.path.lexists(path) or self._is_shared(path):
            return False
        self._journal.catch_up()  # another rank may just have made it
        return self._state(path) != MADE  # even in a folder that it made, where a real run may write too

    def _located(self, path: str) -> str:
        return self._journal.place_of(path) if self._state(path) in (DIVERTED, HIDDEN) else path

    def _divert(self, path: str) -> str:
        folder = os.path.dirname(path)
        if not os.path.isdir(folder) or self._state(folder) == HIDDEN:
            raise _error(errno.ENOENT, path)
        place = self._journal.place_of(path)
        os.makedirs(os.path.dirname(place), exist_ok=True)
        self._journal.note(path, DIVERTED)
        return place

    def to_read(self, given: str) -> str:
        self._journal.catch_up()
        if os.path.basename(given.rstrip(os.sep)) not in self._journal.names:  # as for nearly every call
            return given
        path = self._full(given)
        if self._state(path) == HIDDEN:
            raise _error(errno.ENOENT, given)
        return self._journal.place_of(path) if self._state(path) == DIVERTED else given

    def to_write(self, given: str, replaces: bool = True, is_saved: bool = False, appends: bool = False) -> str:
        """Unless it `replaces` the file, it changes it or `appends` to it. What `is_saved` is surely the trial's."""
        path = self._full(given)
        if os.path.isdir(path) or is_within(path, self._journal.folder) or _is_special(path):
            return given
        if self._state(path) in (DIVERTED, HIDDEN) or self._state(os.path.dirname(path)) == REMADE:
            return self._divert(path)
        if self._is_shared(path) and not is_saved:
            if not os.path.lexists(path):
                self._note_new(path)
            return given
        is_anothers = self._is_anothers(path)
        if is_saved or is_a_checkpoint(path) or (is_anothers and not appends):
            was_made = self._state(path) == MADE
            place = self._divert(path)
            if os.path.isfile(path) and not replaces:
                shutil.copy2(path, place)
            if was_made and os.path.lexists(path):
                os.remove(path)
            return place
        if not is_anothers:
            self._journal.note(path, MADE)
        return given

    def to_create(self, given: str) -> str:
        """For a call that fails if the file is there. It makes temporary files, whose names must stay true."""
        path = self._full(given)
        if self._state(path) in (DIVERTED, HIDDEN):
            return self._divert(path)
        if not os.path.lexists(path):
            self._note_new(path)
        return given

    def to_link(self, given: str, target: str) -> str:
        """A link to a diverted file lies beside that."""
        is_to_ours = self._state(self._full(os.path.join(os.path.dirname(given), target))) == DIVERTED
        path = self._full(given)
        return self._divert(path) if is_to_ours and not os.path.lexists(path) else self.to_create(given)

    def remove(self, given: str) -> None:
        path = self._full(given)
        if self._state(path) in (DIVERTED, HIDDEN):
            os.remove(self._located(path))
            self._forget(path)
        elif self._is_anothers(path) and not _is_a_folder(path):
            self._journal.note(path, HIDDEN)
        else:
            os.remove(given)

    def _forget(self, path: str) -> None:
        self._journal.note(path, HIDDEN if os.path.lexists(path) else UNTOUCHED)

    def make_folder(self, given: str, *args: Any, **kwargs: Any) -> None:
        path = self._full(given)
        if self._state(path) == HIDDEN and os.path.isdir(path):
            self._journal.note(path, REMADE)  # what was in it stays hidden
            return
        os.mkdir(given, *args, **kwargs)
        if not self._is_shared(path):
            self._journal.note(path, MADE)

    def remove_folder(self, given: str) -> None:
        path = self._full(given)
        if _is_a_folder(path) and self.entries(given):
            raise _error(errno.ENOTEMPTY, given)
        if _is_a_folder(path) and (self._is_anothers(path) or os.listdir(path)):
            self._journal.note(path, HIDDEN)
        else:
            os.rmdir(given)

    def remove_tree(self, given: str) -> None:
        for entry in self.entries(given):
            inner = os.path.join(given, entry.name)
            if entry.is_dir(follow_symlinks=False):
                self.remove_tree(inner)
            else:
                self.remove(inner)
        self.remove_folder(given)

    def is_a_folder(self, given: str) -> bool:
        return _is_a_folder(self._located(self._full(given))) and self._state(self._full(given)) != HIDDEN

    def entries(self, given: str) -> list[os.DirEntry[str]]:
        """The trials' own folders are left out, so that none finds another's checkpoints."""
        with os.scandir(self.to_read(given)) as listing:
            real = list(listing)
        folder = os.path.realpath(given)
        self._journal.catch_up()
        paths = ((entry, os.path.join(folder, entry.name)) for entry in real)
        found = [entry for entry, path in paths if self._located(path) == path and path != self._all_trials]
        own_folder = self._journal.place_of(folder)
        if os.path.isdir(own_folder):
            with os.scandir(own_folder) as listing:
                found += [entry for entry in listing if self._state(os.path.join(folder, entry.name)) == DIVERTED]
        return found

    def rename(self, source: str, target: str) -> None:
        if self.is_a_folder(source):
            self._rename_folder(source, target)
            return
        path = self._full(source)
        found = self.to_read(source)
        os.lstat(found)
        is_diverted = self._state(path) == DIVERTED
        is_anothers = not is_diverted and self._is_anothers(path)
        if path == self._full(target):
            return
        is_a_download = self._is_shared(self._full(target))
        is_saved = is_diverted or ((is_anothers or holds_a_checkpoint(found)) and not is_a_download)
        place = self.to_write(target, is_saved=is_saved)
        if is_anothers:
            shutil.copy2(found, place, follow_symlinks=False)
        elif place == target and not is_diverted:
            os.replace(source, target)
        else:
            shutil.move(found, place)  # the trial's folder may be on another disk
        if is_anothers or is_diverted:
            self._forget(path)

    def _rename_folder(self, source: str, target: str) -> None:
        path = self._full(source)
        has_saves = any(is_within(each, path) for each in self._journal.paths_that_are(DIVERTED))
        if self._is_shared(self._full(target)) and not (self._is_anothers(path) or has_saves):
            os.replace(source, target)
            return
        if not self.is_a_folder(target):
            self.make_folder(target)
        elif self.entries(target):
            raise _error(errno.ENOTEMPTY, target)
        for entry in self.entries(source):
            self.rename(os.path.join(source, entry.name), os.path.join(target, entry.name))
        self.remove_folder(source)
