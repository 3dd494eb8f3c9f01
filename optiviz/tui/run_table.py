"""The table of runs: settings, figures at the cursor, and verdicts."""

from collections.abc import Callable
from typing import NamedTuple

from rich.cells import cell_len

from optiviz.analysis.results import settings_of
from optiviz.analysis.seeds import spread_at
from optiviz.analysis.verdicts.wording import sentence
from optiviz.charts.cells import Cells
from optiviz.charts.palette import BOLD, Palette, marker
from optiviz.player.knobs import knobs
from optiviz.player.session import Session
from optiviz.record.outcome import CONVERGED, DIVERGED, FAILED, OUT_OF_STEPS
from optiviz.record.verdict import STUCK
from optiviz.text import counted, exact, number, percent


class _Figure(NamedTuple):
    heading: str
    width: int
    spell: Callable[[float], str]


_FIGURES = {
    "loss": _Figure("loss", 9, number),
    "val_loss": _Figure("val loss", 9, number),
    "train_accuracy": _Figure("acc", 7, percent),
    "val_accuracy": _Figure("val acc", 8, percent),
}
_MAJORITY = "majority"  # the accuracy of always answering with the largest class
_LOPSIDED = 0.6  # from this share on, an accuracy misleads without it
_WIDE = 110
_ABBREVIATIONS = {"weight_decay": "wd", "batch_size": "batch", "schedule=": "", "schedule.": ""}
_STATUS_WIDTH = 14
_NAMES_AT = 3


def status_colour(session: Session, index: int, palette: Palette) -> int:
    outcome, verdict = session.traces[index].outcome, session.verdict(index)
    if outcome is None or verdict is None:
        return palette.text
    if outcome.code in (DIVERGED, FAILED):
        return palette.bad
    if verdict.kind in STUCK:
        return palette.warning
    return palette.good if outcome.code == CONVERGED else palette.text


def _word(name: str, value: object) -> str:
    return f"{name}={number(value) if isinstance(value, float) else exact(value)}"


