"""One log: its files, their reader, and the runs that are shown for them."""

from pathlib import Path
from typing import NamedTuple

from optiviz.errors import InputError
from optiviz.sources.logs.delimited.reader import DelimitedReader
from optiviz.sources.logs.events.reader import EventsReader
from optiviz.sources.logs.finding import Location
from optiviz.sources.logs.hparams import settings_in
from optiviz.sources.logs.kinds import Kind, kind_by_standard_name
from optiviz.sources.logs.reader import Reader
from optiviz.sources.logs.shown_runs import ShownRuns
from optiviz.sources.logs.tail import Rewritten, Stamp, stamp_of
from optiviz.sources.logs.trainer_state import TrainerStateReader

_READERS: dict[Kind, type[Reader]] = {
    Kind.EVENTS: EventsReader,
    Kind.DELIMITED: DelimitedReader,
    Kind.TRAINER_STATE: TrainerStateReader,
}


class _Failure(NamedTuple):
    message: str
    stamps: list[Stamp | None]


class FollowedLog:
    def __init__(self, location: Location) -> None:
        self.location = location
        self.paths: list[Path] = []
        self.reader = _READERS[location.kind]()
        self.shown: dict[str, ShownRuns] = {}  # by the name of the track
        self._hparams: dict[str, object] = {}
        self._failure: _Failure | None = None

    @property
    def settings(self) -> dict[str, object]:
        return self._hparams | self.reader.settings

    @property
    def remarks(self) -> list[str]:
        on_steps = (remark for shown in self.shown.values() for remark in shown.remarks)
        return list(dict.fromkeys([*self.reader.remarks.values(), *on_steps]))

    def read(self) -> bool:
        """After an error it raises the same until a file changes, so that no part of the log is passed over."""
        if self._failure:
            if self._failure.stamps == list(map(stamp_of, self.paths)):
                raise InputError(self._failure.message)
            return self._begin_again()
        try:
            has_read = self.reader.read(self.paths)
        except Rewritten:
            return self._begin_again()
        except InputError as error:
            self._failure = _Failure(str(error), list(map(stamp_of, self.paths)))
            raise
        if has_read and not self._hparams and kind_by_standard_name(self.paths[0].name):
            self._hparams = settings_in(self.location.folder)
        has_shown = self._show()
        return has_read or has_shown

    def _begin_again(self) -> bool:
        self.reader = _READERS[self.location.kind]()
        self._failure = None
        return True

    def _show(self) -> bool:
        """A file that is being rewritten is empty for a moment, and its runs stay meanwhile."""
        tracks = {name: track for name, track in self.reader.tracks.items() if track.point_count}
        kept = self.shown if self.reader.is_behind or not tracks else {}
        self.shown = kept | {name: self.shown.get(name) or ShownRuns() for name in tracks}
        changes = [self.shown[name].update(track, self.reader.is_behind) for name, track in tracks.items()]
        return any(changes)
