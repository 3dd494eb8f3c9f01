"""The share of each layer's ReLUs that no input makes fire."""

from __future__ import annotations

from collections.abc import Iterable

import torch

from .survey import Activity

FEWEST_ROWS = 32  # on one row, half of any layer is silent


class Units:
    def __init__(self) -> None:
        self._activities: dict[int, Activity] = {}

    def add(self, activities: Iterable[tuple[int, Activity]]) -> None:
        """A layer that is used several times, or has several ReLUs after it, counts once."""
        for layer, activity in activities:
            earlier = self._activities.get(layer)
            if earlier is None:
                self._activities[layer] = activity
            elif (earlier.fired.shape, earlier.fired.device) == (activity.fired.shape, activity.fired.device):
                self._activities[layer] = Activity(earlier.fired | activity.fired, earlier.rows + activity.rows)

    def take_dead_shares(self) -> dict[int, torch.Tensor]:
        """Of the layers that have seen enough rows. Those then begin again."""
        ready = [layer for layer, activity in self._activities.items() if activity.rows >= FEWEST_ROWS]
        return {layer: 1 - self._activities.pop(layer).fired.float().mean() for layer in ready}
