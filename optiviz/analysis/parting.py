"""Finds the first step at which two optimizers part."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from optiviz.analysis.explain import shown_layers
from optiviz.engine.plan import Plan
from optiviz.engine.runner_cache import RunnerCache
from optiviz.errors import InputError
from optiviz.jobs.experiment import Experiment
from optiviz.record.outcome import FAILED
from optiviz.scenario.raw import Raw
from optiviz.scenario.run_text import parse_run
from optiviz.scenario.scenario import Scenario
from optiviz.text import counted, number, printable


class Parting(NamedTuple):
    step: int
    coordinate: str
    ours: float
    reference: float


def first_parting(
    runners: RunnerCache, plans: tuple[Plan, Plan], last: int, tolerance: float
) -> Iterator[Parting | None]:
    for step in range(1, last + 1):
        steppers = [runners.runner(plan, rewindable=False).at(step) for plan in plans]
        ours, reference = (stepper.weights().astype(float) for stepper in steppers)
        # A coordinate that passes through zero is measured against the others, not against itself.
        floor = 1e-3 * tolerance * np.abs(np.nan_to_num(reference)).max()
        if (apart := ~np.isclose(ours, reference, tolerance, floor, equal_nan=True)).any():
            index = int(apart.argmax())
            layers = shown_layers(plans[0], steppers[0].layers)
            name, part = next((name, part) for name, part in layers.items() if index < part.stop)
            place = f"{name}, weight {index - part.start + 1}" if plans[0].data else name
            yield Parting(step, place, float(ours[index]), float(reference[index]))
            return
        yield None


def paired_runs(ours: str, reference: str) -> list[Raw]:
    """An optimizer given with no settings takes the reference's."""
    mine, theirs = parse_run(ours), parse_run(reference)
    return [(theirs | mine if len(mine) == 1 else mine) | {"name": "yours"}, theirs | {"name": "reference"}]


def compare(scenario: Scenario, tolerance: float) -> tuple[bool, str]:
    """Whether the scenario's two runs agree, and the finding in words."""
    if not 0 <= tolerance < 1:
        raise InputError("--tolerance must be at least 0 and below 1")
    with Experiment(scenario.edited(lambda raw: raw.update(seeds=1))) as experiment:
        while not experiment.done:
            experiment.work(0.1)
        last = min(trace.last for trace in experiment.traces)
        parting = experiment.wait_for(first_parting, tuple(experiment.plans), last, tolerance) if last else None
    if parting:
        values = f"yours {number(parting.ours, 12)}, reference {number(parting.reference, 12)}"
        return False, f"they part at {scenario.unit} {parting.step}, in {parting.coordinate}: {values}"
    for name, trace in zip(scenario.names, experiment.traces):
        if (outcome := trace.outcome) and outcome.code == FAILED:
            return False, printable(
                f"{name} failed at {scenario.unit} {trace.length}: {outcome.message}\n{outcome.traceback}"
            )
    return True, f"they agree over {counted(last, scenario.unit)}, to a relative {number(tolerance)}"
