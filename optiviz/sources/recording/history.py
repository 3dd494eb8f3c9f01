"""A recorded run's figures: the recorder's own, and beside them those that the script logged."""

from collections.abc import Collection

from optiviz.arrays import Array
from optiviz.record.history import Figure, LayerFigure
from optiviz.record.log import Log
from optiviz.record.series import Series
from optiviz.sources.recording.events import Marked
from optiviz.sources.roles import describe_roles, figure_of, names_by_role, role_of

_OWN = ("loss", "rate", "gradient_norm", "weight_norm", "time", "clipped", "skipped")


def _following(earlier: Series, steps: Array, values: Array) -> tuple[Array, Array]:
    """The recorder's steps never fall, so any that do are damage."""
    least = 0 if earlier.steps is None else earlier.steps[-1]
    first = 0 if steps[0] >= least else steps.searchsorted(least)
    return steps[first:], values[first:]


class RecordedHistory(Log):
    def __init__(self) -> None:
        super().__init__()
        self.description: list[str] = []
        self.interventions: list[Marked] = []  # those that alter the training
        self._logged = Log()
        self._above_one: set[str] = set()
        self._logged_names: dict[str, str] = {}  # by the name that is shown
        self._names_are_stale = False

    @property
    def figures(self) -> Collection[Figure]:
        return [*super().figures, *self._shown_names()]

    def __contains__(self, figure: Figure) -> bool:
        return figure in super().figures or figure in self._shown_names()

    @property
    def has_begun(self) -> bool:
        return bool(super().figures or self._logged.figures)

    @property
    def names(self) -> list[str]:
        return [*super().names, *self._shown_names()]

    @property
    def last(self) -> int:
        return max(super().last, self._logged.last)

    def series(self, figure: Figure) -> Series:
        if isinstance(figure, str) and figure in self._shown_names():
            return self._logged.series(self._logged_names[figure])
        return super().series(figure)

    def logged_as(self, shown: str) -> str | None:
        """The script's own name for a figure that it logged."""
        return self._shown_names().get(shown)

    def extend_own(self, figure: str | LayerFigure, steps: Array, values: Array) -> None:
        earlier = super().series(figure)
        self._names_are_stale |= not len(earlier)
        self.extend(figure, *_following(earlier, steps, values))

    def extend_logged(self, name: str, steps: Array, values: Array) -> None:
        earlier = self._logged.series(name)
        self._logged.extend(name, *_following(earlier, steps, values))
        passes_one = name not in self._above_one and bool((values > 1).any())
        if passes_one:
            self._above_one.add(name)
        self._names_are_stale |= passes_one or not len(earlier)

    def _shown_names(self) -> dict[str, str]:
        if self._names_are_stale:
            self._names_are_stale = False
            self._choose_names()
        return self._logged_names

    def _choose_names(self) -> None:
        """A logged figure takes a role, such as val_loss, only where the recorder has nothing of its own."""
        own = set(super().names)
        candidates = [name for name in self._logged.names if role_of(name) not in own]
        chosen = names_by_role(candidates, self._above_one)
        names = {}
        for name in self._logged.names:
            shown = figure_of(name, chosen)
            is_reserved = shown in own or (shown in _OWN and shown not in chosen)
            while is_reserved or shown in names:
                shown += " (logged)"
                is_reserved = False
            names[shown] = name
        if not self._logged_names.items() <= names.items():
            self.identity = object()  # a name has come to mean another figure
        self._logged_names = names
        self.description = describe_roles(chosen)
