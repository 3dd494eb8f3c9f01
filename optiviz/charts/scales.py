"""Maps values to shares of an axis, and chooses ranges and ticks."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from optiviz.arrays import Array, Value
from optiviz.charts.frame import Ticks
from optiviz.text import number

_HUGE = 1e300


@dataclass(frozen=True)
class Scale:
    low: float
    high: float
    is_log: bool = False
    is_whole: bool = False  # ticks only at whole numbers

    def share(self, values: Value) -> Array:
        """0 at the low end and 1 at the high end. On a log axis, zero lies on the floor."""
        with np.errstate(all="ignore"):
            if self.is_log:
                low, high = math.log(self.low), math.log(self.high)
                return np.where(np.less_equal(values, 0), 0, (np.log(values) - low) / (high - low))
            return np.subtract(values, self.low) / (self.high - self.low)

    def value(self, share: Value) -> Value:
        return self.low * (self.high / self.low) ** share if self.is_log else self.low + (self.high - self.low) * share

    def _round_values(self, most: int) -> list[float]:
        if self.is_log and self.high / self.low > 5:
            first, last = math.ceil(math.log10(self.low) - 1e-9), math.floor(math.log10(self.high) + 1e-9)
            for digits in ((1, 2, 5), (1, 3)) if last - first < most else ():
                values = [digit * 10.0**power for power in range(first - 1, last + 1) for digit in digits]
                if len(values := [v for v in values if self.low <= v <= self.high]) <= most:
                    return values
            every = next(n for n in (1, 2, 3, 4, 5, 10, 20, 50, 100, 200, 700) if (last - first + 1) / n <= most)
            return [10.0**power for power in range(first, last + 1) if power % every == 0]
        rough = max((self.high - self.low) / most, float(self.is_whole))
        unit = 10.0 ** math.floor(math.log10(rough))
        step = next(unit * digit for digit in (1, 2, 5, 10, 20) if unit * digit >= rough)
        return [
            index * step for index in range(math.ceil(self.low / step - 1e-9), math.floor(self.high / step + 1e-9) + 1)
        ]

    def ticks(self, most: int) -> Ticks:
        values = next(
            (v for extra in (0, 1, 2, 3) if len(v := self._round_values(max(2, most) + extra)) > 1),
            [self.low, self.high],
        )
        if self.is_whole:
            labels = [f"{value / 1000:g}k" if self.high > 2e4 and value else f"{value:.0f}" for value in values]
        else:
            spellings = ([number(value, digits) for value in values] for digits in range(4, 18))
            labels = next((texts for texts in spellings if len(set(texts)) == len(texts)), [""] * len(values))
        return tuple((round(float(share), 4), label) for share, label in zip(self.share(np.array(values)), labels))


def fitted(arrays: Iterable[Array], is_log: bool = False, margin: float = 0.04) -> Scale:
    """A scale that holds every value that it can show. Any input gives a usable one."""
    low, high = math.inf, -math.inf
    for values in arrays:
        usable = values[np.isfinite(values) & ((values > 0) | (not is_log))]
        low, high = min(low, usable.min(initial=math.inf)), max(high, usable.max(initial=-math.inf))
    if low > high:
        low, high = (0.1, 1.0) if is_log else (0.0, 1.0)
    low, high = np.clip(np.log10([low, high]), -280, 280) if is_log else np.clip([low, high], -_HUGE, _HUGE)
    size = max(abs(low), abs(high), float(is_log))
    pad = (
        margin * (high - low)
        if high - low > max(1e-12 * size, 1e-290)
        else 0.5
        if is_log or size < 1e-280
        else 0.1 * size
    )
    return (
        Scale(10 ** float(low - pad), 10 ** float(high + pad), True)
        if is_log
        else Scale(float(low - pad), float(high + pad))
    )
