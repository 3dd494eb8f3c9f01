"""Prepares runs' figures for drawing as curves, on the screen and in exported pictures alike."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from optiviz.arrays import Array, Value
from optiviz.charts.curves import Curve
from optiviz.charts.thinning import thinned
from optiviz.record.history import History
from optiviz.record.seeds import band
from optiviz.record.series import Series
from optiviz.text import number

_SHARE_FOR_A_BAND = 0.2  # of the points, since each takes a sort over all seeds


def curve_of(series: Series, most_points: int) -> Curve:
    def head(cursor: int) -> tuple[float, float]:
        place = series.place_of(cursor)
        return float(series.steps_of(place)), float(series.values[place])

    places = thinned(series.values, most_points)
    return Curve(None, series.values[places], series.steps_of(places), head=head)


def curve_over(seeds: Sequence[History], figure: str, most_points: int) -> Curve:
    """One seed's figure or, of several, the median with a band for the range."""
    all_series = [seed.series(figure) for seed in seeds]
    longest = max(all_series, key=len)
    if len(seeds) == 1 or not len(longest):
        return curve_of(longest, most_points)

    def head(cursor: int) -> tuple[float, float]:
        step = longest.steps_of(longest.place_of(cursor))
        return float(step), float(band(all_series, step).median)

    places = np.unique(np.linspace(0, len(longest) - 1, round(_SHARE_FOR_A_BAND * most_points)).astype(int))
    steps = longest.steps_of(places)
    low, median, high = band(all_series, steps)
    return Curve(None, median, steps, band=(low, high), head=head)


def extremes(curves: Sequence[tuple[Curve, History]]) -> tuple[list[Array], list[History]]:
    """The values that an axis has to hold, and the history that each array comes from."""
    values = []
    histories = []
    for curve, history in curves:
        for edge in curve.band or [curve.values]:
            values.append(edge)
            histories.append(history)
    return values, histories


def _with_points_moved(curve: Curve, move: Callable[[float, float], tuple[float, float]]) -> Curve:
    """Its head, and its best point."""
    head = curve.head
    return replace(
        curve,
        best=move(*curve.best) if curve.best else None,
        head=(lambda cursor: move(*head(cursor))) if head else None,
    )


def against(curve: Curve, across: Series) -> Curve:
    """With another figure in place of the step."""

    def moved(steps: Value) -> Array:
        """An update inside an epoch lies between the epoch's ends."""
        before = np.floor(steps).astype(int)
        start = across.at(before)
        return start + (steps - before) * (across.at(before + 1) - start)

    with_points = _with_points_moved(curve, lambda step, value: (float(moved(step)), value))
    return replace(with_points, x=moved(curve.steps), marks={})  # marks stand at steps


def lowered(curve: Curve, offset: float) -> Curve:
    """For a log axis, on which negative losses are measured from the lowest."""
    band = None
    if curve.band:
        low, high = curve.band
        band = low - offset, high - offset
    moved = _with_points_moved(curve, lambda x, value: (x, value - offset))
    return replace(moved, values=curve.values - offset, band=band)


def lowered_name(name: str, offset: float) -> str:
    return f"{name} − ({number(offset)})" if offset else name
