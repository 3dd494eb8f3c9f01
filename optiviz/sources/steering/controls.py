"""A script's controls, as they apply to the run in focus."""

from collections.abc import Sequence

from optiviz.errors import InputError
from optiviz.record.controls import Controls, Motion, Snapshot, Standing
from optiviz.record.finding import Finding
from optiviz.record.history import History
from optiviz.recorder.steering.changes import NO_CHANGES, Changes
from optiviz.recorder.steering.conditions import Condition
from optiviz.sources.feed import LoggedRun
from optiviz.sources.recording.history import RecordedHistory
from optiviz.sources.steering.process import Process
from optiviz.sources.steering.script import Script


class RunControls(Controls):
    def __init__(self, script: Script, run: LoggedRun) -> None:
        self._script = script
        self._run = run
        self._process = script.process_for(run)

    def _reached(self) -> Process:
        if self._process is None:
            raise InputError(self._script.obstacle)
        if self._process.state.obstacle:
            raise InputError(f"the script cannot be controlled: {self._process.state.obstacle}")
        return self._process

    def check(self) -> None:
        if self._process or not self._script.may_yet_answer:
            self._reached()

    def _name_of(self, process: Process, number: int) -> str:
        runs = self._script.runs_of(process)
        return runs[number].name if 0 <= number < len(runs) else f"optimizer {number + 1}"

    def _number(self, process: Process) -> int | None:
        """Of the run in focus if the process steps that, and else of its first."""
        numbers = [each.run for each in process.state.runs]
        own = (number for number, run in enumerate(self._script.runs_of(process)) if run is self._run)
        return next((number for number in own if number in numbers), next(iter(numbers), None))

    @property
    def history(self) -> History:
        process = self._process
        runs = self._script.runs_of(process) if process else []
        number = self._number(process) if process else None
        if number is not None and 0 <= number < len(runs):
            return runs[number].history
        trials = self._script.feed.trials
        is_of_an_earlier_trial = trials.of(self._run) is not trials.latest
        return trials.latest.runs[0].history if trials.latest and is_of_an_earlier_trial else self._run.history

    @property
    def has_trials_to_come(self) -> bool:
        trials = self._script.feed.trials
        return len(trials.all) < trials.count

    @property
    def paused_for(self) -> Finding | None:
        process = self._process
        finding = self._script.broke_on.get(process.writer) if process else None
        return finding if process and finding and finding.title == process.state.reason else None

    def _changes_in_words(self, process: Process) -> tuple[str, ...]:
        words = {each.run: list(each.changes.words().values()) for each in process.state.runs}
        of_first = next(iter(words.values()), [])
        common = [word for word in of_first if all(word in others for others in words.values())]
        own = [(run, word) for run in words for word in words[run] if word not in common]
        return (*common, *(f"{word} ({self._name_of(process, run)})" for run, word in own))

    @property
    def standing(self) -> Standing:
        script = self._script
        process = self._process
        breakpoints = len(script.conditions) + script.breaks_on_findings
        if process is None:
            return Standing(Motion.PAUSING if script.pauses_at_once else Motion.RUNNING, breakpoints=breakpoints)
        is_waiting = not {"change", "restore"}.isdisjoint(process.state.waiting)
        return Standing(process.motion, process.state.reason, self._changes_in_words(process), breakpoints, is_waiting)

    def pause(self) -> None:
        self.check()
        if self._process:
            self._process.send("pause")
        else:
            self._script.pauses_at_once = True

    def take_one_update(self) -> None:
        if self._process:
            self._reached().send("step")
        else:
            self.pause()

    def resume(self) -> None:
        self._script.pauses_at_once = False
        if self._process:
            self._process.send("resume")

    def stop(self) -> None:
        if self._process is None:
            raise InputError(self._script.obstacle)
        self._process.send("stop")

    @property
    def name_among_several(self) -> str:
        process = self._process
        number = self._number(process) if process and len(process.state.runs) > 1 else None
        return self._name_of(process, number) if process and number is not None else ""

    @property
    def changes(self) -> Changes:
        process = self._reached()
        number = self._number(process)
        return next((each.changes for each in process.state.runs if each.run == number), NO_CHANGES)

    def change(self, settings: dict[str, float | None], is_for_all: bool) -> None:
        process = self._reached()
        process.send("change", settings=settings, run=None if is_for_all else self._number(process))

    def snapshots(self) -> Sequence[Snapshot]:
        process = self._reached()
        state = process.state
        if not state.snapshots:
            raise InputError(f"there is no snapshot: {state.snapshot_obstacle or 'one comes with the next update'}")
        number = self._number(process) or 0
        *earlier, latest = (Snapshot(each.id, each.steps.get(number, 0)) for each in state.snapshots)
        is_present = state.is_paused and not self._has_moved_since(latest.step)
        return [*earlier, latest._replace(is_present=is_present)]

    def _has_moved_since(self, step: int) -> bool:
        history = self.history
        interventions = history.interventions if isinstance(history, RecordedHistory) else []
        return history.last > step or any(each.kind == "restore" and each.step >= step for each in interventions)

    def restore(self, snapshot: Snapshot) -> None:
        process = self._reached()
        process.send("restore", snapshot=snapshot.number, run=self._number(process))

    @property
    def conditions(self) -> Sequence[Condition]:
        return tuple(self._script.conditions)

    def add_condition(self, condition: Condition) -> None:
        self.check()
        if self._process and self.name_among_several:
            condition = condition._replace(run=self._number(self._process))
        if condition not in self._script.conditions:
            self._script.conditions.append(condition)
        self._send_conditions()

    def remove_condition(self, condition: Condition) -> None:
        self._script.conditions = [each for each in self._script.conditions if each != condition]
        self._send_conditions()

    def _send_conditions(self) -> None:
        """Now, so that they come before a key that resumes."""
        if self._process:
            self._script.send_wishes(self._process)

    @property
    def breaks_on_findings(self) -> bool:
        return self._script.breaks_on_findings

    def break_on_findings(self, is_on: bool) -> None:
        if is_on:
            self.check()
            self._script.new_findings()  # which are known from now on
        self._script.breaks_on_findings = is_on
