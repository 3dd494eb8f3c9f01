"""A run's settings on one line, with the one that keys would turn marked."""

from collections.abc import Mapping
from typing import NamedTuple

from optiviz.charts.cells import Cells
from optiviz.charts.palette import Palette
from optiviz.player.session import Session
from optiviz.text import exact, number

_ABBREVIATIONS = {"weight_decay": "wd", "batch_size": "batch", "schedule=": "", "schedule.": ""}
_LEFT_OUT = "…"


def _word(name: str, value: object) -> str:
    return f"{name}={number(value) if isinstance(value, float) else exact(value)}"


def _abbreviated(word: str) -> str:
    for long, short in _ABBREVIATIONS.items():
        word = word.replace(long, short)
    return word


def _length(words: Mapping[str, str]) -> int:
    return len(" ".join(words.values()))


class SettingsLine(NamedTuple):
    words: dict[str, str]  # by the setting's name
    marked: str = ""

    @classmethod
    def of_run(cls, session: Session, index: int) -> "SettingsLine":
        words = {name: _word(name, value) for name, value in session.runs[index].settings.items()}
        marked = session.marked_setting if index == session.focus else None
        if marked is None:
            return cls(words)
        return cls(words | {marked.name: _word(*marked)}, marked.name)

    @property
    def width(self) -> int:
        return _length(self.words)

    def _fitted(self, room: int) -> dict[str, str]:
        """Where room is short, names are abbreviated, and then the earliest settings give way."""
        if self.width <= room:
            return self.words
        kept = {name: _abbreviated(word) for name, word in self.words.items()}
        shown = dict(kept)
        for name in self.words:
            if _length(shown) > room and len(kept) > 1 and name != self.marked:
                del kept[name]
                shown = {_LEFT_OUT: _LEFT_OUT} | kept
        return shown

    def draw(self, cells: Cells, palette: Palette) -> None:
        x = 0
        for name, word in self._fitted(cells.width).items():
            colour = palette.highlight if name == self.marked else palette.muted
            x = cells.write(x, 0, word, colour) + 1
