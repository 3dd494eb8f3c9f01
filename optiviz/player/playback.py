"""The cursor, and how it moves with time."""

import time
from collections.abc import Sequence
from itertools import pairwise

SPEEDS = [0.5, *(digit * 10**power for power in range(6) for digit in (1, 2, 3, 5))]  # in steps a second
_SLOWEST_USUAL_SPEED = 2
_LESSON_SECONDS = 25
_READING_SECONDS = 6  # for a note
_WHOLE_SPEEDS_FROM = 5  # a slower one keeps a decimal
_LONGEST_TICK_SECONDS = 0.25  # after a stall, playback goes on rather than leaps


def _reading_speed(steps: int) -> float:
    speed = steps / _READING_SECONDS
    decimals = 1 if speed < _WHOLE_SPEEDS_FROM else 0
    return max(SPEEDS[0], round(speed, decimals))


class Playback:
    def __init__(self, playing: bool = False, speed: float | None = None) -> None:
        self.cursor = 0
        self.playing = playing
        self.chosen_speed = speed
        self.goal: int | None = None  # a step that was asked for before it was computed
        self.stays_at_the_end = False  # as that moves on
        self._fraction = 0.0
        self._ticked_at: float | None = None

    def speed(self, last: int, note_steps: Sequence[int]) -> float:
        """Unless one is chosen, it suits the lesson's length and leaves time to read each note."""
        if self.chosen_speed:
            return self.chosen_speed
        needed = max(_SLOWEST_USUAL_SPEED, last / _LESSON_SECONDS)
        usual = next((speed for speed in SPEEDS if speed >= needed), SPEEDS[-1])
        for note, next_note in pairwise(note_steps):
            if note <= self.cursor < next_note:
                return min(usual, _reading_speed(next_note - note))
        return usual

    def seek(self, step: int, newest: int) -> None:
        self.playing = False
        self.stays_at_the_end = False
        self.cursor = max(0, min(step, newest))
        self.goal = step if step > newest else None

    def tick(self, speed: float, newest: int, last: int) -> None:
        now = time.monotonic()
        if self.playing and self._ticked_at is not None:
            self._fraction += speed * min(_LONGEST_TICK_SECONDS, now - self._ticked_at)
            whole, self._fraction = divmod(self._fraction, 1)
            self.cursor += int(whole)
        wanted = self.cursor if self.goal is None else self.goal
        if self.stays_at_the_end:
            wanted = last
        self.cursor = min(wanted, newest)
        if self.goal is not None and self.cursor >= min(self.goal, last):
            self.goal = None
        if self.cursor >= last:
            self.playing = False
        self._ticked_at = now if self.playing else None
