"""The runners of one process, and the questions that are asked of them.

Everything here is a cache: an empty one gives the same answers, later.
"""

import time
from collections.abc import Callable, Generator, Hashable, Mapping
from typing import Any, NamedTuple

import numpy as np

from optiviz.engine import watchdog
from optiviz.engine.plan import Plan
from optiviz.engine.runner import Chunk, Runner, describe_exception
from optiviz.record.answer import Answer

CHECKPOINT_BYTES = 160_000_000  # for all runs together
_FEWEST_SHARES = 8  # so that adding a run seldom costs the others their checkpoints


class Question(NamedTuple):
    """probe(runners, *args) returns the answer, or yields ever better ones."""

    probe: Callable[..., Any]
    args: tuple[Hashable, ...]


class _Unfinished(NamedTuple):
    answer: Answer[Any]  # the best so far
    better_values: Generator[Any, None, None]


class RunnerCache:
    def __init__(self) -> None:
        self.runners: dict[Plan, Runner] = {}
        self._unfinished: dict[Hashable, _Unfinished] = {}  # by slot

    def runner(self, plan: Plan, rewindable: bool = True) -> Runner:
        if plan not in self.runners:
            runner = Runner(plan, byte_budget=CHECKPOINT_BYTES if rewindable else 0, is_as_written=True)
            if plan.parent in self.runners:
                runner.branch_from(self.runners[plan.parent])
            self.runners[plan] = runner
            self._share_out_the_budget()
        return self.runners[plan]

    def _share_out_the_budget(self) -> None:
        sharing = [runner for runner in self.runners.values() if runner.byte_budget]
        for runner in sharing:
            runner.byte_budget = CHECKPOINT_BYTES // max(_FEWEST_SHARES, len(sharing))
            runner.keep_to_budget()

    def retain(self, keys: frozenset[str]) -> None:
        self.runners = {plan: runner for plan, runner in self.runners.items() if plan.key in keys}

    def record(self, plan: Plan, rows_held: int, seconds: float, rewindable: bool) -> Chunk:
        chunk = self.runner(plan, rewindable).record(rows_held, seconds)
        if chunk.is_last and not rewindable:
            del self.runners[plan]
        return chunk

    def answer(self, questions: Mapping[Hashable, Question], seconds: float) -> dict[Hashable, Answer[Any]]:
        answers = {}
        for slot, question in questions.items():
            watchdog.allow(watchdog.FOR_EVER)
            deadline = time.perf_counter() + seconds / len(questions)
            try:
                with np.errstate(all="ignore"):
                    answers[slot] = self._work_on(slot, question, deadline)
            except (Exception, SystemExit, watchdog.Hung) as error:  # a replay runs users' code
                answers[slot] = Answer(question, None, failure=describe_exception(error).message)
        return answers

    def _work_on(self, slot: Hashable, question: Question, deadline: float) -> Answer[Any]:
        """Goes on from where the slot's last turn ended, if that was on the same question."""
        unfinished = self._unfinished.pop(slot, None)
        if unfinished is None or unfinished.answer.question != question:
            result = question.probe(self, *question.args)
            if not isinstance(result, Generator):
                return Answer(question, result)
            unfinished = _Unfinished(Answer(question, None, is_final=False), result)
        answer, better_values = unfinished
        for value in better_values:
            answer = answer._replace(value=value)
            if time.perf_counter() > deadline:
                self._unfinished[slot] = _Unfinished(answer, better_values)
                return answer
        return answer._replace(is_final=True)
