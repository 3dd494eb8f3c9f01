"""A scenario being computed. The engine records; a screen is only a cursor over the record."""

import time
from collections.abc import Callable, Hashable, Iterator
from concurrent.futures import FIRST_COMPLETED, wait
from functools import partial
from itertools import cycle
from typing import Any, TypeVar, overload

from optiviz.engine.plan import Plan
from optiviz.engine.plan_record import PlanRecord
from optiviz.engine.runner import Chunk, Failure
from optiviz.engine.runner_cache import Question, RunnerCache
from optiviz.errors import InputError
from optiviz.jobs.dispatcher import Dispatcher, Task
from optiviz.jobs.job import SECONDS_BETWEEN_REPORTS, Job
from optiviz.jobs.questions import Batch, Questions
from optiviz.jobs.records import Records
from optiviz.jobs.worker import Worker, core_count
from optiviz.record.answer import Answer
from optiviz.scenario.scenario import Scenario

T = TypeVar("T")
Plans = Plan | tuple[Plan, ...]

_SECONDS_IN_A_TASK = 0.03
_SECONDS_FOR_A_LOCAL_ANSWER = 0.004  # it may share a frame with the screen
_SHORTEST_TURN = 0.0005  # seconds, for a run that shares a frame with others
_TASKS_FOR_A_WORKER = 2  # one runs and one waits, so that the worker is never idle
_SECONDS_FOR_A_STALE_TASK = 2  # after this it is stuck, in code that has since been replaced


