"""Looks inside a network at one step. Each probe runs where the run's checkpoints are."""

import numpy as np

from optiviz.analysis.arithmetic import Arithmetic
from optiviz.arrays import Array
from optiviz.engine.network.epochs import EpochStepper
from optiviz.engine.network.setup import dataset_for
from optiviz.engine.plan import Plan
from optiviz.engine.runner_cache import RunnerCache
from optiviz.engine.stepper import Update
from optiviz.optimizers.behaviour import behaviour_of
from optiviz.optimizers.rule import Rule
from optiviz.problems.data.datasets import Dataset
from optiviz.record.replay import Boundary, Confusion, Fit, FitKind, LayerStatistics, Points, Predictions

_POINTS_SHOWN = 400
_ROWS_COUNTED = 5000  # in a confusion matrix
_WEIGHTS_SENT = 4000  # enough for a histogram on any range
_MARGIN = 0.08  # round the points, as a share of their range


def network_at(runners: RunnerCache, plan: Plan, step: int) -> EpochStepper:
    stepper = runners.runner(plan).at(step)
    assert isinstance(stepper, EpochStepper)
    return stepper


def _span(values: Array) -> tuple[float, float]:
    margin = _MARGIN * float(np.ptp(values)) or 1.0
    return float(values.min()) - margin, float(values.max()) + margin


def _rows_shown(data: Dataset) -> Array:
    return np.unique(np.linspace(0, len(data.targets) - 1, _POINTS_SHOWN).astype(int))


def _outputs(network: EpochStepper, inputs: Array) -> Array:
    return network.evaluator().outputs(network.weights(), inputs)


def _boundary(network: EpochStepper, data: Dataset, columns: int, rows: int) -> Boundary:
    shown = _rows_shown(data)
    x, y = data.inputs[shown].T
    left, right = _span(x)
    bottom, top = _span(y)
    across = left + (np.arange(columns) + 0.5) / columns * (right - left)
    down = top - (np.arange(rows) + 0.5) / rows * (top - bottom)
    grid = np.stack(np.meshgrid(across, down), axis=-1).reshape(-1, 2)
    (log_chances,) = network.loss.log_probabilities(_outputs(network, grid)[None])
    chances = np.exp(log_chances).reshape(-1, rows, columns)
    return Boundary(
        window=((left, right), (bottom, top)),
        points=Points(x, y, is_validation=shown >= data.train_count),
        true_classes=data.targets[shown],
        classes=chances.argmax(axis=0),
        confidence=chances.max(axis=0),
    )


def _confusion(network: EpochStepper, data: Dataset) -> Confusion:
    first = data.train_count if data.has_validation else 0
    counted = slice(first, first + _ROWS_COUNTED)
    guesses = _outputs(network, data.inputs[counted]).argmax(axis=0)
    counts = np.zeros((data.classes, data.classes), int)
    np.add.at(counts, (data.targets[counted], guesses), 1)
    return Confusion(counts)


def _fit(network: EpochStepper, data: Dataset, columns: int) -> Fit:
    shown = _rows_shown(data)
    inputs = data.inputs[shown]
    targets = data.targets[shown]
    is_validation = shown >= data.train_count
    if inputs.shape[1:] == (1,):
        x = np.linspace(*_span(inputs), 2 * columns)
        (curve,) = _outputs(network, x[:, None])
        points = Points(inputs.ravel(), targets, is_validation)
        return Fit(FitKind.CURVE, (_span(inputs), _span(targets)), points, np.array([x, curve]))
    (predicted,) = _outputs(network, inputs)
    square = _span(targets), _span(targets)
    return Fit(FitKind.AGAINST_TRUE, square, Points(targets, predicted, is_validation), line=np.array(square))


def predictions(runners: RunnerCache, plan: Plan, step: int, columns: int, rows: int) -> Predictions:
    network = network_at(runners, plan, step)
    data = dataset_for(plan)
    if not data.classes:
        return _fit(network, data, columns)
    if data.inputs.shape[1:] == (2,):
        return _boundary(network, data, columns, rows)
    return _confusion(network, data)


def weight_quantiles(runners: RunnerCache, plan: Plan, step: int) -> Array:
    """The weights in order, or evenly spaced ones of them."""
    weights = runners.runner(plan).at(step).weights().astype(float)
    ordered = np.sort(np.nan_to_num(weights))
    places = np.linspace(0, len(ordered) - 1, min(_WEIGHTS_SENT, len(ordered)))
    return ordered[places.round().astype(int)]


def _data_and_decay(rule: Rule, update: Update) -> dict[str, Array]:
    pulls = Arithmetic(rule, update).pulls()
    data = pulls["gradient"]
    decay = pulls.get("decay", np.zeros_like(data))
    if "momentum" not in pulls:
        return {"data": data, "decay": decay}
    # Momentum carries earlier decay too, unless the decay is kept out of the gradient.
    if update.phase.l2 or behaviour_of(rule, update.phase.settings).decay_is_carried:
        return {"data": data, "decay": decay, "carried": pulls["momentum"]}
    return {"data": data + pulls["momentum"], "decay": decay}


def layer_statistics(runners: RunnerCache, plan: Plan, step: int, index: int) -> LayerStatistics:
    """For update number `index` of this epoch."""
    runner = runners.runner(plan)
    update = runner.update_of(step, index)
    layers = runner.at(step).layers

    def norms(values: Array) -> dict[str, float]:
        return {name: float(np.linalg.norm(values[part].astype(float))) for name, part in layers.items()}

    moves = norms(update.new_weights.astype(float) - update.weights)
    sizes = norms(update.weights)
    found = {
        "gradient": norms(update.gradient),
        "ratio": {name: float(np.divide(moves[name], sizes[name])) for name in layers},
    }
    if plan.run.rule:
        found |= {name: norms(pull) for name, pull in _data_and_decay(plan.run.rule, update).items()}
    return found
