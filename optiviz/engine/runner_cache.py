"""The runners of one process, and the questions that are asked of them.

Everything here is a cache: a new runners gives the same answers, later.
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
_FEWEST_SHARES = 8


class Question(NamedTuple):
    """probe(runners, *args) returns the answer, or yields ever better ones."""

    probe: Callable[..., Any]
    args: tuple[Hashable, ...]


class RunnerCache:
    def __init__(self) -> None:
        self.runners: dict[Plan, Runner] = {}
        self._thinking: dict[Hashable, tuple[Answer[Any], Generator[Any, None, None]]] = {}

    def runner(self, plan: Plan, rewindable: bool = True) -> Runner:
        if plan not in self.runners:
            runner = self.runners[plan] = Runner(plan, int(rewindable))
            if plan.parent in self.runners:
                runner.branch_from(self.runners[plan.parent])
            sharing = [other for other in self.runners.values() if other.byte_budget]
            for other in sharing:
                other.byte_budget = CHECKPOINT_BYTES // max(_FEWEST_SHARES, len(sharing))
                other.keep_to_budget()
        return self.runners[plan]

    def retain(self, keys: frozenset[str]) -> None:
        self.runners = {plan: runner for plan, runner in self.runners.items() if plan.key in keys}

    def record(self, plan: Plan, rows_held: int, seconds: float, rewindable: bool) -> Chunk:
        chunk = self.runner(plan, rewindable).record(rows_held, seconds)
        if not rewindable and None not in chunk.outcomes:
            del self.runners[plan]
        return chunk

    def answer(self, questions: Mapping[Hashable, Question], seconds: float) -> dict[Hashable, Answer[Any]]:
        answers = {}
        for slot, question in questions.items():
            watchdog.allow(0)
            try:
                with np.errstate(all="ignore"):
                    answers[slot] = self._think(slot, question, time.perf_counter() + seconds / len(questions))
            except (Exception, SystemExit, watchdog.Hung) as error:  # a replay runs users' code
                answers[slot] = Answer(question, None, failure=describe_exception(error)[0])
        return answers

    def _think(self, slot: Hashable, question: Question, deadline: float) -> Answer[Any]:
        answer, thoughts = self._thinking.pop(slot, (None, None))
        if answer is None or thoughts is None or answer.question != question:
            result = question.probe(self, *question.args)
            if not isinstance(result, Generator):
                return Answer(question, result)
            answer, thoughts = Answer(question, None, is_final=False), result
        for value in thoughts:
            answer = answer._replace(value=value)
            if time.perf_counter() > deadline:
                self._thinking[slot] = answer, thoughts
                return answer
        return answer._replace(is_final=True)
