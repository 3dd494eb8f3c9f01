"""Long work in slices. The TUI gives a job a few milliseconds a frame; the command line gives it all."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import Any, Self

import numpy as np

from optiviz.jobs.worker import Worker, core_count
from optiviz.scenario.scenario import Scenario

# What work yields: None between short stretches, or the futures that it cannot go on without.
Waiting = Iterable[Future[Any]] | None
Steps = Generator[Waiting, None, None]

SECONDS_BETWEEN_REPORTS = 0.1


class Job(ABC):
    workers: list[Worker]

    @property
    @abstractmethod
    def done(self) -> bool: ...

    @property
    @abstractmethod
    def progress(self) -> float: ...

    @abstractmethod
    def work(self, seconds: float) -> None:
        """Works, or waits for workers, for about this long at most."""

    def finish(self, report: Callable[[float], None] | None = None) -> Self:
        with self:
            while not self.done:
                self.work(SECONDS_BETWEEN_REPORTS)
                if report:
                    report(self.progress)
        return self

    def close(self) -> None:
        for worker in self.workers:
            worker.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class PooledJob(Job):
    """A job written as one generator, with a worker for each core."""

    def __init__(self, scenario: Scenario | None, silent: bool) -> None:
        self.workers = [Worker(scenario, silent) for _ in range(core_count())]
        self._steps: Steps | None = self.steps()
        self._started = time.monotonic()

    @abstractmethod
    def steps(self) -> Steps: ...

    @property
    def done(self) -> bool:
        return self._steps is None

    @property
    def seconds_left(self) -> float | None:
        share = self.progress
        return (time.monotonic() - self._started) * (1 - share) / share if share else None

    def work(self, seconds: float) -> None:
        if self._steps is None:
            return
        deadline = time.perf_counter() + seconds
        with np.errstate(all="ignore"):
            for futures in self._steps:
                left = deadline - time.perf_counter()
                if left <= 0:
                    return
                if futures and not wait(futures, left, FIRST_COMPLETED).done:
                    return
        self.close()

    def close(self) -> None:
        self._steps = None
        super().close()
