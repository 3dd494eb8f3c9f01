"""Schedules that count more updates than their run has. Only the loaded data shows how many that is."""

from optiviz.engine.network.epochs import EpochStepper
from optiviz.errors import InputError
from optiviz.text import counted


def refuse_idle_schedules(network: EpochStepper) -> None:
    run = network.plan.run
    for phase in run.phases:
        if not (phase.schedule and phase.counts_updates):
            continue
        updates = max(network.planned_updates(phase), network.planned_updates(run.phases[-1]))
        keys = ["warmup", "every"] if phase.schedule["kind"] == "step" else ["warmup"]
        for key in keys:
            name = f"@{phase.at} schedule.{key}" if phase.at else f"schedule.{key}"
            if name in run.written and phase.schedule[key] > updates:
                raise InputError(
                    f"{run.label}, {name}: counts {phase.schedule[key]} updates, and the run has only "
                    f"{counted(updates, 'update')}; make it smaller, or the run longer"
                )
