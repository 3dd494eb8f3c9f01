"""Settings that are valid, but could have no effect on their run."""

from collections.abc import Iterator

from optiviz.formula.tree import names_in
from optiviz.scenario.checks.faults import Fault, Place
from optiviz.scenario.runs import Run, budget_of, resolve_run
from optiviz.scenario.tables import ScenarioTable, ScheduleTable
from optiviz.text import counted

_READ_ONLY_AT_THE_START = {"torch.optim.Rprop": {"lr"}, "torch.optim.Adagrad": {"initial_accumulator_value"}}


def _unread_once_started(run: Run) -> set[str]:
    """An optimizer from elsewhere is watched as it runs instead."""
    if run.rule:
        return set(run.rule.settings) - names_in(*(line.tree for line in run.rule.lines))
    return _READ_ONLY_AT_THE_START.get(str(run.optimizer), set())


def _length_faults(place: Place, schedule: ScheduleTable, budget: int, unit: str) -> Iterator[Fault]:
    counts = "counts epochs, not updates" if unit == "epoch" else "counts steps"
    too_long = f"{counts}, and the run has only {counted(budget, unit)}; make it smaller, or the run longer"
    if schedule.warmup > budget:
        yield (*place, "warmup"), too_long
    if unit == "epoch" and schedule.kind == "step" and (schedule.every or 0) > budget:
        yield (*place, "every"), too_long


def idle_setting_faults(scenario: ScenarioTable) -> Iterator[Fault]:
    budget = budget_of(scenario)
    for index, table in enumerate(scenario.run):
        if not (table.schedule or table.change):
            continue
        run = resolve_run(table, scenario, budget)
        unread = _unread_once_started(run)
        stages = [(("run", index), table), *((("run", index, "change", i), c) for i, c in enumerate(table.change))]
        for place, stage in stages:
            at = getattr(stage, "at", 0)
            if stage.schedule:
                unit = "epoch" if scenario.data else "step"
                yield from _length_faults((*place, "schedule"), stage.schedule, budget, unit)
            if stage.schedule and run.phase_after(at).schedule and "lr" in unread:
                yield (*place, "schedule"), f"has no effect, as {run.label} does not read lr once it has started"
            for name in sorted(unread & (stage.model_extra or {}).keys()) if at else ():
                yield (*place, name), f"{run.label} does not read it once it has started; set it from the start"
