"""A recording as a feed: its frames become runs, figures and a console."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from pydantic import ValidationError

from optiviz.analysis.range_test import is_range_test
from optiviz.arrays import Array
from optiviz.errors import InputError
from optiviz.limits import LIMITS
from optiviz.record.console import Console
from optiviz.record.history import Figure, LayerFigure, Mark, Observation
from optiviz.record.source import Caveat
from optiviz.recorder import format
from optiviz.sources.feed import Feed, LoggedRun
from optiviz.sources.recording import caveats, descriptions, events
from optiviz.sources.recording.endings import has_failed, outcome_after, shows_life
from optiviz.sources.recording.frames import FrameReader, Payloads
from optiviz.sources.recording.history import RecordedHistory
from optiviz.sources.recording.trials import Trial, Trials
from optiviz.text import counted

_POINT = np.dtype([("figure", "<u4"), ("step", "<u4"), ("value", "<f8")])
_WRITE = np.dtype([("time", "<f8"), ("length", "<u4")])
_BYTES_IN_A_SLICE = 2 * format.LONGEST_PAYLOAD
_BYTES_IN_A_LARGE_SLICE = 1 << 24  # each slice costs a few microseconds for each figure
_MOST_BYTES_OF_EVENTS = 1 << 25  # they take many times their size once they are read
_MOST_NOTICES = 20


@dataclass
class _Run:
    writer: int
    begins: events.RunBegins
    history: RecordedHistory
    shown: LoggedRun
    trial: Trial | None


class _Figure(NamedTuple):
    history: RecordedHistory
    name: Figure
    is_logged: bool


def _by_figure(points: Array) -> Iterator[tuple[int, Array, Array]]:
    """Each figure's number, steps and values. All but the cutting is done at once, since there are thousands."""
    numbers = points["figure"]
    narrow = numbers.astype(np.min_scalar_type(numbers.max(initial=0)))  # which NumPy sorts much faster
    points = points.take(narrow.argsort(kind="stable"))
    numbers = points["figure"]
    steps = points["step"]
    begins_a_figure = numbers[1:] != numbers[:-1]
    if not (begins_a_figure | (steps[1:] >= steps[:-1])).all():  # damage, since the recorder's steps never fall
        yield from _by_figure(points[np.lexsort([steps, numbers])])
        return
    values = points["value"]
    starts = [0, *(np.flatnonzero(begins_a_figure) + 1).tolist()]
    for start, end in pairwise([*starts, len(points)]):
        if start < end:
            yield int(numbers[start]), steps[start:end], values[start:end]


