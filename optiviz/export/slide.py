"""An experiment as a figure fit for a slide, which can be moved to any step."""

from dataclasses import dataclass
from textwrap import shorten

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import BoundaryNorm, LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, NullFormatter

from optiviz.analysis.results import settings_of
from optiviz.analysis.seeds import band, breakages, breakages_text, reported
from optiviz.analysis.verdicts.judge import judge
from optiviz.analysis.verdicts.wording import headline
from optiviz.arrays import Array
from optiviz.charts.field import contour_levels
from optiviz.charts.palette import LIGHT
from optiviz.charts.ranges import loss_range, run_range
from optiviz.charts.scales import Scale, fitted
from optiviz.charts.thinning import thinned
from optiviz.jobs.experiment import Experiment
from optiviz.problems.surface.minima import is_lowest, marked_minima
from optiviz.record.outcome import OUT_OF_STEPS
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
_MARKERS = "os^Dv*P"
_POINTS = 4000


def _hex(colour: int) -> str:
    return f"#{colour:06x}"


@dataclass
class _Line:
    artist: Line2D
    steps: Array
    x: Array
    y: Array


class Slide:
    def __init__(self, experiment: Experiment, until: int, dpi: int) -> None:
        self.until = until or experiment.last
        self.experiment, scenario = experiment, experiment.scenario
        self.figure = Figure((12.8, 7.2), dpi, layout="constrained")
        self.canvas = FigureCanvasAgg(self.figure)
        self._lines: list[_Line] = []
        self.figure.suptitle(shorten(scenario.title, 90) + " ", fontsize=19, fontweight="bold")
        left, right = self.figure.subplots(1, 2)
        if scenario.is_network:
            self._curves(left, ("loss", "val_loss"), "loss")
            self._curves(right, ("weight_norm",), "weight norm")
        else:
            self._paths(left)
            self._curves(right, ("loss",), "loss")
        self._counter = right.set_title(" ", loc="right")
        self._legend()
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
        self._counter.set_text(f"{self.experiment.scenario.unit} {step} / {self.experiment.last}")

    def _look(self, index: int) -> dict[str, str]:
        return {"color": _hex(LIGHT.run(index)), "marker": _MARKERS[index % len(_MARKERS)]}

    def _add(self, axes: Axes, index: int, steps: Array, x: Array, y: Array, is_dashed: bool = False) -> None:
        (artist,) = axes.plot([], [], ls="--" if is_dashed else "-", lw=1.8, ms=9, mec="white", **self._look(index))  # type: ignore[arg-type]
        self._lines.append(_Line(artist, steps, x.clip(-1e100, 1e100), y.clip(-1e100, 1e100)))

    def _vertical(self, axes: Axes, scale: Scale, label: str) -> None:
        axes.set_yscale("log" if scale.is_log else "linear")
        axes.set(ylim=(scale.low, scale.high), ylabel=label)
        ticks = scale.ticks(7)
        axes.set_yticks([scale.value(share) for share, _ in ticks], [text for _, text in ticks])
        axes.yaxis.set_minor_formatter(NullFormatter())

    def _curves(self, axes: Axes, columns: tuple[str, ...], label: str) -> None:
        experiment, scenario, drawn = self.experiment, self.experiment.scenario, []
        for index, traces in enumerate(experiment.seed_traces):
            for column in (column for column in columns if column in traces[0]):
                seeds = reported(traces)
                steps = thinned(max(seeds, key=lambda trace: trace.length)[column], _POINTS)
                drawn.append((index, column, steps, band(seeds, column, steps)))
        values = [edge for *_, spread in drawn for edge in spread]
        traces = [experiment.traces[index] for index, *_, spread in drawn for _ in spread]
        scale, offset = (
            loss_range(values, traces, scenario.log_loss)
            if label == "loss"
            else (run_range(values, traces, False), 0.0)
        )
        for index, column, steps, spread in drawn:
            low, median, high = (spread - offset).clip(scale.low if scale.is_log else -1e100, 1e100)
            self._add(axes, index, steps, steps, median, column == "val_loss")
            if scenario.table.seeds > 1:
                axes.fill_between(steps, low, high, color=self._look(index)["color"], alpha=0.13, lw=0)
        notes = ["dashed: validation"] * any(column == "val_loss" for _, column, *_ in drawn)
        notes += [f"median and range of {scenario.table.seeds} seeds"] * (scenario.table.seeds > 1)
        self._vertical(
            axes, scale, label + f" − ({number(offset)})" * bool(offset) + f" ({'; '.join(notes)})" * bool(notes)
        )
        axes.set(xlim=(0, 1.02 * max(1, self.until)), xlabel=scenario.unit)
        axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: number(value, 8)))
        axes.grid(alpha=0.25)

    def _paths(self, axes: Axes) -> None:
        scenario = self.experiment.scenario
        surface, view = scenario.surface, scenario.view
        grid = np.meshgrid(*(np.linspace(*span, 240) for span in view))
        loss = surface.loss(*grid)
        if len(view) == 2:
            levels = np.concatenate([[-1e300], contour_levels(loss).clip(-1e299, 1e299), [1e300]])
            shades = LinearSegmentedColormap.from_list("ground", [_hex(LIGHT.low_ground), _hex(LIGHT.high_ground)])
            axes.contourf(
                *grid, np.ma.masked_invalid(loss), np.unique(levels), cmap=shades, norm=BoundaryNorm(levels, 256)
            )
            axes.set(ylim=view[1], ylabel=surface.names[1])
        else:
            axes.plot(grid[0], loss, color=_hex(LIGHT.frame), lw=2.5)
            self._vertical(axes, fitted([loss], margin=0.07), "loss")
        axes.set(xlim=view[0], xlabel=surface.names[0])
        axes.set_title(
            shorten(scenario.formula if "=" in scenario.formula else f"f = {scenario.formula}", 56), loc="left"
        )
        minima = marked_minima(surface, view)
        lowest = minima[is_lowest(surface, minima, scenario.start)]
        for points, symbol in ((lowest.T, "x"), (np.array([scenario.start]).T, "o")):
            axes.plot(*[*points, surface.loss(*points)][:2], symbol, color=_hex(LIGHT.text), mfc="none", ms=11, mew=1.8)
        for index, trace in enumerate(self.experiment.traces):
            if trace.length:
                x, y = [*trace.path(), trace["loss"]][:2]
                steps = np.unique(
                    np.concatenate([np.arange(min(trace.length, _POINTS)), thinned(x, _POINTS), thinned(y, _POINTS)])
                )
                self._add(axes, index, steps, x[steps], y[steps])

    def _ending(self, index: int) -> str:
        trace, *_ = traces = self.experiment.seed_traces[index]
        if broken := breakages_text(breakages(traces), len(traces)):
            return f" ({broken})"
        if trace.outcome is None or trace.outcome.code == OUT_OF_STEPS:
            return ""
        return f" ({headline(judge(self.experiment.plans[index], trace), trace.outcome.status)} at {trace.last})"

    def _legend(self) -> None:
        scenario, handles = self.experiment.scenario, []
        for index, (name, run) in enumerate(zip(scenario.names, scenario.runs)):
            described = f"{run.label} {settings_text(settings_of(run))}"
            label = described if set(name.split()) <= set(described.split()) else f"{name}: {described}"
            ending = self._ending(index)
            # A leading space, since matplotlib leaves out labels that begin with an underscore.
            handles.append(Line2D([], [], lw=1.8, ms=9, label=f" {shorten(label, 100)}{ending}", **self._look(index)))  # type: ignore[arg-type]
        size = 13 if len(handles) <= 10 else 7
        columns = max(1, 1450 // size // (6 + max(len(str(handle.get_label())) for handle in handles)))
        self.figure.legend(
            handles=handles, loc="outside lower center", ncols=min(columns, len(handles)), frameon=False, fontsize=size
        )
