"""The first number that is not finite, and where it arose."""

from collections.abc import Iterator

import numpy as np

from optiviz.analysis.findings.training import Training, held_since, module_of, spoken, until
from optiviz.record.finding import Fault, Finding
from optiviz.record.history import LayerFigure, Observation

_MOST_OVERFLOWS = 30  # in a row: a scaler halves its factor at each, and by then has none left
_UNSAFE_ARITHMETIC = "look for a log, a sqrt or a division at zero, an exp that overflows, or a row that is all masked"
_UNSAFE_SLOPE = (
    "look for a sqrt, a norm or a log at zero, also in a branch of torch.where; or at any other rank's batch"
)
_BAD_UPDATE = "look at the update before: in float16, Adam's eps rounds to 0, so keep the weights in float32"
_BAD_DATA = "look for missing values in that batch, or a constant column divided by its spread"


def origin(training: Training, step: int) -> Observation | None:
    return next((seen for seen in training.observed("first_not_finite") if seen.step == step), None)


def is_in_the_data(seen: Observation | None) -> bool:
    return seen is not None and seen.details.get("place") in ("input", "targets")


def _place(seen: Observation) -> str:
    layer = spoken(module_of(seen.where)) or "a layer"
    operation = seen.details.get("operation")
    by = f", at a {operation}" if operation else ""
    places = {
        "input": f"it came in with the input of {layer}",
        "targets": "it came in with the targets",
        "weights": f"the weights of {layer} were not finite",
        "before": f"it first shows just before {layer}{by}",
        "after": f"it first shows after {layer}{by}",
    }
    return places.get(str(seen.details.get("place")), f"it arose in the loss itself{by}")


def _in_the_gradient(training: Training, step: int, then: str) -> Finding:
    """A backward pass spreads it to all earlier layers, so the last that has it is where it came in."""
    history = training.history
    broken = [
        layer
        for layer in history.layers("gradient_norm")
        if (series := history.series(LayerFigure("gradient_norm", layer))).step_at(step) == step
        and not np.isfinite(series.at(step))
    ]
    is_everywhere = len(broken) == len(history.layers("gradient_norm"))
    layer = module_of(broken[-1]) if broken and not is_everywhere else ""
    where = f" up to {spoken(layer)}" if layer else ""
    evidence = f"at update {step} the loss was finite, but the gradient's norm{where} was not{then}"
    return Finding(Fault.NOT_FINITE, step, evidence, _UNSAFE_SLOPE, layer)


def _in_the_loss(training: Training, step: int, evidence: str) -> Finding:
    seen = origin(training, step)
    if seen is None:
        return Finding(Fault.NOT_FINITE, step, evidence, f"check that batch; {_UNSAFE_ARITHMETIC}")
    advice = _BAD_DATA if is_in_the_data(seen) else _UNSAFE_ARITHMETIC
    if seen.details.get("place") == "weights":
        advice = _BAD_UPDATE
    layer = "" if seen.details.get("place") == "loss" else module_of(seen.where)
    evidence = f"{evidence}; {_place(seen)}"
    return Finding(Fault.NOT_FINITE, step, evidence, advice, layer, has_own_cause=is_in_the_data(seen))


def _for_a_while(training: Training) -> Finding | None:
    """A scaler skips an update that overflows, and that does no harm."""
    loss = training.history.series("loss")
    if len(loss) == len(training.loss):
        return None
    steps = loss.all_steps[~np.isfinite(loss.values)]
    steps = np.setdiff1d(steps, training.history.series("skipped").all_steps)
    if not len(steps):
        return None
    step = int(steps[0])
    more = f" and at {len(steps) - 1:,} more" if len(steps) > 1 else ""
    return _in_the_loss(training, step, f"the loss was not finite at update {step}{more}")


def not_finite(training: Training) -> Iterator[Finding]:
    history = training.history
    gradient = history.series("gradient_norm")
    step = training.broken_at
    if step is None:
        since = held_since(gradient, ~np.isfinite(gradient.values))
        if since is not None and history.last - since >= _MOST_OVERFLOWS:
            yield _in_the_gradient(training, since, ", nor has it been since")
        elif found := _for_a_while(training):
            yield found
        return
    earlier = until(gradient, step - 1)
    since = held_since(earlier, ~np.isfinite(earlier.values))
    if since is not None and history.series("skipped").step_at(since) != since:
        yield _in_the_gradient(training, since, f"; the loss followed at update {step}")
    else:
        yield _in_the_loss(training, step, f"the loss has not been finite since update {step}")
