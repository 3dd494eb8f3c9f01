"""Looks inside a simulation's steps, by asking whichever process holds its checkpoints."""

from collections.abc import Sequence

from optiviz.analysis import probes, surveys
from optiviz.analysis.explain import explain
from optiviz.analysis.landscape import landscape
from optiviz.analysis.updates import UpdateLog
from optiviz.arrays import Array
from optiviz.engine.runner_cache import Question
from optiviz.jobs.experiment import Experiment
from optiviz.record.answer import Answer
from optiviz.record.explanation import Explanation
from optiviz.record.log import Log
from optiviz.record.replay import Landscape, LayerStatistics, Predictions, Sharpness
from optiviz.record.series import NO_SERIES, Series
from optiviz.slots import Slots

_DIGITS = 4


class SimulationReplay:
    """See `Replay` for what each method gives."""

    def __init__(self, experiment: Experiment) -> None:
        self._experiment = experiment
        self._remembered = Slots()

    def explanation(self, run: int, step: int, update: int) -> Answer[Explanation] | None:
        plan = self._experiment.plans[run]
        return self._experiment.ask(("explain", run), explain, plan, step, update, _DIGITS)

    def layer_statistics(self, run: int, step: int, update: int) -> Answer[LayerStatistics] | None:
        plan = self._experiment.plans[run]
        return self._experiment.ask(("layers", run), probes.layer_statistics, plan, step, update)

    def updates(self, run: int) -> Answer[Log] | None:
        return self.update_log(run).ask(self._experiment) if self._experiment.plans[run].data else None

    def update_log(self, run: int) -> UpdateLog:
        plan = self._experiment.plans[run]
        trace = self._experiment.traces[run]
        return self._remembered.get(("updates", run), trace.identity, lambda: UpdateLog(plan, trace))

    def predictions(self, run: int, step: int, columns: int, rows: int) -> Answer[Predictions] | None:
        plan = self._experiment.plans[run]
        return self._experiment.ask(("predictions", run), probes.predictions, plan, step, columns, rows)

    def weights(self, run: int, step: int) -> Answer[Array] | None:
        plan = self._experiment.plans[run]
        return self._experiment.ask(("weights", run), probes.weight_quantiles, plan, step)

    def landscape(self, runs: Sequence[int]) -> Answer[Landscape] | None:
        plans = tuple(self._experiment.plans[run] for run in runs)
        lasts = tuple(self._experiment.traces[run].last for run in runs)
        answer = self._experiment.ask("landscape", landscape, plans, lasts)
        is_for_these_runs = answer and answer.question == Question(landscape, (plans, lasts))
        return answer if is_for_these_runs else None

    def _curvature(self, run: int) -> Answer[Series] | None:
        plan = self._experiment.plans[run]
        trace = self._experiment.traces[run]
        if not trace.has_begun:
            return Answer(trace.identity, NO_SERIES, is_final=trace.outcome is not None)
        if plan.data is None:
            so_far = trace.identity, trace.length
            series = self._remembered.get(("curvature", run), so_far, lambda: surveys.surface_curvature(plan, trace))
            return Answer(so_far, series)
        if trace.outcome is None:
            return None
        return self._experiment.ask(("curvature", run), surveys.network_curvature, plan, trace.last)

    def sharpness(self, run: int) -> Answer[Sharpness] | None:
        answer = self._curvature(run)
        if answer is None:
            return None
        plan = self._experiment.plans[run]
        trace = self._experiment.traces[run]
        curvature = answer.value
        value = None
        if curvature:
            so_far = answer.question, len(curvature)
            value = self._remembered.get(("sharpness", run), so_far, lambda: surveys.sharpness(plan, trace, curvature))
        return Answer(answer.question, value, answer.is_final, answer.failure)

    def distance(self, run: int, other: int) -> Answer[Series] | None:
        plans = self._experiment.plans[run], self._experiment.plans[other]
        ours = self._experiment.traces[run]
        theirs = self._experiment.traces[other]
        so_far = ours.identity, ours.length, theirs.identity, theirs.length
        both_have_ended = ours.outcome is not None and theirs.outcome is not None
        if not (ours.has_begun and theirs.has_begun):
            return Answer(so_far, NO_SERIES, is_final=both_have_ended)
        if not self._experiment.scenario.is_network:
            series = self._remembered.get(("distance", run), so_far, lambda: surveys.surface_distance(ours, theirs))
            return Answer(so_far, series)
        if not both_have_ended:
            return None
        return self._experiment.ask(("distance", run), surveys.network_distance, plans, (ours.last, theirs.last))
