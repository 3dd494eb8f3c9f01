"""Finds where a loss that had fallen, and was calm, lost much of what it had gained."""

from typing import NamedTuple

import numpy as np

from optiviz.analysis.findings.training import middle
from optiviz.arrays import Array

_BLOCK = 10  # losses
_CALM_BLOCKS = 3  # before a jump; the last is left out, since the rise may have begun in it
_MOST_CANDIDATES = 200
_LEARNT = 0.8  # of the first loss: below this, there is something to lose
_SHARE_OF_PROGRESS_LOST = 0.5
_OVER_CALM = 2  # times the highest loss of the calm before it
_LASTING = 5  # losses, most of which must be high
# A shorter jump must be much higher.
_BRIEF_OVER_CALM = 5
_BRIEF_OVER_FIRST = 2
_LONG_CALM = 50  # losses
_EXTREME = 10  # times the first loss: such a jump counts even if it is brief, or one of many
_ROUTINE = 3  # jumps
_SHARE_OF_THE_PEAK = 0.2
_GROWTH_BEFORE_A_JUMP = 1.5
_LENGTH = 30  # losses
_LONGEST_RECOVERY = 2000


class Jump(NamedTuple):
    """Places are among the losses."""

    calm_place: int
    place: int
    calm: float  # the usual loss before it
    peak: float
    is_abrupt: bool
    back_place: int | None


def first_jump(losses: Array, first: float) -> Jump | None:
    count = len(losses) // _BLOCK
    if count < _CALM_BLOCKS:
        return None
    blocks = losses[: count * _BLOCK].reshape(count, _BLOCK)
    highs = np.append(np.maximum.reduce(list(blocks.T)), losses[count * _BLOCK :].max(initial=0))
    earlier = [highs[back : len(highs) - _CALM_BLOCKS + back] for back in range(_CALM_BLOCKS - 1)]
    least = np.maximum(_OVER_CALM * np.maximum.reduce(earlier), _SHARE_OF_PROGRESS_LOST * first)
    for block in np.flatnonzero(highs[_CALM_BLOCKS:] > least)[:_MOST_CANDIDATES] + _CALM_BLOCKS:
        if jump := _jump_in(losses, int(block) * _BLOCK, first):
            return jump
    return None


def _jump_in(losses: Array, start: int, first: float) -> Jump | None:
    calm_place = start - _CALM_BLOCKS * _BLOCK
    before = losses[calm_place : start - _BLOCK]
    calm = middle(before)
    level = max(_OVER_CALM * before.max(), calm + _SHARE_OF_PROGRESS_LOST * (first - calm))
    is_high = losses[start : start + _BLOCK] > level
    if calm > _LEARNT * first or not is_high.any():
        return None
    place = start + int(is_high.argmax())
    following = losses[place : place + _LENGTH]
    peak = float(following.max())
    lasts = len(following) >= _LASTING and middle(following[:_LASTING]) > level
    long_calm = losses[max(0, start - _LONG_CALM) : start - _BLOCK]
    stands_out = peak > _BRIEF_OVER_CALM * long_calm.max()
    back_place = _back_place(losses, place, before.mean())
    if not (peak > _EXTREME * first and (lasts or stands_out)):
        has_harmed = lasts or (stands_out and peak > _BRIEF_OVER_FIRST * first and back_place != place + 1)
        if not has_harmed or _is_routine(losses, place, peak, calm):
            return None
    is_abrupt = bool(losses[place - 1] <= _GROWTH_BEFORE_A_JUMP * before.max())
    return Jump(calm_place, place, calm, peak, is_abrupt, back_place)


def _is_routine(losses: Array, place: int, peak: float, calm: float) -> bool:
    """Whether much the same happens at other times, as when tasks take turns or an epoch ends with a tiny batch."""
    near = losses[max(0, place - _LONGEST_RECOVERY) : place + _LONGEST_RECOVERY]
    level = max(_OVER_CALM * calm, _SHARE_OF_THE_PEAK * peak)
    high_places = np.flatnonzero(near > level)
    return int((np.diff(high_places, prepend=0) > _BLOCK).sum()) >= _ROUTINE


def _back_place(losses: Array, place: int, calm: float) -> int | None:
    for start in range(place + 1, min(len(losses) - _LASTING, place + _LONGEST_RECOVERY), _LASTING):
        if losses[start : start + _BLOCK].mean() <= _OVER_CALM * calm:
            return start
    return None
