"""A cache that keeps one value for each purpose."""

from collections.abc import Callable, Hashable
from typing import Any, NamedTuple, TypeVar

T = TypeVar("T")


class _Kept(NamedTuple):
    inputs: object
    value: Any


class Slots:
    def __init__(self, most: int = 400) -> None:
        self._most = most
        self._kept: dict[Hashable, _Kept] = {}

    def get(self, slot: Hashable, inputs: object, build: Callable[[], T]) -> T:
        """The slot's value, built again whenever its inputs change."""
        kept = self._kept.get(slot)
        if kept is None or kept.inputs != inputs:
            kept = _Kept(inputs, build())
            self._kept[slot] = kept
            if len(self._kept) > self._most:
                oldest = next(iter(self._kept))
                del self._kept[oldest]
        return kept.value
