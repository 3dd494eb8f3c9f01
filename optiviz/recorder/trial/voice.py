"""What a trial says, and how it ends the script."""

from __future__ import annotations

import atexit
import os
import sys
from contextlib import suppress
from typing import NoReturn

from ..recorder import Recorder

_FAILED = 2


def rank() -> int:
    """As a launcher gave it."""
    text = os.environ.get("RANK", "")
    return int(text) if text.isdigit() else 0


class Voice:
    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder
        self._said: set[str] = set()
        self._status: int | None = None

    def notice(self, text: str) -> None:
        if text not in self._said and not rank():
            self._said.add(text)
            self._recorder.runs.notice(text)
            print(f"optiviz: {text}", file=sys.stderr)

    def tell(self, event: str, **fields: object) -> None:
        """For the recording alone."""
        if not rank():
            self._recorder.writer.event(event, **fields)

    def fail(self, text: str) -> NoReturn:
        if self._status is None:
            self._recorder.writer.event("refusal", text=text)
        self.end(_FAILED)

    def end(self, status: int = 0) -> NoReturn:
        """The script's `finally` blocks run. If it swallows even that and trains on, it is not asked twice."""
        if self._status is None:
            self._status = status
            raise SystemExit(status)
        atexit._run_exitfuncs()
        for stream in (sys.stdout, sys.stderr):
            with suppress(Exception):
                stream.flush()
        os._exit(self._status)
