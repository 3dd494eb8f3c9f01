"""The Python API: build a scenario, run it for its histories, or open the TUI on it."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, cast

from numpy.typing import ArrayLike

from optiviz.analysis.explain import explain_step
from optiviz.api import arguments
from optiviz.api.arguments import takes_known_arguments
from optiviz.api.results import Results, RunResult
from optiviz.arrays import Array
from optiviz.errors import InputError
from optiviz.export.formats import export, export_logged
from optiviz.jobs.experiment import Experiment
from optiviz.scenario.checks.data import check_data_file
from optiviz.scenario.loading import load
from optiviz.scenario.overrides import Overrides
from optiviz.scenario.scenario import Scenario
from optiviz.search.axis import Axis
from optiviz.search.sweep import Grid, Sweep
from optiviz.search.tuning import Tuning
from optiviz.sources.opening import are_logged

__all__ = ["Results", "RunResult", "Scenario", "build", "explain", "optimizer", "play", "run", "save", "sweep", "tune"]

ScenarioLike = Scenario | str | Path | dict[str, Any]
RunSpec = str | Callable[..., Any] | dict[str, Any]
Columns = str | int | Sequence[str | int]


@takes_known_arguments
def optimizer(which: str | Callable[..., Any], /, **settings: Any) -> dict[str, Any]:
    """One run: an optimizer's name or class, with any keys of a [[run]] table."""
    return arguments.run_table(which, settings)


@takes_known_arguments
def build(
    source: ScenarioLike | None = None,
    *,
    runs: RunSpec | Sequence[RunSpec] | None = None,
    formula: str | None = None,
    surface: str | None = None,
    start: ArrayLike | None = None,
    steps: int | None = None,
    data: Any = None,
    target: str | int | None = None,
    drop: Columns | None = None,
    keep: Columns | None = None,
    task: str | None = None,
    decimal: str | None = None,
    model: Any = None,
    hidden: int | Sequence[int] | None = None,
    activation: str | None = None,
    batch_size: int | None = None,
    epochs: int | None = None,
    seeds: int | None = None,
    engine: str | None = None,
    hung_after: float | None = None,
) -> Scenario:
    """A lesson, a file, a dict with a file's content, or nothing, with the command line's options on top.

    `data` is a bundled set's name, a file, a DataFrame, a pair of inputs and targets, or a torch Dataset.
    """
    overrides = Overrides(
        runs=arguments.runs(runs),
        formula=arguments.text("formula", formula),
        surface=arguments.text("surface", surface),
        start=arguments.numbers("start", start),
        steps=arguments.whole("steps", steps),
        data=arguments.data(data, has_target=target is not None),
        target=arguments.column("target", target),
        drop=arguments.columns("drop", drop),
        keep=arguments.columns("keep", keep),
        task=arguments.text("task", task),
        decimal=arguments.text("decimal", decimal),
        model=arguments.model(model),
        hidden=arguments.numbers("hidden", hidden),
        activation=arguments.text("activation", activation),
        batch_size=arguments.whole("batch_size", batch_size),
        epochs=arguments.whole("epochs", epochs),
        seeds=arguments.whole("seeds", seeds),
        engine=arguments.text("engine", engine),
        hung_after=arguments.number("hung_after", hung_after),
    )
    return _scenario_from(source, overrides)


def _scenario_from(source: ScenarioLike | None, overrides: Overrides) -> Scenario:
    if isinstance(source, Results):
        raise InputError("the source must be a scenario; for results, pass results.scenario")
    if source is None:
        return load(None, overrides)
    if isinstance(source, dict):
        source = Scenario(arguments.content(source))
    if not isinstance(source, Scenario):
        wanted = "a scenario: a lesson's name, a path, a dict or what build returns"
        return load(arguments.path("the source", source, wanted), overrides)
    scenario = overrides.on(source)
    if scenario.table.data and overrides != Overrides():
        check_data_file(scenario.table.data)
    return scenario


@takes_known_arguments
def run(source: ScenarioLike, isolate: bool = False) -> Results:
    """With `isolate`, your own code runs in a worker process, where a hang ends only its run."""
    experiment = Experiment(build(source), isolate=arguments.flag("isolate", isolate))
    return Results(experiment.finish())


def _has_event_loop() -> bool:
    import asyncio

    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True


def _logs_among(source: object) -> list[Path]:
    """The paths, if the source is one or several recordings and logs."""
    if not isinstance(source, str | Path | list | tuple):
        return []
    names = [arguments.path("the source", each) for each in (source if isinstance(source, list | tuple) else [source])]
    return [Path(name).expanduser() for name in names] if are_logged(names) else []


@takes_known_arguments
def play(source: ScenarioLike | Sequence[str | Path], paused: bool = False, speed: float | None = None) -> None:
    from optiviz.tui.launch import launch, launch_logged

    if _has_event_loop():
        raise InputError(
            "play cannot start inside a running event loop, such as a notebook's; call it from a script, "
            'or use optiviz.run, or save the scenario with optiviz.save(scenario, "mine.toml") '
            "and in a terminal type: optiviz play mine.toml"
        )
    paused = arguments.flag("paused", paused)
    speed = arguments.number("speed", speed)
    if logs := _logs_among(source):
        launch_logged(logs, paused, speed)
    else:
        scenario = build(cast(ScenarioLike, source))
        launch(lambda: scenario, paused, speed)


@takes_known_arguments
def explain(source: ScenarioLike, step: int, run: int | str | None = None, update: int | None = None) -> str:
    scenario = build(source)
    name = scenario.names[arguments.run_index(scenario, run)]
    step = arguments.given("step", arguments.whole("step", step))
    return explain_step(scenario, name, step, arguments.whole("update", update), isolate=False)


@takes_known_arguments
def sweep(source: ScenarioLike, x: str, y: str | None = None, run: int | str | None = None) -> dict[str, Array]:
    """Axes are written as on the command line. The tables are indexed [y, x]."""
    scenario = build(source)
    x = arguments.given("x", arguments.text("x", x))
    y = arguments.text("y", y)
    grid = Grid(scenario, arguments.run_index(scenario, run), Axis.parse(x), Axis.parse(y) if y else None)
    Sweep([grid]).finish()
    return grid.tables()


@takes_known_arguments
def tune(source: ScenarioLike, trials: int | None = None) -> Results:
    tuning = Tuning(build(source), arguments.whole("trials", trials)).finish()
    return run(tuning.winners())


@takes_known_arguments
def save(
    source: ScenarioLike | Sequence[str | Path], path: str | Path, step: int | None = None, overwrite: bool = False
) -> str:
    """Exports by the file's ending: gif, png, svg, csv, toml or py. Returns any advice that goes with the file."""
    destination = Path(arguments.path("path", path))
    replaces = arguments.flag("overwrite", overwrite)
    step = arguments.whole("step", step)
    if logs := _logs_among(source):
        return export_logged(logs, destination, step, replaces)
    with Experiment(build(cast(ScenarioLike, source)), isolate=False) as experiment:
        return export(experiment, destination, step, overwrite=replaces)
