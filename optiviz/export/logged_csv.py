"""Histories whose figures have their own steps, as one CSV with an empty cell wherever there is no value."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from optiviz.arrays import Array
from optiviz.export.history import quoted
from optiviz.record.history import Figure, History, LayerFigure

_ALWAYS = ("loss", "rate", "gradient_norm")
_LABELS = ("run", "step")
_MOST_CELLS_WITH_LAYERS = 100_000_000
_CELLS_AT_ONCE = 1_000_000


class Column(NamedTuple):
    rows: Array
    values: Array


class Table(NamedTuple):
    """A step has one row or, if some figure has several values there, one for each."""

    steps: Array
    columns: dict[Figure, Column]


def heading_of(figure: Figure) -> str:
    if isinstance(figure, LayerFigure):
        return f"{figure.name}/{figure.layer}"
    return f"{figure} (logged)" if figure in _LABELS else figure


def table_of(history: History) -> Table:
    all_series = {figure: history.series(figure) for figure in history.figures}
    all_steps = {figure: series.all_steps for figure, series in all_series.items()}
    steps = np.unique(np.concatenate([np.empty(0, np.int64), *all_steps.values()]))
    repeats = {figure: np.arange(len(own)) - own.searchsorted(own) for figure, own in all_steps.items()}
    places = {figure: steps.searchsorted(own) for figure, own in all_steps.items()}
    row_counts = np.ones(len(steps), int)
    for figure, repeat in repeats.items():
        if repeat.any():
            np.maximum.at(row_counts, places[figure], repeat + 1)
    first_rows = np.cumsum(row_counts) - row_counts
    columns = {
        figure: Column(first_rows[places[figure]] + repeats[figure], series.values)
        for figure, series in all_series.items()
    }
    return Table(np.repeat(steps, row_counts), columns)


def _lines(name: str, table: Table, figures: list[Figure]) -> Iterator[str]:
    size = max(1, _CELLS_AT_ONCE // len(figures))
    for first in range(0, len(table.steps), size):
        steps = table.steps[first : first + size]
        cells = np.full((len(steps), 1 + len(figures)), "", object)
        cells[:, 0] = [f"{name},{step}" for step in steps.tolist()]
        for place, figure in enumerate(figures, 1):
            if column := table.columns.get(figure):
                part = slice(*column.rows.searchsorted([first, first + size]))
                cells[column.rows[part] - first, place] = list(map(repr, column.values[part].tolist()))
        yield "\n".join(map(",".join, cells.tolist())) + "\n"


def _as_heading(figure: Figure) -> str:
    heading = heading_of(figure)
    is_plain = heading[:1].isalpha() and not set(heading) & set(',;"\t')
    return heading if is_plain else quoted(heading)


def logged_csv(histories: Mapping[str, History]) -> tuple[str, str]:
    """From the runs' names. Returns the text, and any advice that goes with it."""
    tables = {name: table_of(history) for name, history in histories.items()}
    figures = list(dict.fromkeys([*_ALWAYS, *(figure for table in tables.values() for figure in table.columns)]))
    figures.sort(key=lambda figure: isinstance(figure, LayerFigure))
    advice = ""
    row_count = sum(len(table.steps) for table in tables.values())
    if row_count * len(figures) > _MOST_CELLS_WITH_LAYERS and isinstance(figures[-1], LayerFigure):
        figures = [figure for figure in figures if isinstance(figure, str)]
        advice = f"The layers' columns were left out, as too many for {row_count:,} rows; optiviz.read has them."
    lines = [",".join([*_LABELS, *map(_as_heading, figures)]) + "\n"]
    for name, table in tables.items():
        lines += _lines(quoted(name), table, figures)
    return "".join(lines), advice
