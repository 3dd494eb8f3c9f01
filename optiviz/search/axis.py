"""One axis of a map: a setting, or a coordinate of the start, and the values that it takes."""

import re
from dataclasses import replace

import numpy as np

from optiviz.arrays import Array
from optiviz.errors import InputError, unknown
from optiviz.formula.spelling import same_name
from optiviz.formula.typed import read_number
from optiviz.limits import check_limit
from optiviz.optimizers.catalogue import FRACTIONS
from optiviz.record.maps import MapAxis
from optiviz.scenario.scenario import Scenario

START = "start."  # before a variable's name
_FORM = re.compile(
    r"\s*(?P<name>[\w.()\[\]{}]+)\s*=(?P<low>[^:]+):(?P<high>[^:]+):(?P<count>[^:]+)(?P<log>:\s*log\s*)?",
    re.IGNORECASE,
)

# How far a zoom may go.
_SMALLEST_SETTING = 1e-30  # on a log axis
_LARGEST_SETTING = 1e30
_LARGEST_FRACTION = 0.999
_LEAST_RELATIVE_SPAN = 1e-12  # any less, and neighbouring cells would round to the same value
_WIDEST_SPAN = 1e100

# What a map covers when only the setting is named.
_USUAL_LOG_RANGES = {"batch_size": (4, 512), "eta_plus": (1.01, 3)}
_USUAL_LEAST_FRACTIONS = {"eta_minus": 0.01}  # the others may be 0
_USUAL_LARGEST_FRACTION = 0.99
_USUAL_LEAST_RATE = 1e-3
_USUAL_LARGEST_RATE = 1
_FACTOR_BELOW_THE_RATE = 10  # the range grows to hold the run's own rate, with this much to spare
_FACTOR_ABOVE_THE_RATE = 3
_FACTOR_ROUND_A_SETTING = 100
_MIDDLE_FOR_ZERO = 0.01  # a log axis cannot be laid round a setting that is off


class Axis(MapAxis):
    @classmethod
    def parse(cls, text: str) -> "Axis":
        match = _FORM.fullmatch(text)
        if match is None:
            raise InputError(f"'{text}' must have the form NAME=from:to:count[:log], as in lr=1e-3:0.3:100:log")
        low, high, count = map(read_number, match.group("low", "high", "count"))
        if count != int(count) or count < 1:
            raise InputError(f"in '{text}': the count must be a whole number, 1 or more")
        check_limit("grid cells", int(count))
        is_log = match["log"] is not None
        if is_log and min(low, high) <= 0:
            raise InputError(f"in '{text}': both ends of a log axis must be above 0")
        name = match["name"].lower()
        if name.startswith(START):
            name = START + match["name"][len(START) :]  # X and x can be two variables
        return cls(name, low, high, int(count), is_log)

    def zoomed(self, centre: int, factor: float) -> "Axis":
        """A range `factor` times as wide, round one cell, kept to the values that the setting can take."""
        middle = centre / max(1, self.count - 1)
        if factor < 1:
            middle = min(max(middle, factor / 2), 1 - factor / 2)
        ends = self._values_at(np.array([middle - factor / 2, middle + factor / 2]))
        if not self.name.startswith(START):
            ends = ends.clip(self._least_allowed(), self._most_allowed())
        low, high = ends.tolist()
        is_usable = _LEAST_RELATIVE_SPAN * max(abs(low), abs(high)) < high - low < _WIDEST_SPAN
        return replace(self, low=low, high=high) if is_usable else self

    def _values_at(self, shares: Array) -> Array:
        if self.is_log:
            return self.low * (self.high / self.low) ** shares
        return self.low + (self.high - self.low) * shares

    def _least_allowed(self) -> float:
        if self.name == "batch_size":
            return 1
        return _SMALLEST_SETTING if self.is_log else 0.0

    def _most_allowed(self) -> float:
        return max(self.high, _LARGEST_FRACTION) if self.name in FRACTIONS else _LARGEST_SETTING


