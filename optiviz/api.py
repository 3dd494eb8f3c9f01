"""The Python API: build a scenario, run it for NumPy histories, or open the TUI on it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from optiviz.arrays import Array
from optiviz.engine.axis import Axis
from optiviz.engine.experiment import Experiment
from optiviz.engine.explain import explain_step
from optiviz.engine.results import results
from optiviz.engine.sweep import Grid, Sweep
from optiviz.engine.tuning import Tuning
from optiviz.errors import InputError
from optiviz.export.formats import export
from optiviz.export.report import results_text
from optiviz.problems.datasets import checked_arrays
from optiviz.scenario.code import Attached
from optiviz.scenario.loading import load
from optiviz.scenario.overrides import Overrides
from optiviz.scenario.run_text import read_optimizer
from optiviz.scenario.scenario import Scenario

__all__ = ["Results", "RunResult", "Scenario", "build", "explain", "optimizer", "play", "run", "save", "sweep", "tune"]

Source = Scenario | str | Path
RunSpec = str | Callable[..., Any] | dict[str, Any]


def _attach(value: Any) -> Attached:
    return Attached(value, getattr(value, "__name__", type(value).__name__))


def _plain(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else value


def optimizer(which: str | Callable[..., Any], /, **settings: Any) -> dict[str, Any]:
    """One run: an optimizer's name or class, with any keys of a [[run]] table."""
    if getattr(which, "__module__", "").startswith("torch.optim."):
        which = f"torch.optim.{which.__name__}"  # type: ignore[union-attr]
    reference = read_optimizer(which) if isinstance(which, str) else _attach(which)
    return {"optimizer": reference} | {name: _plain(value) for name, value in settings.items()}


def build(
    source: Source | dict[str, Any] | None = None,
    *,
    runs: Sequence[RunSpec] | None = None,
    formula: str | None = None,
    surface: str | None = None,
    start: ArrayLike | None = None,
    steps: int | None = None,
    data: str | Path | tuple[ArrayLike, ArrayLike] | None = None,
    target: str | None = None,
    task: str | None = None,
    decimal: str | None = None,
    model: Any = None,
    hidden: Sequence[int] | None = None,
    activation: str | None = None,
    batch_size: int | None = None,
    epochs: int | None = None,
    seeds: int | None = None,
    engine: str | None = None,
) -> Scenario:
    """A lesson, a file, a dict with a file's content, or nothing, with the command line's options on top."""
    overrides = Overrides(
        runs=[
            run if isinstance(run, str | dict) else optimizer(run)
            for run in ([runs] if isinstance(runs, str) else runs)
        ]
        if runs
        else None,
        formula=formula,
        surface=surface,
        start=None if start is None else np.ravel(start).tolist(),
        steps=_plain(steps),
        data=data if isinstance(data, str | Path | None) else Attached(checked_arrays(*data), "arrays"),
        target=target,
        task=task,
        decimal=decimal,
        model=model if isinstance(model, str | None) else _attach(model),
        hidden=_plain(hidden),
        activation=activation,
        batch_size=_plain(batch_size),
        epochs=_plain(epochs),
        seeds=_plain(seeds),
        engine=engine,
    )
    if isinstance(source, Scenario | dict):
        return overrides.on(source if isinstance(source, Scenario) else Scenario(source))
    return load(source, overrides)


@dataclass(frozen=True)
class RunResult:
    summary: dict[str, Any]  # this run's entry in the JSON results
    history: dict[str, Array]  # by column; index 0 is the start
    seeds: list[dict[str, Array]]  # a history for each seed


class Results:
    """Index by position or by name. Prints as the results table."""

    def __init__(self, experiment: Experiment) -> None:
        self.scenario, self.json = experiment.scenario, results(experiment)
        histories = [[{name: t[name] for name in t.columns} for t in traces] for traces in experiment.seed_traces]
        self.runs = [RunResult(summary, seeds[0], seeds) for summary, seeds in zip(self.json["runs"], histories)]

    def __getitem__(self, run: int | str) -> RunResult:
        return self.runs[run if isinstance(run, int) else self.scenario.run_index(run)]

    def __iter__(self) -> Iterator[RunResult]:
        return iter(self.runs)

    def __len__(self) -> int:
        return len(self.runs)

    def __repr__(self) -> str:
        return results_text(self.json)


def run(source: Source, isolate: bool = False) -> Results:
    """With `isolate`, your own code runs in a worker process, where a hang ends only its run."""
    return Results(Experiment(build(source), isolate=isolate).finish())


def play(source: Source, paused: bool = False, speed: float | None = None) -> None:
    from optiviz.tui.launch import launch

    launch(lambda: build(source), paused, speed)


def explain(source: Source, step: int, run: str | None = None, update: int | None = None) -> str:
    return explain_step(build(source), run, step, update, isolate=False)


def sweep(source: Source, x: str, y: str | None = None, run: str | None = None) -> dict[str, Array]:
    """Axes are written as on the command line. The tables are indexed [y, x]."""
    chosen = build(source)
    grid = Grid(chosen, chosen.run_index(run), Axis.parse(x), Axis.parse(y) if y else None)
    Sweep([grid]).finish()
    return grid.tables()


def tune(source: Source, trials: int | None = None) -> Results:
    return run(Tuning(build(source), trials).finish().winners())


def save(source: Source, path: str | Path, step: int | None = None) -> str:
    """Exports by the file's ending: gif, png, svg, csv, toml or py. Returns any advice that goes with the file."""
    if not isinstance(source, Source):
        raise InputError("save takes a scenario; for results, pass results.scenario")
    with Experiment(build(source), isolate=False) as experiment:
        return export(experiment, Path(path), step)
