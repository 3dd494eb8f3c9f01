"""All runs of a network on the plane of their first two principal components, and the loss on that plane."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from optiviz.analysis.probes import network_at
from optiviz.analysis.surveys import MOST_ROWS, sample_steps
from optiviz.arrays import Array, Window, window_between
from optiviz.engine.plan import Plan
from optiviz.engine.runner_cache import RunnerCache
from optiviz.record.replay import Landscape

_GRID = (25, 33)  # rows and columns
_MOST_NUMBERS_HELD = 2e7  # weights, over all samples
_MOST_SAMPLES = 600
_MOST_SAMPLES_OF_A_RUN = 60
_FEWEST_SAMPLES_OF_A_RUN = 3
_MARGIN = 0.15  # round the paths, as a share of their range
_NARROWEST = 0.2  # the least range of one component, as a share of both together
_TINY = 1e-300  # for runs that never move


class _Plane(NamedTuple):
    centre: Array
    axes: Array  # (2, weights)
    explained: tuple[float, float]
    points: Array  # (2, samples)


def _principal_plane(samples: Array) -> _Plane:
    centre = samples.mean(axis=0)
    samples -= centre
    gram = np.pad(samples @ samples.T, (0, 1))  # so that even one sample has two components
    variances, mixes = np.linalg.eigh(gram)
    largest = [-1, -2]
    axes = mixes[:-1, largest].T @ samples
    axes /= np.maximum(np.linalg.norm(axes, axis=1, keepdims=True), _TINY)
    axes[axes @ samples[0] > 0] *= -1  # so that the runs start at the lower left
    across, up = np.maximum(variances[largest], 0) / max(variances.sum(), _TINY)
    return _Plane(centre, axes, (float(across), float(up)), axes @ samples.T)


def _window_round(points: Array) -> Window:
    margin = _MARGIN * np.maximum(np.ptp(points, axis=1), _NARROWEST * np.ptp(points) + 1e-9)
    lows = points.min(axis=1) - margin
    highs = points.max(axis=1) + margin
    return window_between(lows, highs)


def _samples_of_a_run(weight_count: int, run_count: int) -> int:
    most = min(_MOST_SAMPLES_OF_A_RUN, _MOST_SAMPLES // run_count)
    return int(np.clip(_MOST_NUMBERS_HELD / weight_count / run_count, _FEWEST_SAMPLES_OF_A_RUN, most))


def landscape(runners: RunnerCache, plans: tuple[Plan, ...], lasts: tuple[int, ...]) -> Iterator[Landscape | None]:
    """Yields None until the paths are known, and then the landscape as its loss fills in."""
    count = _samples_of_a_run(len(runners.runner(plans[0]).at(0).weights()), len(plans))
    steps = [sample_steps(last, count).tolist() for last in lasts]
    samples = []
    for plan, run_steps in zip(plans, steps):
        for step in run_steps:
            samples.append(runners.runner(plan).at(step).weights())
            yield None
    plane = _principal_plane(np.array(samples, float))
    ends = np.cumsum([len(run_steps) for run_steps in steps])
    paths = np.split(plane.points, ends[:-1], axis=1)

    network = network_at(runners, plans[0], lasts[0])
    evaluator = network.evaluator()
    rows = min(MOST_ROWS, network.data.train_count)
    inputs = network.data.inputs[:rows]
    targets = network.encoded[:rows].T

    def loss_at(x: float, y: float) -> float:
        across, up = plane.axes
        weights = plane.centre + x * across + y * up
        outputs = evaluator.outputs(weights.astype(inputs.dtype), inputs)
        return float(network.loss.by_row(outputs[None].astype(float), targets).mean())

    losses_on_plane: list[list[float]] = [[] for _ in paths]
    for path, losses in zip(paths, losses_on_plane):
        for x, y in path.T:
            losses.append(loss_at(x, y))
            yield None
    window = _window_round(plane.points)
    found = Landscape(steps, paths, losses_on_plane, plane.explained, window, np.full(_GRID, np.nan))
    x_range, y_range = window
    row_count, column_count = _GRID
    for row, y in enumerate(np.linspace(*y_range, row_count)[::-1]):
        for column, x in enumerate(np.linspace(*x_range, column_count)):
            found.loss[row, column] = loss_at(x, y)
            yield found
