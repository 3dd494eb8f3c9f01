"""Which of the script's groups get a weight decay that the trial gives."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from .rates import in_proportion

DECAY = "weight_decay"


class Decay:
    """Groups are given with only the settings that they name themselves. Any other just takes the optimizer's."""

    def __init__(self, trials: float, groups: Sequence[Mapping[str, Any]], scripts_default: float) -> None:
        self._trials = trials
        named = [group[DECAY] for group in groups if DECAY in group]
        self._all_name_it = len(named) == len(groups)
        largest = max(named, default=0)
        self._scripts = largest if self._all_name_it else scripts_default or largest

    def of(self, group: Mapping[str, Any]) -> float:
        if self._scripts:
            return in_proportion(self._trials, group[DECAY], self._scripts)
        # As with Hugging Face's Trainer by default: only their contents tell the group for decay from the other.
        is_for_decay = self._all_name_it and any(weights.ndim > 1 for weights in group["params"])
        return self._trials if is_for_decay else 0.0
