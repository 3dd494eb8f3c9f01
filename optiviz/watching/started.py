"""The commands that this user has started here, kept in their own folder. Only these are ever run again.

A recording's own account of its command is never run: anyone can write one.
"""

import json
import socket
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from optiviz.errors import InputError
from optiviz.files import own_folder, write_atomically
from optiviz.recorder.trial.plan import Replacement
from optiviz.watching.new_recording import NewRecording, has_secrets

_REMEMBERED = 200
_ONLY_THE_OWNER = 0o700


class Started(NamedTuple):
    words: Sequence[str]  # empty if they held a secret
    folder: str
    replacements: Sequence[Replacement]


_by_this_process: dict[float, Started] = {}  # with their secrets


def _file_for(started: float) -> Path:
    return own_folder() / "commands" / f"{started!r}-{socket.gethostname()}.json"


def remember(recording: NewRecording, started: Started) -> None:
    _by_this_process[recording.started] = started
    file = _file_for(recording.started)
    with suppress(OSError, InputError):  # a batch job's home may be read-only
        file.parent.mkdir(_ONLY_THE_OWNER, parents=True, exist_ok=True)
        write_atomically(file, json.dumps(started._replace(words=()) if has_secrets(started.words) else started))
        for old in sorted(file.parent.iterdir())[:-_REMEMBERED]:
            old.unlink()


def recall(started_at: float) -> Started:
    if started_at in _by_this_process:
        return _by_this_process[started_at]
    try:
        words, folder, replacements = json.loads(_file_for(started_at).read_bytes())
        started = Started(words, folder, [Replacement(*fields) for fields in replacements])
    except (OSError, ValueError, TypeError):
        raise InputError("only a command that you started on this machine is run again") from None
    if not started.words:
        raise InputError("its command held a secret, which was not kept")
    return started
