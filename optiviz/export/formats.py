"""Chooses an export by the file's ending."""

from collections.abc import Callable, Sequence
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path

from optiviz.analysis.updates import update_logs
from optiviz.engine.runner_cache import RunnerCache
from optiviz.errors import InputError, unknown
from optiviz.export.destinations import PICTURES, Subject, check_destination
from optiviz.export.history import history_csv
from optiviz.export.logged_csv import logged_csv
from optiviz.files import write_atomically
from optiviz.jobs.experiment import Experiment
from optiviz.jobs.job import PooledJob, Steps
from optiviz.record.source import Source
from optiviz.scenario.saving.save import save
from optiviz.scenario.scenario import Scenario
from optiviz.sources.opening import open_logged
from optiviz.sources.simulation import Simulation

FORMATS_OF_ANY_SOURCE = (*PICTURES, ".csv")
FORMATS = (*FORMATS_OF_ANY_SOURCE, ".toml", ".py")


def format_of(path: Path, step: int | None = None, is_logged: bool = False) -> str:
    suffix = path.suffix.lower()
    if is_logged and suffix not in FORMATS_OF_ANY_SOURCE:
        raise InputError(f"{path}: a recording or a log can be exported as {', '.join(FORMATS_OF_ANY_SOURCE)}")
    if suffix not in FORMATS:
        raise InputError(f"{path}: {unknown('file ending', suffix, FORMATS)}")
    if step is not None and suffix not in PICTURES:
        raise InputError("--step applies only to pictures and animations")
    return suffix


def _write_picture(source: Source, path: Path, step: int | None) -> None:
    if step is not None and not 0 <= step <= source.last:
        raise InputError(f"there is no {source.unit} {step}: the runs have {source.unit}s 0 to {source.last}")
    from optiviz.export.pictures import animation, picture

    until = source.last if step is None else step
    kind = path.suffix.lower().removeprefix(".")
    write_atomically(path, animation(source, until) if kind == "gif" else picture(source, until, kind))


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
    else:
        _write_picture(Simulation(experiment), path, step)
    return ""


def export_updates(experiment: Experiment, path: Path) -> str:
    """A finished network's figures at every update, in the form of a recording's. Returns any advice."""
    with experiment:
        text, advice = logged_csv(dict(zip(experiment.scenario.names, update_logs(experiment))))
    write_atomically(path, text)
    return advice


def export_logged(
    logs: Sequence[Path], path: Path, step: int | None, overwrite: bool, option: str = "overwrite=True"
) -> str:
    """Of recordings and logs. Returns what a reader of the file should know, or ""."""
    suffix = format_of(path, step, is_logged=True)
    check_destination(logs, path, suffix, overwrite, option)
    source = open_logged(logs)
    remarks = [remark for feed in source.feeds for remark in feed.remarks]
    if not any(run.history.has_begun for run in source.runs):
        raise InputError("; ".join([f"{logs[0]} holds no steps, so there is nothing to export", *remarks]))
    if suffix == ".csv":
        text, advice = logged_csv({run.name: run.history for run in source.runs})
        write_atomically(path, text)
        remarks.append(advice)
    else:
        _write_picture(source, path, step)
    return "\n".join(filter(None, remarks))


def _export_in_worker(_: RunnerCache, subject: Subject, path: Path, step: int | None, overwrite: bool) -> str:
    if isinstance(subject, Scenario):
        return export(Experiment(subject, isolate=False), path, step, overwrite=overwrite)
    return export_logged(subject, path, step, overwrite)


class BackgroundExport(PooledJob):
    def __init__(self, subject: Subject, path: Path, step: int | None, overwrite: bool) -> None:
        super().__init__(subject if isinstance(subject, Scenario) else None, silent=True)
        self.arguments = (subject, path, step, overwrite)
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
