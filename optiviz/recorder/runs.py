"""The runs of one process as they are written, and the script's own figures, which go to the run that stepped last."""

from __future__ import annotations

import time
from collections.abc import Mapping
from functools import partial
from itertools import count
from typing import Any

from .writer import Writer

_MOST_EARLY_LOGS = 500  # after so many with no update, the script is taken to have no optimizer
_LONGEST_NAME = 200


class Run:
    """Only the writer's thread writes to it."""

    def __init__(self, writer: Writer, number: int) -> None:
        self.step = 0  # the latest that was written
        self._writer = writer
        self.number = number
        self._figures: dict[tuple[str, str, bool], int] = {}

    def write(self, name: str, value: float, layer: str = "", is_logged: bool = False) -> None:
        key = name, layer, is_logged
        figure = self._figures.get(key)
        if figure is None:
            figure = self._writer.new_figure(
                run=self.number, name=name[:_LONGEST_NAME], layer=layer[-_LONGEST_NAME:], is_logged=is_logged
            )
            self._figures[key] = figure
        self._writer.point(figure, self.step, value)

    def event(self, event: str, **fields: Any) -> None:
        """Unlike figures, from any thread."""
        self._writer.event(event, run=self.number, **fields)


class Runs:
    def __init__(self, writer: Writer, started: float) -> None:
        self.writer = writer
        self._numbers = count()
        self._started = started
        self._noticed: set[str] = set()
        self._latest: Run | None = None
        self._of_logs_alone: Run | None = None
        self._early_logs: list[tuple[float, dict[str, float]]] = []  # each with its time

    def new(self, **fields: Any) -> Run:
        number = next(self._numbers)
        self.writer.event("run", id=number, **fields)
        return Run(self.writer, number)

    def end_step(self, run: Run, at: float) -> None:
        """After the step's own figures, so that a reader knows them before any that the script names alike."""
        run.write("time", at - self._started)
        self._latest = run
        if self._early_logs:
            step = run.step
            run.step = 0
            for _, figures in self._take_early_logs():
                _write_logged(run, figures)
            run.step = step

    def notice(self, text: str) -> None:
        if text not in self._noticed:
            self._noticed.add(text)
            self.writer.event("notice", text=text)

    def log(self, figures: Mapping[str, Any]) -> None:
        numbers = {}
        for name, value in figures.items():
            try:
                numbers[str(name)] = float(value)
            except (TypeError, ValueError, OverflowError, RuntimeError):
                self.notice(f"'{str(name)[:_LONGEST_NAME]}' was logged, and left out: it is not one number")
        self.writer.later(partial(self._write_log, numbers, time.time()))

    def finish(self) -> None:
        if self.writer.has_begun:
            self.writer.later(self._make_run_of_logs)

    def _write_log(self, numbers: dict[str, float], at: float) -> None:
        if self._latest:
            _write_logged(self._latest, numbers)
            return
        self._early_logs.append((at, numbers))
        if self._of_logs_alone or len(self._early_logs) > _MOST_EARLY_LOGS:
            self._make_run_of_logs()

    def _make_run_of_logs(self) -> None:
        """Logs that no update followed become a run, with a step for each call."""
        for at, figures in self._take_early_logs():
            run = self._of_logs_alone = self._of_logs_alone or self.new(optimizer="logged figures")
            run.step += 1
            _write_logged(run, figures)
            run.write("time", at - self._started)

    def _take_early_logs(self) -> list[tuple[float, dict[str, float]]]:
        logs = self._early_logs
        self._early_logs = []
        return logs


def _write_logged(run: Run, figures: Mapping[str, float]) -> None:
    for name, value in figures.items():
        run.write(name, value, is_logged=True)