class RunTable:
    def __init__(self, session: Session) -> None:
        self.session = session
        self.first = 0  # the run in the top row

    def _verdict(self, index: int, width: int, palette: Palette) -> tuple[str, int]:
        session, trace = self.session, self.session.traces[index]
        if index not in session.visible:
            return "hidden", palette.muted
        if session.scenario.table.seeds > 1 and trace.length:
            return self._over_seeds(index, width, palette)
        verdict = session.verdict(index) if session.shows_the_end_of(index) else None
        if trace.outcome is None or verdict is None:
            return "running" if trace.length else "starting", palette.muted
        status = session.status(index)
        timed = status if trace.outcome.code == OUT_OF_STEPS else f"{status} at {trace.last}"
        fitting = (text for text in (f"{timed}: {sentence(verdict)}", timed) if len(text) <= width)
        return next(fitting, status), status_colour(session, index, palette)

    def _over_seeds(self, index: int, width: int, palette: Palette) -> tuple[str, int]:
        session = self.session
        finding = next(iter(session.findings(index)), "")
        if broken := session.broken_seeds(index):
            both = f"{broken}; {finding}"
            return both if finding and len(both) <= width else broken, palette.bad
        if not session.seeds_in:
            return "running", palette.muted
        return finding or f"the baseline, over {counted(session.seeds_in, 'seed')}", palette.text

    def _words(self, index: int) -> tuple[dict[str, str], str]:
        """The run's settings by name, and the name of the one that keys would turn."""
        session, run, knob = self.session, self.session.scenario.runs[index], self.session.view.knob
        words = {name: _word(name, value) for name, value in settings_of(run).items()}
        if index != session.focus or knob not in (values := knobs(session)):
            return words, ""
        marked = f"@{run.phases[-1].at} {knob}" if len(run.phases) > 1 else knob
        return words | {marked: _word(marked, values[knob])}, marked

    def _draw_settings(self, cells: Cells, words: dict[str, str], marked: str, palette: Palette) -> None:
        """Where room is short, names are abbreviated, and then the earliest settings give way."""

        def is_too_long() -> bool:
            return len(" ".join(words.values())) > cells.width

        for long, short in _ABBREVIATIONS.items() if is_too_long() else ():
            words = {name: word.replace(long, short) for name, word in words.items()}
        for name in [name for name in words if name != marked]:
            if is_too_long() and len(words.keys() - {"…"}) > 1:
                words = {"…": "…"} | {other: word for other, word in words.items() if other != name}
        x = 0
        for name, word in words.items():
            x = cells.write(x, 0, word, palette.highlight if name == marked else palette.muted) + 1

    def _figure(self, index: int, column: str) -> float | None:
        session, trace = self.session, self.session.traces[index]
        if column == _MAJORITY:
            return trace.about.largest_class_share
        if column not in trace:
            return None
        _, median, _ = spread_at(session.experiment.seed_traces[index], column, session.cursor)
        return median

    def _figures(self, width: int) -> dict[str, _Figure]:
        traces = self.session.traces
        figures = {c: look for c, look in _FIGURES.items() if c == "loss" or any(c in trace for trace in traces)}
        if width < _WIDE and "val_accuracy" in figures:
            del figures["train_accuracy"]
        if any((trace.about.largest_class_share or 0) >= _LOPSIDED for trace in traces):
            figures[_MAJORITY] = _Figure(_MAJORITY, len(_MAJORITY), percent)
        return figures

    def _draw_figures(self, cells: Cells, x: int, figures: dict[str, _Figure], runs: range, palette: Palette) -> int:
        for column, (heading, width, spell) in figures.items():
            x += width + 1
            cells.write_right(x, 0, heading, palette.muted)
            for row, index in enumerate(runs, 1):
                if (value := self._figure(index, column)) is not None:
                    text = spell(value)
                    cells.write_right(x, row, text if len(text) <= width else number(value, 2), palette.text)
        return x + 2

    def draw(self, cells: Cells, palette: Palette) -> None:
        session, scenario, rows = self.session, self.session.scenario, cells.height - 1
        count = len(scenario.runs)
        self.first = max(0, min(self.first, session.focus, count - rows), session.focus - rows + 1)
        runs = range(self.first, min(count, self.first + rows))
        figures = self._figures(cells.width)
        verdict_width = (33 if cells.width < 130 else 50) if scenario.table.seeds > 1 else _STATUS_WIDTH
        room = cells.width - _NAMES_AT - 2 - sum(figure.width + 1 for figure in figures.values()) - verdict_width
        settings = {index: self._words(index) for index in runs}
        has_settings = room >= 24
        # Beside its settings, a run needs no name made of them.
        names = [table.name or run.label for table, run in zip(scenario.table.run, scenario.runs)]
        names = names if has_settings else scenario.names
        name_width = min(max(7, *map(cell_len, names)), max(7, room - 14 * has_settings), 44)
        wanted = max(22, *(len(" ".join(words.values())) for words, _ in settings.values()))
        settings_at = _NAMES_AT + name_width + 2
        settings_width = min(wanted, room - name_width - 2, max(46, room // 2)) if has_settings else -2
        heading = "run" if len(runs) == count else f"{runs.start + 1}-{runs.stop}/{count}"
        cells.write(_NAMES_AT, 0, heading, palette.muted)
        cells.write(settings_at, 0, "settings", palette.muted, settings_width)
        verdict_at = self._draw_figures(cells, settings_at + settings_width, figures, runs, palette)
        cells.write(verdict_at, 0, "verdict", palette.muted)
        for row, index in enumerate(runs, 1):
            style = session.styles[index]
            colour = palette.run(style) if index in session.visible else palette.muted
            if index == session.focus:
                cells.bg[row], colour = palette.bar, colour | BOLD
                cells.write(0, row, "›", palette.accent | BOLD)
            cells.write(1, row, f"{marker(style)} {names[index]}", colour, name_width + 2)
            self._draw_settings(cells.part(settings_at, row, settings_width, 1), *settings[index], palette)
            cells.write(verdict_at, row, *self._verdict(index, cells.width - verdict_at, palette))