class Experiment(Job):
    """Decides what is computed next, and whether here or in a worker."""

    def __init__(self, scenario: Scenario, interactive: bool = False, isolate: bool = True) -> None:
        """With `interactive`, runs can be rewound, and nothing slow happens in this process.

        With `isolate`, users' code runs in a worker, where a hang can be ended.
        """
        self.interactive = interactive
        self.isolate = isolate
        self.runners = RunnerCache()
        worker_count = 1 if interactive or scenario.table.seeds == 1 else core_count()
        self.workers = [Worker(scenario, silent=interactive) for _ in range(worker_count)]
        self.version = 0  # rises whenever a record changes
        self._dispatcher: Dispatcher[PlanRecord | Batch] = Dispatcher()
        self._kept_in_worker: frozenset[str] = frozenset()
        self._open(scenario, earlier={})

    def load(self, scenario: Scenario) -> None:
        """Switches to an edited scenario, and keeps every record that the edit left true."""
        self._open(scenario, earlier=self._records.by_plan)

    def _open(self, scenario: Scenario, earlier: dict[Plan, PlanRecord]) -> None:
        self.scenario = scenario
        self.refusal: InputError | None = None
        self.questions = Questions()
        self._records = Records(scenario, earlier, first_seed_alone=self.interactive)
        self.plans = self._records.plans
        self.seed_traces = self._records.seed_traces
        self.traces = [first for first, *_ in self.seed_traces]
        for plan in self._records.new_branches:
            if plan.is_light:
                self.runners.runner(plan)  # takes over its parent's checkpoints before they go
        self.runners.retain(self._records.keys)
        self._worker_of = dict(zip(self._records.waiting, cycle(self.workers)))
        self.version += 1

    def forget_user_code(self) -> None:
        """Makes the next `load` run users' code afresh, with whatever modules that imports."""
        self._records.forget_user_code()
        self.close()

    @property
    def done(self) -> bool:
        return not self._records.waiting

    @property
    def is_busy(self) -> bool:
        return bool(self._records.waiting or self._dispatcher.tasks or self.questions.unsent)

    @property
    def progress(self) -> float:
        return self._records.progress

    @property
    def last(self) -> int:
        """The budget until every first seed has ended, and then the latest end of any seed so far."""
        if all(trace.outcome for trace in self.traces):
            return max(trace.last for seeds in self.seed_traces for trace in seeds if trace.outcome)
        return self.scenario.budget

    @property
    def newest(self) -> int:
        """The furthest step that every unfinished run has reached."""
        return min((trace.last for trace in self.traces if not trace.outcome), default=self.last)

    def finish(self, report: Callable[[float], None] | None = None) -> "Experiment":
        super().finish(report)
        if self.refusal:
            raise self.refusal
        return self

    def close(self) -> None:
        super().close()
        self._dispatcher.tasks.clear()

    @overload
    def ask(
        self, slot: Hashable, probe: Callable[..., Iterator[T | None]], plans: Plans, *args: Hashable
    ) -> Answer[T] | None: ...

    @overload
    def ask(self, slot: Hashable, probe: Callable[..., T], plans: Plans, *args: Hashable) -> Answer[T] | None: ...

    def ask(self, slot: Hashable, probe: Callable[..., Any], plans: Plans, *args: Hashable) -> Answer[Any] | None:
        """The newest answer in this slot, which may be to an earlier question. Never waits for a worker."""
        question = Question(probe, (plans, *args))
        if not self.questions.is_settled(slot, question):
            involved = plans if isinstance(plans, tuple) else (plans,)
            if any(map(self._is_remote, involved)):
                self.questions.unsent[slot] = question
            else:
                self.questions.take(self.runners.answer({slot: question}, _SECONDS_FOR_A_LOCAL_ANSWER))
        return self.questions.answers.get(slot)

    @overload
    def wait_for(self, probe: Callable[..., Iterator[T]], plans: Plans, *args: Hashable) -> T: ...

    @overload
    def wait_for(self, probe: Callable[..., T], plans: Plans, *args: Hashable) -> T: ...

    def wait_for(self, probe: Callable[..., Any], plans: Plans, *args: Hashable) -> Any:
        """The final answer. The probe is its own slot."""
        question = Question(probe, (plans, *args))
        self.ask(probe, probe, plans, *args)
        while not self.questions.is_settled(probe, question):
            self.work(SECONDS_BETWEEN_REPORTS)
            self.ask(probe, probe, plans, *args)
        answer = self.questions.answers[probe]
        if answer.failure:
            raise InputError(answer.failure)
        return answer.value

    def work(self, seconds: float) -> None:
        deadline = time.perf_counter() + seconds
        line_length = _TASKS_FOR_A_WORKER * len(self.workers) * len(self.plans)
        while True:
            self._collect()
            line = self._records.next_in_line(line_length)
            self._send_questions()
            self._send_records([record for record in line if self._is_remote(record.plan)])
            local = [record for record in line if not self._is_remote(record.plan)]
            left = deadline - time.perf_counter()
            if left <= 0 or not (local or self._dispatcher.tasks):
                return
            if local:
                self._record_here(local, left)
            elif not wait(self._dispatcher.futures, left, FIRST_COMPLETED).done:
                return

    def _is_remote(self, plan: Plan) -> bool:
        if self.interactive:
            return not plan.is_light
        gains_from_more_cores = plan.on_torch and plan.data is not None and len(self.workers) > 1
        return self.isolate and (plan.has_user_code or gains_from_more_cores)

    def _next_chunk(self, record: PlanRecord, seconds: float) -> Callable[[RunnerCache], Chunk]:
        """A call that can be made on this process's runners or on a worker's."""
        rewindable = self.interactive and record.plan.lanes == (0,)
        return partial(
            RunnerCache.record, plan=record.plan, rows_held=record.rows_held, seconds=seconds, rewindable=rewindable
        )

    def _record_here(self, line: list[PlanRecord], seconds: float) -> None:
        """Gives the first in line its turn. On a screen, the runs advance together."""
        if self.interactive:
            seconds = max(_SHORTEST_TURN, seconds / min(len(line), len(self.plans)))
        record = line[0]
        self._extend(record, partial(self._next_chunk(record, seconds), self.runners))

    def _extend(self, record: PlanRecord, get_chunk: Callable[[], Chunk]) -> None:
        try:
            record.take(get_chunk())
        except InputError as error:
            record.fail(Failure(str(error)))
            self.refusal = error
            if not self.interactive:
                raise
        self.version += 1

    def _send_questions(self) -> None:
        """One batch at a time, so that newer questions replace those that have not gone yet."""
        only_records_are_out = all(isinstance(task.subject, PlanRecord) for task in self._dispatcher.tasks)
        if self.questions.unsent and only_records_are_out:
            batch = self.questions.next_batch()
            call = partial(RunnerCache.answer, questions=batch, seconds=_SECONDS_IN_A_TASK)
            self._dispatcher.send(self.workers[0], batch, call)

    def _send_records(self, line: list[PlanRecord]) -> None:
        dispatcher = self._dispatcher
        keys = self._records.keys
        for record in line:
            worker = self._worker_of[record]
            if dispatcher.is_out(record) or len(dispatcher.tasks_of(worker)) >= _TASKS_FOR_A_WORKER:
                continue
            dispatcher.send(worker, record, self._next_chunk(record, _SECONDS_IN_A_TASK))
            if self.interactive and keys != self._kept_in_worker:  # only now: a branch needed its parent
                worker.submit(RunnerCache.retain, keys)
                self._kept_in_worker = keys

    def _collect(self) -> None:
        for task in self._dispatcher.collect():
            if isinstance(task.subject, PlanRecord):
                self._take_chunk(task.subject, task)
            else:
                self._take_answers(task.subject, task)
        for worker in {task.worker for task in self._dispatcher.tasks if self._is_stuck(task)}:
            self._dispatcher.restart(worker)

    def _take_chunk(self, record: PlanRecord, task: Task[Any]) -> None:
        if task.failure:
            record.fail(task.failure)
            self.version += 1
        else:
            self._extend(record, task.future.result)

    def _take_answers(self, batch: Batch, task: Task[Any]) -> None:
        if task.failure:
            self.questions.fail(batch, task.failure.message)
            self.version += 1
        elif task.sent_at > self.questions.opened_at:
            self.questions.take(task.future.result())

    def _is_stuck(self, task: Task[PlanRecord | Batch]) -> bool:
        record = task.subject
        if not isinstance(record, PlanRecord) or record.plan in self._records.by_plan:
            return False
        is_loading = not record.rows_held
        return not is_loading and time.perf_counter() > task.sent_at + _SECONDS_FOR_A_STALE_TASK
