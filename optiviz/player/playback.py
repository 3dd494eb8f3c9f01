"""The cursor, and how it moves with time."""

import time
from collections.abc import Sequence
from itertools import pairwise

SPEEDS = [0.5, *(digit * 10**power for power in range(6) for digit in (1, 2, 3, 5))]
_LESSON_SECONDS = 25
_READING_SECONDS = 6


class Playback:
    def __init__(self, playing: bool = False, speed: float | None = None) -> None:
        self.cursor = 0
        self.playing, self.chosen_speed = playing, speed
        self.goal: int | None = None  # a step that was asked for before it was computed
        self._fraction = 0.0
        self._ticked_at: float | None = None

    def speed(self, last: int, note_steps: Sequence[int]) -> float:
        """Unless one is chosen, it suits the lesson's length and leaves time to read each note."""
        if self.chosen_speed:
            return self.chosen_speed
        usual = next((speed for speed in SPEEDS[2:] if speed * _LESSON_SECONDS >= last), SPEEDS[-1])
        gaps = [end - start for start, end in pairwise(note_steps) if start <= self.cursor < end]
        return min([usual, *(max(0.5, round(gap / _READING_SECONDS, 1 if gap < 30 else 0)) for gap in gaps)])

    def seek(self, step: int, newest: int) -> None:
        self.playing, self.cursor = False, max(0, min(step, newest))
        self.goal = step if step > newest else None

    def tick(self, speed: float, newest: int, last: int) -> None:
        now = time.monotonic()
        if self.playing:
            self._fraction += speed * min(0.25, now - (self._ticked_at or now))
            whole, self._fraction = divmod(self._fraction, 1)
            self.cursor += int(whole)
        self.cursor = min(self.cursor if self.goal is None else self.goal, newest)
        if self.goal is not None and self.cursor >= min(self.goal, last):
            self.goal = None
        self.playing &= self.cursor < last
        self._ticked_at = now if self.playing else None
