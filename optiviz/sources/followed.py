"""Recordings and logs as one source, side by side, and followed while they grow."""

import time
from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from optiviz.analysis.range_test import is_range_test
from optiviz.errors import InputError
from optiviz.record.console import Console
from optiviz.record.controls import Controls, Report
from optiviz.record.figures import others_among, panel_for
from optiviz.record.finding import Finding
from optiviz.record.outcome import ENDED, Outcome
from optiviz.record.source import Activity, Capability, Caveat, LiveTrial, Presentation, RunRecord, Source
from optiviz.slots import Slots
from optiviz.sources.feed import Feed, LoggedRun
from optiviz.sources.logs.names import distinct
from optiviz.sources.recording.feed import RecordingFeed
from optiviz.sources.steering.controls import RunControls
from optiviz.sources.steering.script import Script
from optiviz.text import exact

_SECONDS_BETWEEN_LOOKS = 0.05
_LOOKS_THAT_MEAN_A_BACKLOG = 2  # in a row, each of which ran out of time
_PANELS_FOR_A_RECORDING = ("loss", "layers", "gradient", "norms", "rate", "console")
_PANELS_FOR_A_RANGE_TEST = ("range-test", "loss", "gradient", "console")
_PANEL_FOR_A_FIGURE = {
    "loss": "loss",
    "val_loss": "loss",
    "gradient_norm": "gradient",
    "rate": "rate",
    "train_accuracy": "accuracy",
    "val_accuracy": "accuracy",
    "weight_norm": "norm-curve",
}
_MOST_PANELS_AT_FIRST = 5
_SMOOTHING_FOR_A_RACE = 0.05
_NOT_A_FIGURE_OF_MERIT = "epoch"


def _names_of(feeds: Sequence[Feed]) -> list[str]:
    """Namesakes get as much of their paths as tells them apart."""
    names = [feed.name for feed in feeds]
    paths = [feed.path.resolve() for feed in feeds]
    for depth in range(2, 1 + max(len(path.parts) for path in paths)):
        counts = Counter(names)
        names = [name if counts[name] == 1 else "/".join(path.parts[-depth:]) for name, path in zip(names, paths)]
    return names


def _as_number(value: object) -> object:
    try:
        return float(str(value))
    except ValueError:
        return value


def _telling_settings(run: LoggedRun, runs: Sequence[LoggedRun]) -> dict[str, object]:
    """What differs between runs of one optimizer, or else the rate. The rate is last, where it is the last to go."""
    peers = [other.settings for other in runs if other.optimizer == run.optimizer and other.settings]
    told = {}
    columns = []
    for name, value in run.settings.items():
        column = [_as_number(settings.get(name)) for settings in peers]
        is_an_echo = isinstance(value, str) and column in columns  # an option that sets one of the optimizer's
        if not is_an_echo and any(settings.get(name) != value for settings in peers):
            told[name] = value
            columns.append(column)
    if "lr" in told or ("lr" in run.settings and not told):
        told.pop("lr", None)
        told["lr"] = run.settings["lr"]
    return told


