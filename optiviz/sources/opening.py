"""Tells recordings and logs from scenarios, and opens them. Light on imports, since every `play` asks here."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from optiviz.errors import InputError
from optiviz.files import is_recording
from optiviz.limits import check_limit
from optiviz.recorder.format import ENDING
from optiviz.scenario.library import lesson_names
from optiviz.sources.logs.opening import looks_like_a_log, open_log

if TYPE_CHECKING:
    from optiviz.sources.feed import Feed
    from optiviz.sources.followed import Followed


def _looks_like_a_recording(path: Path) -> bool:
    return path.suffix.lower() == ENDING or is_recording(path)


def is_logged(name: str | Path) -> bool:
    """A lesson comes before a folder of the same name."""
    path = Path(name).expanduser()
    return str(name).lower() not in lesson_names() and (_looks_like_a_recording(path) or looks_like_a_log(path))


def are_logged(names: Sequence[str | Path]) -> bool:
    """False for one scenario, or none. Several names must all be of recordings or logs."""
    others = [name for name in names if not is_logged(name)]
    if others and len(names) > 1:
        reason = "is not a recording or a log" if Path(others[0]).exists() else "is no file or folder"
        raise InputError(f"{others[0]} {reason}; only recordings and logs can be shown side by side")
    return bool(names) and not others


def open_feed(path: Path) -> "Feed":
    from optiviz.sources.recording.feed import RecordingFeed

    return RecordingFeed(path) if _looks_like_a_recording(path) else open_log(path)


def open_logged(names: Sequence[str | Path]) -> "Followed":
    """With all that they hold so far."""
    from optiviz.sources.followed import Followed

    check_limit("runs", len(names))
    feeds = [open_feed(Path(name).expanduser()) for name in names]
    for feed in feeds:
        feed.settle()
        if not (feed.runs or feed.is_live):
            raise InputError("; ".join([f"{feed.path} holds no figures", *feed.remarks]))
    return Followed(feeds)
