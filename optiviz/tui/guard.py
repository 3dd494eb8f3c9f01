"""Watches over the running app: updates the recovery file, and ends the app on a signal or with its terminal.

This is a thread, since the event loop may be the very thing that is stuck, as it is when a closed terminal
takes no more output.
"""

import asyncio
import os
import signal
import sys
import threading
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Self

from optiviz.player.recovery import RecoveryFile
from optiviz.text import printable
from optiviz.tui.app import OptivizApp

_SECONDS_BETWEEN_LOOKS = 1.0  # the most work that SIGKILL or a fault in native code can lose
_ENDING_SIGNALS = ("SIGTERM", "SIGINT", "SIGHUP", "SIGQUIT")
_CRASHED = 1
_HANG_UP = 1  # SIGHUP's number; Windows does not name it


def _exit_status(signal_number: int) -> int:
    return 128 + signal_number


class _Guard:
    """Entered in the main thread, inside the app's event loop."""

    def __init__(self, app: OptivizApp, copy: RecoveryFile) -> None:
        self._app = app
        self._copy = copy
        self._loop = asyncio.get_running_loop()
        self._terminal = sys.stdin.fileno()
        self._signals: SimpleQueue[int | None] = SimpleQueue()  # the one queue that a handler may use; None stops
        self._thread = threading.Thread(target=self._watch, name="optiviz-guard", daemon=True)

    def __enter__(self) -> Self:
        numbers = [getattr(signal, name) for name in _ENDING_SIGNALS if hasattr(signal, name)]
        self._earlier_handlers = {number: signal.signal(number, self._note_signal) for number in numbers}
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._signals.put(None)
        self._thread.join()
        try:
            self._update_copy()
            self._copy.release()
        finally:
            for number, handler in self._earlier_handlers.items():
                signal.signal(number, handler or signal.SIG_DFL)

    def _note_signal(self, number: int, _: object) -> None:
        self._signals.put(number)

    def _update_copy(self) -> None:
        has_quit = self._app.return_code == 0
        self._copy.hold(None if has_quit else self._app.unsaved_work)

    def _watch(self) -> None:
        while True:
            received = None
            with suppress(Empty):
                received = self._signals.get(timeout=_SECONDS_BETWEEN_LOOKS)
                if received is None:
                    return
            self._update_copy()
            if not os.isatty(self._terminal):  # nothing is left to restore, and workers follow their parent
                os._exit(_exit_status(received or _HANG_UP))
            if received:
                self._loop.call_soon_threadsafe(self._app.exit, None, _exit_status(received))


def run_guarded(app: OptivizApp) -> int:
    """Returns the exit status, which is 0 only if the user quit."""
    copy = RecoveryFile()

    async def run() -> None:
        with _Guard(app, copy):
            await app.run_async()

    try:
        asyncio.run(run())
    except SystemExit as ending:
        raise SystemExit(ending.code or _CRASHED) from ending
    finally:
        app.close_jobs()
        if copy.report:
            print(f"optiviz: {printable(copy.report)}", file=sys.stderr)
    return _CRASHED if app.return_code is None else app.return_code
