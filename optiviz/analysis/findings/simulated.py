"""A built-in run as the detectors want it. Its epochs show whether it is worth replaying update by update."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping

import numpy as np

from optiviz.analysis.findings.diagnosis import diagnose
from optiviz.analysis.updates import UpdateLog
from optiviz.engine.network.epochs import EpochStepper
from optiviz.engine.network.looking import Seen
from optiviz.engine.plan import Plan
from optiviz.engine.runner_cache import Question, RunnerCache
from optiviz.jobs.experiment import Experiment
from optiviz.jobs.job import SECONDS_BETWEEN_REPORTS
from optiviz.record.finding import Fault, Finding
from optiviz.record.history import Figure, History, LayerFigure
from optiviz.record.log import Log
from optiviz.record.outcome import DIVERGED, FAILED
from optiviz.record.series import NO_SERIES, Series
from optiviz.record.trace import Trace

_SECOND_MOMENTS = {"beta2", "betas", "alpha", "lr_decay"}  # settings of the rules that add eps to such a root
_ROWS_LOOKED_AT = 256
_GROWTH_OF_THE_GAP = 1.3  # between the epochs that are looked at
_POOR = 0.5  # of a constant guess's loss
_SETBACK = 2  # of a constant guess's loss, above the lowest so far


def _looks(runners: RunnerCache, plan: Plan, last: int) -> Iterator[dict[int, Seen] | None]:
    """By epoch. It yields None until it has them all."""
    seen = {}
    epoch = 0
    while epoch not in seen:
        network = runners.runner(plan).at(epoch)
        assert isinstance(network, EpochStepper)
        with network.active():
            weights = network.weights()
        seen[epoch] = network.evaluator().look(weights, min(_ROWS_LOOKED_AT, network.data.train_count))
        epoch = min(last, int(epoch * _GROWTH_OF_THE_GAP) + 1)
        yield None
    yield seen


def _went_badly(trace: Trace) -> bool:
    loss = trace["loss"]
    guess = trace.about.guess_loss
    setback = (loss - np.minimum.accumulate(loss)).max()
    return not (loss[-1] < _POOR * guess and setback < _SETBACK * guess)


class _Evidence(History):
    """Some figures laid over a log of updates."""

    def __init__(self, updates: Log, added: Mapping[Figure, Series]) -> None:
        super().__init__()
        self._updates = updates
        self._added = added

    @property
    def figures(self) -> Collection[Figure]:
        return dict.fromkeys([*self._updates.figures, *self._added])

    @property
    def last(self) -> int:
        return int(self.series("loss").all_steps.max(initial=0))

    def series(self, figure: Figure) -> Series:
        return self._added.get(figure, NO_SERIES) or self._updates.series(figure)


def _evidence(trace: Trace, updates: Log, looks: Mapping[int, Seen], eps: float) -> History:
    steps = trace["updates"].astype(int)
    loss = Series(trace["loss"], steps)
    added: dict[Figure, Series] = {"loss_over_guess": Series(loss.values / trace.about.guess_loss, steps)}
    if "val_loss" in trace:
        added["val_loss"] = Series(trace["val_loss"], steps)
    batches = updates.series("loss")
    if not len(batches):
        added["loss"] = loss
    elif trace.outcome and trace.outcome.code == DIVERGED:  # the last update may have been the one that did it
        added["loss"] = Series(np.append(batches.values, loss.values[-1]), np.append(batches.all_steps, steps[-1]))
    if eps:  # Adam divides by about the root of the mean of the gradient's squares
        norms = updates.series("gradient_norm")
        added["eps_share"] = Series(eps / (eps + norms.values / np.sqrt(trace.about.parameter_count)), norms.steps)
    shares = defaultdict(list)
    for seen in looks.values():
        for layer, share in seen.dead_shares.items():
            shares[layer].append(share)
    looked_at = steps[list(looks)] + 1  # the update that began from those weights
    for layer, values in shares.items():
        added[LayerFigure("dead_share", layer)] = Series(np.array(values), looked_at[: len(values)])
    evidence = _Evidence(updates, added)
    evidence.outcome = trace.outcome
    evidence.observations = looks[0].observations if looks else []
    return evidence


class SimulatedDiagnosis:
    """Of a network's run that has ended."""

    def __init__(self, plan: Plan, trace: Trace, updates: UpdateLog) -> None:
        self._plan = plan
        self._trace = trace
        self._updates = updates
        self._findings: list[Finding] | None = None

    def ask(self, experiment: Experiment) -> list[Finding] | None:
        """None until they are known. Never waits for a worker."""
        if self._findings is None:
            with np.errstate(all="ignore"):
                self._findings = self._find(experiment)
        return self._findings

    def finish(self, experiment: Experiment) -> list[Finding]:
        while (findings := self.ask(experiment)) is None:
            if experiment.questions.unsent:
                experiment.work(SECONDS_BETWEEN_REPORTS)
        return findings

    def _find(self, experiment: Experiment) -> list[Finding] | None:
        plan = self._plan
        trace = self._trace
        assert trace.outcome is not None
        if trace.outcome.code == FAILED or not trace.last:
            return []
        went_badly = _went_badly(trace)
        updates = self._updates.ask(experiment) if went_badly else None
        if updates and not updates.is_final:
            return None
        looks: dict[int, Seen] = {}
        if plan.network.model is not None or (went_badly and plan.network.activation == "relu"):
            last = trace.last if went_badly else 0
            answer = experiment.ask(("looks", plan), _looks, plan, last)
            if answer is None or answer.question != Question(_looks, (plan, last)) or not answer.is_final:
                return None
            looks = answer.value or {}
        phase = plan.run.phases[0]
        eps = phase.settings.get("eps", 0) if _SECOND_MOMENTS.intersection(phase.settings) else 0
        evidence = _evidence(trace, (updates and updates.value) or Log(), looks, eps)
        findings = diagnose(evidence, {**phase.settings, "l2": phase.l2})
        if trace.outcome.best is not None:  # early stopping has undone it
            findings = [finding for finding in findings if finding.kind is not Fault.OVERFITTING]
        return [finding._replace(epoch=self._epoch_of(finding.step)) for finding in findings]

    def _epoch_of(self, update: int) -> int:
        return min(int(self._trace["updates"].searchsorted(update)), self._trace.last)
