"""Colours as 0xRRGGBB, and the markers that tell runs apart without colour."""

from dataclasses import dataclass, replace

import numpy as np

from optiviz.arrays import Array, Value

DEFAULT = 1 << 24  # the terminal's own colour
BOLD = 1 << 25
REVERSE = 1 << 26
MARKERS = "●■▲◆▼★✚"
HOLLOW_MARKERS = "○□△◇▽☆✛"
# Nine stops of viridis (van der Walt and Smith). Loading a colour-map library would take half of a map's first 100 ms.
_HEAT = np.array([0x440154, 0x472D7B, 0x3B528B, 0x2C728E, 0x21918C, 0x28AE80, 0x5EC962, 0xADDC30, 0xFDE725])


def blend(start: Value, end: Value, share: Value) -> Value:
    mixed = 0
    for shift in (16, 8, 0):
        low, high = (np.asarray(colour, np.int64) >> shift & 255 for colour in (start, end))
        mixed = mixed + (np.rint(low + (high - low) * share).astype(np.int64) << shift)
    return mixed


@dataclass(frozen=True)
class Palette:
    background: int
    bar: int  # behind the header and the footer
    text: int
    muted: int
    frame: int
    accent: int
    good: int
    warning: int
    bad: int
    low_ground: int
    high_ground: int
    # Chosen to stay apart for red- and green-blind eyes too. Six colours by seven markers repeat only after 42 runs.
    runs: tuple[int, ...]

    @property
    def has_colour(self) -> bool:
        return self.background != DEFAULT

    @property
    def highlight(self) -> int:
        return self.accent | (BOLD if self.has_colour else REVERSE)

    def run(self, style: int) -> int:
        return self.runs[style % len(self.runs)]

    def faded(self, colour: Value, strength: Value) -> Value:
        return blend(self.background, colour, strength) if self.has_colour else colour

    def ground(self, height: Array) -> Array:
        return blend(self.low_ground, self.high_ground, height)

    def heat(self, goodness: Array) -> Array:
        place = np.rint(np.nan_to_num(goodness).clip(0, 1) * 64) / 64 * (len(_HEAT) - 1)
        below = np.minimum(place.astype(int), len(_HEAT) - 2)
        return blend(_HEAT[below], _HEAT[below + 1], place - below)


def marker(style: int, hollow: bool = False) -> str:
    return (HOLLOW_MARKERS if hollow else MARKERS)[style % len(MARKERS)]


DARK = Palette(
    0x101418, 0x1E252D, 0xE2E6EA, 0x939EAA, 0x4A5561, 0x8AB4F8, 0x6FD6A8, 0xF2C46D, 0xFF8570, 0x0C1016, 0x3A4C68,
    (0xECB12A, 0x39AAFF, 0x3BF4C9, 0xE9699F, 0xF6F058, 0xEB682D),
)  # fmt: skip
LIGHT = Palette(
    0xFCFCFA, 0xE6E9EC, 0x1C2228, 0x5C6670, 0xA4ADB6, 0x1A5FB4, 0x00714F, 0x8A5A00, 0xB3261E, 0xFFFFFF, 0xBCCADD,
    (0xCB6D14, 0x0660B7, 0x12996F, 0x914A77, 0x456B1E, 0xCF1A30),
)  # fmt: skip
PLAIN = Palette(*[DEFAULT] * 11, (DEFAULT,))  # type: ignore[arg-type, call-arg]


def choose_palette(theme: str, colour_system: str | None) -> Palette:
    if colour_system is None:
        return PLAIN
    palette = LIGHT if theme == "light" else DARK
    if colour_system == "truecolor":
        return palette
    # Of 256 colours, only the greys have steps fine enough for contours.
    if theme == "light":
        return replace(palette, background=0xFFFFFF, bar=0xE4E4E4, frame=0xA8A8A8, high_ground=0xA8A8A8)
    return replace(
        palette, background=0x121212, bar=0x262626, frame=0x585858, low_ground=0x080808, high_ground=0x585858
    )
