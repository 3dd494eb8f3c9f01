"""Records one plan, and returns to any step of it by replaying from the nearest checkpoint."""

import time
import traceback
from bisect import bisect_right
from typing import NamedTuple

import numpy as np

from optiviz.arrays import Array
from optiviz.engine import watchdog
from optiviz.engine.network.epochs import EpochStepper
from optiviz.engine.network.idle_schedules import refuse_idle_schedules
from optiviz.engine.network.stepper import NetworkStepper
from optiviz.engine.plan import Plan
from optiviz.engine.stepper import Snapshot, Stepper, Update
from optiviz.engine.surface.stepper import SurfaceStepper
from optiviz.errors import InputError
from optiviz.record.history import About, Figure
from optiviz.record.outcome import FAILED, Outcome

# Checkpoints are spaced by the time that a replay from one to the next takes.
_LEAST_SECONDS_APART = 0.002
_SAVES_APART = 10  # times as long as saving one takes, so that saving is a small part of the work
_MOST_SECONDS_APART = 0.03  # however slow saving is; only a full budget spaces them further


class Chunk(NamedTuple):
    """The next rows of a record, as (steps, lanes, columns)."""

    rows: Array
    columns: tuple[Figure, ...]
    outcomes: list[Outcome | None]
    about: About | None = None

    @property
    def is_last(self) -> bool:
        return None not in self.outcomes


class Failure(NamedTuple):
    message: str  # one line
    traceback: str = ""


class Checkpoint(NamedTuple):
    step: int
    snapshot: Snapshot


def failed_chunk(plan: Plan, last: int, failure: Failure) -> Chunk:
    lanes = len(plan.lanes)
    outcome = Outcome(FAILED, last, message=failure.message, traceback=failure.traceback)
    return Chunk(rows=np.empty((0, lanes, 0)), columns=(), outcomes=[outcome] * lanes)


def _stepper_for(plan: Plan) -> Stepper:
    if not plan.on_torch:
        return NetworkStepper(plan) if plan.data else SurfaceStepper(plan)
    from optiviz.engine.torch.network import TorchNetworkStepper
    from optiviz.engine.torch.surface import TorchSurfaceStepper

    if plan.has_user_code and plan.stop.hung_after:
        watchdog.allow(max(plan.stop.hung_after, watchdog.LOADING_SECONDS))
    return TorchNetworkStepper(plan) if plan.data else TorchSurfaceStepper(plan)


def _begin(plan: Plan) -> tuple[Stepper, Array]:
    """A stepper at step 0, and that step's row."""
    stepper = _stepper_for(plan)
    with stepper.active():
        return stepper, stepper.begin()


def describe_exception(error: BaseException) -> Failure:
    """The traceback leaves out optiviz's own frames."""
    report = traceback.TracebackException.from_exception(error)
    report.stack[:] = [frame for frame in report.stack if not watchdog.is_ours(frame.filename)]
    text = "".join(report.format()).replace(f"{watchdog.__name__}.", "")
    name = type(error).__name__
    first_line, _, _ = str(error).partition("\n")
    return Failure(f"{name}: {first_line}" if first_line else name, text)


