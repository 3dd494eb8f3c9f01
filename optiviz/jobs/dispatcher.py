"""The tasks that are out with workers, and what becomes of them when a worker dies."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from optiviz.engine.runner import Failure
from optiviz.engine.runner_cache import RunnerCache
from optiviz.jobs.worker import Worker

Subject = TypeVar("Subject")


@dataclass(eq=False)
class Task(Generic[Subject]):
    subject: Subject  # what the result is for
    worker: Worker
    future: Future[Any]
    sent_at: float
    failure: Failure | None = None  # if it took its worker down; the future then has no result


class Dispatcher(Generic[Subject]):
    """A task that is lost with its worker is dropped. The caller sends again whatever is neither done nor out."""

    def __init__(self) -> None:
        self.tasks: list[Task[Subject]] = []  # oldest first
        self._killed_once: list[Subject] = []

    @property
    def futures(self) -> list[Future[Any]]:
        return [task.future for task in self.tasks]

    def is_out(self, subject: Subject) -> bool:
        return any(task.subject == subject for task in self.tasks)

    def tasks_of(self, worker: Worker) -> list[Task[Subject]]:
        return [task for task in self.tasks if task.worker is worker]

    def send(self, worker: Worker, subject: Subject, call: Callable[[RunnerCache], Any]) -> None:
        self.tasks.append(Task(subject, worker, worker.submit(call), time.perf_counter()))

    def collect(self) -> Iterator[Task[Subject]]:
        """Takes out the tasks that have a result or have failed for good."""
        while task := self._oldest_ended():
            self.tasks.remove(task)
            if isinstance(task.future.exception(), BrokenProcessPool):
                task.failure = self._after_death(task)
                if task.failure is None:
                    continue
            yield task

    def _oldest_ended(self) -> Task[Subject] | None:
        return next((task for task in self.tasks if task.future.done()), None)

    def _after_death(self, task: Task[Subject]) -> Failure | None:
        """A dead worker was running its oldest task. If it was killed from outside, that gets a second try."""
        cause = task.worker.cause_of_death()
        self.restart(task.worker)
        if cause.traceback or task.subject in self._killed_once:
            return cause
        self._killed_once.append(task.subject)
        return None

    def restart(self, worker: Worker) -> None:
        """Ends the worker and drops its tasks. The next task starts it again."""
        worker.close()
        self.tasks = [task for task in self.tasks if task.worker is not worker]
