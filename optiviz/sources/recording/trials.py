"""The trials of a race. They run one after another, so whatever happens belongs to the latest that has begun."""

from dataclasses import dataclass, field

from optiviz.analysis.range_test import mark_range, observe_range_test
from optiviz.recorder.format import MOST_RUNS
from optiviz.sources.feed import LoggedRun
from optiviz.sources.recording import events
from optiviz.sources.recording.endings import has_failed
from optiviz.sources.recording.history import RecordedHistory


@dataclass
class Trial:
    name: str  # empty for the script's own optimizer
    waiting: LoggedRun  # stands in until there is a run
    begun: list[LoggedRun] = field(default_factory=list)
    has_an_optimizer: bool = False
    notices: list[str] = field(default_factory=list)
    replaced: list[events.Replaced] = field(default_factory=list)
    rates: events.Rates | None = None
    refusal: str = ""
    failure: events.End | None = None  # of the first of its processes to fail
    end: events.End | None = None
    is_marked: bool = False

    @property
    def runs(self) -> list[LoggedRun]:
        return self.begun or [self.waiting]

    def finish(self, ends: events.TrialEnds) -> None:
        """A script may survive the failure of one of its processes, but never a refusal."""
        error = self.refusal or ends.error
        own = events.End(event="end", ends_the_command=False, status=ends.status, error=error)
        self.end = self._explained(self.failure) if self.failure and ends.status and not error else own

    def _explained(self, failure: events.End) -> events.End:
        for each in self.replaced:
            if any(f"has no attribute '{name}'" in failure.error for name in each.lost):
                cause = f"a trial replaces the script's {each.optimizer}, so its own methods and attributes are gone"
                return failure.model_copy(update={"error": f"{failure.error}; {cause}"})
        return failure


class Trials:
    def __init__(self) -> None:
        self.race: events.Race | None = None
        self.all: list[Trial] = []

    @property
    def latest(self) -> Trial | None:
        return self.all[-1] if self.all else None

    @property
    def running(self) -> Trial | None:
        return self.latest if self.latest and self.latest.end is None else None

    @property
    def count(self) -> int:
        """With those that are still to come."""
        return max(len(self.all), self.race.trials if self.race else 0)

    def of(self, run: LoggedRun) -> Trial | None:
        return next((trial for trial in self.all if any(each is run for each in trial.runs)), None)

    def new_history(self) -> RecordedHistory:
        history = RecordedHistory()
        if self.race and self.race.is_range_test:
            observe_range_test(history, self.race.steps)
        return history

    def take(self, event: events.OfTrials | events.End) -> None:
        trial = self.latest
        match event:
            case events.Race():
                self.race = event
            case events.TrialBegins() if len(self.all) < MOST_RUNS:
                self.all.append(Trial(event.name, LoggedRun(event.name, self.new_history())))
            case events.Replaced() if trial and event not in trial.replaced[:MOST_RUNS]:
                trial.replaced.append(event)
            case events.Rates() if trial:
                trial.rates = trial.rates or event
            case events.Refusal() if trial:
                trial.refusal = trial.refusal or event.text
            case events.End() if trial and has_failed(event) and not event.ends_the_command:
                trial.failure = trial.failure or event
            case events.TrialEnds() if trial:
                trial.finish(event)

    def mark_those_that_ended(self) -> None:
        for trial in self.all:
            if trial.end and not trial.is_marked:
                trial.is_marked = True
                for run in trial.begun:
                    mark_range(run.history)