def start_axes(scenario: Scenario) -> list[str]:
    """The name of the axis for each coordinate, such as start.x or start.θ."""
    return [] if scenario.is_network else [START + name for name in scenario.surface.names]


def with_own_name(scenario: Scenario, axis: Axis) -> Axis:
    """A start's axis, spelled as the formula spells its variable."""
    if scenario.is_network or not axis.name.startswith(START):
        return axis
    surface = scenario.surface
    written = axis.name.removeprefix(START)
    name = same_name(written, surface.names, any_case=True)
    # x and y stand for the first and the second, unless the formula has one of them in the other place.
    by_place = dict(zip(surface.axes, surface.names))
    if name is None and all(by_place.get(own.lower(), own) == own for own in surface.names):
        name = by_place.get(written.lower())
    return replace(axis, name=START + name) if name else axis


def as_plan_values(scenario: Scenario, values: dict[str, Array]) -> dict[str, Array]:
    """A plan knows the coordinates as start.x and start.y, whatever the formula calls them."""
    in_plan = dict(zip(start_axes(scenario), ("start.x", "start.y")))
    return {in_plan.get(name, name): value for name, value in values.items()}


def sweepable(scenario: Scenario, index: int) -> list[str]:
    settings = scenario.runs[index].phases[0].settings
    numeric = [name for name, value in settings.items() if type(value) in (int, float)]
    return list(dict.fromkeys(["lr", *numeric, *scenario.options, *start_axes(scenario)]))


def usual_axis(scenario: Scenario, index: int, name: str, count: int) -> Axis:
    if name.startswith(START):
        low, high = scenario.view[start_axes(scenario).index(name)]
        half_cell = (high - low) / count / 2
        return Axis(name, low + half_cell, high - half_cell, count)
    if name in FRACTIONS:
        return Axis(name, _USUAL_LEAST_FRACTIONS.get(name, 0.0), _USUAL_LARGEST_FRACTION, count)
    phase = scenario.runs[index].phases[0]
    low, high = _usual_log_range(name, phase.settings.get(name, getattr(phase, name, 0)))
    return Axis(name, low, high, count, is_log=True)


def _usual_log_range(name: str, value: float) -> tuple[float, float]:
    if name in _USUAL_LOG_RANGES:
        return _USUAL_LOG_RANGES[name]
    if name == "lr":
        low = min(_USUAL_LEAST_RATE, value / _FACTOR_BELOW_THE_RATE) if value else _USUAL_LEAST_RATE
        return low, max(_USUAL_LARGEST_RATE, _FACTOR_ABOVE_THE_RATE * value)
    middle = abs(value) if value else _MIDDLE_FOR_ZERO
    return middle / _FACTOR_ROUND_A_SETTING, middle * _FACTOR_ROUND_A_SETTING


def check_axes(scenario: Scenario, index: int, axes: list[Axis]) -> None:
    if len({axis.name for axis in axes}) < len(axes):
        raise InputError(f"both axes are {axes[0].name}; choose two different settings")
    for axis in axes:
        if axis.name.startswith(START) and not scenario.is_network:
            _check_start(scenario, axis)
        else:
            _check_setting(scenario, index, axis)


def _check_start(scenario: Scenario, axis: Axis) -> None:
    if axis.name not in start_axes(scenario):
        raise InputError(f"unknown setting '{axis.name}'; the start has {' and '.join(start_axes(scenario))}")


def _check_setting(scenario: Scenario, index: int, axis: Axis) -> None:
    known = sweepable(scenario, index)
    could_be_torchs = not scenario.runs[index].rule and "." not in axis.name  # which only its optimizer can judge
    if axis.name not in known and not could_be_torchs:
        raise InputError(unknown("setting", axis.name, known))
    for end in axis.values[[0, -1]].tolist():
        _check_value(scenario, index, axis.name, end)


def _check_value(scenario: Scenario, index: int, name: str, value: float) -> None:
    """An edit goes through all the scenario's checks."""
    scenario.edited(lambda raw: raw["run"][index].update({name: value}))
