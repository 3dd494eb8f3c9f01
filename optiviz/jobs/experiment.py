"""A scenario being computed. The engine records; a screen is only a cursor over the record."""

import time
from collections.abc import Callable, Hashable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from concurrent.futures.process import BrokenProcessPool
from itertools import cycle
from typing import Any, NamedTuple

from optiviz.engine.plan import Plan, plan_for
from optiviz.engine.plan_record import PlanRecord, seed_plans
from optiviz.engine.runner import failed_chunk
from optiviz.engine.runner_cache import Question, RunnerCache
from optiviz.errors import InputError
from optiviz.jobs.job import Job
from optiviz.jobs.worker import Worker, core_count
from optiviz.record.answer import Answer
from optiviz.record.trace import Trace
from optiviz.scenario.scenario import Scenario

_SECONDS_IN_A_TASK = 0.03
_SECONDS_FOR_A_LOCAL_ANSWER = 0.004  # it may share a frame with the screen


class _Task(NamedTuple):
    future: Future[Any]
    worker: Worker
    subject: PlanRecord | dict[Hashable, Question]
    sent_at: float


class Experiment(Job):
    def __init__(self, scenario: Scenario, interactive: bool = False, isolate: bool = True) -> None:
        """With `interactive`, runs can be rewound, and nothing slow happens in this process.

        With `isolate`, users' code runs in a worker, where a hang can be ended.
        """
        self.interactive, self.isolate = interactive, isolate
        self.runners = RunnerCache()
        self.workers = [
            Worker(scenario, interactive)
            for _ in range(1 if interactive or scenario.table.seeds == 1 else core_count())
        ]
        self.version = 0  # rises whenever a record changes
        self.refusal: InputError | None = None
        self._recordings: dict[Plan, PlanRecord] = {}
        self._tasks: list[_Task] = []
        self._asked: dict[Hashable, Question] = {}
        self._answers: dict[Hashable, Answer[Any]] = {}
        self._kept_in_worker: frozenset[str] = frozenset()
        self.load(scenario)

    def load(self, scenario: Scenario) -> None:
        """Switches to an edited scenario, and keeps every record that the edit left true."""
        self.scenario, self.refusal, self._loaded_at = scenario, None, time.perf_counter()
        self.plans = [plan_for(scenario, index) for index in range(len(scenario.runs))]
        groups = [seed_plans(plan, scenario.table.seeds, self.interactive) for plan in self.plans]
        earlier, self._recordings = self._recordings, {}
        for plan in (plan for group in groups for plan in group):
            recording = self._recordings[plan] = earlier.get(plan) or PlanRecord(plan)
            if not recording.rows_held and plan.parent in earlier:
                recording.branch_from(earlier[plan.parent])
                if plan.is_light:
                    self.runners.runner(plan)
        self._keys = frozenset(plan.key for plan in self._recordings)
        self.runners.retain(self._keys)
        self.seed_traces = [[trace for plan in group for trace in self._recordings[plan].traces] for group in groups]
        self.traces: list[Trace] = [traces[0] for traces in self.seed_traces]
        unfinished = (recording for recording in self._recordings.values() if not recording.finished)
        self._waiting = sorted(unfinished, key=lambda recording: recording.plan.lanes[0])
        self._worker_of = dict(zip(self._waiting, cycle(self.workers)))
        self._asked.clear()
        self._answers.clear()
        self.version += 1

    def forget_user_code(self) -> None:
        """Makes the next `load` run users' code afresh, with whatever modules that imports."""
        self._recordings = {plan: item for plan, item in self._recordings.items() if not plan.has_user_code}
        self.close()

    @property
    def done(self) -> bool:
        return not self._waiting

    @property
    def is_busy(self) -> bool:
        return bool(self._waiting or self._tasks or self._asked)

    @property
    def progress(self) -> float:
        shares = [1 if item.finished else item.rows_held / (item.plan.budget + 1) for item in self._recordings.values()]
        return sum(shares) / len(shares)

    @property
    def last(self) -> int:
        """The budget, until the true end is known."""
        return max(trace.last for trace in self.traces) if all(t.outcome for t in self.traces) else self.scenario.budget

    @property
    def newest(self) -> int:
        """The furthest step that every unfinished run has reached."""
        return min((trace.last for trace in self.traces if not trace.outcome), default=self.last)

    def finish(self, report: Callable[[float], None] | None = None) -> "Experiment":
        super().finish(report)
        if self.refusal:
            raise self.refusal
        return self

    def ask(
        self, slot: Hashable, probe: Callable[..., Any], plans: Plan | tuple[Plan, ...], *args: Hashable
    ) -> Answer[Any] | None:
        """The newest answer in this slot, which may be to an earlier question. Never waits for a worker."""
        question, answer = Question(probe, (plans, *args)), self._answers.get(slot)
        if answer is None or answer.question != question or not answer.is_final:
            if not any(map(self._is_remote, plans if isinstance(plans, tuple) else [plans])):
                self._answers |= self.runners.answer({slot: question}, _SECONDS_FOR_A_LOCAL_ANSWER)
            else:
                self._asked[slot] = question
        return self._answers.get(slot)

    def wait_for(self, probe: Callable[..., Any], plans: Plan | tuple[Plan, ...], *args: Hashable) -> Any:
        question = Question(probe, (plans, *args))
        while not (
            (answer := self.ask(probe, probe, plans, *args)) and answer.question == question and answer.is_final
        ):
            self.work(0.1)
        if answer.failure:
            raise InputError(answer.failure)
        return answer.value

    def _is_remote(self, plan: Plan) -> bool:
        if self.interactive:
            return not plan.is_light
        return self.isolate and (
            plan.has_user_code or (plan.on_torch and plan.data is not None and len(self.workers) > 1)
        )

    def work(self, seconds: float) -> None:
        deadline = time.perf_counter() + seconds
        while True:
            self._collect()
            front = self._next_in_line()
            self._dispatch(front)
            left = deadline - time.perf_counter()
            local = [recording for recording in front if not self._is_remote(recording.plan)]
            if left <= 0 or not (local or self._tasks):
                return
            if local:
                share = max(0.0005, left / min(len(local), len(self.plans))) if self.interactive else left
                self._settle(local[0], lambda: self.runners.record(*self._order(local[0], share)))  # noqa: B023
            elif not wait([task.future for task in self._tasks], left, FIRST_COMPLETED).done:
                return

    def _next_in_line(self) -> list[PlanRecord]:
        """Earlier seeds first, and among those whichever is furthest behind."""
        size = 2 * len(self.plans) * len(self.workers)
        while any(recording.finished for recording in self._waiting[:size]):
            self._waiting[:size] = [recording for recording in self._waiting[:size] if not recording.finished]
        return sorted(self._waiting[:size], key=lambda recording: (recording.plan.lanes[0], recording.rows_held))

    def _order(self, recording: PlanRecord, seconds: float) -> tuple[Plan, int, float, bool]:
        return recording.plan, recording.rows_held, seconds, self.interactive and recording.plan.lanes == (0,)

    def _settle(self, recording: PlanRecord, result: Callable[[], Any]) -> None:
        try:
            recording.take(result())
        except InputError as error:
            recording.take(failed_chunk(recording.plan, max(0, recording.rows_held - 1), str(error)))
            self.refusal = error
            if not self.interactive:
                raise
        self.version += 1

    def _dispatch(self, front: list[PlanRecord]) -> None:
        first, busy_with = self.workers[0], [task.subject for task in self._tasks]
        if self._asked and not any(isinstance(subject, dict) for subject in busy_with):
            self._send(first, self._asked, RunnerCache.answer, self._asked, _SECONDS_IN_A_TASK)
            self._asked = {}
        for recording in front:
            worker = self._worker_of[recording]
            if self._is_remote(recording.plan) and recording not in busy_with:
                if sum(task.worker is worker for task in self._tasks) >= 2:
                    continue
                self._send(worker, recording, RunnerCache.record, *self._order(recording, _SECONDS_IN_A_TASK))
                if self.interactive and self._keys != self._kept_in_worker:  # only now: a branch needed its parent
                    worker.submit(RunnerCache.retain, self._keys)
                    self._kept_in_worker = self._keys

    def _send(self, worker: Worker, subject: PlanRecord | dict[Hashable, Question], *call: Any) -> None:
        self._tasks.append(_Task(worker.submit(*call), worker, subject, time.perf_counter()))

    def _collect(self) -> None:
        for task in list(self._tasks):
            subject = task.subject
            if task not in self._tasks:
                continue
            if not task.future.done():
                is_stale = isinstance(subject, PlanRecord) and subject.plan not in self._recordings
                if (
                    is_stale
                    and isinstance(subject, PlanRecord)
                    and subject.rows_held
                    and time.perf_counter() > task.sent_at + 2
                ):
                    self._restart(task.worker)  # stuck in code that has since been replaced
            elif isinstance(task.future.exception(), BrokenProcessPool):
                self._mourn(task)
            else:
                self._tasks.remove(task)
                if isinstance(subject, PlanRecord):
                    self._settle(subject, task.future.result)
                else:
                    self._take_answers(task.future.result() if task.sent_at > self._loaded_at else {})

    def _take_answers(self, answers: dict[Hashable, Answer[Any]]) -> None:
        self._answers |= answers
        for slot, answer in answers.items():
            if answer.is_final and self._asked.get(slot) == answer.question:  # asked again while on its way
                del self._asked[slot]

    def _mourn(self, task: _Task) -> None:
        """The oldest task of a dead worker is the one that it was running. The others are simply sent again."""
        message, trace = task.worker.cause_of_death()
        self._restart(task.worker)
        if isinstance(recording := task.subject, PlanRecord):
            recording.deaths += 1
            if trace or recording.deaths > 1:
                recording.take(failed_chunk(recording.plan, max(0, recording.rows_held - 1), message, trace))
        else:
            self._take_answers({slot: Answer(asked, None, failure=message) for slot, asked in recording.items()})
        self.version += 1

    def _restart(self, worker: Worker) -> None:
        worker.close()
        self._tasks = [task for task in self._tasks if task.worker is not worker]

    def close(self) -> None:
        super().close()
        self._tasks.clear()
