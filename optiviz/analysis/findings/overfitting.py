"""A validation loss that has risen while the training loss went on falling."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from optiviz.analysis.findings.training import Training, middle
from optiviz.record.finding import Fault, Finding
from optiviz.record.series import Series
from optiviz.text import number

_OVERFITTED = 1.25  # times the best validation loss
_NOTABLE = 0.04  # of the first training loss: a loss near zero wanders by a large factor, to no effect
_NEAR_ZERO = 0.02
_SWINGS_IN_A_RISE = 1.5  # of the usual change from one value to the next
_PARTS = 10  # the last tenth counts, so that one bad epoch is not called overfitting
_FEWEST_LATE_VALUES = 2
_MOST_BLOCKS = 30  # more values than this are taken in blocks, since the least of many noisy ones is luck


class Overfit(NamedTuple):
    best_step: int
    best: float
    last: float


def _loss_up_to(loss: Series, step: int) -> float:
    """Of the last few batches."""
    end = loss.place_of(step) + 1
    return middle(loss.values[max(0, end - 1 - len(loss) // _MOST_BLOCKS) : end])


def overfit(validation: Series, loss: Series) -> Overfit | None:
    values = validation.values
    if len(values) <= _FEWEST_LATE_VALUES or not len(loss) or not np.isfinite(values).all():
        return None
    place = int(values.argmin())
    best_step = int(validation.steps_of(place))
    reach = len(values) // _MOST_BLOCKS // 2
    best = middle(values[max(0, place - reach) : place + reach + 1])
    all_high = _FEWEST_LATE_VALUES + 1 if len(values) >= _PARTS else _FEWEST_LATE_VALUES
    late = min(middle(values[-max(all_high, len(values) // _PARTS) :]), values[-all_high:].min())
    rise = late - best
    scale = float(loss.values[0])
    is_notable = rise > min(_NOTABLE * scale, best) and late > _NEAR_ZERO * scale
    is_steady = rise > _SWINGS_IN_A_RISE * middle(np.abs(np.diff(values[place:])))
    validates_worse = best > 0 and late > _OVERFITTED * best and is_notable and is_steady
    trains_better = _loss_up_to(loss, int(loss.all_steps[-1])) < _loss_up_to(loss, best_step)
    if not (best_step and validates_worse and trains_better):  # at step 0, it never learnt anything that held
        return None
    return Overfit(best_step, float(values[place]), float(values[-1]))


def overfitting(training: Training) -> Iterator[Finding]:
    found = overfit(training.series("val_loss"), training.loss)
    if found:
        then = f"{number(found.best, 3)} at update {found.best_step}"
        evidence = f"validation loss was {then} and is now {number(found.last, 3)}, while the training loss fell"
        advice = "stop there; or try more data, augmentation, weight decay or dropout"
        yield Finding(Fault.OVERFITTING, found.best_step, evidence, advice)
