"""Looks inside a network at one step. Each probe runs where the run's checkpoints are."""

from typing import NamedTuple

import numpy as np

from optiviz.analysis.arithmetic import Arithmetic
from optiviz.arrays import Array
from optiviz.engine.network.epochs import EpochStepper
from optiviz.engine.network.setup import dataset_for
from optiviz.engine.plan import Plan
from optiviz.engine.runner_cache import RunnerCache
from optiviz.optimizers.behaviour import behaviour_of

_POINTS_SHOWN = 400


def network_at(runners: RunnerCache, plan: Plan, step: int) -> EpochStepper:
    stepper = runners.runner(plan).at(step)
    assert isinstance(stepper, EpochStepper)
    return stepper


class Predictions(NamedTuple):
    kind: str  # "boundary", "curve", "scatter" or "confusion"
    window: tuple[tuple[float, float], ...]
    x: Array  # the points that are drawn
    y: Array
    classes: Array
    is_validation: Array
    field: Array  # the classes on a grid, the fitted curve, or the counts of true by predicted
    confidence: Array | None = None


def _span(values: Array) -> tuple[float, float]:
    margin = 0.08 * float(np.ptp(values)) or 1.0
    return float(values.min()) - margin, float(values.max()) + margin


def predictions(runners: RunnerCache, plan: Plan, step: int, columns: int, rows: int) -> Predictions:
    stepper, data = network_at(runners, plan, step), dataset_for(plan)
    weights, evaluator = stepper.weights(), stepper.evaluator()
    shown = np.unique(np.linspace(0, len(data.targets) - 1, _POINTS_SHOWN).astype(int))
    inputs, targets, is_validation = data.inputs[shown], data.targets[shown], shown >= data.train_count
    if data.classes and inputs.shape[1:] == (2,):
        (left, right), (bottom, top) = window = _span(inputs[:, 0]), _span(inputs[:, 1])
        across, down = ((np.arange(count) + 0.5) / count for count in (columns, rows))
        grid = np.stack(np.meshgrid(left + across * (right - left), top - down * (top - bottom)), axis=-1)
        chances = np.exp(stepper.loss.log_probabilities(evaluator.outputs(weights, grid.reshape(-1, 2))[None])[0])
        field, confidence = (values.reshape(rows, columns) for values in (chances.argmax(axis=0), chances.max(axis=0)))
        return Predictions("boundary", window, inputs[:, 0], inputs[:, 1], targets, is_validation, field, confidence)
    no_classes = np.zeros(len(shown), int)
    if data.classes:
        held = slice(data.train_count if data.has_validation else 0, None)
        guesses = evaluator.outputs(weights, data.inputs[held][:5000]).argmax(axis=0)
        counts = np.bincount(data.targets[held][:5000] * data.classes + guesses, minlength=data.classes**2)
        return Predictions("confusion", (), targets, targets, targets, is_validation, counts.reshape(data.classes, -1))
    if inputs.shape[1:] == (1,):
        window = _span(inputs), _span(targets)
        curve = evaluator.outputs(weights, np.linspace(*window[0], 2 * columns)[:, None])[0]
        return Predictions("curve", window, inputs[:, 0], targets, no_classes, is_validation, curve)
    guessed = evaluator.outputs(weights, inputs)[0]
    return Predictions("scatter", (_span(targets),) * 2, targets, guessed, no_classes, is_validation, guessed[:0])


def weight_quantiles(runners: RunnerCache, plan: Plan, step: int) -> Array:
    """The weights in order, or 4,000 evenly spaced ones of them: enough for a histogram on any range."""
    weights = np.sort(np.nan_to_num(runners.runner(plan).at(step).weights().astype(float)))
    return weights[np.linspace(0, len(weights) - 1, min(4000, len(weights))).round().astype(int)]


def layer_statistics(runners: RunnerCache, plan: Plan, step: int, index: int) -> dict[str, dict[str, float]]:
    """By measure, then by layer, for one update of this epoch."""
    runner, rule = runners.runner(plan), plan.run.rule
    update = runner.update_of(step, index)
    layers = runner.at(step).layers

    def norms(values: Array) -> dict[str, float]:
        return {name: float(np.linalg.norm(values[part].astype(float))) for name, part in layers.items()}

    moved = update.new_weights.astype(float) - update.weights
    sizes = norms(update.weights)
    found = {"gradient": norms(update.gradient)}
    found["ratio"] = {name: float(np.divide(size, sizes[name])) for name, size in norms(moved).items()}
    if rule:
        pulls = Arithmetic(rule, update).pulls()
        # Momentum carries earlier decay too, unless the decay is kept out of the gradient.
        is_mixed = update.phase.l2 or behaviour_of(rule, update.phase.settings).decay_is_carried
        carried = pulls.get("momentum", 0 * moved)
        found["data"] = norms(pulls["gradient"] + (0 if is_mixed else carried))
        found["decay"] = norms(pulls.get("decay", 0 * moved))
        if is_mixed and "momentum" in pulls:
            found["carried"] = norms(carried)
    return found
