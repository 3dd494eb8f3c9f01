"""A scenario as a source: its runs are computed while they are watched."""

from functools import cached_property

from optiviz.analysis.findings.simulated import SimulatedDiagnosis
from optiviz.analysis.rates import quadratic_rates
from optiviz.analysis.results import settings_of
from optiviz.analysis.verdicts.advice import rates_to_try, working_rate
from optiviz.analysis.verdicts.judge import judge
from optiviz.analysis.verdicts.network import with_findings
from optiviz.jobs.experiment import Experiment
from optiviz.problems.surface.minima import is_lowest, marked_minima
from optiviz.record.answer import Answer
from optiviz.record.finding import Finding
from optiviz.record.history import History
from optiviz.record.in_epochs import InEpochs
from optiviz.record.source import Activity, Capability, Note, Presentation, RunRecord, Source
from optiviz.record.terrain import Terrain
from optiviz.record.verdict import Verdict
from optiviz.scenario.run_text import format_run
from optiviz.scenario.scenario import Scenario
from optiviz.slots import Slots
from optiviz.sources.simulation_replay import SimulationReplay

_OF_ANY_SCENARIO = frozenset({Capability.REPLAY, Capability.INSPECTION, Capability.EDITING})
_ON_A_SURFACE = _OF_ANY_SCENARIO | {Capability.SURFACE}
_ON_A_NETWORK = _OF_ANY_SCENARIO | {Capability.LAYERS, Capability.PREDICTIONS}
_ALWAYS_RECORDED = {"loss", "weight_norm", "rate", "evaluations"}


def _presentation(scenario: Scenario) -> Presentation:
    panels = ["loss", "predictions", "norms"] if scenario.is_network else ["paths", "loss", "norms"]
    if any(phase.schedule for run in scenario.runs for phase in run.phases):
        panels.append("rate")
    chosen = dict.fromkeys(scenario.table.panels)
    return Presentation(tuple(chosen or panels), scenario.log_loss, scenario.table.speed)


def _conditions(scenario: Scenario) -> list[str]:
    phases = [phase for run in scenario.runs for phase in run.phases]
    conditions = []
    if any(phase.noise for phase in phases):
        conditions.append("noise on")
    if any(phase.clip for phase in phases):
        conditions.append("clipping on")
    return conditions


