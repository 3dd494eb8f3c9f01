"""The feed of a log file, or of all the logs in a folder."""

import os
import time
from collections import deque
from pathlib import Path

from optiviz.errors import InputError, naming
from optiviz.limits import check_limit
from optiviz.sources.feed import Feed
from optiviz.sources.logs.finding import Location, log_in_file, logs_in_folder
from optiviz.sources.logs.followed_log import FollowedLog
from optiviz.sources.logs.kinds import Kind, kind_by_standard_name
from optiviz.sources.logs.names import distinct
from optiviz.sources.logs.reader import SECONDS_FOR_A_LINE_END, WAITING
from optiviz.sources.logs.tail import BYTES_LIMIT, stamp_of
from optiviz.text import one_line

_SECONDS_IN_A_SLICE = 0.005  # no further log is begun after this
_QUICK_SEARCH_SECONDS = 0.001  # a folder that takes longer is not searched on every read
_REST_PER_SEARCH = 50  # as a multiple of the time it took


class LogFeed(Feed):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._is_folder = os.path.isdir(path)  # noqa: PTH112  Path.is_dir raises for a long name
        self._logs: dict[Location, FollowedLog] = {}
        self._turns: deque[FollowedLog] = deque()
        self._next_search = 0.0
        found = logs_in_folder(path) if self._is_folder else log_in_file(path)
        if not found:
            raise InputError(
                f"{path} holds no TensorBoard events file, metrics.csv or trainer_state.json; "
                "to open another CSV, name the file"
            )
        self._follow(found)

    @property
    def name(self) -> str:
        """A file whose name is the same for every run goes by its folder's."""
        path = self.path.resolve()
        if self._is_folder:
            return one_line(path.name)
        return one_line(path.parent.name if kind_by_standard_name(path.name) else path.stem)

    def read(self) -> bool:
        has_news = self._read_in_turn()
        if self._is_folder and not any(log.reader.is_behind for log in self._turns):
            has_news |= self._search()
        if has_news:
            self._gather()
        return has_news

    def settle(self) -> None:
        self.read_to_the_end()
        if any(WAITING in log.reader.remarks for log in self._turns):
            time.sleep(min(max(0, self.changed_at + SECONDS_FOR_A_LINE_END - time.time()), SECONDS_FOR_A_LINE_END))
            self.read_to_the_end()

    def _read_in_turn(self) -> bool:
        deadline = time.perf_counter() + _SECONDS_IN_A_SLICE
        has_news = False
        for _ in range(len(self._turns)):
            self._turns.rotate(-1)
            has_news |= self._turns[-1].read()
            if has_news and time.perf_counter() > deadline:
                break
        return has_news

    def _search(self) -> bool:
        """Returns whether the folder's logs have changed. If all have gone, what was read of them stays."""
        started = time.perf_counter()
        if started < self._next_search:
            return False
        found = logs_in_folder(self.path)
        seconds = time.perf_counter() - started
        if seconds > _QUICK_SEARCH_SECONDS:
            self._next_search = started + _REST_PER_SEARCH * seconds
        if not found or found == {location: log.paths for location, log in self._logs.items()}:
            return False
        self._follow(found)
        return True

    def _follow(self, found: dict[Location, list[Path]]) -> None:
        """Logs that are known keep their places, so that runs keep their colours."""
        stamps = [stamp for paths in found.values() for path in paths if (stamp := stamp_of(path))]
        with naming(self.path):
            check_limit(BYTES_LIMIT, sum(stamp.size for stamp in stamps))
        self.changed_at = max((stamp.changed_at for stamp in stamps), default=self.changed_at)
        self._logs = {location: log for location, log in self._logs.items() if location in found}
        for location, paths in found.items():
            self._logs.setdefault(location, FollowedLog(location)).paths = paths
        self._turns = deque(self._logs.values())

    def _name_of(self, location: Location) -> str:
        if not self._is_folder:
            return ""
        folder = "/".join(location.folder.relative_to(self.path).parts)
        shares_folder = sum(other.folder == location.folder for other in self._logs) > 1
        if shares_folder and location.kind is not Kind.EVENTS:
            return f"{folder}/{location.kind.value}".lstrip("/")
        return folder

    def _gather(self) -> None:
        runs = []
        names = []
        self.remarks = []
        for location, log in self._logs.items():
            log_name = one_line(self._name_of(location))
            self.changed_at = max(self.changed_at, log.reader.changed_at)
            self.remarks.extend(f"{log_name}: {remark}" if log_name else remark for remark in log.remarks)
            for track_name, shown in log.shown.items():
                for stretch in shown.stretches:
                    stretch.run.settings = log.settings
                    runs.append(stretch.run)
                    names.append(", ".join(filter(None, [log_name, track_name, stretch.label])))
        with naming(self.path):
            check_limit("runs", len(runs))
        if names != [""]:
            names = distinct(name or self.name for name in names)
        for run, name in zip(runs, names):
            run.name = name
        self.runs = runs
