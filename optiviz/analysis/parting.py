"""Finds the first step at which two optimizers part."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from optiviz.analysis.explain import shown_layers
from optiviz.arrays import Array
from optiviz.engine.plan import Plan
from optiviz.engine.runner_cache import RunnerCache
from optiviz.errors import InputError
from optiviz.jobs.experiment import Experiment
from optiviz.jobs.job import SECONDS_BETWEEN_REPORTS
from optiviz.record.outcome import FAILED
from optiviz.scenario.raw import Raw
from optiviz.scenario.run_text import parse_run
from optiviz.scenario.scenario import Scenario
from optiviz.text import counted, number, printable

_NEAR_ZERO = 1e-3  # of the largest coordinate; one that passes through zero is measured against this, not itself
_DIGITS = 12


class Parting(NamedTuple):
    step: int
    coordinate: str
    ours: float
    reference: float


def first_parting(
    runners: RunnerCache, plans: tuple[Plan, Plan], last: int, tolerance: float
) -> Iterator[Parting | None]:
    our_plan, reference_plan = plans
    our_runner = runners.runner(our_plan, rewindable=False)
    reference_runner = runners.runner(reference_plan, rewindable=False)
    for step in range(1, last + 1):
        stepper = our_runner.at(step)
        ours = stepper.weights().astype(float)
        reference = reference_runner.at(step).weights().astype(float)
        index = _first_apart(ours, reference, tolerance)
        if index is not None:
            coordinate = _weight_name(our_plan, stepper.layers, index)
            yield Parting(step, coordinate, float(ours[index]), float(reference[index]))
            return
        yield None


def _first_apart(ours: Array, reference: Array, tolerance: float) -> int | None:
    floor = _NEAR_ZERO * tolerance * np.abs(np.nan_to_num(reference)).max()
    is_apart = ~np.isclose(ours, reference, rtol=tolerance, atol=floor, equal_nan=True)
    return int(is_apart.argmax()) if is_apart.any() else None


def _weight_name(plan: Plan, layers: dict[str, slice], index: int) -> str:
    name, part = next((name, part) for name, part in shown_layers(plan, layers).items() if index < part.stop)
    return f"{name}, weight {index - part.start + 1}" if plan.data else name


def paired_runs(ours: str, reference: str) -> list[Raw]:
    """An optimizer given with no settings takes the reference's."""
    our_run = parse_run(ours)
    reference_run = parse_run(reference)
    if our_run.keys() == {"optimizer"}:
        our_run = reference_run | our_run
    return [our_run | {"name": "yours"}, reference_run | {"name": "reference"}]


def compare(scenario: Scenario, tolerance: float) -> tuple[bool, str]:
    """Whether the scenario's two runs agree, and the finding in words."""
    if not 0 <= tolerance < 1:
        raise InputError("--tolerance must be at least 0 and below 1")
    with Experiment(scenario.edited(lambda raw: raw.update(seeds=1))) as experiment:
        while not experiment.done:
            experiment.work(SECONDS_BETWEEN_REPORTS)
        last = min(trace.last for trace in experiment.traces)
        parting = experiment.wait_for(first_parting, tuple(experiment.plans), last, tolerance) if last else None
    if parting:
        values = f"yours {number(parting.ours, _DIGITS)}, reference {number(parting.reference, _DIGITS)}"
        return False, f"they part at {scenario.unit} {parting.step}, in {parting.coordinate}: {values}"
    for name, trace in zip(scenario.names, experiment.traces):
        outcome = trace.outcome
        if outcome and outcome.code == FAILED:
            failure = f"{name} failed at {scenario.unit} {trace.length}: {outcome.message}"
            return False, printable(f"{failure}\n{outcome.traceback}")
    return True, f"they agree over {counted(last, scenario.unit)}, to a relative {number(tolerance)}"
