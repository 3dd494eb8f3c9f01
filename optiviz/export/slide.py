"""A source as a figure fit for a slide, which can be moved to any step."""

import math
from textwrap import shorten
from typing import Any, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import BoundaryNorm, LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, NullFormatter, NullLocator

from optiviz.analysis.seeds import breakages, breakages_text
from optiviz.analysis.verdicts.wording import timed_headline
from optiviz.arrays import Array
from optiviz.charts.curves import Curve
from optiviz.charts.field import contour_levels
from optiviz.charts.palette import LIGHT, as_hex
from optiviz.charts.ranges import loss_range, run_range
from optiviz.charts.run_curves import curve_over, extremes, lowered, lowered_name
from optiviz.charts.scales import Scale, fitted
from optiviz.charts.thinning import thinned
from optiviz.record.figures import others_among
from optiviz.record.history import History
from optiviz.record.outcome import ENDED, OUT_OF_STEPS
from optiviz.record.seeds import reported
from optiviz.record.source import Capability, Source
from optiviz.record.terrain import Terrain
from optiviz.scenario.runs import settings_text
from optiviz.text import number

STYLE = {
    "text.parse_math": False,  # users' text stays text
    "svg.fonttype": "none",
    "svg.hashsalt": "optiviz",
    "font.size": 13,
    "figure.constrained_layout.w_pad": 0.18,
    "figure.constrained_layout.h_pad": 0.1,
    "axes.spines.top": False,
    "axes.spines.right": False,
}
_INCHES = (12.8, 7.2)
_MARKERS = "os^Dv*P"
_POINTS = 4000
_SAMPLES = 240  # of a surface, along each variable
_FURTHEST = 1e100  # matplotlib overflows on points that lie further out
_WIDEST_WITH_MINOR_TICKS = 1e30  # as a ratio; matplotlib overflows in placing them on the widest axes
_LEGEND_WIDTH = 1450  # in characters times points of font size
_LEGEND_SAMPLE_WIDTH = 6  # in characters
_MOST_RUNS_IN_A_LARGE_FONT = 10
_MOST_CHARTS = 4
_WIDEST_LINEAR_NORMS = 100  # as a ratio
# The figures of real training that are drawn, the most wanted first.
_LABELS = {
    "loss": "loss",
    "gradient_norm": "gradient norm",
    "rate": "learning rate",
    "val_accuracy": "validation accuracy",
    "train_accuracy": "accuracy",
    "weight_norm": "weight norm",
}


class _Line(NamedTuple):
    artist: Line2D
    steps: Array
    x: Array
    y: Array


def _look(index: int) -> dict[str, Any]:
    return {"color": as_hex(LIGHT.run(index)), "marker": _MARKERS[index % len(_MARKERS)], "lw": 1.8, "ms": 9}


def _set_vertical(axes: Axes, scale: Scale, label: str) -> None:
    axes.set_yscale("log" if scale.is_log else "linear")
    axes.set(ylim=(scale.low, scale.high), ylabel=label)
    ticks = scale.ticks(7)
    axes.set_yticks([scale.value(share) for share, _ in ticks], [text for _, text in ticks])
    axes.yaxis.set_minor_formatter(NullFormatter())
    if scale.is_log and scale.high > _WIDEST_WITH_MINOR_TICKS * scale.low:
        axes.yaxis.set_minor_locator(NullLocator())


def _on_the_page(positions: Array, losses: Array) -> tuple[Array, Array]:
    """A function of one variable has its loss up."""
    x, y = positions if len(positions) == 2 else (*positions, losses)
    return x, y


