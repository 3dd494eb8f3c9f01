"""Opens a log. Every `optiviz play` imports this, so the readers are imported only when there is a log to read."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from optiviz.sources.logs.kinds import kind_of

if TYPE_CHECKING:
    from optiviz.sources.feed import Feed


def looks_like_a_log(path: Path) -> bool:
    return kind_of(path) is not None or os.path.isdir(path)  # noqa: PTH112  Path.is_dir raises for a long name


def open_log(path: Path) -> "Feed":
    """The feed has no runs until it is read."""
    from optiviz.sources.logs.log_feed import LogFeed

    return LogFeed(path)
