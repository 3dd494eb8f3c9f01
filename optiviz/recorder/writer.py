"""Appends one process's frames to a recording, from a thread, so that training never waits for the disk."""

from __future__ import annotations

import os
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple, TypeVar

from .format import (
    CONSOLE,
    COUNT,
    MOST_BYTES,
    MOST_FIGURES,
    POINT,
    POINTS,
    SECONDS_BETWEEN_BEATS,
    WRITE,
    event_frame,
    frame,
)

T = TypeVar("T")

_SECONDS_BETWEEN_WRITES = 0.12
_POINTS_IN_A_FRAME = 512  # a frame that is cut short or damaged is lost whole
_BYTES_IN_A_WRITE = 4096
_WRITES_IN_A_FRAME = 200  # of the longest, these still fit


class _Write(NamedTuple):
    time: float
    text: bytes


def _taken(queue: deque[T], count: int, size: int) -> Iterator[list[T]]:
    """The first `count` items, in lists of at most `size`. Another thread may be adding more."""
    for first in range(0, count, size):
        yield [queue.popleft() for _ in range(min(size, count - first))]


class Writer:
    def __init__(self, path: str, on_fault: Callable[[Exception], None]) -> None:
        self.path = path
        self.identity = int.from_bytes(os.urandom(4), "little")
        self.figure_count = 0
        self._on_fault = on_fault
        self._tasks: deque[Callable[[], None]] = deque()
        self._events: deque[bytes] = deque()
        self._points: deque[bytes] = deque()
        self._writes: deque[_Write] = deque()
        self._file: int | None = None
        self._thread: threading.Thread | None = None
        self._is_closed = threading.Event()
        self._is_broken = False

    def start(self) -> None:
        """The first frame does this too, so a process with nothing to say gets no thread."""
        if self._thread is None:
            self._thread = threading.Thread(target=self._keep_writing, name="optiviz", daemon=True)
            with suppress(RuntimeError):  # Python is exiting, and `close` will write it all
                self._thread.start()

    @property
    def has_begun(self) -> bool:
        return self._thread is not None

    def later(self, task: Callable[[], None]) -> None:
        """Runs it in order, in the writer's thread. There it overlaps with torch's work, and finds the caches warm."""
        self._tasks.append(task)
        if self._thread is None:
            self.start()

    def event(self, event: str, **fields: Any) -> None:
        self._events.append(event_frame(self.identity, event, fields))

    def new_figure(self, **fields: Any) -> int:
        if self.figure_count >= MOST_FIGURES:
            raise OverflowError(f"a recording holds at most {MOST_FIGURES:,} figures")
        self.event("figure", id=self.figure_count, **fields)
        self.figure_count += 1
        return self.figure_count - 1

    def point(self, figure: int, step: int, value: float) -> None:
        self._points.append(POINT.pack(figure, step, value))

    def console(self, text: bytes) -> None:
        if self._is_broken or self._is_closed.is_set():
            return
        self.start()
        now = time.time()
        for first in range(0, len(text), _BYTES_IN_A_WRITE):
            self._writes.append(_Write(now, text[first : first + _BYTES_IN_A_WRITE]))

    def close(self, ending: dict[str, Any] | None) -> None:
        """Writes what is left, and then any ending."""
        self._is_closed.set()
        if self._thread and self._thread.is_alive():
            self._thread.join()
        self._try(self._flush)
        if ending is not None:
            self.event("end", **ending)
        self._try(self._flush)
        if self._file is not None:
            os.close(self._file)
            self._file = None

    def _keep_writing(self) -> None:
        next_beat = 0.0
        while not (self._is_closed.wait(_SECONDS_BETWEEN_WRITES) or self._is_broken):
            self._try(self._flush)
            if time.monotonic() > next_beat:
                self._try(self._beat)
                next_beat = time.monotonic() + SECONDS_BETWEEN_BEATS

    def _try(self, action: Callable[[], None]) -> None:
        if self._is_broken:
            return
        try:
            action()
        except Exception as error:
            self._is_broken = isinstance(error, OSError)  # after any other, it can still say what happened
            self._tasks.clear()
            self._on_fault(error)

    def _opened(self) -> int:
        if self._file is None:
            self._file = os.open(self.path, os.O_WRONLY | os.O_APPEND | getattr(os, "O_BINARY", 0))
        return self._file

    def _beat(self) -> None:
        os.utime(self._opened() if os.utime in os.supports_fd else self.path)

    def _flush(self) -> None:
        for _ in range(len(self._tasks)):
            self._tasks.popleft()()
        frames = [self._events.popleft() for _ in range(len(self._events))]
        for points in _taken(self._points, len(self._points), _POINTS_IN_A_FRAME):
            frames.append(frame(self.identity, POINTS, b"".join(points)))
        for writes in _taken(self._writes, len(self._writes), _WRITES_IN_A_FRAME):
            parts = [COUNT.pack(len(writes))]
            parts += [WRITE.pack(write.time, len(write.text)) for write in writes]
            parts += [write.text for write in writes]
            frames.append(frame(self.identity, CONSOLE, b"".join(parts)))
        if frames:
            self._append(b"".join(frames))

    def _append(self, data: bytes) -> None:
        """In one call, so that other processes' frames never land inside these."""
        file = self._opened()
        if os.fstat(file).st_size + len(data) > MOST_BYTES:
            raise OSError(f"a recording holds at most {MOST_BYTES:,} bytes")
        if os.write(file, data) < len(data):
            raise OSError(f"there is no more room for {self.path}")
