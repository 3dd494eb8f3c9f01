"""A process that does the heavy work, so that keys stay quick and users' code can be ended."""

import multiprocessing
import os
import pickle
import signal
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager, redirect_stderr
from pathlib import Path
from types import ModuleType
from typing import Any

from optiviz.engine import watchdog
from optiviz.engine.runner import Failure
from optiviz.engine.runner_cache import RunnerCache
from optiviz.errors import InputError
from optiviz.scenario.code import Attached
from optiviz.scenario.scenario import Scenario

_STANDARD_OUTPUT = 1
_STANDARD_ERROR = 2

# What a worker process holds between tasks.
_runners = RunnerCache()
_attached: list[Attached] = []


def core_count() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def _start(report: str, attachments: bytes, silent: bool) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what Ctrl-C ends
    # What users' code prints must reach neither the results nor the screen.
    sink = os.open(os.devnull, os.O_WRONLY) if silent else _STANDARD_ERROR
    os.dup2(sink, _STANDARD_OUTPUT)
    os.dup2(sink, _STANDARD_ERROR)
    watchdog.install(report)
    threading.Thread(target=_leave_with_parent, args=(report,), daemon=True).start()
    _attached.extend(Attached(*fields) for fields in pickle.loads(attachments))


def _leave_with_parent(report: str) -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    try:
        parent.join()
        Path(report).unlink()
    finally:
        os._exit(1)


def _call(task: Callable[..., Any], *args: Any) -> Any:
    try:
        return task(_runners, *args)
    finally:
        watchdog.allow(watchdog.FOR_EVER)
        sys.stdout.flush()


@contextmanager
def _spawning() -> Iterator[None]:
    """Hides the main script, which a child would run again, and a TUI's stand-in for standard error."""
    main = sys.modules["__main__"]
    has_thread_count = "OMP_NUM_THREADS" in os.environ
    sys.modules["__main__"] = ModuleType("__main__")
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    try:
        with redirect_stderr(sys.__stderr__):
            yield
    finally:
        sys.modules["__main__"] = main
        if not has_thread_count:
            del os.environ["OMP_NUM_THREADS"]


def _pickled_attachments(scenario: Scenario | None) -> bytes:
    attached = [part for part in scenario.python if isinstance(part, Attached)] if scenario else []
    if not attached:
        return pickle.dumps([])
    import cloudpickle

    try:
        return cloudpickle.dumps([(item.value, item.name, item.token) for item in attached])
    except (TypeError, pickle.PicklingError) as error:
        raise InputError(f"your objects cannot be sent to a worker process: {error}") from None


class Worker:
    """Starts on first use, and again after `close`. Tasks run in order, each as task(runners, *args)."""

    def __init__(self, scenario: Scenario | None, silent: bool) -> None:
        self.scenario = scenario
        self.silent = silent
        self._pool: ProcessPoolExecutor | None = None
        self._processes: set[multiprocessing.process.BaseProcess] = set()

    def submit(self, task: Callable[..., Any], *args: Any) -> Future[Any]:
        if self._pool is None:
            return self._start_with(task, *args)
        try:
            return self._pool.submit(_call, task, *args)
        except BrokenProcessPool as error:
            broken: Future[Any] = Future()
            broken.set_exception(error)
            return broken

    def _start_with(self, task: Callable[..., Any], *args: Any) -> Future[Any]:
        """A pool starts its process when it gets its first task."""
        attachments = _pickled_attachments(self.scenario)
        others = set(multiprocessing.active_children())
        handle, self._report = tempfile.mkstemp(prefix="optiviz-")
        os.close(handle)
        with _spawning():
            self._pool = ProcessPoolExecutor(
                max_workers=1,
                mp_context=multiprocessing.get_context("spawn"),
                initializer=_start,
                initargs=(self._report, attachments, self.silent),
            )
            future = self._pool.submit(_call, task, *args)
        self._processes = set(multiprocessing.active_children()) - others
        return future

    def cause_of_death(self) -> Failure:
        """It has no traceback if the worker was killed from outside."""
        report = Path(self._report).read_text(encoding="utf-8", errors="replace")
        if not report:
            return Failure("its worker process ended without warning")
        return Failure(watchdog.cause_in(report), watchdog.users_frames(report))

    def close(self) -> None:
        if self._pool:
            for process in self._processes:
                process.kill()
            self._pool.shutdown(cancel_futures=True)
            self._pool = None
            Path(self._report).unlink(missing_ok=True)
