"""Chooses an export by the file's ending."""

from collections.abc import Callable
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path

from optiviz.engine.runner_cache import RunnerCache
from optiviz.errors import InputError, unknown
from optiviz.export.destinations import PICTURES, check_destination
from optiviz.export.history import history_csv
from optiviz.files import write_atomically
from optiviz.jobs.experiment import Experiment
from optiviz.jobs.job import PooledJob, Steps
from optiviz.scenario.saving.save import save
from optiviz.scenario.scenario import Scenario
from optiviz.sources.simulation import Simulation

FORMATS = (*PICTURES, ".csv", ".toml", ".py")


def format_of(path: Path, step: int | None = None) -> str:
    suffix = path.suffix.lower()
    if suffix not in FORMATS:
        raise InputError(f"{path}: {unknown('file ending', suffix, FORMATS)}")
    if step is not None and suffix not in PICTURES:
        raise InputError("--step applies only to pictures and animations")
    return suffix


def export(
    experiment: Experiment,
    path: Path,
    step: int | None = None,
    report: Callable[[float], None] | None = None,
    *,
    overwrite: bool = False,
) -> str:
    """Returns advice that goes with the file, or ""."""
    scenario = experiment.scenario
    suffix = format_of(path, step)
    check_destination(scenario, path, suffix, overwrite)
    if suffix == ".toml":
        return save(scenario, path)
    if suffix == ".py":
        from optiviz.export.script.write import write_script

        return write_script(scenario, path)
    experiment.finish(report)
    if suffix == ".csv":
        write_atomically(path, history_csv(experiment))
        return ""
    if step is not None and not 0 <= step <= experiment.last:
        raise InputError(f"there is no {scenario.unit} {step}: the runs have {scenario.unit}s 0 to {experiment.last}")
    from optiviz.export.pictures import animation, picture

    until = experiment.last if step is None else step
    source = Simulation(experiment)
    if suffix == ".gif":
        write_atomically(path, animation(source, until))
    else:
        write_atomically(path, picture(source, until, kind=suffix.removeprefix(".")))
    return ""


def _export_in_worker(_: RunnerCache, scenario: Scenario, path: Path, step: int | None, overwrite: bool) -> str:
    return export(Experiment(scenario, isolate=False), path, step, overwrite=overwrite)


class BackgroundExport(PooledJob):
    def __init__(self, scenario: Scenario, path: Path, step: int | None, overwrite: bool) -> None:
        super().__init__(scenario, silent=True)
        self.arguments = (scenario, path, step, overwrite)
        self.advice = ""

    @property
    def progress(self) -> float:
        return float(self.done)

    def steps(self) -> Steps:
        future = self.workers[0].submit(_export_in_worker, *self.arguments)
        while not future.done():
            yield [future]
        if isinstance(future.exception(), BrokenProcessPool):
            raise InputError(f"the export failed: {self.workers[0].cause_of_death()[0]}")
        self.advice = future.result()
