"""Records one plan, and returns to any step of it by replaying from the nearest checkpoint."""

import time
import traceback
from bisect import bisect_right
from typing import NamedTuple

import numpy as np

from optiviz.arrays import Array
from optiviz.engine import watchdog
from optiviz.engine.network.stepper import NetworkStepper
from optiviz.engine.plan import Plan
from optiviz.engine.stepper import Snapshot, Stepper, Update
from optiviz.engine.surface.stepper import SurfaceStepper
from optiviz.errors import InputError
from optiviz.record.history import About, Figure
from optiviz.record.outcome import FAILED, Outcome


class Chunk(NamedTuple):
    """The next rows of a record, as (steps, lanes, columns)."""

    rows: Array
    columns: tuple[Figure, ...]
    outcomes: list[Outcome | None]
    about: About | None = None


def failed_chunk(plan: Plan, last: int, message: str, trace: str = "") -> Chunk:
    return Chunk(np.empty((0, len(plan.lanes), 0)), (), [Outcome(FAILED, last, None, message, trace)] * len(plan.lanes))


def _new_stepper(plan: Plan) -> tuple[Stepper, Array]:
    stepper: Stepper
    if not plan.on_torch:
        stepper = NetworkStepper(plan) if plan.data else SurfaceStepper(plan)
    else:
        from optiviz.engine.torch.network import TorchNetworkStepper
        from optiviz.engine.torch.surface import TorchSurfaceStepper

        if plan.has_user_code and plan.stop.hung_after:
            watchdog.allow(max(plan.stop.hung_after, watchdog.LOADING_SECONDS))
        stepper = TorchNetworkStepper(plan) if plan.data else TorchSurfaceStepper(plan)
    with stepper.active():
        return stepper, stepper.begin()


def describe_exception(error: BaseException) -> tuple[str, str]:
    """One line, and the traceback without optiviz's own frames."""
    report = traceback.TracebackException.from_exception(error)
    report.stack[:] = [frame for frame in report.stack if not watchdog.is_ours(frame.filename)]
    return f"{type(error).__name__}: {error}".split("\n")[0].removesuffix(": "), "".join(report.format()).replace(
        f"{watchdog.__name__}.", ""
    )


class Runner:
    def __init__(self, plan: Plan, byte_budget: int = 0) -> None:
        self.plan, self.byte_budget = plan, byte_budget
        self.checkpoints: list[tuple[int, Snapshot]] = []
        self._seconds_apart = 0.002
        self._unsaved_seconds = 0.0
        # Two steppers, so that looking back never disturbs the recording.
        self._recorder: Stepper | None = None
        self._viewer: Stepper | None = None

    @property
    def bytes_held(self) -> int:
        return sum(snapshot.size for _, snapshot in self.checkpoints)

    def branch_from(self, parent: "Runner") -> None:
        self.checkpoints = [entry for entry in parent.checkpoints if entry[0] <= self.plan.run.phases[-1].at]

    def record(self, rows_held: int, seconds: float) -> Chunk:
        """The rows that follow the first `rows_held`, for about `seconds` and for at least one step."""
        deadline, pieces = time.perf_counter() + seconds, []
        try:
            with np.errstate(all="ignore"):
                if rows_held:
                    self._recorder = self._seek(self._recorder, rows_held - 1)
                else:
                    self._recorder, first_row = _new_stepper(self.plan)
                    pieces.append(first_row)
                with (stepper := self._recorder).active():
                    while not stepper.finished:
                        pieces.append(self._advance(stepper, self.plan.budget))
                        if time.perf_counter() > deadline:
                            break
        except (InputError, KeyboardInterrupt):
            raise
        except BaseException as error:
            if not self.plan.on_torch:
                raise
            chunk = failed_chunk(self.plan, self._recorder.done if self._recorder else 0, *describe_exception(error))
            if not pieces or not self._recorder:
                return chunk
            return Chunk(np.concatenate(pieces), self._recorder.columns, chunk.outcomes, self._recorder.about)
        if stepper.finished:
            self._recorder = None
        rows = np.concatenate(pieces) if pieces else np.empty((0, len(self.plan.lanes), len(stepper.columns)))
        return Chunk(rows, stepper.columns, list(stepper.outcomes), stepper.about)

    def at(self, step: int) -> Stepper:
        """A stepper that has taken `step` steps. It is only good until the next call."""
        held, self._viewer = self._viewer, None
        with np.errstate(all="ignore"):
            self._viewer = self._seek(held, step)
        return self._viewer

    def update_of(self, step: int, index: int = -1) -> Update:
        """The update that led to `step`; on a network, that epoch's update number `index`."""
        stepper = self.at(step - 1)
        with np.errstate(all="ignore"), stepper.active():
            stepper.advance(step, watch=index % stepper.updates_in_step(step - 1))
        assert stepper.watched is not None
        return stepper.watched

    def _seek(self, stepper: Stepper | None, step: int) -> Stepper:
        place = bisect_right(self.checkpoints, step, key=lambda entry: entry[0])
        nearest = self.checkpoints[place - 1] if place else None
        if stepper is None or (stepper.done > step and nearest is None):
            stepper, _ = _new_stepper(self.plan)
        if nearest and not nearest[0] <= stepper.done <= step:
            stepper.restore(nearest[1])
        if stepper.done < step:
            with stepper.active():
                while stepper.done < step and not stepper.finished:
                    self._advance(stepper, step)
        return stepper

    def _advance(self, stepper: Stepper, until: int) -> Array:
        started = time.perf_counter()
        rows = stepper.advance(until)
        if (
            self.byte_budget
            and not stepper.finished
            and not (self.checkpoints and stepper.done <= self.checkpoints[-1][0])
        ):
            self._unsaved_seconds += time.perf_counter() - started
            if self._unsaved_seconds >= self._seconds_apart:
                self._checkpoint(stepper)
        return rows

    def _checkpoint(self, stepper: Stepper) -> None:
        """Checkpoints are spaced by the time that a replay takes, and thinned whenever the budget fills."""
        started = time.perf_counter()
        if snapshot := stepper.save():
            self.checkpoints.append((stepper.done, snapshot))
        self._unsaved_seconds = 0.0
        self._seconds_apart = max(self._seconds_apart, min(0.03, 10 * (time.perf_counter() - started)))
        if snapshot and len(self.checkpoints) * snapshot.size > self.byte_budget / 2:
            self.keep_to_budget()

    def keep_to_budget(self) -> None:
        while self.bytes_held > self.byte_budget:
            self.checkpoints = self.checkpoints[1::2]
            self._seconds_apart *= 2
