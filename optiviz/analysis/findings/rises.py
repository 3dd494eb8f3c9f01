"""A loss that rose: because the rate is too high, or in a spike."""

from collections.abc import Iterator

import numpy as np

from optiviz.analysis.findings.jumps import Jump, first_jump
from optiviz.analysis.findings.layers import dead_units
from optiviz.analysis.findings.not_finite import is_in_the_data, origin
from optiviz.analysis.findings.training import Training, first_step, middle, module_of, until
from optiviz.arrays import Array
from optiviz.record.finding import Fault, Finding
from optiviz.text import number

# An update's length, as a share of the weights'.
_HEALTHY_STEP = 0.02
_LARGE_STEP = 0.05
_LETHAL_STEP = 0.1
_HUGE_STEP = 0.2
_VIOLENT_STEP = 0.5
_LEAST_CUT = 0.1  # of the rate, in advice

# Times the first loss.
_NOTABLE_RISE = 1.5
_CLEAR_RISE = 3
_RISE_BEYOND_DOUBT = 50
_HUGE_LOSS = 100  # for one that may be negative, and may begin near 0
# Shortfalls.
_HALF_LEARNT = 0.5
_NO_BETTER_THAN_GUESSING = 0.85
# Each rise, with the least shortfall at which it counts. Many a good run overshoots at first.
_HARMFUL_RISES = {_NOTABLE_RISE: 0.75, _CLEAR_RISE: _HALF_LEARNT, 10: 0.25, 100: 0.1}

_JITTERS_IN_A_RISE = 4
_LOSSES_FOR_JITTER = 50
_FEWEST_FOR_JITTER = 10
_FEWEST_LOSSES_FOR_A_MILD_RISE = 30
_UPDATES_TO_A_QUICK_BREAK = 10
_WHILE_DYING = 8  # units die over all but the first eighth of the updates until they are found dead
_MOST_DEAD_AT_FIRST = 0.7
_GROWN = 3  # times the weights' first length
_RATE_RAISED = 1.5
_UPDATES_AFTER_A_JUMP = 30
_SAMPLES_BEFORE_A_JUMP = 10


def _times(ratio: float) -> str:
    return f"{ratio:,.0f}" if 10 <= ratio < 1e6 else number(ratio, 2)


def _jitter(losses: Array) -> float:
    """How much the logarithm of the loss differs from one batch to the next, where that is least."""
    ends = losses[:_LOSSES_FOR_JITTER], losses[-_LOSSES_FOR_JITTER:]
    return min(middle(np.abs(np.diff(np.log(end)))) for end in ends) if len(losses) > _FEWEST_FOR_JITTER else 0.0


def _largest_step(training: Training, step: int) -> float:
    """NaN if none was measured by then."""
    sizes = until(training.step_sizes, step).values
    sizes = sizes[np.isfinite(sizes)]
    return float(sizes.max()) if len(sizes) else np.nan


def _too_high(training: Training, step: int, evidence: str) -> Finding:
    rate = float(training.history.series("rate").at(step))
    factor = np.fmin(_LEAST_CUT, np.divide(_HEALTHY_STEP, _largest_step(training, step)))
    lower = f"lr={number(rate * factor, 1)}" if rate > 0 else "a tenth of the rate"
    return Finding(Fault.RATE_TOO_HIGH, step, evidence, f"try {lower}, with a warm-up or clipping")


def _is_harmful(training: Training, rise: float, has_jumped_since: bool) -> bool:
    if training.broken_at is not None:
        return rise >= _CLEAR_RISE
    is_beyond_doubt = rise >= _RISE_BEYOND_DOUBT
    if has_jumped_since or (len(training.loss) < _FEWEST_LOSSES_FOR_A_MILD_RISE and not training.is_over):
        return is_beyond_doubt
    shortfalls = (shortfall for least, shortfall in _HARMFUL_RISES.items() if rise >= least)
    return any(training.falls_short(shortfall, is_beyond_doubt) for shortfall in shortfalls)


def _rise_from_the_start(training: Training, jump: Jump | None) -> Finding | None:
    """Before any jump."""
    loss = training.loss
    sizes = np.abs(loss.values[: jump.calm_place + 1 if jump else None])
    first = abs(training.first_loss)
    peak = int(sizes.argmax())
    rise = sizes[peak] / first
    peak_step = int(loss.steps_of(peak))
    if not (first and _is_harmful(training, rise, jump is not None)):
        return None
    largest_step = _largest_step(training, peak_step)
    is_violent = largest_step >= _VIOLENT_STEP and rise >= _RISE_BEYOND_DOUBT
    has_come_down = training.broken_at is None and training.late_loss < _CLEAR_RISE * first
    if has_come_down and not is_violent and np.log(rise) < _JITTERS_IN_A_RISE * _jitter(sizes):
        return None
    if largest_step < _LARGE_STEP or (np.isnan(largest_step) and rise < _CLEAR_RISE):
        return None
    if not training.is_positive and not (is_violent and sizes[peak] > _HUGE_LOSS):
        return None
    step = first_step(loss, sizes >= _NOTABLE_RISE * first) or peak_step
    return _too_high(training, step, f"the loss rose {_times(rise)} times by update {peak_step}")


