"""Panels whose curves are not in the record, and are worked out only while the panel is on screen."""

from collections.abc import Hashable
from dataclasses import replace

import numpy as np

from optiviz.arrays import Array
from optiviz.charts.axes import Axes, message
from optiviz.charts.cells import Cells
from optiviz.charts.curves import Curve
from optiviz.charts.field import draw_contours, resampled
from optiviz.charts.palette import marker
from optiviz.charts.scales import Scale, fitted
from optiviz.engine import surveys
from optiviz.engine.stopping import DIVERGED, FAILED
from optiviz.engine.trace import Trace
from optiviz.engine.workbench import Answer
from optiviz.optimizers.stability import linear_form
from optiviz.tui.panels.curves import CurvePanel
from optiviz.tui.panels.panel import Panel


class SurveyPanel(CurvePanel):
    def ask(self, index: int) -> Answer | None:
        raise NotImplementedError

    def on_surface(self, index: int, steps: Array) -> Array:
        raise NotImplementedError

    def _answers(self) -> list[Answer | None]:
        session = self.session
        return [
            self.ask(index) for index in session.visible if session.scenario.is_network and session.traces[index].length
        ]

    def inputs(self) -> Hashable:
        return tuple(len(answer.value[0]) if answer and answer.value else 0 for answer in self._answers())

    def hint(self) -> str:
        answers = self._answers()
        failure = next((answer.failure for answer in answers if answer and answer.failure), "")
        return failure or ("" if all(answer and answer.is_final for answer in answers) else "computing…")

    def curves(self, index: int) -> list[Curve]:
        session, trace = self.session, self.session.traces[index]
        if not trace.length:
            return []
        if not session.scenario.is_network:
            steps = np.array(surveys.sample_steps(trace.last, 600))
            with np.errstate(all="ignore"):
                return [Curve(session.styles[index], self.on_surface(index, steps), steps)]
        answer = self.ask(index)
        return (
            [Curve(session.styles[index], np.array(answer.value[1]), np.array(answer.value[0]))]
            if answer and answer.value and answer.value[0]
            else []
        )


class SharpnessPanel(SurveyPanel):
    title, about = "Sharpness", "the top Hessian eigenvalue, against the limit 2/lr"

    def ask(self, index: int) -> Answer | None:
        experiment, trace = self.session.experiment, self.session.traces[index]
        return (
            experiment.ask(("sharpness", index), surveys.sharpness, experiment.plans[index], trace.last)
            if trace.outcome
            else None
        )

    def on_surface(self, index: int, steps: Array) -> Array:
        hessians = self.session.scenario.surface.hessian(*self.session.traces[index].path()[:, steps])
        exists = np.asarray(np.isfinite(hessians).all(axis=(1, 2)))
        return np.where(exists, np.linalg.eigvalsh(np.where(exists[:, None, None], hessians, 0))[:, -1], np.nan)

    def hint(self) -> str:
        is_plain = all(
            run.optimizer == "sgd" and not run.phases[0].settings["momentum"] for run in self.session.scenario.runs
        )
        return super().hint() or ("dotted: 2/lr" if is_plain else "dotted: stability limit")

    def curves(self, index: int) -> list[Curve]:
        run, trace, curves = self.session.scenario.runs[index], self.session.traces[index], super().curves(index)
        if curves and trace.last and run.rule and linear_form(run.optimizer, run.phases[0].settings):
            steps = np.array(surveys.sample_steps(trace.last, 200)).clip(1)
            forms = [linear_form(run.optimizer, run.phase_after(step - 1).settings) for step in steps]
            with np.errstate(all="ignore"):
                limits = np.array([form.limit for form in forms if form]) / trace["rate"][steps]
            curves.insert(0, replace(curves[0], style=None, values=limits, steps=steps, dashed=True))
        return curves

    def scale(self, values: list[Array], traces: list[Trace]) -> tuple[Scale, float]:
        """A limit far above every curve is left off the chart."""
        measured = [curve.values for index in self.session.visible for curve in self.curves(index)[-1:]]
        highest = fitted(measured).high
        return super().scale([part[part <= 2.5 * abs(highest)] for part in values], traces)


class DifferencePanel(SurveyPanel):
    title, about = "Distance from run 1", "how far each run's weights are from the first run's"
    is_log = True

    def ask(self, index: int) -> Answer | None:
        experiment, pair = self.session.experiment, (self.session.traces[index], self.session.traces[0])
        if not all(trace.outcome and trace.length for trace in pair):
            return None
        plans = experiment.plans[index], experiment.plans[0]
        return experiment.ask(("distance", index), surveys.distance, plans, tuple(trace.last for trace in pair))

    def on_surface(self, index: int, steps: Array) -> Array:
        traces = self.session.traces
        return np.linalg.norm(traces[index].path()[:, steps] - traces[0].path().take(steps, 1, mode="clip"), axis=0)

    def curves(self, index: int) -> list[Curve]:
        return super().curves(index) if index and self.session.traces[0].length else []


class LandscapePanel(Panel):
    title, about = "Landscape", "all paths on the plane of their principal components, over the true loss"

    def draw(self, width: int, height: int, runs: list[int], has_title: bool = True) -> Cells:
        session, experiment, traces = self.session, self.session.experiment, self.session.traces
        if not all(traces[index].outcome for index in runs):
            return self.waiting(width, height)
        runs = [i for i in runs if (outcome := traces[i].outcome) and outcome.code not in (DIVERGED, FAILED)]
        if not runs:
            return message(width, height, self.title, "every run diverged or failed", self.palette)
        plans, lasts = tuple(experiment.plans[i] for i in runs), tuple(traces[i].last for i in runs)
        answer = experiment.ask("landscape", surveys.landscape, plans, lasts)
        if not answer or not answer.value or answer.question.args != (plans, lasts):
            return self.waiting(width, height, answer)
        found: surveys.Landscape = answer.value

        def build() -> Axes:
            axes = Axes(width, height, Scale(*found.window[0]), Scale(*found.window[1]), self.palette)
            draw_contours(axes.inside(axes.base), resampled(found.loss, 2 * axes.height, axes.width), self.palette)
            return axes

        axes = self.cached("base", (width, height, plans, int(np.isnan(found.loss).sum())), build)
        cells, heads = axes.base.copy(), []
        for index in session.focus_last(runs):
            steps, path, style = found.steps[runs.index(index)], found.paths[runs.index(index)], session.styles[index]
            every = np.linspace(0, steps[-1], 400)
            x, y = (np.interp(every, steps, coordinate) for coordinate in path)
            trail = self.cached(index, (width, height, plans), lambda: axes.trail(x, y, every))  # noqa: B023
            axes.inside(cells).dots(trail.bits(session.cursor), self.palette.run(style))
            heads.append((*(np.interp(traces[index].shown_at(session.cursor), steps, part) for part in path), style))
        axes.mark(axes.inside(cells), found.paths[0][0, 0], found.paths[0][1, 0], "◎", self.palette.text)
        for x, y, style in heads:
            axes.mark(axes.inside(cells), x, y, marker(style), self.palette.run(style))
        across, up = found.explained
        return self.heading(
            cells, has_title, f"{across:.0%} across, {up:.0%} up", f"Landscape: {across + up:.0%} of variance"
        )
