"""Probes that cover whole runs. They take seconds, so each yields its answer as it grows."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from optiviz.analysis.probes import network_at
from optiviz.arrays import Array
from optiviz.engine.plan import Plan
from optiviz.engine.runner_cache import RunnerCache

MOST_ROWS = 4000  # of the training data, for sharpness and for the landscape
_LANCZOS_STEPS = 40


def sample_steps(last: int, count: int) -> list[int]:
    """Closer together near the start, where a run changes fastest."""
    return np.unique((np.linspace(0, 1, count) ** 1.5 * last).round().astype(int)).tolist()


def top_eigenvalue(product: Callable[[Array], Array], size: int) -> Iterator[float]:
    """Lanczos's method, from a fixed start. Yields an estimate after each product; the last is the answer."""
    vector = np.random.default_rng(0).standard_normal(size)
    basis, matrix = [vector / np.linalg.norm(vector)], np.zeros((_LANCZOS_STEPS, _LANCZOS_STEPS))
    for count in range(1, min(size, _LANCZOS_STEPS) + 1):
        vector, known = product(basis[-1]), np.array(basis)
        if not np.isfinite(vector).all():
            yield np.nan
            return
        matrix[count - 1, :count] = known @ vector
        for _ in range(2):
            vector = vector - (known @ vector) @ known
        values, vectors = np.linalg.eigh(matrix[:count, :count])
        yield float(values[-1])
        if np.linalg.norm(vector) * abs(vectors[-1, -1]) <= 1e-4 * abs(values[-1]):
            return
        basis.append(vector / np.linalg.norm(vector))


def sharpness(runners: RunnerCache, plan: Plan, last: int, count: int = 100) -> Iterator[tuple[list[int], list[float]]]:
    """The top eigenvalue of the training loss's Hessian, along a run."""
    steps, values = sample_steps(last, count), list[float]()
    for step in steps:
        stepper = network_at(runners, plan, step)
        weights, evaluator, rows = stepper.weights(), stepper.evaluator(), min(MOST_ROWS, stepper.data.train_count)
        estimates = []
        for estimate in top_eigenvalue(lambda v: evaluator.hessian_product(weights, v, rows), len(weights)):  # noqa: B023
            estimates.append(estimate)
            yield steps[: len(values)], list(values)
        values.append(estimates[-1])
    yield steps, values


def distance(
    runners: RunnerCache, plans: tuple[Plan, Plan], lasts: tuple[int, int]
) -> Iterator[tuple[list[int], list[float]]]:
    """How far apart two runs' weights are."""
    steps, values = sample_steps(max(lasts), 100), []
    for step in steps:
        ours, theirs = (runners.runner(plan).at(min(step, last)).weights() for plan, last in zip(plans, lasts))
        values.append(float(np.linalg.norm(ours.astype(float) - theirs)))
        yield steps[: len(values)], list(values)


class Landscape(NamedTuple):
    steps: list[list[int]]  # for each run
    paths: list[Array]  # for each run: (2, steps)
    losses_on_plane: list[list[float]]  # for each run: under each point of its path
    explained: tuple[float, float]  # each component's share of the variance
    window: tuple[tuple[float, float], ...]
    loss: Array  # the true loss on the plane, top row first; NaN where it is not yet known


def landscape(runners: RunnerCache, plans: tuple[Plan, ...], lasts: tuple[int, ...]) -> Iterator[Landscape | None]:
    """All runs on the plane of their first two principal components, through their mean."""
    size = len(runners.runner(plans[0]).at(0).weights())
    steps = [sample_steps(last, int(np.clip(2e7 / size / len(plans), 3, min(60, 600 // len(plans))))) for last in lasts]
    samples = []
    for plan, run_steps in zip(plans, steps):
        for step in run_steps:
            samples.append(runners.runner(plan).at(step).weights())
            yield None
    points = np.array(samples, float)
    centre = points.mean(axis=0)
    points -= centre
    variances, mixes = np.linalg.eigh(np.pad(points @ points.T, (0, 1)))
    axes = mixes[:-1, :-3:-1].T @ points
    axes /= np.maximum(np.linalg.norm(axes, axis=1, keepdims=True), 1e-300)
    axes *= np.where(axes @ points[0] > 0, -1, 1)[:, None]  # start at the lower left
    flat = axes @ points.T
    margin = 0.15 * np.maximum(np.ptp(flat, axis=1), 0.2 * np.ptp(flat) + 1e-9)
    window = tuple((float(low), float(high)) for low, high in zip(flat.min(axis=1) - margin, flat.max(axis=1) + margin))
    explained = np.maximum(variances[:-3:-1], 0) / max(variances.sum(), 1e-300)
    paths = np.split(flat, np.cumsum([len(run_steps) for run_steps in steps])[:-1], axis=1)
    stepper = network_at(runners, plans[0], lasts[0])
    evaluator, rows = stepper.evaluator(), min(MOST_ROWS, stepper.data.train_count)
    inputs, targets = stepper.data.inputs[:rows], stepper.encoded[:rows].T

    def loss_at(x: float, y: float) -> float:
        outputs = evaluator.outputs((centre + x * axes[0] + y * axes[1]).astype(inputs.dtype), inputs)
        return float(stepper.loss.by_row(outputs[None].astype(float), targets).mean())

    losses_on_plane: list[list[float]] = [[] for _ in paths]
    for path, losses in zip(paths, losses_on_plane):
        for x, y in path.T:
            losses.append(loss_at(x, y))
            yield None
    shares = float(explained[0]), float(explained[1])
    found = Landscape(steps, paths, losses_on_plane, shares, window, np.full((25, 33), np.nan))
    for row, y in enumerate(np.linspace(*window[1], len(found.loss))[::-1]):
        for column, x in enumerate(np.linspace(*window[0], found.loss.shape[1])):
            found.loss[row, column] = loss_at(x, y)
            yield found