def _draw_terrain(axes: Axes, terrain: Terrain) -> None:
    grid = np.meshgrid(*(np.linspace(*span, _SAMPLES) for span in terrain.view))
    loss = terrain.loss(*grid)
    if len(terrain.view) == 2:
        levels = np.concatenate([[-1e300], contour_levels(loss).clip(-1e299, 1e299), [1e300]])
        shades = LinearSegmentedColormap.from_list("ground", [as_hex(LIGHT.low_ground), as_hex(LIGHT.high_ground)])
        norm = BoundaryNorm(levels, shades.N)
        axes.contourf(*grid, np.ma.masked_invalid(loss), np.unique(levels), cmap=shades, norm=norm)
        axes.set(ylim=terrain.view[1], ylabel=terrain.names[1])
    else:
        axes.plot(*grid, loss, color=as_hex(LIGHT.frame), lw=2.5)
        _set_vertical(axes, fitted([loss], margin=0.07), "loss")
    axes.set(xlim=terrain.view[0], xlabel=terrain.names[0])
    formula = terrain.formula if "=" in terrain.formula else f"f = {terrain.formula}"
    axes.set_title(shorten(formula, 56), loc="left")
    landmarks = {"x": terrain.minima[terrain.is_lowest].T, "o": np.array([terrain.start]).T}
    for symbol, positions in landmarks.items():
        x, y = _on_the_page(positions, terrain.loss(*positions))
        axes.plot(x, y, symbol, color=as_hex(LIGHT.text), mfc="none", ms=11, mew=1.8)


def _ending(source: Source, index: int) -> str:
    run = source.runs[index]
    outcome = run.history.outcome
    if broken := breakages_text(breakages(run.seeds), len(run.seeds)):
        return f" ({broken})"
    if outcome is None or outcome.code in (OUT_OF_STEPS, ENDED):
        return ""
    ending = timed_headline(source.verdict(index), outcome.status, source.unit, run.history.last)
    return f" (first seed {ending})" if len(run.seeds) > 1 else f" ({ending})"


def _legend_label(source: Source, index: int) -> str:
    run = source.runs[index]
    described = f"{run.optimizer} {settings_text(run.settings)}".strip()
    if set(run.name.split()) <= set(described.split()):
        label = described
    else:
        label = f"{run.name}: {described}" if described else run.name
    # A leading space, since matplotlib leaves out labels that begin with an underscore.
    return f" {shorten(label, 100)}{_ending(source, index)}"


