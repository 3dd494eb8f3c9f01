"""The script goes on setting rates of its own, by whatever means. Each becomes the trial's for the length of a step."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

import torch

RATE_KEYS = ("lr", "initial_lr", "max_lr", "min_lr")  # of a group; torch's schedulers add the last three
_TYPED_DIGITS = 15
_MOST_REMEMBERED = 32
_ROUNDING = 1e-9  # as a share of the rate that a schedule starts from

Group = dict[str, Any]


def number_in(value: Any) -> float | None:
    return float(value) if isinstance(value, (Real, torch.Tensor)) else None


def in_proportion(value: float, part: float, whole: float) -> float:
    """As a person would type it: 3e-05, and not 2.9999999999999997e-05."""
    return value if part == whole else float(f"{value * part / whole:.{_TYPED_DIGITS}g}")


def leading_rate(groups: Sequence[Mapping[str, Any]], passed: float | None) -> float | None:
    """The one that the script passed to its optimizer if a group has that, and else the first that is not 0."""
    rates = [rate for group in groups if (rate := number_in(group.get("lr")))]
    return passed if passed in rates else next(iter(rates), None)


class Conversion:
    """From one group's rates in the script to those in the trial."""

    def __init__(self, scripts: float, trials: float) -> None:
        self.scripts = scripts
        self.trials = trials
        self._exact: OrderedDict[float, float] = OrderedDict()

    def __call__(self, rate: float) -> float:
        if rate not in self._exact:
            return self._scaled(rate)
        self._exact.move_to_end(rate)
        return self._exact[rate]

    def _scaled(self, rate: float) -> float:
        return rate if self.scripts == self.trials else self.trials * (rate / self.scripts)

    def typed(self, rate: float) -> float:
        return in_proportion(self.trials, rate, self.scripts)

    def remember(self, rate: float, exact: float) -> None:
        """How an edited script would have rounded it. That settles the last digits, and never more."""
        if abs(exact - self._scaled(rate)) <= _ROUNDING * self.trials:
            self._exact[rate] = exact
            self._exact.move_to_end(rate)
            if len(self._exact) > _MOST_REMEMBERED:
                self._exact.popitem(last=False)

    def of_group(self, group: Mapping[str, Any]) -> dict[str, float]:
        return {key: self(rate) for key in RATE_KEYS if (rate := number_in(group.get(key))) is not None}

    def back(self, rate: float) -> float:
        scripts = self.scripts * (rate / self.trials)
        self.remember(scripts, rate)
        return scripts


class Loan:
    """A group with the trial's rates in it, until `end`."""

    def __init__(self, group: Group, rates: Mapping[str, float], conversion: Conversion | None) -> None:
        self._group = group
        self._lent = rates
        self._own = {key: group[key] for key in rates}
        self._conversion = conversion
        group.update(rates)

    def end(self) -> None:
        """An optimizer may have changed its own rate."""
        rate = number_in(self._group["lr"])
        self._group.update(self._own)
        conversion = self._conversion
        if conversion and conversion.trials and rate is not None and rate != self._lent.get("lr"):
            self._group["lr"] = conversion.back(rate)
