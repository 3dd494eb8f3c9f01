"""A run with every default filled in: what the engine is given."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

from optiviz.arrays import Value
from optiviz.optimizers import catalogue
from optiviz.optimizers.rule import Rule
from optiviz.optimizers.schedules import KINDS, scheduled_rate
from optiviz.scenario.code import Attached, Code
from optiviz.scenario.tables import Options, RuleTable, RunTable, ScenarioTable, ScheduleTable, typed_number
from optiviz.text import exact

OPTIONS = ("batch_size", "dropout", "l2", "clip", "noise")
NETWORK_ONLY = ("batch_size", "dropout", "patience")


@dataclass(frozen=True)
class Phase:
    """The settings from step `at` on. A branch adds a phase. In a sweep a value may be an array."""

    at: int
    settings: dict[str, Value]
    schedule: dict[str, Any] | None
    batch_size: int
    dropout: Value
    l2: Value
    clip: Value
    noise: Value
    sets_dropout: bool = False  # if not, a user's model keeps its own rates

    @property
    def without_penalty(self) -> "Phase":
        return replace(self, l2=0.0)

    def rate_from(self, lr: Value, done: int) -> Value:
        return scheduled_rate(lr, done, self.schedule) if self.schedule else lr


@dataclass(frozen=True)
class Run:
    optimizer: str | Code | Attached
    rule_json: str  # the equations of a rule that the scenario defines
    phases: tuple[Phase, ...]
    patience: int | None
    written: dict[str, Any] = field(repr=False, default_factory=dict)  # what the scenario says, flat, for labels

    @property
    def rule(self) -> Rule | None:
        if self.rule_json:
            return rule_from_json(self.rule_json)
        return catalogue.built_in(self.optimizer) if self.optimizer in catalogue.NAMES else None

    @property
    def label(self) -> str:
        return self.optimizer.name if isinstance(self.optimizer, Code) else str(self.optimizer).rpartition(".")[2]

    def phase_after(self, done: int) -> Phase:
        """The settings of the step that follows `done` finished ones."""
        return next(phase for phase in reversed(self.phases) if phase.at <= done)


@lru_cache(maxsize=64)
def rule_from_json(text: str) -> Rule:
    return Rule(**RuleTable.model_validate_json(text).model_dump())


def _full_schedule(table: ScheduleTable | None, budget: int) -> dict[str, Any] | None:
    if table is None or (table.kind == "constant" and not table.warmup):
        return None
    full = KINDS[table.kind] | table.model_dump(exclude_none=True)
    return full | {"length": full["length"] or max(1, budget - table.warmup)} if "length" in full else full


def _own_settings(stage: Options, rule: Rule | None) -> dict[str, Any]:
    return catalogue.with_pairs_split(stage.model_extra or {}, rule.settings if rule else ())


def _overlaid(settings: Mapping[str, Any], later: Mapping[str, Any]) -> dict[str, Any]:
    """A later `betas` replaces an earlier `beta1`."""
    replaced = {
        member
        for pair, members in catalogue.PAIRS.items()
        if isinstance(later.get(pair), list | tuple)
        for member in members[: len(later[pair])]
    }
    return {name: value for name, value in settings.items() if name not in replaced} | dict(later)


def _written(options: Options, rule: Rule | None) -> dict[str, Any]:
    flat = _own_settings(options, rule)
    flat |= {name: getattr(options, name) for name in (*OPTIONS, "patience") if name in options.model_fields_set}
    if options.schedule:
        details = options.schedule.model_dump(exclude_unset=True, exclude={"kind"})
        flat |= {"schedule": options.schedule.kind} | {f"schedule.{name}": value for name, value in details.items()}
    return flat


def budget_of(scenario: ScenarioTable) -> int:
    """In epochs for a network, and in steps on a surface."""
    return (scenario.epochs or 100) if scenario.data else (scenario.steps or 1000)


def resolve_run(table: RunTable, scenario: ScenarioTable, budget: int) -> Run:
    own_rule = scenario.rule.get(table.optimizer)
    rule_json = own_rule.model_dump_json() if own_rule else ""
    rule = Run(table.optimizer, rule_json, (), None).rule
    settings: dict[str, Any] = dict(rule.settings) if rule else {}
    options: dict[str, Any] = {"batch_size": scenario.batch_size, "dropout": scenario.network.dropout}
    options |= {"l2": 0.0, "clip": 0.0, "noise": 0.0, "schedule": None}
    sets_dropout = "dropout" in scenario.network.model_fields_set
    phases: dict[int, Phase] = {}
    written = _written(table, rule)
    stages: list[tuple[int, Options]] = [(0, table), *((c.at, c) for c in sorted(table.change, key=lambda c: c.at))]
    for at, stage in stages:
        settings = _overlaid(settings, _own_settings(stage, rule))
        if rule:
            settings = {name: v if isinstance(v, bool) else float(typed_number(v)) for name, v in settings.items()}
        options |= {name: getattr(stage, name) for name in OPTIONS if name in stage.model_fields_set}
        if stage.schedule:
            options["schedule"] = _full_schedule(stage.schedule, budget)
        sets_dropout = sets_dropout or stage.dropout is not None
        phases[at] = Phase(at, settings, **options, sets_dropout=sets_dropout)
        if stage is not table:
            written |= {f"@{at} {name}": value for name, value in _written(stage, rule).items()}
    return Run(table.optimizer, rule_json, tuple(phases.values()), table.patience, written)


def settings_text(settings: Mapping[str, Any]) -> str:
    return " ".join(f"{name}={exact(value)}" for name, value in settings.items())


def run_names(tables: Sequence[RunTable], runs: Sequence[Run]) -> list[str]:
    """The given name, or else the optimizer with any settings that tell it from runs of the same one."""
    names = []
    for table, run in zip(tables, runs):
        rivals = [other for other in runs if other.label == run.label]
        telling = {
            name: value for name, value in run.written.items() if any(o.written.get(name) != value for o in rivals)
        }
        names.append(table.name or f"{run.label} {settings_text(telling)}".strip())
    seen: Counter[str] = Counter(table.name for table in tables if table.name)
    for index, (table, name) in enumerate(zip(tables, list(names))):
        while not table.name and seen[names[index]]:
            seen[name] += 1
            names[index] = f"{name} #{seen[name]}"
        seen[names[index]] += not table.name
    return names
