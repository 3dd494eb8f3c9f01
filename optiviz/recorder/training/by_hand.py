"""A script that steps no optimizer: each backward pass counts as an update."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from typing import Any

from .gradients import Clip
from .losses import Loss, as_sequence
from .probes.graph import leaves_among, nodes_of
from .update import Optimization, Update

_MOST_PASSES_BEFORE_A_STEP = 2000  # beyond any accumulation: the script has an optimizer, and does not step it


class ByHand:
    def __init__(self, optimization: Optimization) -> None:
        self.optimization = optimization
        self.param_groups: list[dict[str, Any]] = []  # as last seen, so that it can be probed as an optimizer is
        self._doubtful: list[tuple[Loss, float]] = []  # passes that an optimizer may yet step on, with their times
        self._ignores_optimizers = False
        self._open: Update | None = None  # the script has until its next pass to change the weights
        self._put_off: list[Callable[[], None]] = []
        self._passed_at = time.time()

    def optimizer_made(self) -> None:
        """Then the last pass was a trial."""
        self._open = None

    def take_pass(self, loss: Loss, roots: Any, has_optimizer: bool) -> bool:
        """Returns whether it begins an update."""
        now = time.time()
        if has_optimizer and not self._ignores_optimizers:
            self._doubtful.append((loss, now))
            if len(self._doubtful) >= _MOST_PASSES_BEFORE_A_STEP:
                self.give_up_on_optimizers()
            return False
        self.optimization.budget.earn(now - self._passed_at)
        self._passed_at = now
        nodes = nodes_of(as_sequence(roots)) if self.optimization.wants_parameters else []
        groups = [{"params": leaves_among(nodes)}]
        if nodes:
            self.param_groups = groups
        self._open = Update(self.optimization, groups)
        self._open.take_gradient([loss], [], loss.scale)
        if self._open.is_sampled:
            self._open.copy_weights()
        return True

    def close_pass(self, clips: Sequence[Clip]) -> bool:
        """Returns whether that ends an update."""
        update = self._open
        self._open = None
        if update:
            update.later_clips = clips
            update.finish({}, self._passed_at)
        while self._put_off:
            self.optimization.fetcher.then(self._put_off.pop(0))
        return update is not None

    def puts_off(self, action: Callable[[], None]) -> bool:
        """Whether there is an open update, after which the action will then be taken."""
        if self._open:
            self._put_off.append(action)
        return self._open is not None

    def give_up_on_optimizers(self) -> None:
        self._ignores_optimizers = True
        for loss, at in self._doubtful:
            update = Update(self.optimization, [])
            update.take_gradient([loss], [], [])
            update.finish({}, at)
        if self._doubtful and self.optimization.run:
            self.optimization.run.event("observation", step=1, kind="never_stepped")
        self._doubtful = []
