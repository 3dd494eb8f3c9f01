"""One experiment as the user has it: its record, its edits, the cursor and the view."""

import time
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from optiviz.analysis.rates import quadratic_rates
from optiviz.analysis.seeds import agreement, breakages, breakages_text, seeds_in, seeds_worse
from optiviz.analysis.verdicts.advice import rates_to_try, working_rate
from optiviz.analysis.verdicts.judge import judge
from optiviz.analysis.verdicts.wording import headline
from optiviz.arrays import Window
from optiviz.jobs.experiment import Experiment
from optiviz.player.edits import Edits, Version, differs
from optiviz.player.playback import Playback
from optiviz.player.view import View
from optiviz.record.trace import Trace
from optiviz.record.verdict import Verdict
from optiviz.scenario.raw import Raw, forget_lesson
from optiviz.scenario.scenario import Scenario

T = TypeVar("T")
_SECONDS_BETWEEN_REDRAWS = 0.15  # of whole charts, while rows stream in
_SECONDS_FOR_AN_EDIT = 0.012


class Ghost(NamedTuple):
    style: int
    trace: Trace


class Session:
    def __init__(
        self, scenario: Scenario, playback: Playback | None = None, experiment: Experiment | None = None
    ) -> None:
        """An experiment that is handed over keeps its worker, and so whatever that has loaded."""
        self.experiment = experiment or Experiment(scenario, interactive=True)
        self.playback, self.view, self.edits = playback or Playback(), View.for_scenario(scenario), Edits(scenario)
        self.ghost: Ghost | None = None
        self.shows_future = False  # after an edit, the whole new path is drawn
        self.is_incomplete = False  # set by a panel that needs more frames
        self.version = self.newest = self.last = self._published = 0
        self._published_at = 0.0
        self.display(self.edits.current)

    @property
    def cursor(self) -> int:
        return self.playback.cursor

    @property
    def traces(self) -> list[Trace]:
        return self.experiment.traces

    @property
    def visible(self) -> list[int]:
        """The runs that are drawn, in the scenario's order."""
        return [index for index, style in enumerate(self.styles) if style not in self.view.hidden]

    def focus_last(self, runs: list[int]) -> list[int]:
        return sorted(runs, key=lambda index: index == self.focus)

    @property
    def window(self) -> Window:
        window = self.view.window
        return window if window and len(window) == len(self.scenario.start) else self.scenario.view

    @property
    def speed(self) -> float:
        return self.playback.speed(self.last, [at for at, _ in self.notes])

    @property
    def has_unsaved_edits(self) -> bool:
        return differs(self.edits.current.scenario, self.edits.saved)

    @property
    def notes(self) -> list[tuple[int, str]]:
        """The notes and their steps, for as long as no edit has made them untrue."""
        if differs(self.scenario, self.edits.original):
            return []
        return [(min(note.at, self.last), note.text) for note in self.scenario.notes]

    def shows_the_end_of(self, index: int) -> bool:
        return self.shows_future or self.traces[index].has_ended_by(self.cursor)

    def _remembered(self, what: str, index: int, work_out: Callable[[], T]) -> T:
        if (what, index) not in self._memory:
            self._memory[what, index] = work_out()
        return self._memory[what, index]

    def status(self, index: int) -> str:
        outcome, verdict = self.traces[index].outcome, self.verdict(index)
        if outcome is None or verdict is None:
            return ""
        return headline(verdict, outcome.status).replace("step", self.scenario.unit)

    def verdict(self, index: int) -> Verdict | None:
        """None until the run has ended."""
        plan, trace = self.experiment.plans[index], self.traces[index]
        return self._remembered("verdict", index, lambda: judge(plan, trace)) if trace.outcome else None

    def with_advice(self, index: int, verdict: Verdict) -> Verdict:
        """Advice takes more runs, so it may come some frames later."""
        plan, trace = self.experiment.plans[index], self.traces[index]
        rates = self._remembered("rates", index, lambda: rates_to_try(plan, trace, verdict))
        if not rates:
            return verdict
        answer = self.experiment.ask(("advice", index), working_rate, plan, rates, self.scenario.table.seeds)
        self.is_incomplete |= not (answer and answer.is_final)
        return verdict.with_values(advice=answer.value if answer else None)

    def broken_seeds(self, index: int) -> str:
        traces = self.experiment.seed_traces[index]

        def count() -> str:
            counts = breakages(traces)
            if worse := seeds_worse(traces):
                counts["got worse"] = worse
            return breakages_text(counts, len(traces))

        return self._remembered("broken", index, count)

    @property
    def seeds_in(self) -> int:
        return self._remembered("seeds", 0, lambda: seeds_in(self.experiment.seed_traces))

    def findings(self, index: int) -> list[str]:
        return self._remembered("findings", index, lambda: agreement(self.experiment.seed_traces, index))

    def facts(self, index: int) -> str:
        """The rates on a quadratic, or what was done with the data."""
        plan, trace = self.experiment.plans[index], self.traces[index]
        return self._remembered(
            "facts",
            index,
            lambda: str((trace.outcome and quadratic_rates(plan, trace)) or "; ".join(trace.about.remarks)),
        )

    def work(self, seconds: float, holds_still: bool = False) -> bool:
        experiment = self.experiment
        if experiment.is_busy:
            experiment.work(seconds)
        is_due = time.monotonic() > self._published_at + _SECONDS_BETWEEN_REDRAWS
        if experiment.version != self._published and (is_due or experiment.done or not self.newest):
            self._publish()
        self.playback.tick(0 if holds_still else self.speed, self.newest, self.last)
        return experiment.is_busy or self.playback.playing

    def _publish(self) -> None:
        self._published, self._published_at = self.experiment.version, time.monotonic()
        self.newest, self.last = self.experiment.newest, self.experiment.last
        self.version += 1
        self._memory: dict[tuple[str, int], Any] = {}

    def seek(self, step: int) -> None:
        self.playback.seek(min(step, self.last), self.newest)
        self.view.update, self.view.equation = -1, None if self.view.equation is None else 0

    def display(self, version: Version) -> None:
        self.scenario, self.styles, self.focus = version
        self.view.hidden = self.view.hidden & set(self.styles) - {self.styles[self.focus]}
        self.experiment.load(self.scenario)
        self._publish()

    def switch_to(self, version: Version) -> None:
        """Shows another version with the cursor where it was, and the focused run's old path as a ghost."""
        playback, problem = self.playback, (self.scenario.formula, len(self.scenario.start), self.scenario.table.data)
        goal = version.scenario.budget if self.cursor == self.last else playback.goal or self.cursor
        window, old_traces = None if self.scenario.is_network else self.window, dict(zip(self.styles, self.traces))
        self.display(version)
        is_same_problem = problem == (self.scenario.formula, len(self.scenario.start), self.scenario.table.data)
        old = old_traces.get(style := self.styles[self.focus])
        self.ghost = Ghost(style, old) if is_same_problem and old and old.length and old not in self.traces else None
        self.view.window, self.shows_future = window if is_same_problem else None, True
        playback.goal = None if playback.playing and not all(plan.is_light for plan in self.experiment.plans) else goal
        if any(plan.is_light for plan in self.experiment.plans):
            self.experiment.work(_SECONDS_FOR_AN_EDIT)
            self._publish()
        playback.cursor = min(playback.cursor, self.newest)

    def edited(self, change: Callable[[Raw], object]) -> Scenario:
        def change_and_forget(raw: Raw) -> None:
            change(raw)
            forget_lesson(raw)

        return self.edits.current.scenario.edited(change_and_forget)

    def commit(self, scenario: Scenario, styles: tuple[int, ...] | None = None, focus: int | None = None) -> None:
        self.edits.current = self.edits.current._replace(focus=self.focus)
        self.edits.add(Version(scenario, styles or self.styles, self.focus if focus is None else focus))
        self.switch_to(self.edits.current)

    def edit(self, change: Callable[[Raw], object]) -> None:
        self.commit(self.edited(change))

    def add_run(self, run: Raw, rules: Raw | None = None) -> None:
        def append(raw: Raw) -> None:
            raw["run"].append(run)
            if rules:
                raw["rule"] = raw.get("rule", {}) | rules

        style = min(set(range(len(self.styles) + 1)) - set(self.styles))
        self.commit(self.edited(append), (*self.styles, style), len(self.styles))
