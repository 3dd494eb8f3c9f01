"""Whether a recorded command still runs, and how its runs ended."""

import os
import signal
import socket
import time

from optiviz.errors import SIGNALLED
from optiviz.record.outcome import ENDED, FAILED, INTERRUPTED, Outcome
from optiviz.sources.recording.events import End, Process

_SILENT_SECONDS = 20  # a live recording is touched every second


def _is_gone(process: Process) -> bool:
    """Known only on its own machine."""
    if os.name != "posix" or process.host != socket.gethostname():
        return False
    try:
        os.getpgid(process.pid)
    except OSError:
        return True
    return False


def shows_life(process: Process | None, touched_at: float) -> bool:
    return time.time() - touched_at < _SILENT_SECONDS and not (process and _is_gone(process))


def _signal_name(number: int) -> str:
    return next((each.name for each in signal.Signals if each == number), f"signal {number}")


def has_failed(end: End | None) -> bool:
    return end is not None and bool(end.error or end.status)


def outcome_after(end: End | None, last: int) -> Outcome:
    if end is None:
        return Outcome(FAILED, last, message="it ended without warning, as after a kill or on a full disk")
    if end.error.startswith("KeyboardInterrupt") or end.status in (-signal.SIGINT, SIGNALLED + signal.SIGINT):
        return Outcome(INTERRUPTED, last)
    if end.error:
        return Outcome(FAILED, last, message=end.error, traceback=end.traceback)
    if end.status and end.status < 0:
        return Outcome(FAILED, last, message=f"it was ended by {_signal_name(-end.status)}")
    if end.status:
        return Outcome(FAILED, last, message=f"the command exited with status {end.status}")
    return Outcome(ENDED, last)
