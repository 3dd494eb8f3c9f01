"""A model's predictions as a picture: a decision boundary, a fit, or a confusion matrix."""

import numpy as np

from optiviz.arrays import Array
from optiviz.charts.axes import Axes, boxed
from optiviz.charts.cells import Cells
from optiviz.charts.palette import HOLLOW_MARKERS, MARKERS, Palette
from optiviz.charts.scales import Scale
from optiviz.record.replay import Boundary, Fit, FitKind, Predictions

_MANY_OFF_THE_SCALE = 0.25  # then the few points that are left would look like a good fit
_CONFIDENT = 0.8
_CONFIDENT_SHADE = 0.3
_DOUBTFUL_SHADE = 0.16
_CELLS_FOR_A_POINT = 4  # in a small pane, a few points from all over are clearer than a heap
_FULL_SHADE = 0.7  # of a confusion matrix, so that numbers stay legible on it
_COLUMNS_FOR_A_COUNT = 3


def _codes(glyphs: str) -> Array:
    return np.array([ord(glyph) for glyph in glyphs])


def draw_predictions(width: int, height: int, found: Predictions, colour: int, palette: Palette) -> Cells:
    if isinstance(found, Fit):
        return _fit(width, height, found, colour, palette)
    cells, inside = boxed(width, height, "", palette)
    if not inside.data.size:
        return cells
    if isinstance(found, Boundary):
        _draw_boundary(inside, found, palette)
    else:
        _draw_confusion(inside, found.counts, colour, palette)
    return cells


def _fit(width: int, height: int, fit: Fit, colour: int, palette: Palette) -> Cells:
    x_range, y_range = fit.window
    axes = Axes(width, height, Scale(*x_range), Scale(*y_range), palette)
    inside = axes.inside(axes.base)
    x, y = fit.line
    is_curve = fit.kind is FitKind.CURVE  # then the line is the model's, and otherwise the points are
    axes.line(inside, x, y, colour if is_curve else palette.muted, dashed=not is_curve)
    glyphs = np.where(fit.points.is_validation, ord("○"), ord("•"))
    axes.scatter(inside, fit.points.x, fit.points.y, glyphs, palette.text if is_curve else colour)
    bottom, top = y_range
    share_off = 1 - float(np.mean((bottom <= fit.points.y) & (fit.points.y <= top)))
    if share_off > _MANY_OFF_THE_SCALE:
        inside.write(0, 0, f"{share_off:.0%} off scale", palette.bad)
    return axes.base


def _class_colours(classes: Array, palette: Palette) -> Array:
    """The runs' colours, backwards from the second."""
    return np.array(palette.runs)[(1 - classes) % len(palette.runs)]


def _draw_boundary(inside: Cells, boundary: Boundary, palette: Palette) -> None:
    if boundary.classes.shape != (2 * inside.height, inside.width):
        return  # it is for the size before, and the next answer is on its way
    if palette.has_colour:
        shade = np.where(boundary.confidence > _CONFIDENT, _CONFIDENT_SHADE, _DOUBTFUL_SHADE)
        inside.paint(palette.faded(_class_colours(boundary.classes, palette), shade))
    else:
        inside.glyph[:] = _codes(" ·:'").take(boundary.classes[::2], mode="wrap")

    points = boundary.points
    (left, right), (bottom, top) = boundary.window
    some = slice(None, None, max(1, _CELLS_FOR_A_POINT * len(points.x) // inside.glyph.size))
    rows = ((top - points.y[some]) / (top - bottom) * inside.height).astype(int)
    columns = ((points.x[some] - left) / (right - left) * inside.width).astype(int)
    classes = boundary.true_classes[some]
    hollow = _codes(HOLLOW_MARKERS).take(classes, mode="wrap")
    solid = _codes(MARKERS).take(classes, mode="wrap")
    inside.glyph[rows, columns] = np.where(points.is_validation[some], hollow, solid)
    inside.fg[rows, columns] = _class_colours(classes, palette)


def _draw_confusion(inside: Cells, counts: Array, colour: int, palette: Palette) -> None:
    classes = len(counts)
    strength = np.sqrt(counts / np.maximum(1, counts.sum(axis=1, keepdims=True)))
    fits_numbers = inside.height >= classes and inside.width >= _COLUMNS_FOR_A_COUNT * classes
    class_of_row = np.arange(inside.height) * classes // inside.height
    class_of_column = np.arange(inside.width) * classes // inside.width
    if fits_numbers:
        class_of_half_row = class_of_row.repeat(2)
    else:
        class_of_half_row = np.arange(2 * inside.height) * classes // (2 * inside.height)
    pixels = np.ix_(class_of_half_row, class_of_column)

    if palette.has_colour:
        hues = np.where(np.eye(classes, dtype=bool), colour, palette.bad)
        inside.paint(palette.faded(hues, _FULL_SHADE * strength)[pixels])
    elif not fits_numbers:
        shades = _codes(" ░▒▓█")
        inside.glyph[:] = shades[np.ceil((len(shades) - 1) * strength[pixels][::2]).astype(int)]
    if fits_numbers:
        for true, guessed in zip(*counts.nonzero()):
            text = str(counts[true, guessed])
            middle = (guessed + 0.5) * inside.width / classes
            row = int(np.flatnonzero(class_of_row == true).mean())
            inside.write(round(middle - len(text) / 2), row, text, palette.text)
