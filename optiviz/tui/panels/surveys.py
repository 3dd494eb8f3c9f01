"""Panels whose curves are not in the record, and are worked out only while the panel is on screen."""

from collections.abc import Hashable
from dataclasses import replace
from typing import Any

import numpy as np

from optiviz.analysis import surveys
from optiviz.analysis.rates import Stability, stability_along
from optiviz.arrays import Array
from optiviz.charts.cells import Cells
from optiviz.charts.curves import Curve
from optiviz.charts.scales import Scale, fitted
from optiviz.record.answer import Answer
from optiviz.record.trace import Trace
from optiviz.tui.panels.curves import CurvePanel


class SurveyPanel(CurvePanel):
    def ask(self, index: int) -> Answer[Any] | None:
        raise NotImplementedError

    def on_surface(self, index: int, steps: Array) -> Array:
        raise NotImplementedError

    def _answers(self) -> list[Answer[Any] | None]:
        session = self.session
        return [
            self.ask(index) for index in session.visible if session.scenario.is_network and session.traces[index].length
        ]

    def inputs(self) -> Hashable:
        return tuple(len(answer.value[0]) if answer and answer.value else 0 for answer in self._answers())

    def hint(self) -> str:
        return "" if all(answer and answer.is_final for answer in self._answers()) else "computing…"

    def draw(self, width: int, height: int, runs: list[int], has_title: bool = True) -> Cells:
        return self.failure(width, height, self._answers()) or super().draw(width, height, runs, has_title)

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
    title, about = "Sharpness", "the top Hessian eigenvalue plus any decay, against the limit 2/lr"

    def ask(self, index: int) -> Answer[Any] | None:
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

    def _stability(self, index: int, steps: Array) -> Stability:
        plan, trace = self.session.experiment.plans[index], self.session.traces[index]
        key = trace.identity, trace.length
        return self.cached(("stability", index, len(steps)), key, lambda: stability_along(plan.run, trace, steps))

    def _limit_steps(self, index: int) -> Array:
        return np.array(surveys.sample_steps(self.session.traces[index].last, 200))

    def hint(self) -> str:
        found = [self._stability(index, self._limit_steps(index)) for index in self.session.visible]
        limits = np.concatenate([each.limit for each in found])
        limits = limits[np.isfinite(limits)]
        parts = ["with decay"] if any(each.added_curvature.any() for each in found) else []
        if len(limits):
            parts.append("dotted: 2/lr" if np.allclose(limits, 2) else "dotted: stability limit")
        return super().hint() or "; ".join(parts)

    def curves(self, index: int) -> list[Curve]:
        curves = super().curves(index)
        if not curves:
            return []
        (sharpness,) = curves
        assert sharpness.steps is not None
        sharpness.values = sharpness.values + self._stability(index, sharpness.steps).added_curvature
        steps = self._limit_steps(index)
        steepest = self._stability(index, steps).steepest
        if np.isnan(steepest).all():
            return [sharpness]
        return [replace(sharpness, style=None, values=steepest, steps=steps, dashed=True), sharpness]

    def scale(self, values: list[Array], traces: list[Trace]) -> tuple[Scale, float]:
        """A limit far above every curve is left off the chart."""
        measured = [curve.values for index in self.session.visible for curve in self.curves(index)[-1:]]
        highest = fitted(measured).high
        return super().scale([part[part <= 2.5 * abs(highest)] for part in values], traces)


class DifferencePanel(SurveyPanel):
    title, about = "Distance from run 1", "how far each run's weights are from the first run's"
    is_log = True

    def ask(self, index: int) -> Answer[Any] | None:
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
