"""Ends users' code that hangs in a worker. Does nothing outside a worker.

First an alarm raises inside the code, which keeps every step so far. Where that cannot work (in native
code, or on a system with no alarms), the worker exits, and leaves the traceback in a file.
"""

import faulthandler
import re
import signal
import time
from pathlib import Path
from typing import IO, NoReturn

LOADING_SECONDS = 60.0
HUNG = "an update did not return in time (see --hung-after)"
_HAS_ALARMS = hasattr(signal, "setitimer")
_report: IO[str] | None = None
_renew_at = 0.0
_allowed = 0.0


class Hung(BaseException):
    """Not an Exception, so that users' code does not swallow it."""


def _interrupt(*_: object) -> NoReturn:
    raise Hung(HUNG)


def install(path: str) -> None:
    global _report
    _report = Path(path).open("w", encoding="utf-8")  # noqa: SIM115 (open for as long as the process lives)
    faulthandler.enable(_report)
    if _HAS_ALARMS:
        signal.signal(signal.SIGALRM, _interrupt)


def allow(seconds: float) -> None:
    """Grants this long until the next call; 0 grants for ever. Cheap enough to call before every update."""
    global _renew_at, _allowed
    if _report is None or (seconds == _allowed and time.monotonic() < _renew_at):
        return
    _renew_at, _allowed = time.monotonic() + 0.1 * seconds, seconds
    if _HAS_ALARMS:
        signal.setitimer(signal.ITIMER_REAL, 1.1 * seconds)
    if seconds:
        faulthandler.dump_traceback_later(1.1 * seconds + 1, file=_report, exit=True)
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
