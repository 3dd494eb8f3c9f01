"""What a close look at a network shows, as the recorder's probes do for a script."""

from typing import NamedTuple

from optiviz.record.history import Observation


class Seen(NamedTuple):
    dead_shares: dict[str, float]  # of the ReLUs after each layer that has any
    observations: list[Observation]
