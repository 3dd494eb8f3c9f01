"""The general loop on a surface: for any optimizer, and for every way in which a run can end."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import count
from typing import Any, Protocol, Self

import numpy as np

from optiviz.arrays import Array
from optiviz.engine.surface.stop import SurfaceStop
from optiviz.export.script.runtime.phases import Phase, Treatment, phase_after, settings_after
from optiviz.problems.surface.minima import is_corner_minimum
from optiviz.record.outcome import RUNNING, Outcome


def untreated(g: Array, *_: object) -> Array:
    return g


@dataclass
class SurfaceProblem:
    loss: Callable[..., Any]
    loss_without_constant: Callable[..., Any]  # a large one would round small differences of height away
    gradient: Callable[..., Array]
    start: list[float]
    steps: int
    seed: int
    gradient_below: float
    diverged_above: float
    limit_is_strict: bool
    centre: list[float]  # from which `diverged_above` is measured
    penalise: Treatment = untreated
    treat: Treatment = untreated
    draws: Callable[[int, int, int], list[float]] | None = None

    @property
    def without_constant(self) -> Self:
        return replace(self, loss=self.loss_without_constant)

    def penalised_gradient(self, w: Array, phase: Phase) -> Array:
        return self.penalise(self.gradient(*w), w, phase)

    def treated(self, g: Array, phase: Phase, done: int) -> Array:
        draw = np.array(self.draws(self.seed, done, len(g))) if self.draws else 0.0
        return self.treat(g, draw, phase)


class SurfaceOptimizer(Protocol):
    def moved(self, w: Array, phase: Phase, done: int) -> Array:
        """The position after the step that follows `done` finished ones."""


class RuleOnSurface:
    def __init__(self, problem: SurfaceProblem, rule: Callable[..., Array]) -> None:
        self.problem = problem
        self.rule = rule
        self.state: dict[str, Array] = {}

    def moved(self, w: Array, phase: Phase, done: int) -> Array:
        g = self.problem.treated(self.problem.penalised_gradient(w, phase), phase, done)
        # Unlike Python's own floats, NumPy's never raise.
        settings = {name: np.float64(value) for name, value in settings_after(phase, done).items()}
        return self.rule(w, g, np.float64(done + 1), self.state, **settings)


def descend(problem: SurfaceProblem, name: str, optimizer: SurfaceOptimizer, phases: Sequence[Phase]) -> None:
    def measure(w: Array, phase: Phase) -> tuple[float, float]:
        return float(problem.loss(*w)), float(np.linalg.norm(problem.penalised_gradient(w, phase)))

    w = np.array(problem.start, float)
    loss, gradient_norm = measure(w, phases[0])
    surface: Any = problem  # it has all that the test for a corner reads of a Surface
    stop = SurfaceStop(
        is_corner_minimum=partial(is_corner_minimum, surface),
        tolerance=problem.gradient_below,
        limit=problem.diverged_above,
        limit_is_strict=problem.limit_is_strict,
        first_loss=loss,
        first_gradient_norm=gradient_norm,
    )
    for done in count():
        distance = float(np.linalg.norm(w - problem.centre))
        code = stop.code(loss, distance, gradient_norm, w.tolist(), done, problem.steps)
        if code != RUNNING:
            break
        phase = phase_after(phases, done)
        w = optimizer.moved(w, phase, done)
        loss, gradient_norm = measure(w, phase)
    print(f"{name}: {Outcome(code, done).status}, steps {done}, loss {loss}, position {w.tolist()}")
