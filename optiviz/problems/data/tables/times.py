"""Times of day and durations, as hours."""

import re
from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from optiviz.arrays import Array

_TIME = re.compile(
    r"(?:(?P<days>\d+) days?,? )?(?P<hours>\d{1,3})[:.](?P<minutes>[0-5]\d)"
    r"(?::(?P<seconds>[0-5]\d))?(?P<fraction>[.,]\d+)? ?(?P<half>[ap]m)?",
    re.IGNORECASE,
)
_HOURS_IN_A_DAY = 24
_NOON = 12
_FEW_HOURS = 6  # races and recordings that pass the hour mostly end before this; times of day mostly lie after it


class Times(NamedTuple):
    hours: Array  # NaN for a cell that is no time
    is_unclear: Array  # cells such as 3:45 beside 1:02:10, which may be h:m or m:s


class _TwoParts(Enum):
    """What a time such as 59:23 means."""

    HOURS_AND_MINUTES = auto()
    MINUTES_AND_SECONDS = auto()
    UNCLEAR = auto()


def _match(text: str) -> re.Match[str] | None:
    match = _TIME.fullmatch(text)
    return match if match and (":" in text or match["half"]) else None


def _hours(match: re.Match[str]) -> float:
    """With two parts taken as hours and minutes."""
    hours = int(match["hours"])
    if match["half"]:
        hours %= _NOON
        if match["half"].lower() == "pm":
            hours += _NOON
    fraction = float((match["fraction"] or "0").replace(",", "."))
    part_of_a_minute = (int(match["seconds"]) + fraction) / 60 if match["seconds"] else fraction
    minutes = int(match["minutes"]) + part_of_a_minute
    return _HOURS_IN_A_DAY * float(match["days"] or 0) + hours + minutes / 60


def _has_two_parts(match: re.Match[str]) -> bool:
    return not (match["seconds"] or match["half"] or match["days"])


def _meaning_of_two_parts(matches: Sequence[re.Match[str]]) -> _TwoParts:
    short = [match for match in matches if _has_two_parts(match)]
    if any(match["fraction"] for match in short):  # only seconds have one
        return _TwoParts.MINUTES_AND_SECONDS
    if len(short) in (0, len(matches)) or any(match["half"] for match in matches):
        return _TwoParts.HOURS_AND_MINUTES
    longest_short = max(map(_hours, short))
    full = [_hours(match) for match in matches if not _has_two_parts(match)]
    if np.median(full) < _FEW_HOURS:
        return _TwoParts.MINUTES_AND_SECONDS if longest_short > _HOURS_IN_A_DAY else _TwoParts.UNCLEAR
    return _TwoParts.HOURS_AND_MINUTES if longest_short <= max(_HOURS_IN_A_DAY, *full) else _TwoParts.UNCLEAR


def read_times(texts: Sequence[str]) -> Times:
    """What 59:23 means is decided once, from all the cells."""
    matches = list(map(_match, texts))
    hours = np.array([_hours(match) if match else np.nan for match in matches])
    is_short = np.array([bool(match and _has_two_parts(match)) for match in matches])
    meaning = _meaning_of_two_parts([match for match in matches if match])
    if meaning is _TwoParts.MINUTES_AND_SECONDS:
        hours[is_short] /= 60
    is_unclear = is_short if meaning is _TwoParts.UNCLEAR else np.zeros_like(is_short)
    return Times(hours, is_unclear)
