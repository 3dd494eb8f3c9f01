"""One figure against the step."""

from dataclasses import dataclass

import numpy as np

from optiviz.arrays import Array, Value


@dataclass(frozen=True, eq=False)
class Series:
    values: Array
    steps: Array | None = None  # never falling; None if there is a value for every step from 0

    def __len__(self) -> int:
        return len(self.values)

    @property
    def all_steps(self) -> Array:
        return np.arange(len(self)) if self.steps is None else self.steps

    def steps_of(self, places: Value) -> Value:
        return places if self.steps is None else self.steps[places]

    def place_of(self, step: Value) -> Value:
        """The place of the latest value at or before the step, or -1 before the first."""
        if self.steps is None:
            return np.minimum(step, len(self) - 1)
        return self.steps.searchsorted(step, "right") - 1

    def step_at(self, step: int) -> int | None:
        """Where the value that holds at this step was recorded."""
        place = self.place_of(step)
        return self.steps_of(place).item() if place >= 0 else None

    def places_between(self, low: int, high: int) -> Array:
        """Of the values from one step to another, both included."""
        return np.arange(self.place_of(low - 1) + 1, self.place_of(high) + 1)

    def step_beside(self, step: int, direction: int) -> int | None:
        """The nearest later step that has a value or, with a direction of -1, the nearest earlier one."""
        place = self.place_of(step) + 1 if direction > 0 else self.place_of(step - 1)
        return int(self.steps_of(place)) if 0 <= place < len(self) else None

    def at(self, steps: Value) -> Array:
        """A value holds until the next one. Before the first there is NaN."""
        if not len(self):
            return np.full(np.shape(steps), np.nan)
        places = self.place_of(steps)
        return np.where(places >= 0, self.values[places], np.nan)


NO_SERIES = Series(np.empty(0))
