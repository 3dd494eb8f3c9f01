"""Ends a worker whose user code hangs, leaving its traceback in a file. Does nothing outside a worker."""

import faulthandler
import re
import time
from pathlib import Path
from typing import IO

LOADING_SECONDS = 60.0
_report: IO[str] | None = None
_renew_at = 0.0
_allowed = 0.0


def install(path: str) -> None:
    global _report
    _report = Path(path).open("w", encoding="utf-8")  # noqa: SIM115 (open for as long as the process lives)
    faulthandler.enable(_report)


def allow(seconds: float) -> None:
    """Grants this long until the next call. Cheap enough to call before every update."""
    global _renew_at, _allowed
    if _report is None or (seconds == _allowed and time.monotonic() < _renew_at):
        return
    _renew_at, _allowed = time.monotonic() + 0.1 * seconds, seconds
    if seconds:
        faulthandler.dump_traceback_later(1.1 * seconds, file=_report, exit=True)
    else:
        faulthandler.cancel_dump_traceback_later()


def is_ours(filename: str) -> bool:
    return Path(filename).is_relative_to(Path(__file__).parent.parent)


def users_frames(report: str) -> str:
    """The main thread's frames below optiviz's own, outermost first."""
    frames = []
    for match in re.finditer(r'  File "(.*)", line .*', report.rpartition("(most recent call first)")[2]):
        if is_ours(match[1]):
            break
        frames.append(match[0])
    return "\n".join(["Traceback (most recent call last):", *reversed(frames)])
