"""The process that stays with a watched command: it records what that prints, and how it ends."""

import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress

from optiviz.errors import SIGNALLED
from optiviz.recorder import format
from optiviz.recorder.writer import Writer

_SIGNAL_NAMES = ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGUSR1", "SIGUSR2")
MEANT_FOR_THE_COMMAND = [getattr(signal, name) for name in _SIGNAL_NAMES if hasattr(signal, name)]
_BYTES_AT_ONCE = 1 << 16
_SECONDS_FOR_LAST_WORDS = 1.0  # a child of the command may hold its output open for longer
_ROWS_AND_COLUMNS = (24, 72)  # a progress bar then fits the console panel
CANNOT_RUN = 126


def shell_status(status: int) -> int:
    return status if status >= 0 else SIGNALLED - status


def _new_output() -> tuple[int, int]:
    """The ends to read and to write. A terminal where there are such, since scripts behave otherwise on a pipe."""
    if os.name != "posix":
        return os.pipe()
    import termios

    reading, writing = os.openpty()
    termios.tcsetwinsize(writing, _ROWS_AND_COLUMNS)
    return reading, writing


def _copy_output(output: int, writer: Writer) -> None:
    """To the end, whatever becomes of the recording: unread output would stop the command."""
    with suppress(OSError):  # which is how a terminal ends
        while text := os.read(output, _BYTES_AT_ONCE):
            writer.console(text)


def _run(words: list[str], output: int, writer: Writer) -> int:
    try:
        return subprocess.call(words, stdout=output, stderr=output)
    except OSError as error:
        writer.console(f"cannot run {words[0]}: {error.strerror}\n".encode(errors="replace"))
        return CANNOT_RUN
    finally:
        os.close(output)


def keep(words: list[str]) -> None:
    for number in MEANT_FOR_THE_COMMAND:
        signal.signal(number, lambda *_: None)  # unlike ignoring, a handler is not inherited
    writer = Writer(os.environ[format.PATH_VARIABLE], on_fault=lambda _: None)
    writer.start()
    reading, writing = _new_output()
    copier = threading.Thread(target=_copy_output, args=(reading, writer))
    copier.start()
    status = _run(words, writing, writer)
    copier.join(_SECONDS_FOR_LAST_WORDS)
    writer.event("end", ends_the_command=True, status=status)
    copier.join()
    writer.close(ending=None)
    sys.exit(shell_status(status))
