"""Ends users' code that hangs in a worker. Does nothing outside a worker.

First an alarm raises inside the code, which keeps every step so far. Where that cannot work (in native
code, or on a system with no alarms), the worker exits, and leaves the traceback in a file.
"""

import faulthandler
import os
import re
import signal
import time
from pathlib import Path
from typing import NoReturn

FOR_EVER = 0.0
LOADING_SECONDS = 60.0
_HUNG = "an update did not return in time (see --hung-after)"
_HAS_ALARMS = hasattr(signal, "setitimer")
_SLACK = 0.1  # of the time allowed; the timers are set this much later, and so need setting only this often
_SECONDS_FOR_THE_ALARM = 1  # to take effect, before the worker exits

_report: int | None = None  # a file descriptor, open for as long as the process lives
_renew_at = 0.0
_allowed = FOR_EVER


class Hung(BaseException):
    """Not an Exception, so that users' code does not swallow it."""


def _interrupt(*_: object) -> NoReturn:
    raise Hung(_HUNG)


def install(path: str) -> None:
    global _report
    _report = os.open(path, os.O_WRONLY)
    faulthandler.enable(_report)
    if _HAS_ALARMS:
        signal.signal(signal.SIGALRM, _interrupt)


def allow(seconds: float) -> None:
    """Grants this long until the next call. Cheap enough to call before every update."""
    global _renew_at, _allowed
    if _report is None or (seconds == _allowed and time.monotonic() < _renew_at):
        return
    _allowed = seconds
    _renew_at = time.monotonic() + _SLACK * seconds
    limit = (1 + _SLACK) * seconds
    if _HAS_ALARMS:
        signal.setitimer(signal.ITIMER_REAL, limit)
    if seconds == FOR_EVER:
        faulthandler.cancel_dump_traceback_later()
    else:
        faulthandler.dump_traceback_later(limit + _SECONDS_FOR_THE_ALARM, file=_report, exit=True)


def is_ours(filename: str) -> bool:
    return Path(filename).is_relative_to(Path(__file__).parent.parent)


def cause_in(report: str) -> str:
    """One line, from what faulthandler wrote."""
    if report.startswith("Timeout"):
        return f"{Hung.__name__}: {_HUNG}"
    first_line, _, _ = report.partition("\n")
    return first_line


def users_frames(report: str) -> str:
    """The main thread's frames below optiviz's own, outermost first."""
    _, _, main_thread = report.rpartition("(most recent call first)")
    frames = []
    for frame in re.finditer(r'  File "(?P<filename>.*)", line .*', main_thread):
        if is_ours(frame["filename"]):
            break
        frames.append(frame.group())
    return "\n".join(["Traceback (most recent call last):", *reversed(frames)])
