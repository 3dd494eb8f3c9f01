"""Signals while the script is held: they do what they would have done, and end the pause."""

from __future__ import annotations

import os
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

SECONDS_BETWEEN_LOOKS = 0.2  # at what no message announces
_ENDING_SIGNALS = (signal.SIGINT, signal.SIGTERM)


class ScriptsOwnError(BaseException):
    """Carries what a signal's handler has raised past the guard against our own faults."""

    def __init__(self, error: Exception) -> None:
        self.error = error


def wait_in(call: Callable[[float], object]) -> None:
    try:
        call(SECONDS_BETWEEN_LOOKS)
    except Exception as error:
        raise ScriptsOwnError(error) from None


@contextmanager
def noting_signals(note: Callable[[], None]) -> Iterator[None]:
    """A script's own handler may only set a flag, which its loop has to reach."""

    def handle(handler: Callable[..., object], *args: Any) -> None:
        note()
        handler(*args)

    is_main = threading.current_thread() is threading.main_thread()
    wrapped = {}
    for number in _ENDING_SIGNALS if is_main else ():
        handler = signal.getsignal(number)
        if callable(handler):
            wrapped[number] = partial(handle, handler)
            signal.signal(number, wrapped[number])
    try:
        yield
    finally:
        for number, wrapper in wrapped.items():
            (original,) = wrapper.args
            if signal.getsignal(number) is wrapper:
                signal.signal(number, original)


def interrupt(processes: list[int]) -> None:
    """As Ctrl-C would. A shell makes its background jobs ignore that."""
    number = signal.SIGTERM if signal.getsignal(signal.SIGINT) is signal.SIG_IGN else signal.SIGINT
    for process in processes:
        os.kill(process, number)
