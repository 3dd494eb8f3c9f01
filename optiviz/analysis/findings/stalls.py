"""Why a loss has not fallen, where the optimizer or its settings are to blame."""

from collections.abc import Iterator

import numpy as np

from optiviz.analysis.findings.training import Training, at_first, first_step, held_since, lately, middle, until
from optiviz.record.finding import Fault, Finding
from optiviz.record.layer_table import Measure
from optiviz.text import number

FEWEST_UPDATES = 20  # before a loss can be said not to fall
_FEWEST_WHILE_LIVE = 200  # for a rate that is only somewhat low
_POOR = 0.3  # a shortfall

# Each share of the peak rate, with the share of the run by which the rate must have fallen to it for good.
_COLLAPSES = {0.0101: 0.25, 1.01e-4: 0.6}
_NOT_YET_GOOD = 0.1
_HARDLY_BEGUN = 0.85
_STILL_FALLING = 0.9  # the loss at the end, over that half way to the collapse

# Each step size, with the most that the loss may have fallen for it to count as too small.
_SMALL_STEPS = {1e-4: 0.5}
_SMALL_WHILE_GUESSING = {
    2.5e-4: 0.3,
    6e-4: 0.2,
    1.5e-3: 0.06,
}  # a model that was trained before has a flat loss at these
_TINY_STEP = 1e-5
_UNTRAINED = 0.6
_NEARLY_GUESSING = 0.75
_HEALTHY_STEP = 1e-2
_STILL_WARMING_UP = 1.05  # the last rate, over that at nine tenths of the run

_MOSTLY_EPS = 0.7
_ALL_EPS = 0.99
_MOSTLY_UNMOVED = 0.5
_ALL_UNMOVED = 0.95

_SHRUNK = 0.6  # of a layer's first norm
_CRUSHED = 0.3
_STRONG_PULL = 0.3  # of the update's length


def _loss_text(training: Training) -> str:
    return f"the loss went from {number(training.first_loss, 3)} to {number(training.late_loss, 3)}"


def _was_still_falling(training: Training, step: int) -> bool:
    """By the sum of the rates, which is how far the optimizer could go."""
    rate = until(training.series("rate"), step)
    travel = np.nan_to_num(np.abs(rate.values)).cumsum()
    middle_third = rate.steps_of(travel.searchsorted(travel[-1] * np.array([1 / 3, 2 / 3])))
    losses = training.loss.values[training.loss.places_between(*middle_third)]
    return training.late_loss < _STILL_FALLING * middle(losses)


