"""Figures along whole runs. On a network they take seconds, so each yields its answer as it grows."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np

from optiviz.analysis.probes import network_at
from optiviz.analysis.rates import stability_along
from optiviz.arrays import Array
from optiviz.engine.plan import Plan
from optiviz.engine.runner_cache import RunnerCache
from optiviz.record.replay import Sharpness
from optiviz.record.series import Series
from optiviz.record.trace import Trace

MOST_ROWS = 4000  # of the training data, for sharpness and for the landscape
_SAMPLES_ON_A_NETWORK = 100
_SAMPLES_ON_A_SURFACE = 600
_SAMPLES_OF_THE_LIMIT = 200
_CROWDING = 1.5  # the power by which samples crowd towards the start
_LANCZOS_STEPS = 40
_LANCZOS_TOLERANCE = 1e-4  # of the eigenvalue


def sample_steps(last: int, count: int) -> Array:
    """Closer together near the start, where a run changes fastest."""
    return np.unique((np.linspace(0, 1, count) ** _CROWDING * last).round().astype(int))


def _so_far(values: Sequence[float], steps: Array) -> Series:
    return Series(np.array(values), steps[: len(values)])


def top_eigenvalue(product: Callable[[Array], Array], size: int) -> Iterator[float]:
    """Lanczos's method, from a fixed start. Yields an estimate after each product; the last is the answer."""
    vector = np.random.default_rng(0).standard_normal(size)
    basis = [vector / np.linalg.norm(vector)]
    matrix = np.zeros((_LANCZOS_STEPS, _LANCZOS_STEPS))
    for count in range(1, min(size, _LANCZOS_STEPS) + 1):
        vector = product(basis[-1])
        if not np.isfinite(vector).all():
            yield np.nan
            return
        known = np.array(basis)
        matrix[count - 1, :count] = known @ vector
        for _ in range(2):  # once leaves rounding errors that grow
            vector = vector - (known @ vector) @ known
        values, vectors = np.linalg.eigh(matrix[:count, :count])
        top = float(values[-1])
        yield top
        error_bound = np.linalg.norm(vector) * abs(vectors[-1, -1])
        if error_bound <= _LANCZOS_TOLERANCE * abs(top):
            return
        basis.append(vector / np.linalg.norm(vector))


def network_curvature(
    runners: RunnerCache, plan: Plan, last: int, count: int = _SAMPLES_ON_A_NETWORK
) -> Iterator[Series]:
    """The top eigenvalue of the training loss's Hessian."""
    steps = sample_steps(last, count)
    values: list[float] = []
    for step in steps.tolist():
        network = network_at(runners, plan, step)
        weights = network.weights()
        rows = min(MOST_ROWS, network.data.train_count)
        product = partial(network.evaluator().hessian_product, weights, rows=rows)
        estimates = []
        for estimate in top_eigenvalue(product, len(weights)):
            estimates.append(estimate)
            yield _so_far(values, steps)
        values.append(estimates[-1])
    yield _so_far(values, steps)


def surface_curvature(plan: Plan, trace: Trace) -> Series:
    """The top eigenvalue of the Hessian; NaN where there is none."""
    steps = sample_steps(trace.last, _SAMPLES_ON_A_SURFACE)
    with np.errstate(all="ignore"):
        hessians = plan.surface.hessian(*trace.path()[:, steps])
    exists = np.asarray(np.isfinite(hessians).all(axis=(1, 2)))
    values = np.full(len(steps), np.nan)
    values[exists] = np.linalg.eigvalsh(hessians[exists]).max(axis=1)
    return Series(values, steps)


def sharpness(plan: Plan, trace: Trace, curvature: Series) -> Sharpness:
    """Sets the loss's curvature beside what the optimizer can bear."""
    assert curvature.steps is not None
    added = stability_along(plan.run, trace, curvature.steps).added_curvature
    steps = sample_steps(trace.last, _SAMPLES_OF_THE_LIMIT)
    stability = stability_along(plan.run, trace, steps)
    limits = stability.limit[np.isfinite(stability.limit)]
    return Sharpness(
        curvature=Series(curvature.values + added, curvature.steps),
        limit=Series(stability.steepest, steps) if len(limits) else None,
        includes_decay=bool(stability.added_curvature.any()),
        limit_is_two_over_lr=np.allclose(limits, 2),
    )


def network_distance(runners: RunnerCache, plans: tuple[Plan, Plan], lasts: tuple[int, int]) -> Iterator[Series]:
    """How far apart two runs' weights are. One that has ended keeps its last."""
    steps = sample_steps(max(lasts), _SAMPLES_ON_A_NETWORK)
    values = []
    for step in steps.tolist():
        ours, theirs = (runners.runner(plan).at(min(step, last)).weights() for plan, last in zip(plans, lasts))
        values.append(float(np.linalg.norm(ours.astype(float) - theirs)))
        yield _so_far(values, steps)


def surface_distance(ours: Trace, theirs: Trace) -> Series:
    steps = sample_steps(ours.last, _SAMPLES_ON_A_SURFACE)
    with np.errstate(all="ignore"):
        apart = ours.path()[:, steps] - theirs.path()[:, np.minimum(steps, theirs.last)]
        return Series(np.linalg.norm(apart, axis=0), steps)