class Simulation(Source):
    def __init__(self, experiment: Experiment) -> None:
        self.experiment = experiment
        self._remembered = Slots()
        self._has_open_questions = False
        self._describe()

    @classmethod
    def for_watching(cls, scenario: Scenario) -> "Simulation":
        return cls(Experiment(scenario, interactive=True))

    def load(self, scenario: Scenario) -> None:
        """Switches scenarios. It keeps its worker, and every history that is still true."""
        self.experiment.load(scenario)
        self._describe()

    def _describe(self) -> None:
        scenario = self.scenario
        self.title = scenario.title
        self.unit = scenario.unit
        self.capabilities = _ON_A_NETWORK if scenario.is_network else _ON_A_SURFACE
        self.presentation = _presentation(scenario)
        self.notes = [Note(note.at, note.text) for note in scenario.notes]
        self.conditions = _conditions(scenario)
        self.runs = [
            RunRecord(
                name=scenario.names[index],
                seeds=self.experiment.seed_traces[index],
                settings=settings_of(run),
                optimizer=run.label,
                short_name=scenario.table.run[index].name or run.label,
                changes=[phase.at for phase in run.phases[1:]],
            )
            for index, run in enumerate(scenario.runs)
        ]

    @property
    def scenario(self) -> Scenario:
        return self.experiment.scenario

    def is_quick(self, index: int) -> bool:
        """Whether a run's steps are so short that thousands fit between two frames."""
        return self.experiment.plans[index].is_light

    @property
    def depends_on_seed(self) -> bool:
        return any(plan.is_random for plan in self.experiment.plans)

    @property
    def figures(self) -> set[str]:
        return super().figures | _ALWAYS_RECORDED

    @property
    def layer_count(self) -> int:
        """Known from the scenario before any run has begun, so that panels keep their places."""
        if not self.scenario.is_network:
            return 0
        return super().layer_count or len(self.scenario.table.network.hidden) + 1

    @property
    def last(self) -> int:
        return self.experiment.last

    @property
    def newest(self) -> int:
        return self.experiment.newest

    @property
    def version(self) -> int:
        return self.experiment.version

    @property
    def activity(self) -> Activity | None:
        experiment = self.experiment
        if experiment.done:
            return None
        if not any(trace.has_begun for trace in experiment.traces):
            return Activity("loading torch" if any(plan.on_torch for plan in experiment.plans) else "loading")
        first_seeds_are_in = all(trace.outcome for trace in experiment.traces)
        return Activity("seeds" if first_seeds_are_in else "computing", experiment.progress)

    @property
    def is_busy(self) -> bool:
        return self.experiment.is_busy or self._has_open_questions

    def work(self, seconds: float) -> None:
        self._has_open_questions = False  # until one is asked again
        if self.experiment.is_busy:
            self.experiment.work(seconds)

    def close(self) -> None:
        self.experiment.close()

    def verdict(self, index: int) -> Verdict | None:
        plan = self.experiment.plans[index]
        trace = self.experiment.traces[index]
        if trace.outcome is None:
            return None
        verdict = self._remembered.get(("verdict", index), trace.identity, lambda: judge(plan, trace))
        return with_findings(verdict, self.findings(index)) if plan.data else verdict

    def findings(self, index: int) -> list[Finding]:
        plan = self.experiment.plans[index]
        trace = self.experiment.traces[index]
        if plan.data is None or trace.outcome is None:
            return []
        updates = self.replay.update_log(index)
        diagnosis = self._remembered.get(
            ("diagnosis", index), trace.identity, lambda: SimulatedDiagnosis(plan, trace, updates)
        )
        findings = diagnosis.ask(self.experiment)
        self._has_open_questions |= findings is None
        return findings or []

    def advice(self, index: int) -> Answer[dict[str, object]] | None:
        plan = self.experiment.plans[index]
        trace = self.experiment.traces[index]
        verdict = self.verdict(index)
        if verdict is None:
            return None
        rates = self._remembered.get(("rates", index), trace.identity, lambda: rates_to_try(plan, trace, verdict))
        if not rates:
            return None
        answer = self.experiment.ask(("advice", index), working_rate, plan, rates, self.scenario.table.seeds)
        if answer is None or not answer.is_final:
            self._has_open_questions = True
        return answer

    def facts(self, index: int) -> tuple[str, ...]:
        """The rates on a quadratic, or what was done with the data."""
        plan = self.experiment.plans[index]
        trace = self.experiment.traces[index]
        if trace.outcome is None:
            return trace.about.remarks
        rates = self._remembered.get(("facts", index), trace.identity, lambda: quadratic_rates(plan, trace))
        return (str(rates),) if rates else trace.about.remarks

    def description(self, index: int) -> list[str]:
        paragraphs = [format_run(self.scenario.raw["run"][index])]
        if rule := self.scenario.runs[index].rule:
            paragraphs.append(f"{rule.summary} ({rule.citation})" if rule.citation else rule.summary)
        return paragraphs

    def by_update(self, index: int) -> Answer[History] | None:
        answer = self.replay.updates(index)
        if answer is None or answer.value is None:
            return answer
        updates = answer.value
        in_epochs = self._remembered.get(("in epochs", index), updates.identity, lambda: InEpochs(updates))
        return Answer(answer.question, in_epochs, answer.is_final, answer.failure)

    def rate_may_change_within_a_step(self, index: int) -> bool:
        plan = self.experiment.plans[index]
        return plan.has_user_code or any(phase.counts_updates for phase in plan.run.phases)

    @property
    def terrain(self) -> Terrain:
        return self._remembered.get("terrain", self.scenario, self._survey_terrain)

    def _survey_terrain(self) -> Terrain:
        scenario = self.scenario
        surface = scenario.surface
        minima = marked_minima(surface, scenario.view)
        return Terrain(
            formula=scenario.formula,
            names=surface.names,
            loss=surface.loss,
            start=scenario.start,
            view=scenario.view,
            minima=minima,
            is_lowest=is_lowest(surface, minima, scenario.start),
        )

    @cached_property
    def replay(self) -> SimulationReplay:
        return SimulationReplay(self.experiment)