class Runner:
    def __init__(self, plan: Plan, byte_budget: int = 0, is_as_written: bool = False) -> None:
        """`byte_budget` is for checkpoints. With none, going back replays from the start.

        A run as the user wrote it is refused for an idle schedule. A sweep's cell or a trial is not.
        """
        self.is_as_written = is_as_written
        self.plan = plan
        self.byte_budget = byte_budget
        self.checkpoints: list[Checkpoint] = []
        self._seconds_apart = _LEAST_SECONDS_APART
        self._unsaved_seconds = 0.0
        # A stepper for each purpose, so that none disturbs another.
        self._recorder: Stepper | None = None
        self._viewer: Stepper | None = None
        self._watcher: Stepper | None = None

    @property
    def bytes_held(self) -> int:
        return sum(checkpoint.snapshot.size for checkpoint in self.checkpoints)

    def branch_from(self, parent: "Runner") -> None:
        last_shared = self.plan.last_change
        self.checkpoints = [checkpoint for checkpoint in parent.checkpoints if checkpoint.step <= last_shared]

    def record(self, rows_held: int, seconds: float) -> Chunk:
        """The rows that follow the first `rows_held`, for about `seconds` and for at least one step."""
        deadline = time.perf_counter() + seconds
        pieces: list[Array] = []
        try:
            with np.errstate(all="ignore"):
                stepper = self._record_into(pieces, rows_held, deadline)
        except (InputError, KeyboardInterrupt):
            raise
        except BaseException as error:
            if not self.plan.on_torch:  # only there does other people's code run
                raise
            return self._cut_short(pieces, describe_exception(error))
        if stepper.finished:
            self._recorder = None
        rows = np.concatenate(pieces) if pieces else np.empty((0, len(self.plan.lanes), len(stepper.columns)))
        return Chunk(rows, stepper.columns, list(stepper.outcomes), stepper.about)

    def _record_into(self, pieces: list[Array], rows_held: int, deadline: float) -> Stepper:
        """The caller holds `pieces`, so that the rows before an exception are kept."""
        if rows_held:
            stepper = self._seek(self._recorder, rows_held - 1)
        else:
            stepper, first_row = _begin(self.plan)
            pieces.append(first_row)
        if self.is_as_written and isinstance(stepper, EpochStepper):
            refuse_idle_schedules(stepper)
        self._recorder = stepper
        with stepper.active():
            while not stepper.finished:
                pieces.append(self._advance(stepper, self.plan.budget))
                if time.perf_counter() > deadline:
                    break
        return stepper

    def _cut_short(self, pieces: list[Array], failure: Failure) -> Chunk:
        stepper = self._recorder
        if stepper is None:
            return failed_chunk(self.plan, 0, failure)
        chunk = failed_chunk(self.plan, stepper.done, failure)
        if not pieces:
            return chunk
        return Chunk(np.concatenate(pieces), stepper.columns, chunk.outcomes, stepper.about)

    def at(self, step: int) -> Stepper:
        """A stepper that has taken `step` steps. It is only good until the next call."""
        viewer = self._viewer
        self._viewer = None  # one that raises on the way is not used again
        with np.errstate(all="ignore"):
            self._viewer = self._seek(viewer, step)
        return self._viewer

    def take_watcher(self, step: int) -> Stepper:
        """A stepper that has taken `step` steps, for a replay that goes through the whole run in turns."""
        watcher = self._watcher
        self._watcher = None  # one that raises is not given back
        return self._seek(watcher, step)

    def keep_watcher(self, watcher: Stepper) -> None:
        """Gives it back, so that the next turn goes on from there."""
        self._watcher = None if watcher.finished else watcher

    def update_of(self, step: int, index: int = -1) -> Update:
        """The update that led to `step`; on a network, that epoch's update number `index`."""
        stepper = self.at(step - 1)
        with np.errstate(all="ignore"), stepper.active():
            stepper.advance(step, watch=index % stepper.updates_in_step(step - 1))
        assert stepper.watched is not None
        return stepper.watched

    def _checkpoint_before(self, step: int) -> Checkpoint | None:
        """The latest one at or before the step."""
        place = bisect_right(self.checkpoints, step, key=lambda checkpoint: checkpoint.step)
        return self.checkpoints[place - 1] if place else None

    def _seek(self, stepper: Stepper | None, step: int) -> Stepper:
        nearest = self._checkpoint_before(step)
        if stepper is None or (stepper.done > step and nearest is None):
            stepper, _ = _begin(self.plan)
        if nearest and not nearest.step <= stepper.done <= step:
            stepper.restore(nearest.snapshot)
        if stepper.done < step:
            with stepper.active():
                while stepper.done < step and not stepper.finished:
                    self._advance(stepper, step)
        return stepper

    def _advance(self, stepper: Stepper, until: int) -> Array:
        started = time.perf_counter()
        rows = stepper.advance(until)
        is_past_the_checkpoints = not self.checkpoints or stepper.done > self.checkpoints[-1].step
        if self.byte_budget and is_past_the_checkpoints and not stepper.finished:
            self._unsaved_seconds += time.perf_counter() - started
            if self._unsaved_seconds >= self._seconds_apart:
                self._save(stepper)
        return rows

    def _save(self, stepper: Stepper) -> None:
        started = time.perf_counter()
        snapshot = stepper.save()
        affordable_spacing = _SAVES_APART * (time.perf_counter() - started)
        self._seconds_apart = max(self._seconds_apart, min(affordable_spacing, _MOST_SECONDS_APART))
        self._unsaved_seconds = 0.0
        if snapshot is None:
            return
        self.checkpoints.append(Checkpoint(stepper.done, snapshot))
        # An estimate, since adding up every size at every save would be slow.
        may_be_full = len(self.checkpoints) * snapshot.size > self.byte_budget / 2
        if may_be_full:
            self.keep_to_budget()

    def keep_to_budget(self) -> None:
        """Drops every other checkpoint until the rest fit."""
        while self.bytes_held > self.byte_budget:
            self.checkpoints = self.checkpoints[1::2]
            self._seconds_apart *= 2
