"""Prepares runs' figures for drawing as curves, on the screen and in exported pictures alike."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from optiviz.arrays import Array
from optiviz.charts.curves import Curve
from optiviz.charts.thinning import thinned
from optiviz.record.history import History
from optiviz.record.seeds import band
from optiviz.record.series import Series
from optiviz.text import number

_SHARE_FOR_A_BAND = 0.2  # of the points, since each takes a sort over all seeds


def curve_of(series: Series, most_points: int) -> Curve:
    places = thinned(series.values, most_points)
    return Curve(None, series.values[places], series.steps_of(places))


def curve_over(seeds: Sequence[History], figure: str, most_points: int) -> Curve:
    """One seed's figure or, of several, the median with a band for the range."""
    longest = max((seed.series(figure) for seed in seeds), key=len)
    if len(seeds) == 1 or not len(longest):
        return curve_of(longest, most_points)
    places = np.unique(np.linspace(0, len(longest) - 1, round(_SHARE_FOR_A_BAND * most_points)).astype(int))
    steps = longest.steps_of(places)
    low, median, high = band(seeds, figure, steps)
    return Curve(None, median, steps, band=(low, high))


def extremes(curves: Sequence[tuple[Curve, History]]) -> tuple[list[Array], list[History]]:
    """The values that an axis has to hold, and the history that each array comes from."""
    values = []
    histories = []
    for curve, history in curves:
        for edge in curve.band or [curve.values]:
            values.append(edge)
            histories.append(history)
    return values, histories


def lowered(curve: Curve, offset: float) -> Curve:
    """For a log axis, on which negative losses are measured from the lowest."""
    band = None
    if curve.band:
        low, high = curve.band
        band = low - offset, high - offset
    best = None
    if curve.best:
        step, value = curve.best
        best = step, value - offset
    return replace(curve, values=curve.values - offset, band=band, best=best)


def lowered_name(name: str, offset: float) -> str:
    return f"{name} − ({number(offset)})" if offset else name
