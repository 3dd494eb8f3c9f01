"""What trials came to, as read back from their recording."""

import math
from pathlib import Path

from optiviz.analysis.range_test import describe_rates, is_range_test, range_of
from optiviz.record.outcome import FAILED, INTERRUPTED
from optiviz.recorder.trial.plan import Plan
from optiviz.sources.feed import LoggedRun
from optiviz.sources.recording.feed import RecordingFeed
from optiviz.text import counted, number

_ROUNDING = 1e-3  # of a first loss, on a device whose sums have no fixed order


def _result_of(run: LoggedRun) -> str:
    history = run.history
    if history.outcome and history.outcome.code == FAILED:
        so_far = (
            f"; before that, {describe_rates(range_of(history))}" if history.marks and is_range_test(history) else ""
        )
        return f"failed: {history.outcome.message}{so_far}"
    if history.outcome and history.outcome.code == INTERRUPTED:
        return f"interrupted after {counted(history.last, 'update')}"
    if is_range_test(history):
        return describe_rates(range_of(history))
    loss = f", last loss {number(history.value('loss', history.last))}" if "loss" in history else ""
    return counted(history.last, "update") + loss


class Results:
    def __init__(self, path: Path) -> None:
        self._feed = RecordingFeed(path)

    def _latest_runs(self) -> list[LoggedRun]:
        self._feed.read_to_the_end()
        return self._feed.trials.all[-1].runs if self._feed.trials.all else []

    def why_it_was_no_trial(self, plan: Plan) -> str:
        needs_an_optimizer = plan.replacement or plan.is_range_test
        self._feed.read_to_the_end()
        if self._feed.trials.all[-1].has_an_optimizer or not needs_an_optimizer:
            return ""
        return "no optimizer of torch's was seen to step, so none was " + (
            "swept" if plan.is_range_test else "replaced"
        )

    def of_latest_trial(self) -> tuple[list[str], bool]:
        """A line for each run, and whether any has failed."""
        runs = self._latest_runs()
        lines = [f"{run.name}: {_result_of(run)}".removeprefix(": ") for run in runs]
        return lines, any(run.history.outcome and run.history.outcome.code == FAILED for run in runs)

    def warning(self) -> str:
        firsts = (trial.runs[0].history.value("loss", 1) for trial in self._feed.trials.all if trial.runs)
        losses = list(filter(math.isfinite, firsts))
        if losses and not math.isclose(min(losses), max(losses), rel_tol=_ROUNDING):
            return "the trials began at different losses, so not from the same weights and batches"
        return ""
