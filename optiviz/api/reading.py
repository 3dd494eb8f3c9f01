"""The figures of recordings and logs, as arrays, and their findings."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from optiviz.api import arguments
from optiviz.arrays import Array
from optiviz.errors import InputError
from optiviz.export.logged_csv import heading_of
from optiviz.record.series import Series
from optiviz.record.source import Source
from optiviz.sources.opening import are_logged, open_logged


class Points(NamedTuple):
    steps: Array
    values: Array


def _points(series: Series) -> Points:
    return Points(series.all_steps, series.values)


def _opened(function: str, paths: Sequence[str | Path]) -> Source:
    names = [arguments.path("each path", path) for path in paths]
    if not are_logged(names):
        raise InputError(
            f"{function} takes recordings, TensorBoard files, .csv, .tsv and .json logs, and folders of logs"
        )
    return open_logged(names)


def diagnose(*paths: str | Path) -> dict[str, Any]:
    """What `optiviz diagnose --json` prints."""
    from optiviz.export.diagnosis import of_logged

    return of_logged(_opened("diagnose", paths))


def read(*paths: str | Path) -> dict[str, dict[str, Points]]:
    """By run, then by figure, under the names that an exported CSV has."""
    return {
        run.name: {heading_of(figure): _points(run.history.series(figure)) for figure in run.history.figures}
        for run in _opened("read", paths).runs
        if run.history.has_begun
    }
