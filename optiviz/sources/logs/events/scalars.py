"""Takes the scalars out of records. One record of each shape is parsed, and NumPy reads all that are like it."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from optiviz.arrays import Array, indices_by_key
from optiviz.sources.logs.events.records import Records, are_intact, numbers_at, unsealed
from optiviz.sources.logs.events.shapes import Scalar, Shape, shape_of
from optiviz.sources.logs.events.wire import Malformed, varints_at
from optiviz.sources.logs.track import Points

_ALWAYS_CHECKED_BYTES = 512  # a longer record with no scalar is an image or the like, and not worth its checksum


def _by_tag(bodies: Array, scalar: Scalar) -> Iterator[tuple[bytes, Array]]:
    tags = bodies[:, scalar.tag.start : scalar.tag.end]
    if (tags == tags[0]).all():
        yield tags[0].tobytes(), np.arange(len(tags))
        return
    for indices in indices_by_key(np.ascontiguousarray(tags).view(f"S{scalar.tag.size}")[:, 0]):
        yield tags[indices[0]].tobytes(), indices


def _joined(parts: list[Points]) -> Points:
    if len(parts) == 1:
        return parts[0]
    points = Points(*map(np.concatenate, zip(*parts)))
    return points.at(np.argsort(points.places, kind="stable"))


class Scalars:
    """Those of a slice of a file. Their places are the offsets of their records in it."""

    def __init__(self, records: Records) -> None:
        self.damaged_starts: list[int] = []
        self._parts: defaultdict[bytes, list[Points]] = defaultdict(list)
        for indices in indices_by_key(records.lengths):
            self._take_of_one_length(records.sealed_bodies(indices), records.starts[indices])

    def by_tag(self) -> list[tuple[bytes, Points]]:
        """In the order in which the tags first come."""
        joined = ((tag, _joined(parts)) for tag, parts in self._parts.items())
        return sorted(joined, key=lambda item: item[1].places[0])

    def _take_of_one_length(self, rows: Array, starts: Array) -> None:
        while len(rows):
            bodies = unsealed(rows)
            try:
                shape = shape_of(bodies[0].tobytes())
            except Malformed:
                self.damaged_starts.append(int(starts[0]))
                is_alike = np.arange(len(rows)) == 0
            else:
                columns = np.flatnonzero(shape.structure)
                differences = (bodies[:, columns] ^ bodies[0, columns]) & shape.structure[columns]
                is_alike = ~differences.any(axis=1)
                self._take_of_one_shape(rows[is_alike], starts[is_alike], shape)
            rows = rows[~is_alike]
            starts = starts[~is_alike]

    def _take_of_one_shape(self, rows: Array, starts: Array, shape: Shape) -> None:
        if not shape.scalars and rows.shape[1] > _ALWAYS_CHECKED_BYTES:
            return
        is_intact = are_intact(rows)
        if not is_intact.all():
            self.damaged_starts.extend(starts[~is_intact].tolist())
            rows = rows[is_intact]
            starts = starts[is_intact]
        if not len(rows):
            return
        steps = varints_at(rows, shape.step)
        for scalar in shape.scalars:
            with np.errstate(invalid="ignore"):  # a signalling NaN
                values = numbers_at(rows, scalar.offset, scalar.dtype).astype(np.float64)
            for tag, indices in _by_tag(rows, scalar):
                self._parts[tag].append(Points(starts[indices], steps[indices], values[indices]))
