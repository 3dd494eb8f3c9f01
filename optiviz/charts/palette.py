"""Colours as 0xRRGGBB, and the markers that tell runs apart without colour."""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from optiviz.arrays import Array, Value

DEFAULT = 1 << 24  # the terminal's own colour
BOLD = 1 << 25
REVERSE = 1 << 26
MARKERS = "●■▲◆▼★✚"
HOLLOW_MARKERS = "○□△◇▽☆✛"
_CHANNEL_SHIFTS = (16, 8, 0)
# Nine stops of viridis (van der Walt and Smith). Loading a colour-map library would take half of a map's first 100 ms.
_HEAT = np.array([0x440154, 0x472D7B, 0x3B528B, 0x2C728E, 0x21918C, 0x28AE80, 0x5EC962, 0xADDC30, 0xFDE725])
_HEAT_LEVELS = 64  # few enough that neighbouring cells often share a colour, and so an escape code


def channels(colour: Value) -> list[Value]:
    """Red, green and blue."""
    return [colour >> shift & 0xFF for shift in _CHANNEL_SHIFTS]


def as_hex(colour: int) -> str:
    return f"#{colour:06x}"


def blend(start: Value, end: Value, share: Value) -> Value:
    lows = channels(np.asarray(start, np.int64))
    highs = channels(np.asarray(end, np.int64))
    mixed = 0
    for low, high, shift in zip(lows, highs, _CHANNEL_SHIFTS):
        mixed = mixed + (np.rint(low + (high - low) * share).astype(np.int64) << shift)
    return mixed


@lru_cache(maxsize=1024)
def _blend_one(start: int, end: int, share: float) -> int:
    """A frame asks for the same few faded colours many times."""
    return int(blend(start, end, share))


@dataclass(frozen=True)
class Palette:
    background: int = DEFAULT
    bar: int = DEFAULT  # behind the header and the footer
    text: int = DEFAULT
    muted: int = DEFAULT
    frame: int = DEFAULT
    accent: int = DEFAULT
    good: int = DEFAULT
    warning: int = DEFAULT
    bad: int = DEFAULT
    low_ground: int = DEFAULT
    high_ground: int = DEFAULT
    # Chosen to stay apart for red- and green-blind eyes too. Six colours by seven markers repeat only after 42 runs.
    runs: tuple[int, ...] = (DEFAULT,)

    @property
    def has_colour(self) -> bool:
        return self.background != DEFAULT

    @property
    def highlight(self) -> int:
        return self.accent | (BOLD if self.has_colour else REVERSE)

    def run(self, style: int) -> int:
        return self.runs[style % len(self.runs)]

    def faded(self, colour: Value, strength: Value) -> Value:
        if not self.has_colour:
            return colour
        if isinstance(colour, int) and isinstance(strength, float):
            return _blend_one(self.background, colour, strength)
        return blend(self.background, colour, strength)

    def ground(self, height: Array) -> Array:
        return blend(self.low_ground, self.high_ground, height)

    def heat(self, goodness: Array) -> Array:
        rounded = np.rint(np.nan_to_num(goodness).clip(0, 1) * _HEAT_LEVELS) / _HEAT_LEVELS
        place = rounded * (len(_HEAT) - 1)
        below = np.minimum(place.astype(int), len(_HEAT) - 2)
        return blend(_HEAT[below], _HEAT[below + 1], place - below)


def marker(style: int, hollow: bool = False) -> str:
    markers = HOLLOW_MARKERS if hollow else MARKERS
    return markers[style % len(markers)]


DARK = Palette(
    background=0x101418,
    bar=0x1E252D,
    text=0xE2E6EA,
    muted=0x939EAA,
    frame=0x4A5561,
    accent=0x8AB4F8,
    good=0x6FD6A8,
    warning=0xF2C46D,
    bad=0xFF8570,
    low_ground=0x0C1016,
    high_ground=0x3A4C68,
    runs=(0xECB12A, 0x39AAFF, 0x3BF4C9, 0xE9699F, 0xF6F058, 0xEB682D),
)
LIGHT = Palette(
    background=0xFCFCFA,
    bar=0xE6E9EC,
    text=0x1C2228,
    muted=0x5C6670,
    frame=0xA4ADB6,
    accent=0x1A5FB4,
    good=0x00714F,
    warning=0x8A5A00,
    bad=0xB3261E,
    low_ground=0xFFFFFF,
    high_ground=0xBCCADD,
    runs=(0xCB6D14, 0x0660B7, 0x12996F, 0x914A77, 0x456B1E, 0xCF1A30),
)
PLAIN = Palette()
# Of 256 colours, only the greys have steps fine enough for contours.
_DARK_IN_256 = replace(
    DARK, background=0x121212, bar=0x262626, frame=0x585858, low_ground=0x080808, high_ground=0x585858
)
_LIGHT_IN_256 = replace(LIGHT, background=0xFFFFFF, bar=0xE4E4E4, frame=0xA8A8A8, high_ground=0xA8A8A8)


def choose_palette(theme: str, colour_system: str | None) -> Palette:
    if colour_system is None:
        return PLAIN
    if colour_system == "truecolor":
        return LIGHT if theme == "light" else DARK
    return _LIGHT_IN_256 if theme == "light" else _DARK_IN_256