class Slide:
    def __init__(self, source: Source, until: int, dpi: int) -> None:
        self.source = source
        self.until = until or source.last
        self.figure = Figure(_INCHES, dpi, layout="constrained")
        self.canvas = FigureCanvasAgg(self.figure)
        self._lines: list[_Line] = []
        self.figure.suptitle(shorten(source.title, 90) + " ", fontsize=19, fontweight="bold")
        if Capability.SURFACE in source.capabilities:
            left, right = self.figure.subplots(1, 2)
            self._draw_paths(left)
            self._draw_losses(right)
        elif Capability.LOGGED in source.capabilities:
            right = self._draw_logged()
        elif any("weight_norm" in run.history for run in source.runs):
            left, right = self.figure.subplots(1, 2)
            self._draw_losses(left)
            self._draw_norms(right)
        else:
            right = self.figure.subplots()
            self._draw_losses(right)
        self._counter = right.set_title(" ", loc="right")
        self._draw_legend()
        self.canvas.draw()
        self.figure.set_layout_engine("none")

    @property
    def moving(self) -> list[Artist]:
        return [*(line.artist for line in self._lines), self._counter]

    def go_to(self, step: int) -> None:
        for line in self._lines:
            end = int(line.steps.searchsorted(step, "right"))
            line.artist.set_data(line.x[:end], line.y[:end])
            line.artist.set_markevery([end - 1] if end else [])
        self._counter.set_text(f"{self.source.unit} {step} / {self.source.last}")

    def _add_line(self, axes: Axes, index: int, steps: Array, x: Array, y: Array, is_dashed: bool = False) -> None:
        (artist,) = axes.plot([], [], ls="--" if is_dashed else "-", mec="white", **_look(index))
        self._lines.append(_Line(artist, steps, x.clip(-_FURTHEST, _FURTHEST), y.clip(-_FURTHEST, _FURTHEST)))

    def _curves(self, figure: str, is_dashed: bool = False) -> list[tuple[Curve, History]]:
        curves = []
        for index, run in enumerate(self.source.runs):
            if figure in run.history:
                curve = curve_over(reported(run.seeds), figure, _POINTS)
                curve.style = index
                curve.dashed = is_dashed
                curves.append((curve, run.history))
        return curves

    def _draw_losses(self, axes: Axes) -> None:
        curves = self._curves("loss") + self._curves("val_loss", is_dashed=True)
        scale, offset = loss_range(*extremes(curves), self.source.presentation.log_loss)
        self._draw_curves(axes, [lowered(curve, offset) for curve, _ in curves], scale, lowered_name("loss", offset))

    def _draw_norms(self, axes: Axes) -> None:
        curves = self._curves("weight_norm")
        scale = run_range(*extremes(curves), is_log=False)
        self._draw_curves(axes, [curve for curve, _ in curves], scale, "weight norm")

    def _draw_figure(self, axes: Axes, figure: str) -> None:
        if figure == "loss":
            self._draw_losses(axes)
            return
        curves = self._curves(figure)
        scale = run_range(*extremes(curves), is_log=True)
        has_blown_up = figure == "weight_norm" and scale.high > _WIDEST_LINEAR_NORMS * scale.low
        if not (has_blown_up or figure == "gradient_norm"):
            scale = run_range(*extremes(curves), is_log=False)
        self._draw_curves(axes, [curve for curve, _ in curves], scale, shorten(_LABELS.get(figure, figure), 30))

    def _draw_logged(self) -> Axes:
        """Returns the axes at the top right."""
        names = [name for run in self.source.runs for name in run.history.names]
        usual = [figure for figure in _LABELS if figure in names or (figure == "loss" and "val_loss" in names)]
        figures = [*usual, *others_among(names)][:_MOST_CHARTS] or names[:1]
        columns = min(2, len(figures))
        rows = math.ceil(len(figures) / columns)
        all_axes = [self.figure.add_subplot(rows, columns, place + 1) for place in range(len(figures))]
        for axes, figure in zip(all_axes, figures):
            self._draw_figure(axes, figure)
        return all_axes[columns - 1]

    def _draw_curves(self, axes: Axes, curves: list[Curve], scale: Scale, name: str) -> None:
        floor = scale.low if scale.is_log else -_FURTHEST
        for curve in curves:
            assert curve.style is not None and curve.steps is not None
            self._add_line(axes, curve.style, curve.steps, curve.steps, curve.values.clip(floor), curve.dashed)
            if curve.band:
                low, high = np.clip(curve.band, floor, _FURTHEST)
                axes.fill_between(curve.steps, low, high, color=_look(curve.style)["color"], alpha=0.13, lw=0)
        notes = []
        if any(curve.dashed for curve in curves):
            notes.append("dashed: validation")
        if (seeds := len(self.source.runs[0].seeds)) > 1:
            notes.append(f"median and range of {seeds} seeds")
        _set_vertical(axes, scale, f"{name} ({'; '.join(notes)})" if notes else name)
        axes.set(xlim=(0, 1.02 * max(1, self.until)), xlabel=self.source.unit)
        axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: number(value, 8)))
        axes.grid(alpha=0.25)

    def _draw_paths(self, axes: Axes) -> None:
        _draw_terrain(axes, self.source.terrain)
        for index, run in enumerate(self.source.runs):
            if run.history.has_begun:
                x, y = _on_the_page(run.history.path(), run.history.series("loss").values)
                first_steps = np.arange(min(len(x), _POINTS))
                steps = np.unique(np.concatenate([first_steps, thinned(x, _POINTS), thinned(y, _POINTS)]))
                self._add_line(axes, index, steps, x[steps], y[steps])

    def _draw_legend(self) -> None:
        labels = [_legend_label(self.source, index) for index in range(len(self.source.runs))]
        handles = [Line2D([], [], label=label, **_look(index)) for index, label in enumerate(labels)]
        size = 13 if len(labels) <= _MOST_RUNS_IN_A_LARGE_FONT else 7
        fitting = _LEGEND_WIDTH // size // (_LEGEND_SAMPLE_WIDTH + max(map(len, labels)))
        columns = min(max(1, fitting), len(labels))
        self.figure.legend(handles=handles, loc="outside lower center", ncols=columns, frameon=False, fontsize=size)
