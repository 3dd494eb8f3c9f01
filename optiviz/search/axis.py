"""One axis of a map: a setting, or a coordinate of the start, and the values that it takes."""

import re
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from optiviz.arrays import Array, Value
from optiviz.errors import InputError, unknown
from optiviz.formula.spelling import same_name
from optiviz.formula.typed import read_number
from optiviz.limits import check_limit
from optiviz.optimizers.catalogue import FRACTIONS
from optiviz.scenario.scenario import Scenario

START = "start."  # before a variable's name


@dataclass(frozen=True)
class Axis:
    name: str
    low: float
    high: float
    count: int
    is_log: bool = False

    @classmethod
    def parse(cls, text: str) -> "Axis":
        match = re.fullmatch(r"\s*([\w.()\[\]{}]+)\s*=([^:]+):([^:]+):([^:]+)(:\s*log\s*)?", text, re.IGNORECASE)
        if match is None:
            raise InputError(f"'{text}' must have the form NAME=from:to:count[:log], as in lr=1e-3:0.3:100:log")
        low, high, count = map(read_number, match.group(2, 3, 4))
        if count != int(count) or count < 1:
            raise InputError(f"in '{text}': the count must be a whole number, 1 or more")
        check_limit("grid cells", int(count))
        if match[5] and min(low, high) <= 0:
            raise InputError(f"in '{text}': both ends of a log axis must be above 0")
        name = match[1].lower()
        if name.startswith(START):
            name = START + match[1][len(START) :]  # X and x can be two variables
        return cls(name, low, high, int(count), bool(match[5]))

    @cached_property
    def values(self) -> Array:
        values = (np.geomspace if self.is_log else np.linspace)(self.low, self.high, self.count)
        return values.round().astype(int) if self.name == "batch_size" else values

    def nearest(self, value: Value) -> Array:
        """The index of the cell that holds a value."""
        with np.errstate(all="ignore"):
            low, high, at = (np.log(v) if self.is_log else np.asarray(v, float) for v in (self.low, self.high, value))
            return np.rint(np.nan_to_num((at - low) / (high - low)).clip(0, 1) * (self.count - 1)).astype(int)

    def zoomed(self, centre: int, factor: float) -> "Axis":
        """A range `factor` times as wide, round one cell, kept to the values that the setting can take."""
        middle = centre / max(1, self.count - 1)
        if factor < 1:
            middle = min(max(middle, factor / 2), 1 - factor / 2)
        shares = np.array([middle - factor / 2, middle + factor / 2])
        ends = (
            self.low * (self.high / self.low) ** shares if self.is_log else self.low + (self.high - self.low) * shares
        )
        if not self.name.startswith(START):
            least = 1 if self.name == "batch_size" else 1e-30 * self.is_log
            ends = ends.clip(least, max(self.high, 0.999) if self.name in FRACTIONS else 1e30)
        is_usable = 1e-12 * np.abs(ends).max() < ends[1] - ends[0] < 1e100
        return replace(self, low=float(ends[0]), high=float(ends[1])) if is_usable else self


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
    phase = scenario.runs[index].phases[0]
    value = phase.settings.get(name, getattr(phase, name, 0))
    if name.startswith(START):
        low, high = scenario.view[start_axes(scenario).index(name)]
        half_cell = (high - low) / count / 2
        return Axis(name, low + half_cell, high - half_cell, count)
    if name in FRACTIONS:
        return Axis(name, 0.01 * (name == "eta_minus"), 0.99, count)
    if name == "lr":
        return Axis(name, min(1e-3, (value or 1) / 10), max(1, 3 * value), count, is_log=True)
    if name in ("batch_size", "eta_plus"):
        low, high = (4, 512) if name == "batch_size" else (1.01, 3)
        return Axis(name, low, high, count, is_log=True)
    return Axis(name, abs(value or 0.01) / 100, abs(value or 0.01) * 100, count, is_log=True)


def check_axes(scenario: Scenario, index: int, axes: list[Axis]) -> None:
    if len({axis.name for axis in axes}) < len(axes):
        raise InputError(f"both axes are {axes[0].name}; choose two different settings")
    for axis in axes:
        if axis.name.startswith(START) and not scenario.is_network:
            if axis.name not in start_axes(scenario):
                raise InputError(f"unknown setting '{axis.name}'; the start has {' and '.join(start_axes(scenario))}")
            continue
        if axis.name not in sweepable(scenario, index) and (scenario.runs[index].rule or "." in axis.name):
            raise InputError(unknown("setting", axis.name, sweepable(scenario, index)))
        for end in axis.values[[0, -1]].tolist():
            scenario.edited(lambda raw: raw["run"][index].update({axis.name: end}))  # noqa: B023
