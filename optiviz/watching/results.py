"""What trials came to, as read back from their recording."""

import math
from pathlib import Path

import numpy as np

from optiviz.analysis.range_test import describe_rates, is_range_test, range_of
from optiviz.record.history import History
from optiviz.record.outcome import ENDED, FAILED, INTERRUPTED
from optiviz.recorder.trial.plan import Plan
from optiviz.sources.feed import LoggedRun
from optiviz.sources.recording.feed import RecordingFeed
from optiviz.text import counted, number

_ROUNDING = 1e-3  # of a first loss, on a device whose sums have no fixed order
_TAILS_IN_A_RUN = 10
_COMPARED = {"loss": "mean loss", "val_loss": "val_loss"}


def _tail(history: History) -> int:
    return math.ceil(history.last / _TAILS_IN_A_RUN)


def _final_figures(history: History) -> dict[str, float]:
    """One batch's loss is too noisy to compare."""
    figures = {}
    losses = history.series("loss")
    latest = losses.values[losses.places_between(history.last - _tail(history) + 1, history.last)]
    if len(latest):
        with np.errstate(all="ignore"):
            figures["loss"] = float(latest.mean())
    if "val_loss" in history:
        figures["val_loss"] = history.value("val_loss", history.last)
    return figures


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
    words = [counted(history.last, "update")]
    figures = _final_figures(history)
    if "loss" in figures:
        words.append(f"mean loss {number(figures['loss'])} over the last {_tail(history):,}")
    if "val_loss" in figures:
        words.append(f"last val_loss {number(figures['val_loss'])}")
    return ", ".join(words)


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

    def _with_caveats(self, text: str, run: LoggedRun) -> str:
        return "; ".join([text, *(caveat.text for caveat in self._feed.caveats_of(run))])

    def lowest(self) -> str:
        """Of the trials that ran to their end. The losses of several optimizers, as in a GAN, rank nothing."""
        runs = [trial.begun[0] for trial in self._feed.trials.all if len(trial.begun) == 1]
        ended = [run for run in runs if run.history.outcome and run.history.outcome.code == ENDED]
        finals = [(run, _final_figures(run.history)) for run in ended if not is_range_test(run.history)]
        clauses = []
        for figure, wording in _COMPARED.items():
            rivals = [(figures[figure], run) for run, figures in finals if figure in figures]
            finite = [rival for rival in rivals if math.isfinite(rival[0])]
            if len(rivals) > 1 and finite:
                value, run = min(finite, key=lambda rival: rival[0])
                notes = [number(value), *(caveat.brief for caveat in self._feed.caveats_of(run))]
                clauses.append(f"lowest {wording}: {run.name} ({', '.join(notes)})")
        return "; ".join(clauses)

    def of_latest_trial(self) -> tuple[list[str], bool]:
        """A line for each run, and whether any has failed."""
        runs = self._latest_runs()
        lines = [self._with_caveats(f"{run.name}: {_result_of(run)}".removeprefix(": "), run) for run in runs]
        return lines, any(run.history.outcome and run.history.outcome.code == FAILED for run in runs)

    def warning(self) -> str:
        firsts = (trial.runs[0].history.value("loss", 1) for trial in self._feed.trials.all if trial.runs)
        losses = list(filter(math.isfinite, firsts))
        if losses and not math.isclose(min(losses), max(losses), rel_tol=_ROUNDING):
            return "the trials began at different losses, so not from the same weights and batches"
        return ""
