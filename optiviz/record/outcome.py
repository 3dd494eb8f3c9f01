"""The ways in which a run can end."""

from dataclasses import dataclass

STATUSES = ("running", "converged", "diverged", "stopped_early", "failed", "out_of_steps", "ended", "interrupted")
# The last two are of real training, which has no budget that optiviz knows of.
RUNNING, CONVERGED, DIVERGED, STOPPED_EARLY, FAILED, OUT_OF_STEPS, ENDED, INTERRUPTED = range(len(STATUSES))
BROKEN = (DIVERGED, FAILED)


def spoken(status: str) -> str:
    return status.replace("_", " ")


@dataclass(frozen=True)
class Outcome:
    code: int
    last: int  # the step, or on a network the epoch, at which the run ended
    best: int | None = None  # the epoch whose weights early stopping restored
    message: str = ""  # why it failed
    traceback: str = ""

    @property
    def status(self) -> str:
        return STATUSES[self.code]

    @property
    def is_broken(self) -> bool:
        return self.code in BROKEN
