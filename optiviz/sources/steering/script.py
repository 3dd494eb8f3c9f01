"""A recording's script, through whichever of its processes are live. Breakpoints are kept here, and outlast those."""

from collections.abc import Callable, Sequence

from optiviz.errors import InputError
from optiviz.record.controls import Motion, Report
from optiviz.record.finding import Finding
from optiviz.recorder.steering.conditions import Condition
from optiviz.sources.feed import LoggedRun
from optiviz.sources.recording.feed import RecordingFeed
from optiviz.sources.recording.history import RecordedHistory
from optiviz.sources.steering.process import Process, State

_NOT_YET = "the script has not made an optimizer yet"
_HAS_ENDED = "no process of the script is training now"


class Script:
    def __init__(self, feed: RecordingFeed, findings_of: Callable[[LoggedRun], Sequence[Finding]]) -> None:
        self.feed = feed
        self.processes: dict[int, Process] = {}  # by writer, the latest last
        self.conditions: list[Condition] = []
        self.breaks_on_findings = False
        self.pauses_at_once = False  # the next process, since none could be asked
        self.broke_on: dict[int, Finding] = {}  # the one that paused each process, by writer
        self.obstacle = _NOT_YET  # while there is no process
        self._reports: list[Report] = []
        self._findings_of = findings_of
        self._tried: set[int] = set()
        self._sent: dict[int, list[Condition]] = {}  # by writer
        self._known_since: dict[tuple[int, str, str], int] = {}  # the run's last step then, by run, kind and place

    @property
    def may_yet_answer(self) -> bool:
        return self.obstacle in (_NOT_YET, _HAS_ENDED)

    def runs_of(self, process: Process) -> list[LoggedRun]:
        """A run's place here is its number there."""
        return [run for run in self.feed.runs if self.feed.writer_of(run) == process.writer]

    def process_for(self, run: LoggedRun) -> Process | None:
        """The run's own or, once that has ended, the latest."""
        answering = [process for process in self.processes.values() if process.has_answered]
        if len(answering) < 2:
            return next(iter(answering), None)
        writer = self.feed.writer_of(run)
        return next((process for process in answering if process.writer == writer), answering[-1])

    def _states(self) -> list[State]:
        return [process.state for process in self.processes.values()]

    def work(self) -> bool:
        """Returns whether there is news."""
        before = self._states()
        if self.feed.is_live:
            self._connect()
        for process in list(self.processes.values()):
            self._listen_to(process)
            if not process.is_open:
                self._drop(process)
            elif process.has_answered:
                self.send_wishes(process)
        return bool(self._reports) or self._states() != before

    def take_reports(self) -> list[Report]:
        reports = self._reports
        self._reports = []
        return reports

    def _listen_to(self, process: Process) -> None:
        had_obstacle = bool(process.state.obstacle)
        self._reports += process.listen()
        if process.state.obstacle and not had_obstacle and (self.conditions or self.breaks_on_findings):
            self._reports.append(Report(f"no breakpoint can pause the script: {process.state.obstacle}", True))

    def _connect(self) -> None:
        for writer, listens in self.feed.listeners.items():
            if writer not in self._tried:
                self._tried.add(writer)
                try:
                    self.processes[writer] = Process(listens, self.feed.path, writer)
                except InputError as error:
                    self.obstacle = str(error)

    def _drop(self, process: Process) -> None:
        del self.processes[process.writer]
        process.close()
        process.tidy_up()
        self.obstacle = _HAS_ENDED

    def send_wishes(self, process: Process) -> None:
        is_first = process.writer not in self._sent
        conditions = [self._as_the_script_names_it(condition, process) for condition in self.conditions]
        if conditions != self._sent.get(process.writer):
            self._sent[process.writer] = conditions
            process.send("conditions", conditions=conditions)
        if self.pauses_at_once:
            self.pauses_at_once = False
            process.send("pause")
        if is_first:
            process.send("ready")

    def _as_the_script_names_it(self, condition: Condition, process: Process) -> Condition:
        """The player shows a logged figure under the name of its role, such as val_loss for eval/loss."""
        if condition.figure == "step":  # even where the script logs a count of its own
            return condition
        for run in self.runs_of(process):
            if isinstance(run.history, RecordedHistory) and (name := run.history.logged_as(condition.figure)):
                return condition._replace(figure=name, is_logged=True)
        return condition

    def new_findings(self) -> list[tuple[LoggedRun, Finding]]:
        """One whose step is only revised is not new, but one that has come back is."""
        found = []
        for run in self.feed.runs:
            for finding in self._findings_of(run) if run.history.outcome is None else ():
                key = id(run), finding.kind, finding.where
                if finding.step > self._known_since.get(key, -1):
                    self._known_since[key] = max(finding.step, run.history.last)
                    found.append((run, finding))
        return found

    def break_on_new_findings(self) -> None:
        for run, finding in self.new_findings() if self.breaks_on_findings else ():
            process = self.process_for(run)
            if process and process.writer == self.feed.writer_of(run):
                if process.motion is Motion.RUNNING:
                    self.broke_on[process.writer] = finding
                process.send("pause", reason=finding.title)

    def close(self) -> None:
        for process in self.processes.values():
            process.close()
        self.processes = {}
        self._tried = set(self.feed.listeners)
