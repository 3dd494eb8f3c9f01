"""A run's settings, as a script holds them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from optiviz.arrays import Array


@dataclass
class Phase:
    """The settings from step `at` on; on a network, from that epoch on."""

    at: int = 0
    settings: dict[str, Any] = field(default_factory=dict)
    changes: Sequence[dict[str, Any]] = ()  # to each parameter group of a torch optimizer
    schedule: Callable[[float, int], float] | None = None
    counts_updates: bool = False  # whether the schedule does, in place of a network's epochs
    shares: Sequence[float] = ()  # of the scheduled rate, for each group
    l2: float = 0.0
    noise: float = 0.0
    clip: float = 0.0
    batch_size: int = 0
    dropout: float | None = None


Treatment = Callable[[Array, Any, Phase], Array]  # of the gradient, and the weights or the random draws


def phase_after(phases: Sequence[Phase], done: int) -> Phase:
    return next(phase for phase in reversed(phases) if phase.at <= done)


def settings_after(phase: Phase, done: int) -> dict[str, Any]:
    if phase.schedule is None:
        return phase.settings
    return phase.settings | {"lr": phase.schedule(phase.settings["lr"], done)}
