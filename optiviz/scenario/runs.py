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
_USUAL_EPOCHS = 100
_USUAL_STEPS = 1000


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

    @property
    def counts_updates(self) -> bool:
        """Whether its schedule moves on within a network's epoch."""
        return self.schedule is not None and self.schedule.get("unit") == "update"

    @property
    def lacks_length(self) -> bool:
        """A default length in updates is known only once the data is loaded."""
        return self.schedule is not None and "length" in self.schedule and self.schedule["length"] is None

    def lasting(self, budget: int) -> "Phase":
        """With a schedule that lasts for the rest of this budget."""
        assert self.schedule is not None
        return replace(self, schedule=_with_length(self.schedule, budget))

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
        return _rule_of(self.optimizer, self.rule_json)

    @property
    def label(self) -> str:
        if isinstance(self.optimizer, Code):
            return self.optimizer.name
        _, _, without_module = str(self.optimizer).rpartition(".")
        return without_module

    def phase_after(self, done: int) -> Phase:
        """The settings of the step that follows `done` finished ones."""
        return next(phase for phase in reversed(self.phases) if phase.at <= done)


@lru_cache(maxsize=64)
def rule_from_json(text: str) -> Rule:
    return Rule(**RuleTable.model_validate_json(text).model_dump())


def _rule_of(optimizer: str | Code | Attached, rule_json: str) -> Rule | None:
    if rule_json:
        return rule_from_json(rule_json)
    return catalogue.built_in(optimizer) if optimizer in catalogue.NAMES else None


def _with_length(schedule: dict[str, Any], budget: int) -> dict[str, Any]:
    return schedule | {"length": max(1, budget - schedule["warmup"])}


def _full_schedule(table: ScheduleTable, scenario: ScenarioTable) -> dict[str, Any] | None:
    if table.kind == "constant" and not table.warmup:
        return None
    full = KINDS[table.kind] | table.model_dump(exclude_none=True, exclude={"unit"})
    if scenario.data and table.unit == "update":
        return full | {"unit": table.unit}
    if "length" in full and not full["length"]:
        return _with_length(full, budget_of(scenario))
    return full


def _own_settings(stage: Options, rule: Rule | None) -> dict[str, Any]:
    return catalogue.with_pairs_split(stage.model_extra or {}, rule.settings if rule else ())


def _overlaid(settings: Mapping[str, Any], later: Mapping[str, Any]) -> dict[str, Any]:
    """A later `betas` replaces an earlier `beta1`."""
    replaced: set[str] = set()
    for pair, members in catalogue.PAIRS.items():
        if isinstance(later.get(pair), list | tuple):
            replaced.update(members[: len(later[pair])])
    kept = {name: value for name, value in settings.items() if name not in replaced}
    return kept | dict(later)


def _given(stage: Options, names: Sequence[str]) -> dict[str, Any]:
    return {name: getattr(stage, name) for name in names if name in stage.model_fields_set}


def _written(stage: Options, rule: Rule | None) -> dict[str, Any]:
    flat = _own_settings(stage, rule) | _given(stage, (*OPTIONS, "patience"))
    if stage.schedule:
        flat["schedule"] = stage.schedule.kind
        details = stage.schedule.model_dump(exclude_unset=True, exclude={"kind"})
        flat |= {f"schedule.{name}": value for name, value in details.items()}
    return flat


def unit_of(scenario: ScenarioTable) -> str:
    return "epoch" if scenario.data else "step"


def budget_of(scenario: ScenarioTable) -> int:
    """In epochs for a network, and in steps on a surface."""
    if scenario.data:
        return scenario.epochs or _USUAL_EPOCHS
    return scenario.steps or _USUAL_STEPS


def _default_phase(scenario: ScenarioTable, rule: Rule | None) -> Phase:
    return Phase(
        at=0,
        settings=dict(rule.settings) if rule else {},
        schedule=None,
        batch_size=scenario.batch_size,
        dropout=scenario.network.dropout,
        l2=0.0,
        clip=0.0,
        noise=0.0,
        sets_dropout="dropout" in scenario.network.model_fields_set,
    )


def _float_or_flag(value: Any) -> float | bool:
    return value if isinstance(value, bool) else float(typed_number(value))


def _next_phase(before: Phase, at: int, stage: Options, rule: Rule | None, scenario: ScenarioTable) -> Phase:
    settings = _overlaid(before.settings, _own_settings(stage, rule))
    if rule:
        settings = {name: _float_or_flag(value) for name, value in settings.items()}
    return replace(
        before,
        at=at,
        settings=settings,
        schedule=_full_schedule(stage.schedule, scenario) if stage.schedule else before.schedule,
        sets_dropout=before.sets_dropout or stage.dropout is not None,
        **_given(stage, OPTIONS),
    )


def resolve_run(table: RunTable, scenario: ScenarioTable) -> Run:
    own_rule = scenario.rule.get(table.optimizer)
    rule_json = own_rule.model_dump_json() if own_rule else ""
    rule = _rule_of(table.optimizer, rule_json)
    phase = _next_phase(_default_phase(scenario, rule), 0, table, rule, scenario)
    phases = {phase.at: phase}
    written = _written(table, rule)
    for change in sorted(table.change, key=lambda change: change.at):
        phase = _next_phase(phase, change.at, change, rule, scenario)
        phases[phase.at] = phase
        written |= {f"@{change.at} {name}": value for name, value in _written(change, rule).items()}
    return Run(table.optimizer, rule_json, tuple(phases.values()), table.patience, written)


def settings_text(settings: Mapping[str, Any]) -> str:
    return " ".join(f"{name}={exact(value)}" for name, value in settings.items())


def _telling_name(run: Run, runs: Sequence[Run]) -> str:
    """The optimizer, with any settings that tell the run from others of the same one."""
    rivals = [other for other in runs if other.label == run.label]
    telling = {}
    for name, value in run.written.items():
        if any(rival.written.get(name) != value for rival in rivals):
            telling[name] = value
    return f"{run.label} {settings_text(telling)}".strip()


def run_names(tables: Sequence[RunTable], runs: Sequence[Run]) -> list[str]:
    """The given names, or else telling ones, which are numbered where they are still the same."""
    names = []
    seen = Counter(table.name for table in tables if table.name)
    for table, run in zip(tables, runs):
        if table.name:
            names.append(table.name)
            continue
        unnumbered = _telling_name(run, runs)
        name = unnumbered
        while seen[name]:
            seen[unnumbered] += 1
            name = f"{unnumbered} #{seen[unnumbered]}"
        seen[name] += 1
        names.append(name)
    return names