def _has_killed_units(training: Training) -> bool:
    """Whether a layer that was alive died just after a large step."""
    shares = [training.series("dead_share", layer).values for layer in training.history.layers("dead_share")]
    dead = next(dead_units(training), None)
    if (
        dead is None
        or dead.kind is not Fault.DEAD_UNITS
        or any(each[:1] >= _MOST_DEAD_AT_FIRST for each in shares if len(each))
    ):
        return False
    sizes = training.step_sizes
    return bool((sizes.values[sizes.places_between(dead.step // _WHILE_DYING, dead.step)] >= _LETHAL_STEP).any())


def _large_steps(training: Training) -> Finding | None:
    """A bounded loss cannot rise, and one that is not finite at once has no time to."""
    sizes = training.step_sizes
    step = first_step(sizes, sizes.values >= _LARGE_STEP)
    weights = training.series("weight_norm").values
    if step is None or not len(weights) or np.isclose(sizes.values[0], 1, rtol=1e-6, atol=0):  # or they began at 0
        return None
    largest = _largest_step(training, training.history.last)
    if training.broken_at is not None:
        is_quick = training.broken_at <= _UPDATES_TO_A_QUICK_BREAK
        counts = is_quick and largest >= _HUGE_STEP and not is_in_the_data(origin(training, training.broken_at))
    elif len(training.loss) < _FEWEST_LOSSES_FOR_A_MILD_RISE or weights[-1] < weights[0]:  # which is decay's doing
        counts = False
    else:
        has_grown = weights[-1] > _GROWN * weights[0] and largest >= _HUGE_STEP
        goes_on = training.knows_a_guess and (middle(sizes.values) >= _LARGE_STEP or has_grown)
        is_deep = len(set(map(module_of, training.tables.layers)) - {"weight", "bias"}) > 1  # else the loss would rise
        counts = (is_deep and goes_on and training.falls_short(_NO_BETTER_THAN_GUESSING)) or _has_killed_units(training)
    evidence = f"from update {step} on, single updates changed the weights by up to {largest:.0%}"
    return _too_high(training, step, evidence) if counts else None


def _after_a_jump(training: Training, jump: Jump) -> Finding | None:
    loss = training.loss
    step = int(loss.steps_of(jump.place))
    calm_step = int(loss.steps_of(jump.calm_place))
    change = f"at update {step} the loss jumped from {number(jump.calm, 3)} to {number(loss.values[jump.place], 3)}"
    if jump.peak > _NOTABLE_RISE * loss.values[jump.place]:
        change += f", then to {number(jump.peak, 3)}"
    earlier, then, later = training.series("rate").at(np.array([calm_step, step - 1, step + _UPDATES_AFTER_A_JUMP]))
    if min(then, later) > _RATE_RAISED * earlier:
        return _too_high(training, step, f"the rate rose to {number(then, 2)}, and {change}")._replace(
            has_own_cause=True
        )

    usual_step = middle(until(training.step_sizes, calm_step).values[-_SAMPLES_BEFORE_A_JUMP:])
    steps_were_large = _largest_step(training, step - 1) >= _LARGE_STEP
    was_never_good = jump.calm > _HALF_LEARNT * training.first_loss and steps_were_large
    is_unstable = usual_step >= _LARGE_STEP or was_never_good or not jump.is_abrupt
    stays_bad = training.broken_at is not None or training.falls_short(_HALF_LEARNT)
    if usual_step >= _HUGE_STEP or (stays_bad and is_unstable):
        return _too_high(training, step, f"training became unstable: {change}")

    if jump.back_place is None:
        ending = f"is now near {number(training.late_loss, 3)}"
    elif jump.is_abrupt or jump.peak >= _CLEAR_RISE * training.first_loss:
        ending = f"was back by update {loss.steps_of(jump.back_place)}"
    else:  # descent at the edge of stability swings out and back, and is none the worse
        return None
    advice = "check the batches there, clip the gradient, or with Adam try a beta2 of 0.95"
    return Finding(Fault.LOSS_SPIKE, step, f"{change}, and {ending}", advice)


def rises(training: Training) -> Iterator[Finding]:
    if not len(training.loss):
        return
    can_jump = training.is_positive and not training.has_rival
    jump = first_jump(training.loss.values, training.first_loss) if can_jump else None
    found = _rise_from_the_start(training, jump) or (_after_a_jump(training, jump) if jump else _large_steps(training))
    if found:
        yield found
