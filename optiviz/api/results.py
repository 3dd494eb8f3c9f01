"""What the Python API gives back: each run's summary, history and trained model."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, NamedTuple

from optiviz.analysis.results import COUNTS, results, shown_columns
from optiviz.analysis.updates import UpdateLog, update_columns
from optiviz.api import arguments
from optiviz.arrays import Array
from optiviz.engine.network.setup import dataset_for
from optiviz.engine.plan import Plan, plan_for
from optiviz.errors import InputError
from optiviz.export.report import results_text
from optiviz.jobs.experiment import Experiment
from optiviz.problems.data.datasets import Scaling
from optiviz.record.trace import Trace

if TYPE_CHECKING:
    import pandas as pd
    from torch import nn


class Data(NamedTuple):
    """The data as the networks saw it."""

    train: tuple[Array, Array]  # inputs and targets
    validation: tuple[Array, Array]
    input_scaling: Scaling
    target_scaling: Scaling
    labels: tuple[Any, ...]  # of the classes, in the order of a model's outputs


@dataclass(frozen=True)
class RunResult:
    summary: dict[str, Any]  # this run's entry in the JSON results
    history: dict[str, Array]  # by column; index 0 is the start
    seeds: list[dict[str, Array]]  # a history for each seed
    _plan: Plan = field(repr=False)
    _trace: Trace = field(repr=False)
    _new_experiment: Callable[[], Experiment] = field(repr=False)  # for a replay that may need a worker

    @cached_property
    def updates(self) -> dict[str, Array]:
        """The first seed's figures at every update, by column; index 0 is update 1. The run is replayed."""
        if self._plan.data is None:
            raise InputError("on a surface every step is one update; the figures are in the history")
        with self._new_experiment() as experiment:
            return update_columns(UpdateLog(self._plan, self._trace).finish(experiment))

    @cached_property
    def model(self) -> "nn.Module":
        """The first seed's trained network, in eval mode."""
        return self.model_at()

    def model_at(self, epoch: int | None = None, seed: int = 0) -> "nn.Module":
        """A seed's network after some epoch; by default the one whose figures are reported. The run is replayed."""
        if self._plan.data is None:
            raise InputError("a run on a surface has no model; its position is in the summary")
        from optiviz.engine.trained_model import trained_model

        seed = arguments.within("seed", seed, len(self.seeds) - 1)
        summary = self.summary.get("seeds", [self.summary])[seed]
        if not self.seeds[seed]:
            raise InputError(f"this run failed before it had a model: {summary['reason']}")
        reported = summary.get("best_epoch", summary["epochs"])
        epoch = reported if epoch is None else arguments.within("epoch", epoch, summary["epochs"])
        return trained_model(replace(self._plan, lanes=(seed,)), epoch)

    def to_frame(self) -> "pd.DataFrame":
        """A row for each step of each seed: run, seed if there are several, step, and the history's columns."""
        import pandas as pd

        frames = []
        for seed, history in enumerate(self.seeds):
            frame = pd.DataFrame(history).astype({name: int for name in COUNTS if name in history})
            frame.insert(0, "step", range(len(frame)))
            if len(self.seeds) > 1:
                frame.insert(0, "seed", seed)
            frame.insert(0, "run", self.summary["name"])
            frames.append(frame)
        return pd.concat(frames, ignore_index=True)


def _history(plan: Plan, trace: Trace) -> dict[str, Array]:
    return {shown: trace[column] for column, shown in shown_columns(plan, trace.columns).items()}


class Results:
    """Index by position or by name. Prints as the results table."""

    def __init__(self, experiment: Experiment) -> None:
        self.scenario = experiment.scenario
        self.json = results(experiment)
        self.runs: list[RunResult] = []
        for summary, plan, traces in zip(self.json["runs"], experiment.plans, experiment.seed_traces):
            seeds = [_history(plan, trace) for trace in traces]
            new_experiment = partial(Experiment, self.scenario, isolate=experiment.isolate and plan.has_user_code)
            self.runs.append(RunResult(summary, seeds[0], seeds, plan, traces[0], new_experiment))

    @cached_property
    def data(self) -> Data:
        if not self.scenario.is_network:
            raise InputError("runs on a surface have no data")
        data = dataset_for(plan_for(self.scenario, 0))

        def copy_of(rows: slice) -> tuple[Array, Array]:
            return data.inputs[rows].copy(), data.targets[rows].copy()

        train = copy_of(slice(data.train_count))
        validation = copy_of(slice(data.train_count, None))
        return Data(train, validation, data.input_scaling, data.target_scaling, data.labels)

    def __getitem__(self, run: int | str) -> RunResult:
        return self.runs[arguments.run_index(self.scenario, run)]

    def __contains__(self, run: object) -> bool:
        return run in self.scenario.names or any(run is each for each in self.runs)

    def __iter__(self) -> Iterator[RunResult]:
        return iter(self.runs)

    def __reversed__(self) -> Iterator[RunResult]:
        return reversed(self.runs)

    def __len__(self) -> int:
        return len(self.runs)

    def __repr__(self) -> str:
        return results_text(self.json)

    def to_frame(self) -> "pd.DataFrame":
        """Every run's frame, one below the other."""
        import pandas as pd

        frames = [run.to_frame() for run in self.runs]
        with_rows = [frame for frame in frames if len(frame)]  # an empty one would change the columns' types
        return pd.concat(with_rows or frames, ignore_index=True)
