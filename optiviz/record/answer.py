"""A figure that takes work, as far as it is known."""

from collections.abc import Hashable
from typing import Generic, NamedTuple, TypeVar

T = TypeVar("T", covariant=True)


class Answer(NamedTuple, Generic[T]):
    question: Hashable  # what it answers, which may be an earlier question than the one just asked
    value: T | None  # None before there is any, and after a failure
    is_final: bool = True
    failure: str = ""
