"""A file or a folder that is read while it grows."""

import time
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from pathlib import Path

from optiviz.analysis.findings.diagnosis import Diagnosis
from optiviz.record.console import Console
from optiviz.record.log import Log
from optiviz.record.source import Caveat

_LIVE_FOR_SECONDS = 60  # a log does not say when it has ended


def is_live(changed_at: float) -> bool:
    return time.time() - changed_at < _LIVE_FOR_SECONDS


@dataclass
class LoggedRun:
    name: str  # within its feed; "" if the feed's own name says enough
    history: Log = field(default_factory=Log)
    settings: dict[str, object] = field(default_factory=dict)
    optimizer: str = ""
    description: list[str] = field(default_factory=list)  # paragraphs
    diagnosis: Diagnosis = field(default_factory=Diagnosis)


class Feed(ABC):
    """The constructor and `read` raise InputError for what cannot be read, naming the cause and the place."""

    console: Console | None = None

    def __init__(self, path: Path) -> None:
        self.path = path
        self.runs: list[LoggedRun] = []  # replaced by new ones if the file is rewritten
        self.remarks: list[str] = []  # what a viewer should know of how it was read
        self.changed_at = 0.0  # the latest modification time of its files

    @property
    def name(self) -> str:
        """A short one, to tell it from others."""
        return self.path.resolve().stem

    @property
    def title(self) -> str:
        return self.name

    @property
    def is_live(self) -> bool:
        return is_live(self.changed_at)

    def caveats_of(self, run: LoggedRun) -> list[Caveat]:
        return []

    def remarks_on(self, run: LoggedRun) -> list[str]:
        return self.remarks

    @abstractmethod
    def read(self) -> bool:
        """Takes in the next slice, which is about 10 ms of work. Returns whether there was anything new.

        It is called 20 times a second for as long as the feed is on screen, so finding nothing must be cheap.
        """

    def read_to_the_end(self) -> None:
        while self.read():
            pass

    def settle(self) -> None:
        """Reads to the end, and waits a moment for anything that is held back in case it is half written."""
        self.read_to_the_end()
