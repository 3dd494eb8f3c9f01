"""What can be done to a script that is training now."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

from optiviz.record.finding import Finding
from optiviz.record.history import History
from optiviz.recorder.steering.changes import Changes
from optiviz.recorder.steering.conditions import Condition


class Motion(Enum):
    RUNNING = auto()
    PAUSING = auto()  # as soon as its update is over
    PAUSED = auto()


class Standing(NamedTuple):
    """How things stand with the script."""

    motion: Motion = Motion.RUNNING
    reason: str = ""  # of a pause at a breakpoint
    changes: tuple[str, ...] = ()  # those in force, in words
    breakpoints: int = 0
    is_waiting: bool = False  # whether a change or a restore has yet to reach it


class Report(NamedTuple):
    text: str
    is_refusal: bool = False


class Snapshot(NamedTuple):
    number: int
    step: int
    is_present: bool = False  # whether the script has these weights now


class Controls(ABC):
    """For one run. Nothing waits for the script, and what cannot be done raises InputError."""

    @property
    @abstractmethod
    def standing(self) -> Standing: ...

    @property
    @abstractmethod
    def history(self) -> History:
        """Of the run that is controlled. In a race that is the live trial's, whichever is in focus."""

    @property
    @abstractmethod
    def has_trials_to_come(self) -> bool: ...

    @property
    @abstractmethod
    def paused_for(self) -> Finding | None: ...

    @abstractmethod
    def check(self) -> None:
        """That the script can be controlled."""

    @abstractmethod
    def pause(self) -> None: ...

    @abstractmethod
    def take_one_update(self) -> None: ...

    @abstractmethod
    def resume(self) -> None: ...

    @abstractmethod
    def stop(self) -> None:
        """As Ctrl-C would."""

    @property
    @abstractmethod
    def name_among_several(self) -> str:
        """The run's. Empty if the script has no other optimizer."""

    @property
    @abstractmethod
    def changes(self) -> Changes: ...

    @abstractmethod
    def change(self, settings: dict[str, float | None], is_for_all: bool) -> None:
        """`settings` are fields of Changes."""

    @abstractmethod
    def snapshots(self) -> Sequence[Snapshot]:
        """There is at least one. The earliest is first."""

    @abstractmethod
    def restore(self, snapshot: Snapshot) -> None: ...

    @property
    @abstractmethod
    def conditions(self) -> Sequence[Condition]: ...

    @abstractmethod
    def add_condition(self, condition: Condition) -> None: ...

    @abstractmethod
    def remove_condition(self, condition: Condition) -> None: ...

    @property
    @abstractmethod
    def breaks_on_findings(self) -> bool: ...

    @abstractmethod
    def break_on_findings(self, is_on: bool) -> None: ...
