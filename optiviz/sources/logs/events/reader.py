"""Reads the events files of one folder as one track."""

from collections import Counter
from pathlib import Path

from optiviz.errors import naming
from optiviz.sources.logs.events.records import HEADER_BYTES, Records, records_in
from optiviz.sources.logs.events.scalars import Scalars
from optiviz.sources.logs.reader import Reader
from optiviz.sources.logs.tail import Rewritten, Tail
from optiviz.sources.logs.track import Points
from optiviz.text import counted, one_line

_SLICE_BYTES = 768 * 1024
_SLICE_BYTES_PER_TAG = 1024  # so that the work for each tag is spread over many points
_LARGEST_READ = 32 * 1024**2  # a larger record is a graph or a video


class EventsReader(Reader):
    def __init__(self) -> None:
        super().__init__()
        self._tails: dict[Path, Tail] = {}
        self._unread: set[Path] = set()
        self._damaged_counts: Counter[Path] = Counter()
        self._bytes_taken = 0  # from all the files

    def read(self, paths: list[Path]) -> bool:
        if not self._tails.keys() <= set(paths):
            raise Rewritten
        for path in paths:
            if path not in self._tails:
                self._tails[path] = Tail(path)
            if self._tails[path].has_changed():
                self._unread.add(path)
                self.changed_at = max(self.changed_at, self._tails[path].stamp.changed_at)
        earliest = next((path for path in paths if path in self._unread), None)
        if earliest is None:
            return False
        if not self._read_slice(self._tails[earliest]):
            self._unread.remove(earliest)
        self.is_behind = bool(self._unread)
        return True

    def _read_slice(self, tail: Tail) -> bool:
        """Returns whether the file has more to give."""
        tag_count = len(self.track("").figures)
        data = tail.peek(min(_SLICE_BYTES + tag_count * _SLICE_BYTES_PER_TAG, _LARGEST_READ))
        records = records_in(data)
        if not records.end and 0 < records.next_size <= tail.bytes_left:
            if records.next_size > _LARGEST_READ:
                tail.skip(records.next_size)
                return True
            data = tail.peek(records.next_size)
            records = records_in(data)
        with naming(tail.path):
            self._take(records, tail)
        tail.take(data[: records.end])

        subject = f"the end of {tail.path}"
        self.remarks.pop(subject, None)
        if records.is_damaged:
            cause = f"is damaged at byte {tail.offset:,}" if tail.offset else "does not begin as an events file does"
            self.remarks[subject] = f"{one_line(tail.path.name)} {cause}, so {tail.bytes_left:,} bytes are not read"
            return False
        return tail.bytes_left >= max(records.next_size, HEADER_BYTES)

    def _take(self, records: Records, tail: Tail) -> None:
        track = self.track("")
        if not tail.offset:
            self.beginnings.append(self._bytes_taken)
        scalars = Scalars(records)
        for tag, points in scalars.by_tag():
            checked = Points(points.places + self._bytes_taken, self.checked_steps(points.steps), points.values)
            track.add(tag.decode(errors="backslashreplace"), checked)
        self._bytes_taken += records.end
        if scalars.damaged_starts:
            self._damaged_counts[tail.path] += len(scalars.damaged_starts)
            count = counted(self._damaged_counts[tail.path], "damaged record")
            place = f"the last at byte {tail.offset + max(scalars.damaged_starts):,}"
            self.remarks[f"records of {tail.path}"] = f"{one_line(tail.path.name)}: {count} skipped, {place}"
