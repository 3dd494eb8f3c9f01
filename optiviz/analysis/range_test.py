"""Where a range test's loss falls fastest, and where it breaks."""

import math
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from optiviz.arrays import Array
from optiviz.record.history import History, Mark, Observation
from optiviz.recorder.trial import breaking
from optiviz.text import counted, number, rounded

_RANGE_TEST = Observation(0, "range_test", "", {})
_LENGTH = "range_test_length"
_FALLS_FASTEST = "the loss falls fastest"
_BREAKS = "the loss breaks"
_RATE_DIGITS = 2

_NEGLIGIBLE_NOISE = 1e-3  # as a share of the loss's fall
_LEAST_FALL = 1e-3  # as a share of the loss at the start
_REACH_OF_SMOOTHING = 0.025  # to each side, as a share of the sweep
_LONGEST_REACH = 50
_BEFORE_THE_FALL = 0.8  # of the way from the lowest loss to the first
_ERRORS_FOR_A_FALL = 4  # standard errors of the trend
_ERRORS_FOR_A_RISE = 2
_SHARE_FOR_A_RISE = 0.1  # of the fall; batches make the loss wander more as the rate rises


class Point(NamedTuple):
    step: int
    rate: float
    loss: float  # of the trend


class Range(NamedTuple):
    steps: Array
    rates: Array
    losses: Array
    trend: Array
    fastest: Point | None = None  # None if the loss never fell
    breaks: Point | None = None  # None if it has not broken
    is_cut_short: bool = False  # whether the script ended before the sweep did


def observe_range_test(history: History, steps: int | None) -> None:
    history.observations += [_RANGE_TEST, Observation(0, _LENGTH, "", {"steps": steps})]


def is_range_test(history: History) -> bool:
    return history.observations[:1] == [_RANGE_TEST]


def _length_of(history: History) -> int:
    planned = next((each.details.get("steps") for each in history.observations if each.kind == _LENGTH), None)
    return max(breaking.FEWEST_STEPS, planned if isinstance(planned, int) else 0)


def _windows(values: Array, reach: int) -> Array:
    return sliding_window_view(np.pad(values, reach, mode="edge"), 2 * reach + 1)


def _steepest(trend: Array, start: float, reach: int) -> int:
    """A loss is from before its update, so the fall to the next one is the work of its rate."""
    falls = -np.diff(_windows(trend, reach).mean(axis=1))
    level = trend[-1] + _BEFORE_THE_FALL * (start - trend[-1])
    is_before = np.flatnonzero(trend[:-1] >= level)
    first = max(0, int(is_before.max(initial=0)) - reach) if reach else 0  # any drop before that was noise
    return first + int(_windows(falls, reach).mean(axis=1)[first:].argmax())


def range_of(history: History) -> Range:
    series = history.series("loss")
    all_steps = series.all_steps[: breaking.MOST_STEPS]
    all_losses = series.values[: breaking.MOST_STEPS]
    all_rates = history.series("rate").at(all_steps)
    length = _length_of(history)
    watch = breaking.BreakWatch(length)
    broken_at = next((place for place, loss in enumerate(all_losses.tolist()) if watch.has_broken_with(loss)), None)
    is_usable = np.isfinite(all_losses) & np.isfinite(all_rates) & (all_rates > 0)
    steps, rates, losses = all_steps[is_usable], all_rates[is_usable], all_losses[is_usable]
    found = Range(steps, rates, losses, losses, is_cut_short=broken_at is None and history.last < length)
    calm = losses[: breaking.calm_length(length)]
    if len(calm) == len(losses):
        return found

    with np.errstate(all="ignore"):
        start = float(np.median(calm))
        noise = breaking.noise_in(calm.tolist())
        is_noisy = noise > _NEGLIGIBLE_NOISE * (start - losses.min())
        reach = min(_LONGEST_REACH, math.ceil(_REACH_OF_SMOOTHING * length)) if is_noisy else 0
        trend = np.median(_windows(losses, reach), axis=1)
        error = noise / math.sqrt(2 * reach + 1) if is_noisy else 0.0
        lowest = trend.min()
        rise = max(_ERRORS_FOR_A_RISE * error, _SHARE_FOR_A_RISE * (start - lowest)) if is_noisy else 0.0
        last_low = int(np.flatnonzero(~(trend > lowest + rise))[-1])
        has_fallen = start - lowest > max(_ERRORS_FOR_A_FALL * error, _LEAST_FALL * abs(start))
        steepest = _steepest(trend[: last_low + 1], start, reach) if has_fallen and last_low else None

    def point(place: int | None) -> Point | None:
        return None if place is None else Point(int(steps[place]), float(rates[place]), float(trend[place]))

    return found._replace(trend=trend, fastest=point(steepest), breaks=point(None if broken_at is None else last_low))


def rate_text(rate: float) -> str:
    return number(rounded(rate, _RATE_DIGITS))


def mark_range(history: History) -> None:
    """Once it has ended. It does nothing to any other history."""
    if is_range_test(history):
        found = range_of(history)
        for text, point in ((_FALLS_FASTEST, found.fastest), (_BREAKS, found.breaks)):
            if point:
                history.marks.append(Mark(point.step, f"{text} at lr={rate_text(point.rate)}"))


def describe_rates(found: Range) -> str:
    if not len(found.rates):
        return "no loss was recorded at any rate"
    fall = f"{_FALLS_FASTEST} at lr={rate_text(found.fastest.rate)}" if found.fastest else "the loss never fell"
    if found.breaks:
        return f"{fall}, and breaks at lr={rate_text(found.breaks.rate)}"
    unbroken = f"{fall}, and had not broken by lr={rate_text(found.rates[-1])}"
    if not found.is_cut_short:
        return unbroken
    updates = int(found.steps[-1])
    advice = f"; sweep faster with --steps {updates}" if updates >= breaking.FEWEST_STEPS else ""
    return f"{unbroken}, when the script ended after {counted(updates, 'update')}{advice}"
