"""Maps values to shares of an axis, and chooses ranges and ticks."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from optiviz.arrays import Array, Value
from optiviz.text import number

# A range stays within these, so that arithmetic on its ends neither overflows nor underflows.
_HUGE = 1e300
_MOST_DECADES = 280
_LEAST_SIZE = 1e-280
_LEAST_SPAN = 1e-290
_LEAST_RELATIVE_SPAN = 1e-12  # values closer than this differ only by rounding

_SLACK = 1e-9  # so that rounding does not cost a tick at the very end of an axis
_LEAST_RATIO_FOR_DECADES = 5  # a narrower log axis gets evenly spaced values
_DIGITS_IN_A_DECADE = ((1, 2, 5), (1, 3))
_DECADES_BETWEEN_TICKS = (1, 2, 3, 4, 5, 10, 20, 50, 100, 200, 700)
_ROUND_STEPS = (1, 2, 5, 10, 20)
_MOST_EXTRA_TICKS = 3  # allowed when fewer than two would be left
_LABEL_DIGITS = range(4, 18)
_THOUSANDS_ABOVE = 20_000


class Tick(NamedTuple):
    share: float
    label: str


Ticks = tuple[Tick, ...]


@dataclass(frozen=True)
class Scale:
    low: float
    high: float
    is_log: bool = False
    is_whole: bool = False  # ticks only at whole numbers

    def share(self, values: Value) -> Array:
        """0 at the low end and 1 at the high end. On a log axis, zero lies on the floor."""
        with np.errstate(all="ignore"):
            if not self.is_log:
                return np.subtract(values, self.low) / (self.high - self.low)
            low = math.log(self.low)
            high = math.log(self.high)
            return np.where(np.less_equal(values, 0), 0, (np.log(values) - low) / (high - low))

    def value(self, share: Value) -> Value:
        if self.is_log:
            return self.low * (self.high / self.low) ** share
        return self.low + (self.high - self.low) * share

    def ticks(self, most: int) -> Ticks:
        """At least two, at round values if it can be done."""
        values = self._tick_values(max(2, most))
        shares = self.share(np.array(values)).tolist()
        return tuple(Tick(round(share, 4), label) for share, label in zip(shares, self._labels(values)))

    def _tick_values(self, most: int) -> list[float]:
        spans_decades = self.is_log and self.high / self.low > _LEAST_RATIO_FOR_DECADES
        for allowed in range(most, most + _MOST_EXTRA_TICKS + 1):
            values = self._values_by_decade(allowed) if spans_decades else self._even_values(allowed)
            if len(values) > 1:
                return values
        return [self.low, self.high]

    def _values_by_decade(self, most: int) -> list[float]:
        first = math.ceil(math.log10(self.low) - _SLACK)
        last = math.floor(math.log10(self.high) + _SLACK)
        decades = last - first + 1
        if decades <= most:
            for digits in _DIGITS_IN_A_DECADE:
                candidates = [digit * 10.0**power for power in range(first - 1, last + 1) for digit in digits]
                values = [value for value in candidates if self.low <= value <= self.high]
                if len(values) <= most:
                    return values
        stride = next(stride for stride in _DECADES_BETWEEN_TICKS if decades / stride <= most)
        return [10.0**power for power in range(first, last + 1) if power % stride == 0]

    def _even_values(self, most: int) -> list[float]:
        least_step = (self.high - self.low) / most
        if self.is_whole:
            least_step = max(least_step, 1.0)
        unit = 10.0 ** math.floor(math.log10(least_step))
        step = next(unit * digit for digit in _ROUND_STEPS if unit * digit >= least_step)
        first = math.ceil(self.low / step - _SLACK)
        last = math.floor(self.high / step + _SLACK)
        return [index * step for index in range(first, last + 1)]

    def _labels(self, values: list[float]) -> list[str]:
        """With the fewest digits that tell the values apart."""
        if self.is_whole:
            in_thousands = self.high > _THOUSANDS_ABOVE
            return [f"{value / 1000:g}k" if in_thousands and value else f"{value:.0f}" for value in values]
        for digits in _LABEL_DIGITS:
            labels = [number(value, digits) for value in values]
            if len(set(labels)) == len(labels):
                return labels
        return [""] * len(values)


def fitted(arrays: Iterable[Array], is_log: bool = False, margin: float = 0.04) -> Scale:
    """A scale that holds every value that it can show. Any input gives a usable one."""
    ends = _lowest_and_highest(arrays, is_log)
    if is_log:
        low, high = np.clip(np.log10(ends), -_MOST_DECADES, _MOST_DECADES)
        pad = margin * (high - low) if _differ(low, high, max(abs(low), abs(high), 1.0)) else 0.5
        return Scale(10 ** float(low - pad), 10 ** float(high + pad), is_log=True)
    low, high = np.clip(ends, -_HUGE, _HUGE)
    size = max(abs(low), abs(high))
    if _differ(low, high, size):
        pad = margin * (high - low)
    elif size < _LEAST_SIZE:
        pad = 0.5
    else:
        pad = 0.1 * size
    return Scale(float(low - pad), float(high + pad))


def _differ(low: float, high: float, size: float) -> bool:
    return high - low > max(_LEAST_RELATIVE_SPAN * size, _LEAST_SPAN)


def _lowest_and_highest(arrays: Iterable[Array], is_log: bool) -> tuple[float, float]:
    low = math.inf
    high = -math.inf
    for values in arrays:
        is_usable = np.isfinite(values)
        if is_log:
            is_usable &= values > 0
        usable = values[is_usable]
        low = min(low, usable.min(initial=math.inf))
        high = max(high, usable.max(initial=-math.inf))
    if low <= high:
        return low, high
    return (0.1, 1.0) if is_log else (0.0, 1.0)
