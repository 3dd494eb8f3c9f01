"""One figure of all layers at once, so that any group of layers can be read off at any step."""

from collections.abc import Sequence
from enum import Enum

import numpy as np

from optiviz.arrays import Array
from optiviz.record.history import History, LayerFigure
from optiviz.record.series import Series
from optiviz.slots import Slots

_MOST_VALUES = 4_000_000  # in a table; beyond that its steps are thinned


class Measure(Enum):
    GRADIENT = "gradient_norm"
    RATIO = "update_ratio"  # worked out from the next two
    UPDATE = "update_norm"
    WEIGHT = "weight_norm"
    RATE = "effective_rate"
    DECAY = "decay_pull"


TITLES = {
    Measure.GRADIENT: "Gradient norm",
    Measure.RATIO: "Update / weight",
    Measure.UPDATE: "Update norm",
    Measure.WEIGHT: "Weight norm",
    Measure.RATE: "Effective rate",
    Measure.DECAY: "Pull of decay",
}


def _common_steps(all_series: Sequence[Series]) -> Array:
    """Most layers are sampled at the same steps."""
    distinct: list[Array] = []
    for series in all_series:
        steps = np.arange(len(series)) if series.steps is None else series.steps
        if not (distinct and np.array_equal(steps, distinct[-1])):
            distinct.append(steps)
    steps = np.unique(np.concatenate(distinct or [np.empty(0)]))
    stride = 1 + len(steps) * len(all_series) // _MOST_VALUES
    return steps[::-stride][::-1]


class _Table:
    """Values are held from sample to sample. NaN is for none yet, and infinity for one that is not finite."""

    def __init__(self, history: History, name: str) -> None:
        layers = history.layers(name)
        all_series = [history.series(LayerFigure(name, layer)) for layer in layers]
        self.rows = {layer: row for row, layer in enumerate(layers)}
        self.steps = _common_steps(all_series)
        self.values = np.empty((len(layers), len(self.steps)))
        for row, series in enumerate(all_series):
            values = np.where(np.isnan(series.values), np.inf, series.values)
            is_aligned = np.array_equal(series.steps, self.steps)  # type: ignore[arg-type]
            self.values[row] = values if is_aligned else Series(values, series.steps).at(self.steps)

    def of(self, layers: Sequence[str]) -> Array:
        return self.values[[self.rows[layer] for layer in layers if layer in self.rows]]


def _length(parts: Array) -> Array:
    """Of several layers together; NaN where none has a value."""
    is_known = ~np.isnan(parts)
    squares = np.square(parts, out=np.zeros_like(parts), where=is_known)
    return np.where(is_known.any(axis=0), np.sqrt(squares.sum(axis=0)), np.nan)


def _mean(parts: Array) -> Array:
    return np.nansum(parts, axis=0) / (~np.isnan(parts)).sum(axis=0)


class LayerTables:
    def __init__(self, history: History) -> None:
        self.history = history
        self._kept = Slots(most=2000)

    @property
    def layers(self) -> list[str]:
        return self.history.layers(Measure.WEIGHT.value)

    @property
    def measures(self) -> list[Measure]:
        needed = {measure: Measure.UPDATE if measure is Measure.RATIO else measure for measure in Measure}
        return [measure for measure in Measure if self.history.layers(needed[measure].value)]

    def _table(self, measure: Measure) -> _Table:
        return self._kept.get(measure, self.history.layer_version, lambda: _Table(self.history, measure.value))

    def series(self, measure: Measure, layers: tuple[str, ...]) -> Series:
        """Of these layers as one: their joint length or, for a rate, their mean."""
        return self._kept.get((measure, layers), self.history.layer_version, lambda: self._joined(measure, layers))

    def _joined(self, measure: Measure, layers: tuple[str, ...]) -> Series:
        with np.errstate(all="ignore"):
            if measure is Measure.RATIO:
                return self._ratio(layers)
            table = self._table(measure)
            join = _mean if measure is Measure.RATE else _length
            return Series(join(table.of(layers)), table.steps)

    def _ratio(self, layers: tuple[str, ...]) -> Series:
        """Only over the layers whose updates are known."""
        known = self._table(Measure.UPDATE).rows
        updates = self.series(Measure.UPDATE, layers)
        weights = self.series(Measure.WEIGHT, tuple(layer for layer in layers if layer in known)).at(updates.steps)
        ratios = np.where(updates.values == 0, 0, updates.values / weights)
        return Series(np.where(np.isinf(updates.values), np.inf, ratios), updates.steps)
