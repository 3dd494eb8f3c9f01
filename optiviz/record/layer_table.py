"""One figure of all layers at once, so that any group of layers can be read off at any step."""

from collections.abc import Sequence
from enum import Enum
from itertools import pairwise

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
    DEAD = "dead_share"


TITLES = {
    Measure.GRADIENT: "Gradient norm",
    Measure.RATIO: "Update / weight",
    Measure.UPDATE: "Update norm",
    Measure.WEIGHT: "Weight norm",
    Measure.RATE: "Effective rate",
    Measure.DECAY: "Pull of decay",
    Measure.DEAD: "Share of dead units",
}


def _common_steps(all_steps: Sequence[Array]) -> Array:
    """Most layers are sampled at the same steps."""
    distinct = [steps for before, steps in pairwise([np.empty(0), *all_steps]) if not np.array_equal(before, steps)]
    if len(distinct) == 1:
        return distinct[0]
    steps = np.unique(np.concatenate([np.empty(0, int), *distinct]))
    stride = 1 + len(steps) * len(all_steps) // _MOST_VALUES
    return steps[::-stride][::-1]


def _without_nan(values: Array) -> Array:
    return np.where(np.isnan(values), np.inf, values) if np.isnan(values.sum()) else values


class _Table:
    """Values are held from sample to sample. NaN is for none yet, and infinity for one that is not finite."""

    def __init__(self, history: History, name: str) -> None:
        self.series = {layer: history.series(LayerFigure(name, layer)) for layer in history.layers(name)}
        all_steps = [series.all_steps for series in self.series.values()]
        self.steps = _common_steps(all_steps)
        self._is_aligned = bool(all_steps) and self.steps is all_steps[0]  # then all layers have those steps

    def of(self, layers: Sequence[str]) -> Array:
        """(layers, steps), for those that have this figure."""
        found = [self.series[layer] for layer in layers if layer in self.series]
        if self._is_aligned:
            rows = _without_nan(np.array([series.values for series in found]))
        else:
            rows = np.array([Series(_without_nan(series.values), series.steps).at(self.steps) for series in found])
        return rows.reshape(len(found), len(self.steps))


def _length(parts: Array) -> Array:
    """Of several layers together; NaN where none has a value."""
    lengths = np.sqrt(np.einsum("ij,ij->j", parts, parts))
    if len(parts) and not np.isnan(lengths).any():
        return lengths
    return np.where(np.isnan(parts).all(axis=0), np.nan, np.sqrt(np.nansum(parts**2, axis=0)))


def _mean(parts: Array) -> Array:
    is_known = ~np.isnan(parts)
    return parts.sum(axis=0, where=is_known) / is_known.sum(axis=0)


class LayerTables:
    def __init__(self, history: History) -> None:
        self.history = history
        self._kept = Slots(most=2000)

    @property
    def layers(self) -> list[str]:
        return self.history.layers(Measure.WEIGHT.value)

    def layers_with(self, measure: Measure) -> list[str]:
        """Only a layer with ReLUs after it can have dead units."""
        counted = set(self.history.layers(measure.value))
        return [layer for layer in self.layers if layer in counted] if measure is Measure.DEAD else self.layers

    @property
    def measures(self) -> list[Measure]:
        needed = {measure: Measure.UPDATE if measure is Measure.RATIO else measure for measure in Measure}
        return [measure for measure in Measure if self.history.layers(needed[measure].value)]

    def _table(self, measure: Measure) -> _Table:
        return self._kept.get(measure, self.history.layer_version, lambda: _Table(self.history, measure.value))

    def series(self, measure: Measure, layers: tuple[str, ...]) -> Series:
        """Of these layers as one: their joint length or, for a rate or a share, their mean."""
        return self._kept.get((measure, layers), self.history.layer_version, lambda: self._joined(measure, layers))

    def _joined(self, measure: Measure, layers: tuple[str, ...]) -> Series:
        with np.errstate(all="ignore"):
            if measure is Measure.RATIO:
                return self._ratio(layers)
            table = self._table(measure)
            join = _mean if measure in (Measure.RATE, Measure.DEAD) else _length
            return Series(join(table.of(layers)), table.steps)

    def _ratio(self, layers: tuple[str, ...]) -> Series:
        """Only over the layers whose updates are known."""
        known = self._table(Measure.UPDATE).series
        updates = self.series(Measure.UPDATE, layers)
        weights = self.series(Measure.WEIGHT, tuple(layer for layer in layers if layer in known)).at(updates.steps)
        ratios = np.where(updates.values == 0, 0, updates.values / weights)
        return Series(np.where(np.isinf(updates.values), np.inf, ratios), updates.steps)