def schedule_collapsed(training: Training) -> Iterator[Finding]:
    rate = training.series("rate")
    if not len(rate) or not training.falls_short(_NOT_YET_GOOD):
        return
    last = int(rate.all_steps[-1])
    peak = max(float(rate.values.max()), training.setting("lr"))
    is_warming_up = rate.values[-1] > rate.at(last // 2)
    for share, by_when in _COLLAPSES.items():
        step = held_since(rate, rate.values <= share * peak) if peak > 0 and not is_warming_up else None
        if step is None or step > by_when * last or last - step < FEWEST_UPDATES:
            continue
        if training.falls_short(_HARDLY_BEGUN) or _was_still_falling(training, step):
            fall = f"from {number(peak, 2)} to {number(float(rate.at(step)), 2)} by update {step}"
            evidence = f"the rate fell {fall}, and the loss has stayed near {number(training.late_loss, 3)}"
            advice = "check the schedule's length, and whether it is stepped for each batch in place of each epoch"
            yield Finding(Fault.SCHEDULE_COLLAPSED, step, evidence, advice)
            return


def _usual_step_size(training: Training) -> float:
    """At the start, or while the rate is near its peak if that is more."""
    sizes = training.step_sizes
    rate = training.series("rate")
    near_peak = rate.at(sizes.all_steps) >= rate.values.max() / 2 if len(rate) else np.full(len(sizes), True)
    return float(np.fmax(at_first(sizes.values), middle(sizes.values[near_peak])))


def rate_too_low(training: Training) -> Iterator[Finding]:
    losses = training.loss.values
    if not training.falls_short(_UNTRAINED, is_beyond_doubt=True) or training.was_trained_before:
        return
    rate = training.series("rate")
    last_rate = float(rate.at(training.history.last))
    if last_rate > _STILL_WARMING_UP * rate.at(training.history.last * 9 // 10):
        return
    size = _usual_step_size(training)
    fall = 1 - np.divide(training.late_loss, at_first(losses))
    is_tiny = size < _TINY_STEP
    is_early = len(losses) < _FEWEST_WHILE_LIVE and not training.is_over
    is_guessing = training.knows_a_guess and training.falls_short(_NEARLY_GUESSING)
    limits = _SMALL_STEPS | _SMALL_WHILE_GUESSING if is_guessing else _SMALL_STEPS
    is_small = any(size < most and fall < most_fall for most, most_fall in limits.items())
    counts = is_tiny if is_early or np.isnan(training.shortfall) else is_small
    peak = float(rate.values.max(initial=0))
    if counts:
        evidence = f"each update changes the weights by {number(size, 2)} of their length, and {_loss_text(training)}"
        better = peak * _HEALTHY_STEP / size if size else 0
        advice = f"try lr={number(better, 1)}" if better else "raise the rate, and check that it is not 0"
        if 2 * len(training.series("clipped")) > len(losses) and not training.history.series("eps_share"):
            advice = f"most updates were clipped: raise the limit, call any scaler's unscale_ first, or {advice}"
        yield Finding(Fault.RATE_TOO_LOW, 1, evidence, advice)


def eps_dominates(training: Training) -> Iterator[Finding]:
    shares = training.series("eps_share")
    share = middle(shares.values)
    step = first_step(shares, shares.values >= _MOSTLY_EPS)
    if step is not None and share >= _MOSTLY_EPS and training.falls_short(_POOR, share >= _ALL_EPS):
        eps = f"eps={number(training.setting('eps'))}" if training.setting("eps") else "eps"
        evidence = f"{eps} is {share:.0%} of what the gradient is divided by, so steps are far shorter than the rate"
        yield Finding(Fault.EPS_DOMINATES, step, evidence, "lower eps, or scale the loss up if its gradients are tiny")


def updates_rounded_away(training: Training) -> Iterator[Finding]:
    shares = training.series("unmoved_share")
    share = middle(shares.values)
    step = first_step(shares, shares.values >= _MOSTLY_UNMOVED)
    if step is not None and share >= _MOSTLY_UNMOVED and training.falls_short(_POOR, share >= _ALL_UNMOVED):
        evidence = f"the weights are in half precision, and an update is too small to change {share:.0%} of them"
        advice = "keep the weights in float32, and compute under torch.autocast"
        yield Finding(Fault.UPDATES_ROUNDED_AWAY, step, evidence, advice)


def decay_dominates(training: Training) -> Iterator[Finding]:
    if not training.falls_short(_POOR):
        return
    history = training.history
    pulled = history.layers(Measure.DECAY.value)
    layers = [layer for layer in pulled or training.tables.layers if not layer.endswith("bias")]
    norms = [training.series("weight_norm", layer).values for layer in layers]
    norms = [values for values in [*norms, training.of_layers(Measure.WEIGHT, layers).values] if len(values)]
    shares = np.array([lately(values) / values[0] for values in norms])
    left = min(middle(shares), middle(shares[-1:]))  # of the usual layer, or of all together
    if not left <= _SHRUNK:
        return
    evidence = f"the weights have shrunk to {left:.0%} of their first length, and {_loss_text(training)}"
    decay = max(training.setting("weight_decay"), training.setting("l2"))
    if pulled:
        updates = training.of_layers(Measure.UPDATE, pulled)
        pulls = training.of_layers(Measure.DECAY, pulled).at(updates.all_steps)
        counts = middle(pulls / updates.values) >= _STRONG_PULL
    else:
        counts = training.falls_short(_UNTRAINED) and (decay > 0 or left <= _CRUSHED)
    if counts:
        advice = "try a hundredth of the weight decay" if decay or pulled else "weaken any penalty on the weights"
        yield Finding(Fault.DECAY_DOMINATES, 1, evidence, advice)
