"""A history of updates, as seen by a cursor that counts epochs."""

from collections.abc import Collection

from optiviz.record.history import Figure, History
from optiviz.record.series import Series


class InEpochs(History):
    """Its steps are fractions: the middle update of the first epoch is at 0.5."""

    def __init__(self, updates: History) -> None:
        """`updates` has the figure "epoch" at every step from 1."""
        super().__init__()
        self._updates = updates

    @property
    def figures(self) -> Collection[Figure]:
        return self._updates.figures

    @property
    def last(self) -> int:
        return int(self._updates.value("epoch", self._updates.last)) if self.has_begun else 0

    @property
    def layer_version(self) -> int:
        return self._updates.layer_version

    def layers(self, name: str) -> list[str]:
        return self._updates.layers(name)

    def series(self, figure: Figure) -> Series:
        series = self._updates.series(figure)
        epochs = self._updates.series("epoch").values
        if series.steps is None:
            return series
        return Series(series.values, epochs if len(series) == len(epochs) else epochs[series.steps - 1])
