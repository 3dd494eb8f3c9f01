"""Where recordings go by default, and which were made lately."""

import json
import time
from contextlib import suppress
from itertools import count
from pathlib import Path

from optiviz.errors import InputError
from optiviz.files import is_recording, own_folder, write_atomically
from optiviz.recorder.format import ENDING

_REMEMBERED = 20


def _list_file() -> Path:
    return own_folder() / "recordings.json"


def default_path(script: str) -> Path:
    folder = own_folder() / "recordings"
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot make {folder}: {error.strerror}; say where to record with -o") from None
    stem = f"{Path(script).stem}-{time.strftime('%m%d-%H%M%S')}"
    candidates = (folder / (f"{stem}-{number}{ENDING}" if number > 1 else stem + ENDING) for number in count(1))
    return next(path for path in candidates if not path.exists())


def recordings() -> list[Path]:
    """Those that are still there, the newest first."""
    try:
        paths = [Path(name) for name in json.loads(_list_file().read_bytes())]
    except (OSError, ValueError, TypeError):
        return []
    return list(filter(is_recording, paths))


def remember(path: Path) -> None:
    """A batch job's home may be read-only, which is no reason to stop it."""
    paths = dict.fromkeys([path, *recordings()])
    with suppress(OSError, InputError):
        own_folder().mkdir(parents=True, exist_ok=True)
        write_atomically(_list_file(), json.dumps(list(map(str, paths))[:_REMEMBERED]))