class RecordingFeed(Feed):
    console: Console

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.console = Console()
        self.command: events.Command | None = None
        self.end: events.End | None = None  # of the command
        self.listeners: dict[int, events.Listens] = {}  # by writer
        self.trials = Trials()
        self._frames = FrameReader(path)
        self._process: events.Process | None = None
        self._runs: dict[tuple[int, int], _Run] = {}  # by writer and number, as figures are
        self._figures: dict[tuple[int, int], _Figure] = {}
        self._ends: dict[int, events.End] = {}  # by writer
        self._notices: list[str] = []
        self._announcement = ""  # of a race
        self._event_bytes = 0
        self._size = 0  # of the file, when all of it had last been read
        self._is_live = True
        self._waiting = LoggedRun("", RecordedHistory())  # stands in until there is a run
        self.runs = [self._waiting]

    @property
    def name(self) -> str:
        return self.path.name.removesuffix(format.ENDING)

    @property
    def title(self) -> str:
        return descriptions.script_name(self.command) or self.name

    @property
    def is_live(self) -> bool:
        return self._is_live

    def writer_of(self, shown: LoggedRun) -> int | None:
        return next((run.writer for run in self._runs.values() if run.shown is shown), None)

    def caveats_of(self, run: LoggedRun) -> list[Caveat]:
        found = [caveats.of_interventions(run.history)]
        trial = self.trials.of(run)
        if trial and trial.rates and run is trial.runs[0]:  # other optimizers keep their ratios to the first
            found.append(caveats.of_peak_rate(run.history, trial.rates))
        return list(filter(None, found))

    def remarks_on(self, run: LoggedRun) -> list[str]:
        trial = self.trials.of(run)
        return [*(trial.notices if trial else ()), *self.remarks]

    def read(self) -> bool:
        return self._read(_BYTES_IN_A_SLICE)

    def read_to_the_end(self) -> None:
        while self._read(_BYTES_IN_A_LARGE_SLICE):
            pass

    def _read(self, count: int) -> bool:
        place = self._frames.place
        try:
            status = self.path.stat()
            if status.st_size < self._size:
                raise InputError(f"{self.path} has been replaced; open it again")
            if status.st_size > self._size:
                self._take(self._frames.read(count))
        except OSError as error:
            raise InputError(f"cannot read {self.path}: {error.strerror}") from None
        self.changed_at = status.st_mtime
        was_live = self._is_live
        if self._frames.place == place:
            self._size = status.st_size
            self._is_live = self.end is None and shows_life(self._process, self.changed_at)
        is_new = self._frames.place != place or self._is_live != was_live
        if is_new:
            self._describe()
        return is_new

    def _take(self, payloads: Payloads) -> None:
        for writer, payload in payloads.events:
            self._take_event(writer, payload)
        for writer, points in payloads.points.items():
            self._take_points(writer, np.frombuffer(points, _POINT))
        self._take_console(payloads.console)

    def _notice(self, text: str, trial: Trial | None = None) -> None:
        notices = trial.notices if trial else self._notices
        if text not in notices and len(notices) < _MOST_NOTICES:
            notices.append(text)

    def _take_event(self, writer: int, payload: bytes) -> None:
        self._event_bytes += len(payload)
        if self._event_bytes > _MOST_BYTES_OF_EVENTS:
            raise InputError(f"{self.path} has more than {_MOST_BYTES_OF_EVENTS:,} bytes of names and settings")
        try:
            event = events.EVENT.validate_json(payload)
        except ValidationError:
            self._frames.note_damage()
            return
        match event:
            case events.Command():
                self.command = event
            case events.Process():
                self._process = event
            case events.RunBegins():
                self._begin_run(writer, event)
            case events.FigureBegins():
                self._begin_figure(writer, event)
            case events.Notice() if self.trials.race and not (self.trials.all or self._announcement):
                self._announcement = event.text
            case events.Notice():
                self._notice(event.text, self.trials.running)
            case events.Marked() if run := self._runs.get((writer, event.run)):
                run.history.marks.append(Mark(event.step, event.text))
                if event.kind:
                    run.history.interventions.append(event)
            case events.Observed() if run := self._runs.get((writer, event.run)):
                run.history.observations.append(Observation(event.step, event.kind, event.where, event.details))
            case events.Listens():
                self.listeners[writer] = event
            case _ if isinstance(event, events.OfTrials):
                self._take_trial_event(event)
            case events.End():
                self.trials.take(event)
                self._ends[writer] = event
                self.end = event if event.ends_the_command else self.end

    def _take_trial_event(self, event: events.OfTrials) -> None:
        self.trials.take(event)
        if isinstance(event, events.Race):
            self._waiting.history = self.trials.new_history()
        self._list_runs()

    def _list_runs(self) -> None:
        of_trials = [run for trial in self.trials.all for run in trial.runs]
        self.runs = [run.shown for run in self._runs.values() if run.trial is None] + of_trials or [self._waiting]

    def _name_runs(self, trial: Trial | None) -> None:
        """After their optimizers or their trial, and then after their models if that tells them apart."""
        runs = [run for run in self._runs.values() if run.trial is trial]
        names = [trial.name if trial and trial.name else run.begins.optimizer for run in runs]
        for run, name in zip(runs, names):
            models = {other.begins.model for other, its_name in zip(runs, names) if its_name == name}
            run.shown.name = f"{name} {run.begins.model}".strip() if len(models) > 1 else name

    def _begin_run(self, writer: int, begins: events.RunBegins) -> None:
        most = LIMITS["runs in a recording"]
        if len(self._runs) >= most:
            self._notice(f"only the first {most} runs are shown")
            return
        if (writer, begins.id) in self._runs:
            return
        history = self.trials.new_history()
        trial = self.trials.latest
        is_told_by_its_name = trial and (trial.name or is_range_test(history))
        settings = {} if is_told_by_its_name else descriptions.settings_of(begins, self.command)
        shown = LoggedRun(begins.optimizer, history, settings, begins.optimizer)
        self._runs[writer, begins.id] = _Run(writer, begins, history, shown, trial)
        if trial:
            trial.begun.append(shown)
            trial.has_an_optimizer |= any(group.settings for group in begins.groups)
        self._name_runs(trial)
        self._list_runs()

    def _begin_figure(self, writer: int, begins: events.FigureBegins) -> None:
        most = LIMITS["figures in a recording or a log"]
        if len(self._figures) >= most:
            self._notice(f"only the first {most:,} figures are shown")
        elif run := self._runs.get((writer, begins.run)):
            is_of_a_layer = begins.layer and not begins.is_logged
            name = LayerFigure(begins.name, begins.layer) if is_of_a_layer else begins.name
            self._figures[writer, begins.id] = _Figure(run.history, name, begins.is_logged)

    def _take_points(self, writer: int, points: Array) -> None:
        for number, steps, values in _by_figure(points):
            figure = self._figures.get((writer, number))
            if figure is None:
                continue
            if figure.is_logged:
                figure.history.extend_logged(str(figure.name), steps, values)
            else:
                figure.history.extend_own(figure.name, steps, values)

    def _take_console(self, payloads: list[bytes]) -> None:
        writes = []
        texts = []
        for payload in payloads:
            count = int.from_bytes(payload[: format.COUNT.size], "little")
            text_at = format.COUNT.size + count * _WRITE.itemsize
            if text_at <= len(payload):
                writes.append(payload[format.COUNT.size : text_at])
                texts.append(payload[text_at:])
        marks = np.frombuffer(b"".join(writes), _WRITE)
        started = self.command.started if self.command else 0.0
        with np.errstate(invalid="ignore"):
            self.console.extend(marks["time"] - started, marks["length"], b"".join(texts))

    def _describe(self) -> None:
        self.remarks = list(self._notices)
        announced = [self._announcement] if self._announcement else []
        if not self._runs:  # after that it is only in the description
            self.remarks += announced
        if damaged := self._frames.damaged_places:
            self.remarks.append(f"the file is damaged in {counted(damaged, 'place')}, and what was there is missing")
        command = [*descriptions.describe_command(self.command, self._process), *announced]
        self._waiting.description = command
        first_failure = next(filter(has_failed, self._ends.values()), None)
        has_succeeded = self.end is not None and not has_failed(self.end)
        self._end_run(self._waiting, None if self._is_live or has_succeeded else first_failure, is_last=True)
        latest_writer = next((run.writer for run in reversed(self._runs.values())), None)
        for run in self._runs.values():
            run.shown.description = [*command, *descriptions.describe_groups(run.begins), *run.history.description]
            if run.trial is None:
                self._end_run(run.shown, self._ends.get(run.writer), is_last=run.writer == latest_writer)
        for trial in self.trials.all:
            trial.waiting.description = command
            for shown in trial.runs:
                self._end_run(shown, trial.end, is_last=False)
        self.trials.mark_those_that_ended()

    def _end_run(self, run: LoggedRun, own_end: events.End | None, is_last: bool) -> None:
        """The command's failure is put down to a process that did not end by itself, and to the last one."""
        end = own_end or self.end
        if is_last and has_failed(self.end) and not has_failed(own_end):
            end = self.end
        history = run.history
        history.outcome = outcome_after(end, history.last) if end or not self._is_live else None
