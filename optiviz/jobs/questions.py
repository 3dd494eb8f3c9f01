"""The questions that have been asked about a scenario's runs. Each slot holds one, and its newest answer."""

import time
from collections.abc import Hashable, Mapping
from typing import Any

from optiviz.engine.runner_cache import Question
from optiviz.record.answer import Answer

Batch = dict[Hashable, Question]  # by slot


class Questions:
    def __init__(self) -> None:
        self.answers: dict[Hashable, Answer[Any]] = {}
        self.unsent: Batch = {}  # those that wait for a worker
        self.opened_at = time.perf_counter()

    def is_settled(self, slot: Hashable, question: Question) -> bool:
        answer = self.answers.get(slot)
        return answer is not None and answer.question == question and answer.is_final

    def next_batch(self) -> Batch:
        batch = self.unsent
        self.unsent = {}
        return batch

    def take(self, answers: Mapping[Hashable, Answer[Any]]) -> None:
        self.answers.update(answers)
        for slot, answer in answers.items():
            was_asked_again = self.unsent.get(slot) == answer.question  # while its answer was on the way
            if was_asked_again and answer.is_final:
                del self.unsent[slot]

    def fail(self, batch: Batch, message: str) -> None:
        self.take({slot: Answer(question, None, failure=message) for slot, question in batch.items()})