class Followed(Source):
    may_grow = True

    def __init__(self, feeds: Sequence[Feed]) -> None:
        self.feeds: list[Feed] = []
        self._failures: dict[Feed, str] = {}
        self._version = 0
        self._next_look = 0.0
        self._unfinished_looks = 0
        self._shown: list[tuple[Feed, LoggedRun]] = []
        self._empty = LoggedRun("")  # stands in for a feed that has no run yet
        self._scripts: dict[Feed, Script] = {}
        self._caveats = Slots()
        self.add(*feeds)

    def add(self, *feeds: Feed) -> None:
        self.feeds += feeds
        self._feed_names = _names_of(self.feeds)
        for feed in feeds:
            if isinstance(feed, RecordingFeed):
                self._scripts[feed] = Script(feed, partial(self._findings_of, feed))
        self._describe()

    @property
    def paths(self) -> list[Path]:
        return [feed.path for feed in self.feeds]

    def _name_of(self, feed: Feed, feed_name: str, run: LoggedRun) -> str:
        if len(self.feeds) == 1:
            return run.name or feed.title
        return f"{feed_name}: {run.name}" if len(feed.runs) > 1 else feed_name

    def _describe(self) -> None:
        self._version += 1
        self._was_live = [feed.is_live for feed in self.feeds]
        self._shown = []
        names = []
        for feed, feed_name in zip(self.feeds, self._feed_names):
            for run in feed.runs or [self._empty]:
                self._shown.append((feed, run))
                names.append(self._name_of(feed, feed_name, run))
                if feed.console is None:  # a log does not say how it ended
                    run.history.outcome = None if feed.is_live else Outcome(ENDED, run.history.last)
        runs = [run for _, run in self._shown]
        self.runs = [
            RunRecord(name, [run.history], _telling_settings(run, runs), run.optimizer)
            for run, name in zip(runs, distinct(names))
        ]
        self.title = self.feeds[0].title if len(self.feeds) == 1 else " · ".join(self._feed_names)
        self.capabilities = frozenset({Capability.LOGGED, Capability.INSPECTION})
        if any(feed.console is not None for feed in self.feeds):
            self.capabilities |= {Capability.CONSOLE, Capability.LAYERS}
        self.presentation = self._presentation()
        self._live_trial = self._find_live_trial()

    def _presentation(self) -> Presentation:
        if any(is_range_test(run.history) for run in self.runs):
            return Presentation(_PANELS_FOR_A_RANGE_TEST)
        if Capability.CONSOLE in self.capabilities:
            is_a_race = any(isinstance(feed, RecordingFeed) and feed.trials.count > 1 for feed in self.feeds)
            return Presentation(_PANELS_FOR_A_RECORDING, smoothing=_SMOOTHING_FOR_A_RACE if is_a_race else 0.0)
        names = [name for run in self.runs for name in run.history.names]
        panels = [panel for figure, panel in _PANEL_FOR_A_FIGURE.items() if figure in names]
        curves = (name for run in self.runs for name in run.history.names if len(run.history.series(name)) > 1)
        others = others_among(curves if panels else names)
        panels += [panel_for(figure) for figure in others if not figure.endswith(_NOT_A_FIGURE_OF_MERIT)]
        return Presentation(tuple(dict.fromkeys(panels))[:_MOST_PANELS_AT_FIRST] or ("loss",))

    @property
    def version(self) -> int:
        return self._version

    @property
    def is_live(self) -> bool:
        return any(feed.is_live for feed in self.feeds if feed not in self._failures)

    @property
    def activity(self) -> Activity | None:
        return Activity("reading") if self._unfinished_looks >= _LOOKS_THAT_MEAN_A_BACKLOG else None

    @property
    def is_busy(self) -> bool:
        return self._unfinished_looks > 0

    def _read(self, feed: Feed) -> bool:
        """What was read before a failure stays on screen."""
        try:
            return feed not in self._failures and feed.read()
        except InputError as error:
            self._failures[feed] = f"no longer followed: {error}"
            if feed in self._scripts:
                self._scripts.pop(feed).close()
            return True

    def work(self, seconds: float) -> None:
        now = time.monotonic()
        if not seconds or (now < self._next_look and not self.is_busy):
            return
        self._next_look = now + _SECONDS_BETWEEN_LOOKS
        has_news = self._was_live != [feed.is_live for feed in self.feeds]
        unfinished = list(self.feeds)
        while unfinished and time.monotonic() < now + seconds:
            unfinished = list(filter(self._read, unfinished))
            has_news |= bool(unfinished)
        self._unfinished_looks = self._unfinished_looks + 1 if unfinished else 0
        for script in self._scripts.values():
            has_news |= script.work()
            script.break_on_new_findings()
        if has_news:
            self._describe()

    def close(self) -> None:
        """A script that this has paused goes on."""
        for script in self._scripts.values():
            script.close()

    def controls(self, index: int) -> Controls | None:
        feed, run = self._shown[index]
        return RunControls(self._scripts[feed], run) if feed in self._scripts and feed.is_live else None

    def take_reports(self) -> list[Report]:
        return [report for script in self._scripts.values() for report in script.take_reports()]

    def findings(self, index: int) -> Sequence[Finding]:
        return self._findings_of(*self._shown[index])

    def _findings_of(self, feed: Feed, run: LoggedRun) -> Sequence[Finding]:
        return run.diagnosis.latest(run.history, run.settings, [other.history for other in feed.runs])

    def facts(self, index: int) -> Sequence[str]:
        feed, run = self._shown[index]
        failures = [self._failures[feed]] if feed in self._failures else []
        return [*failures, *(caveat.text for caveat in self.caveats(index)), *feed.remarks_on(run)]

    def caveats(self, index: int) -> Sequence[Caveat]:
        feed, run = self._shown[index]
        return self._caveats.get(index, self._version, partial(feed.caveats_of, run))

    def _find_live_trial(self) -> LiveTrial | None:
        for index, (feed, run) in enumerate(self._shown):
            trials = feed.trials if isinstance(feed, RecordingFeed) and feed.is_live else None
            if trials and trials.latest and run is trials.latest.runs[0]:
                return LiveTrial(len(trials.all), trials.count, index)
        return None

    @property
    def live_trial(self) -> LiveTrial | None:
        return self._live_trial

    def description(self, index: int) -> Sequence[str]:
        feed, run = self._shown[index]
        paragraphs = [str(feed.path), *run.description]
        if feed.console is None:  # a recording describes its own settings, group by group
            paragraphs.append(" ".join(f"{name}={exact(value)}" for name, value in run.settings.items()))
        return paragraphs

    def console(self, index: int) -> Console | None:
        feed, _ = self._shown[index]
        return feed.console
