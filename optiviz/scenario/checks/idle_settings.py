"""Settings that are valid, but could have no effect on their run."""

from collections.abc import Iterator

from optiviz.formula.tree import names_in
from optiviz.scenario.checks.faults import Fault
from optiviz.scenario.runs import Run, budget_of, resolve_run, unit_of
from optiviz.scenario.saving.toml_pieces import Place
from optiviz.scenario.tables import Options, ScenarioTable, ScheduleTable
from optiviz.text import counted

_READ_ONLY_AT_THE_START = {"torch.optim.Rprop": {"lr"}, "torch.optim.Adagrad": {"initial_accumulator_value"}}


def _unread_once_started(run: Run) -> set[str]:
    """An optimizer from elsewhere is watched as it runs instead."""
    if run.rule:
        return set(run.rule.settings) - names_in(*(line.tree for line in run.rule.lines))
    return _READ_ONLY_AT_THE_START.get(str(run.optimizer), set())


def _length_faults(place: Place, schedule: ScheduleTable, budget: int, unit: str) -> Iterator[Fault]:
    if unit == "epoch" and schedule.unit == "update":
        return  # the engine checks it, once the data shows how many updates there are
    counts = "counts epochs, not updates" if unit == "epoch" else "counts steps"
    too_long = f"{counts}, and the run has only {counted(budget, unit)}; make it smaller, or the run longer"
    if unit == "epoch":
        too_long += ", or count updates with schedule.unit=update"
    if schedule.warmup > budget:
        yield Fault((*place, "warmup"), too_long)
    if unit == "epoch" and schedule.kind == "step" and (schedule.every or 0) > budget:
        yield Fault((*place, "every"), too_long)


def _schedule_faults(place: Place, stage: Options, at: int, run: Run, scenario: ScenarioTable) -> Iterator[Fault]:
    if not stage.schedule:
        return
    place = (*place, "schedule")
    yield from _length_faults(place, stage.schedule, budget_of(scenario), unit_of(scenario))
    if run.phase_after(at).schedule and "lr" in _unread_once_started(run):
        yield Fault(place, f"has no effect, as {run.label} does not read lr once it has started")


def _late_setting_faults(place: Place, stage: Options, run: Run) -> Iterator[Fault]:
    settings = stage.model_extra or {}
    for name in sorted(settings.keys() & _unread_once_started(run)):
        yield Fault((*place, name), f"{run.label} does not read it once it has started; set it from the start")


def idle_setting_faults(scenario: ScenarioTable) -> Iterator[Fault]:
    for index, table in enumerate(scenario.run):
        if not (table.schedule or table.change):
            continue
        run = resolve_run(table, scenario)
        yield from _schedule_faults(("run", index), table, 0, run, scenario)
        for position, change in enumerate(table.change):
            place = ("run", index, "change", position)
            yield from _schedule_faults(place, change, change.at, run, scenario)
            if change.at:
                yield from _late_setting_faults(place, change, run)
