"""Where a script listens: a Unix socket, in a folder that only its user can enter."""

from __future__ import annotations

import os
import socket
import stat
import tempfile
from contextlib import suppress
from pathlib import Path

HAS_SOCKETS = hasattr(socket, "AF_UNIX")
_PREFIX = "optiviz-control-"
_LONGEST_TEMPORARY_FOLDER = 40  # bytes, since a socket's whole path has about 100


def _temporary_folder() -> Path:
    folder = os.environ.get("TMPDIR", "")
    is_usable = folder.startswith("/") and len(os.fsencode(folder)) <= _LONGEST_TEMPORARY_FOLDER
    return Path(folder if is_usable else "/tmp")


def socket_name(recording: os.stat_result, writer: int) -> str:
    """A copy of the recording, or another one, leads to another name."""
    return f"{recording.st_ino:x}-{writer:x}"


def new_address(group: str, name: str) -> Path:
    """`group` is known to all the ranks of one job, which find the first by it."""
    return Path(tempfile.mkdtemp(prefix=f"{_PREFIX}{group}-", dir=_temporary_folder()), name)


def addresses_of(group: str) -> list[Path]:
    folders = filter(_is_private, _temporary_folder().glob(f"{_PREFIX}{group}-*"))
    return [address for folder in folders for address in folder.glob("*") if is_ours(address)]


def _is_private(folder: Path) -> bool:
    try:
        status = folder.lstat()
    except (OSError, ValueError):
        return False
    is_for_its_owner_alone = stat.S_ISDIR(status.st_mode) and stat.S_IMODE(status.st_mode) == stat.S_IRWXU
    return is_for_its_owner_alone and status.st_uid == os.geteuid()


def is_ours(address: Path) -> bool:
    """Whether it is a socket that optiviz made for this user."""
    if not (address.is_absolute() and address.parent.name.startswith(_PREFIX) and _is_private(address.parent)):
        return False
    try:
        return stat.S_ISSOCK(address.lstat().st_mode)
    except OSError:
        return False


def remove(address: Path) -> None:
    with suppress(OSError):
        address.unlink(missing_ok=True)
        address.parent.rmdir()
