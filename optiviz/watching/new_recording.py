"""Begins a recording's file, without replacing anything unasked."""

import os
import re
import socket
import time
from collections.abc import Sequence
from pathlib import Path

from optiviz.errors import InputError
from optiviz.files import check_replaceable, is_recording
from optiviz.recorder import format
from optiviz.watching import recent

_ONLY_THE_OWNER = 0o600  # it holds the script's console
_SECRET = r"(?:[\w.-]*[-_.])?(?:(?<!eos_)(?<!bos_)(?<!pad_)token|secret|password|passwd|(?:api)?key)"
_BETWEEN_WORDS = "\0"
# What comes before a secret: `--token `, `token=` and `://user:`. A word may hold a whole command, as after `sh -c`.
_SECRETS = re.compile(
    rf"((?<![\w.-])(?:(?=-){_SECRET}[ \0]+(?!-)|{_SECRET}=)|://[^\s\0/:@]*:(?=[^\s\0/]*@))[^\s\0]+", re.IGNORECASE
)
_MOST_WORDS = 1000
_LONGEST_WORD = 200
_STARTER = 0  # the writer's number of whatever begins a recording


def without_secrets(words: Sequence[str]) -> list[str]:
    line = _BETWEEN_WORDS.join(word[:_LONGEST_WORD] for word in words[:_MOST_WORDS])
    return _SECRETS.sub(r"\1***", line).split(_BETWEEN_WORDS) if words else []


def has_secrets(words: Sequence[str]) -> bool:
    return bool(_SECRETS.search(_BETWEEN_WORDS.join(words)))


def append_event(path: Path, event: str, **fields: object) -> None:
    with path.open("ab") as file:
        file.write(format.event_frame(_STARTER, event, fields))


def _is_being_written(path: Path) -> bool:
    from optiviz.sources.recording.feed import RecordingFeed

    try:
        feed = RecordingFeed(path)
        feed.read_to_the_end()
    except InputError:
        return False
    return feed.is_live


class NewRecording:
    def __init__(
        self,
        path: Path,
        words: Sequence[str],
        overwrite: bool,
        option: str,
        folder: Path | None = None,
        is_listed: bool = True,
    ) -> None:
        """`words` and `folder` are the command's. `option` is the caller's way of allowing a file to be replaced."""
        check_replaceable(path, map(Path, words), lambda: overwrite, option)
        if path.exists() and not path.is_file():
            raise InputError(f"cannot write {path}: a recording needs a regular file")
        if is_recording(path) and _is_being_written(path):
            raise InputError(f"{path} is still being recorded; choose another name")
        self.path = path.resolve()
        self.started = time.time()
        command = {"words": without_secrets(words), "folder": str(folder or Path.cwd()), "started": self.started}
        preamble = format.PREAMBLE.pack(format.SIGNATURE, format.VERSION)
        try:
            self.path.unlink(missing_ok=True)
            self.path.touch(_ONLY_THE_OWNER, exist_ok=False)
            self.path.write_bytes(preamble + format.event_frame(_STARTER, "command", command))
        except OSError as error:
            raise InputError(f"cannot write {path}: {error.strerror}") from None
        if is_listed:  # among the recent ones
            recent.remember(self.path)

    def note(self, event: str, **fields: object) -> None:
        append_event(self.path, event, **fields)

    def note_process(self, pid: int | None = None) -> None:
        """The one that lives as long as the command does; by default this one."""
        self.note("process", host=socket.gethostname(), pid=pid or os.getpid())
