"""Keeps the recorder's faults from the script."""

from __future__ import annotations

import os
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from .patches import Function

_LONGEST_MESSAGE = 500
_STANDARD_ERROR = 2


def described(error: BaseException) -> str:
    first_line, _, _ = str(error).partition("\n")
    return f"{type(error).__name__}: {first_line}".rstrip(": ")[:_LONGEST_MESSAGE]


class Switch:
    def __init__(self, notice: Callable[[str], None]) -> None:
        self.is_on = True
        self._notice = notice

    def trip(self, error: Exception) -> None:
        if not self.is_on:
            return
        self.is_on = False
        text = f"recording stopped after a fault, and the script goes on ({described(error)})"
        self._notice(text)
        with suppress(OSError):
            os.write(_STANDARD_ERROR, f"optiviz: {text}\n".encode(errors="replace"))

    def guarded(self, function: Function) -> Function:
        """The function, except that it does nothing once the switch is off, and that its faults trip that."""

        def call(*args: Any) -> Any:
            if not self.is_on:
                return None
            try:
                return function(*args)
            except Exception as error:
                self.trip(error)
                return None

        return call
