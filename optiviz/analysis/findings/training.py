"""A run as the detectors see it: its figures, and how well it has learnt."""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np

from optiviz.arrays import Array
from optiviz.record.history import History, LayerFigure, Observation
from optiviz.record.layer_table import LayerTables, Measure
from optiviz.record.series import Series

_LATELY = 6  # the last sixth of a figure's values
_FEWEST_LATE_VALUES = 3
_MOST_LATE_VALUES = 2000
_EARLY_VALUES = 10
_HARDLY_MOVED = 0.05  # of their length
_COMPARED_LOSSES = 5
_PART_OF_A_LAYER = re.compile(r"\.(weight|bias)(?=( #\d+)?$)")  # namesakes are numbered
_SWEEP_BEGINS_BELOW = 1.1e-6
_FEWEST_RATES_IN_A_SWEEP = 10


def middle(values: Array) -> float:
    """The median of the finite values; NaN if there are none, so that every comparison fails."""
    finite = values[np.isfinite(values)]
    return float(np.median(finite)) if len(finite) else np.nan


def lately(values: Array) -> float:
    count = min(max(_FEWEST_LATE_VALUES, len(values) // _LATELY), _MOST_LATE_VALUES)
    return middle(values[-count:])


def at_first(values: Array) -> float:
    return middle(values[:_EARLY_VALUES])


def first_step(series: Series, holds: Array) -> int | None:
    return int(series.steps_of(holds.argmax())) if holds.any() else None


def held_since(series: Series, holds: Array) -> int | None:
    """The step from which something has held of every value; None unless it holds of the last."""
    if not (len(holds) and holds[-1]):
        return None
    return int(series.steps_of(0 if holds.all() else len(holds) - holds[::-1].argmin()))


def until(series: Series, step: int) -> Series:
    count = series.place_of(step) + 1
    return Series(series.values[:count], None if series.steps is None else series.steps[:count])


def module_of(parameter: str) -> str:
    return _PART_OF_A_LAYER.sub("", parameter)


def spoken(module: str) -> str:
    """A Sequential numbers its layers, and a bare number would not read as one."""
    return f"layer {module}" if module[:1].isdigit() else module


def _are_rivals(ours: History, theirs: History) -> bool:
    """Whether they step in turn, on different losses."""
    our_times, their_times = (history.series("time").values for history in (ours, theirs))
    if not (len(our_times) and len(their_times)):
        return False
    overlap = our_times[0] < their_times[-1] and their_times[0] < our_times[-1]
    our_losses, their_losses = (history.series("loss").values[:_COMPARED_LOSSES] for history in (ours, theirs))
    return bool(overlap) and not np.array_equal(our_losses, their_losses)


class Training:
    def __init__(self, history: History, settings: Mapping[str, object], peers: Sequence[History] = ()) -> None:
        self.history = history
        self.tables = LayerTables(history)
        self.has_rival = any(_are_rivals(history, peer) for peer in peers if peer is not history)
        self.is_over = history.outcome is not None
        self._settings = settings
        self._peers = [peer for peer in peers if peer is not history]
        whole = history.series("loss")
        is_finite = np.isfinite(whole.values)
        self.broken_at = held_since(whole, ~is_finite)  # from where the loss is not finite, for good
        self.loss = whole if is_finite.all() else Series(whole.values[is_finite], whole.all_steps[is_finite])

    def _before_any_break(self, series: Series) -> Series:
        return series if self.broken_at is None else until(series, self.broken_at - 1)

    def series(self, name: str, layer: str = "") -> Series:
        """Up to any break, after which no figure means anything."""
        return self._before_any_break(self.history.series(LayerFigure(name, layer) if layer else name))

    def of_layers(self, measure: Measure, layers: Sequence[str]) -> Series:
        return self._before_any_break(self.tables.series(measure, tuple(layers)))

    def setting(self, name: str) -> float:
        """0 if it is not known."""
        value = self._settings.get(name)
        return float(value) if isinstance(value, int | float) else 0.0

    def observed(self, kind: str) -> list[Observation]:
        return [each for each in self.history.observations if each.kind == kind]

    @property
    def is_a_range_test(self) -> bool:
        """Ours, or a library's, whose rate grows by a steady factor from next to nothing."""
        rates = self.history.series("rate").values[: 2 * _FEWEST_RATES_IN_A_SWEEP]
        factors = rates[2:] / rates[1:-1]  # some schedulers repeat their first rate
        is_swept = len(rates) >= _FEWEST_RATES_IN_A_SWEEP and rates[1] < _SWEEP_BEGINS_BELOW and factors[0] > 1
        return bool(self.observed("range_test") or (is_swept and np.allclose(factors, factors[0], rtol=1e-3)))

    @property
    def was_trained_before(self) -> bool:
        """By an earlier optimizer of the script's, which began at a much higher loss."""
        layers = set(self.tables.layers)
        others = (peer for peer in self._peers if not layers.isdisjoint(peer.layers("weight_norm")))
        return any(self.first_loss < at_first(peer.series("loss").values) / 2 for peer in others)

    @cached_property
    def step_sizes(self) -> Series:
        """The length of an update over that of the weights."""
        return self.of_layers(Measure.RATIO, self.tables.layers)

    @cached_property
    def is_positive(self) -> bool:
        """Only then do ratios of losses mean anything."""
        values = self.loss.values
        return bool(len(values) and values[0] > 0 and values.min() >= 0)

    @cached_property
    def first_loss(self) -> float:
        """One batch may be lucky, so it is the mean of all that came before the weights had moved much."""
        sizes = until(self.step_sizes, _EARLY_VALUES)
        unmoved = sizes.all_steps[sizes.values.cumsum() < _HARDLY_MOVED]
        count = max(1, self.loss.place_of(unmoved.max(initial=0) + 1) + 1)
        return float(self.loss.values[:count].mean()) if len(self.loss) else np.nan

    @cached_property
    def late_loss(self) -> float:
        return lately(self.loss.values)

    @cached_property
    def knows_a_guess(self) -> bool:
        """Whether most looks at the loss could compare it with that of a constant guess."""
        guesses = self.series("loss_over_guess")
        return len(guesses) >= _FEWEST_LATE_VALUES and 2 * guesses.all_steps[-1] >= self.loss.all_steps[-1:].sum()

    @cached_property
    def shortfall(self) -> float:
        """About 1 if nothing has been learnt, and 0 if everything has. NaN for a loss that is not meant to fall."""
        if self.has_rival:
            return np.nan
        if self.knows_a_guess:
            return lately(self.series("loss_over_guess").values)
        return self.late_loss / self.first_loss if self.is_positive else np.nan

    def falls_short(self, share: float, is_beyond_doubt: bool = False) -> bool:
        """Where the loss cannot tell, only evidence that is beyond doubt counts."""
        return is_beyond_doubt if np.isnan(self.shortfall) else self.shortfall >= share
