"""The process that stays with a watched command: it records what that prints, and how it ends."""

import os
import signal
import subprocess
import sys
import threading
from typing import IO

from optiviz.recorder import format
from optiviz.recorder.writer import Writer

_MEANT_FOR_THE_COMMAND = ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGUSR1", "SIGUSR2")
_BYTES_AT_ONCE = 1 << 16
_SECONDS_FOR_LAST_WORDS = 1.0  # a child of the command may hold its output open for longer
_CANNOT_RUN = 126
_SIGNALLED = 128  # plus the signal's number


def _copy_output(output: IO[bytes], writer: Writer) -> None:
    """To the end, whatever becomes of the recording: a full pipe would stop the command."""
    while text := os.read(output.fileno(), _BYTES_AT_ONCE):
        writer.console(text)


def _run(words: list[str], writer: Writer) -> int:
    try:
        command = subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    except OSError as error:
        writer.console(f"cannot run {words[0]}: {error.strerror}\n".encode(errors="replace"))
        return _CANNOT_RUN
    copier = threading.Thread(target=_copy_output, args=(command.stdout, writer))
    copier.start()
    status = command.wait()
    copier.join(_SECONDS_FOR_LAST_WORDS)
    return status


def keep(words: list[str]) -> None:
    for name in _MEANT_FOR_THE_COMMAND:
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), lambda *_: None)  # unlike ignoring, a handler is not inherited
    writer = Writer(os.environ[format.PATH_VARIABLE], on_fault=lambda _: None)
    writer.start()
    status = _run(words, writer)
    writer.close({"ends_the_command": True, "status": status})
    sys.exit(status if status >= 0 else _SIGNALLED - status)
