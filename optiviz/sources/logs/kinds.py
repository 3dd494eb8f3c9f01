"""The kinds of log, and how their files are named."""

from enum import Enum
from pathlib import Path


class Kind(Enum):
    """The value is what its file is called inside a folder."""

    EVENTS = "tfevents"
    DELIMITED = "metrics.csv"
    TRAINER_STATE = "trainer_state.json"


_BY_SUFFIX = {".csv": Kind.DELIMITED, ".tsv": Kind.DELIMITED, ".json": Kind.TRAINER_STATE}
_BY_NAME = {kind.value: kind for kind in Kind}


def kind_by_standard_name(name: str) -> Kind | None:
    is_events = Kind.EVENTS.value in name and Path(name).suffix.lower() not in _BY_SUFFIX
    return Kind.EVENTS if is_events else _BY_NAME.get(name)


def kind_of(path: Path) -> Kind | None:
    return kind_by_standard_name(path.name) or _BY_SUFFIX.get(path.suffix.lower())
