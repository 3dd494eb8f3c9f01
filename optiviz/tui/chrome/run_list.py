"""The list of runs: settings, figures at the cursor, and verdicts."""

from collections.abc import Callable
from typing import NamedTuple

from rich.cells import cell_len

from optiviz.analysis.verdicts.wording import headline, timed_headline, timed_sentence
from optiviz.charts.cells import Cells
from optiviz.charts.palette import BOLD, Palette, marker
from optiviz.player.session import Session
from optiviz.record.seeds import spread_at
from optiviz.record.source import Capability
from optiviz.text import counted, number, percent
from optiviz.tui.chrome.run_settings import SettingsLine
from optiviz.tui.chrome.status import ending_in_sight, status_colour


class _Column(NamedTuple):
    heading: str
    width: int
    spell: Callable[[float], str]


class _Text(NamedTuple):
    text: str
    colour: int


class _Widths(NamedTuple):
    name: int
    settings: int  # 0 if there is no room for them


_COLUMNS = {
    "loss": _Column("loss", 9, number),
    "val_loss": _Column("val loss", 9, number),
    "train_accuracy": _Column("acc", 7, percent),
    "val_accuracy": _Column("val acc", 8, percent),
}
_COLUMNS_OF_REAL_TRAINING = {"rate": _Column("lr", 9, number), "gradient_norm": _Column("grad norm", 10, number)}
_MAJORITY = "majority"  # the accuracy of always answering with the largest class
_LOPSIDED = 0.6  # from this share on, an accuracy misleads without it
_NAMES_AT = 3
_GAP = 2
_WIDE_ENOUGH_FOR_BOTH_ACCURACIES = 110
_WIDE_ENOUGH_FOR_LONG_FINDINGS = 130
_STATUS_WIDTH = 14
_FINDING_WIDTH = 33
_LONG_FINDING_WIDTH = 50
_NARROWEST_NAME = 7
_WIDEST_NAME = 44
_LEAST_ROOM_FOR_SETTINGS = 24  # with the name
_LEAST_FOR_NAMES_BESIDE_A_RATE = 20
_NARROWEST_SETTINGS = 12
_USUAL_SETTINGS = 22  # so that the columns stay put while a setting is turned
_WIDEST_SETTINGS = 46  # unless half of the room is more


def _share_room(room: int, longest_name: int, longest_settings: int | None) -> _Widths:
    kept_for_settings = 0 if longest_settings is None else _NARROWEST_SETTINGS + _GAP
    name = max(_NARROWEST_NAME, min(longest_name, room - kept_for_settings, _WIDEST_NAME))
    if longest_settings is None:
        return _Widths(name, 0)
    wanted = max(_USUAL_SETTINGS, longest_settings)
    return _Widths(name, min(wanted, room - name - _GAP, max(_WIDEST_SETTINGS, room // 2)))


class RunList:
    def __init__(self, session: Session) -> None:
        self.session = session
        self.first = 0  # the run in the top row

    def _verdict(self, index: int, width: int, palette: Palette) -> _Text:
        session = self.session
        history = session.histories[index]
        if index not in session.visible:
            return _Text("hidden", palette.muted)
        if session.seed_count > 1 and history.has_begun:
            return self._over_seeds(index, width, palette)
        outcome = ending_in_sight(session, index)
        if outcome is None and session.is_paused(index):
            return _Text("paused", palette.warning)
        findings = session.source.findings(index)
        is_logged = Capability.LOGGED in session.source.capabilities
        if findings and (outcome or is_logged) and not (outcome and outcome.message):
            finding = findings[0]
            if finding.at <= session.cursor or outcome:
                fitting = (text for text in (finding.message, finding.title) if len(text) <= width)
                return _Text(next(fitting, counted(len(findings), "finding")), palette.bad)
        if outcome is None:
            return _Text("running" if history.has_begun else "starting", palette.muted)
        verdict = session.source.verdict(index)
        unit = session.source.unit
        wordings = [timed_headline(verdict, outcome.status, unit, history.last)]
        if verdict:
            wordings.insert(0, timed_sentence(verdict, outcome.status, unit, history.last))
        text = next((text for text in wordings if len(text) <= width), headline(verdict, outcome.status, unit))
        return _Text(text, status_colour(outcome, verdict, palette))

    def _caveats(self, index: int) -> list[str]:
        source = self.session.source
        return [caveat.brief for caveat in source.caveats(index)] if index < len(source.runs) else []

    def _verdict_with_caveats(self, index: int, width: int, palette: Palette) -> _Text:
        """Where both do not fit, a caveat takes the place of a verdict that is no news."""
        verdict = self._verdict(index, width, palette)
        caveats = self._caveats(index)
        if not caveats or index not in self.session.visible:
            return verdict
        is_news = verdict.colour in (palette.bad, palette.warning)
        wordings = [" · ".join([verdict.text, *caveats]), verdict.text if is_news else " · ".join(caveats)]
        text = next((text for text in wordings if len(text) <= width), verdict.text if is_news else caveats[0])
        return _Text(text, verdict.colour if is_news else palette.warning)

    def _over_seeds(self, index: int, width: int, palette: Palette) -> _Text:
        reports = self.session.reports
        finding = next((comparison.text() for comparison in reports.comparisons(index)), "")
        if broken := reports.broken_seeds(index):
            both = f"{broken}; {finding}"
            return _Text(both if finding and len(both) <= width else broken, palette.bad)
        if not reports.seeds_in:
            return _Text("running", palette.muted)
        return _Text(finding or f"the baseline, over {counted(reports.seeds_in, 'seed')}", palette.text)

    def _value(self, index: int, figure: str) -> float | None:
        run = self.session.runs[index]
        if figure == _MAJORITY:
            return run.history.about.largest_class_share
        spread = spread_at(run.seeds, figure, self.session.cursor)
        return spread.median if spread else None

    def _columns(self, width: int) -> dict[str, _Column]:
        recorded = self.session.source.figures
        columns = {figure: column for figure, column in _COLUMNS.items() if figure in recorded}
        if width < _WIDE_ENOUGH_FOR_BOTH_ACCURACIES and "val_accuracy" in columns:
            columns.pop("train_accuracy", None)
        has_room = width >= _WIDE_ENOUGH_FOR_LONG_FINDINGS or (len(self.session.runs) == 1 and len(columns) < 3)
        if has_room and Capability.LOGGED in self.session.source.capabilities:
            columns |= {figure: column for figure, column in _COLUMNS_OF_REAL_TRAINING.items() if figure in recorded}
        elif Capability.LOGGED in self.session.source.capabilities and "rate" in recorded:
            with_rate = columns | {"rate": _COLUMNS_OF_REAL_TRAINING["rate"]}
            has_settings = any(run.settings for run in self.session.runs)  # which tell the rate where it differs
            if not has_settings and self._room(width, with_rate) >= _LEAST_FOR_NAMES_BESIDE_A_RATE:
                columns = with_rate
        if any((history.about.largest_class_share or 0) >= _LOPSIDED for history in self.session.histories):
            columns[_MAJORITY] = _Column(_MAJORITY, len(_MAJORITY), percent)
        return columns

    def _room(self, width: int, columns: dict[str, _Column]) -> int:
        """For names and settings."""
        figures_width = sum(column.width + 1 for column in columns.values())
        return width - _NAMES_AT - figures_width - _GAP - self._verdict_width(width)

    def _verdict_width(self, width: int) -> int:
        if self.session.seed_count == 1:
            caveats = (caveat for index in range(len(self.session.runs)) for caveat in self._caveats(index))
            return max([_STATUS_WIDTH, *map(len, caveats)])
        return _LONG_FINDING_WIDTH if width >= _WIDE_ENOUGH_FOR_LONG_FINDINGS else _FINDING_WIDTH

    def _draw_figures(self, cells: Cells, x: int, columns: dict[str, _Column], runs: range, palette: Palette) -> int:
        """Returns the column after them."""
        for figure, column in columns.items():
            x += column.width + 1
            cells.write_right(x, 0, column.heading, palette.muted)
            for row, index in enumerate(runs, 1):
                value = self._value(index, figure)
                if value is not None:
                    text = column.spell(value)
                    cells.write_right(x, row, text if len(text) <= column.width else number(value, 2), palette.text)
        return x

    def _draw_name(self, line: Cells, index: int, name: str, width: int, palette: Palette) -> None:
        session = self.session
        style = session.styles[index]
        colour = palette.run(style) if index in session.visible else palette.muted
        if index == session.focus:
            colour |= BOLD
            line.bg[:] = palette.bar
            line.write(0, 0, "›", palette.accent | BOLD)
        line.write(1, 0, f"{marker(style)} {name}", colour, _NAMES_AT - 1 + width)

    def _scroll_to_focus(self, rows: int) -> range:
        count = len(self.session.runs)
        focus = self.session.focus
        self.first = max(0, min(self.first, focus, count - rows), focus - rows + 1)
        return range(self.first, min(count, self.first + rows))

    def draw(self, cells: Cells, palette: Palette) -> None:
        session = self.session
        count = len(session.runs)
        runs = self._scroll_to_focus(cells.height - 1)
        columns = self._columns(cells.width)
        room = self._room(cells.width, columns)
        settings = {index: SettingsLine.of_run(session, index) for index in runs}
        if room >= _LEAST_ROOM_FOR_SETTINGS and any(run.settings for run in session.runs):
            names = [run.short_name or run.name for run in session.runs]
            longest_settings = max(line.width for line in settings.values())
        else:
            names = [run.name for run in session.runs]
            longest_settings = None
        widths = _share_room(room, max(map(cell_len, names)), longest_settings)
        settings_at = _NAMES_AT + widths.name + _GAP
        figures_at = settings_at + widths.settings if widths.settings else _NAMES_AT + widths.name

        heading = "run" if len(runs) == count else f"{runs.start + 1}-{runs.stop}/{count}"
        cells.write(_NAMES_AT, 0, heading, palette.muted)
        cells.write(settings_at, 0, "settings", palette.muted, widths.settings)
        verdict_at = self._draw_figures(cells, figures_at, columns, runs, palette) + _GAP
        cells.write(verdict_at, 0, "verdict", palette.muted)
        for row, index in enumerate(runs, 1):
            self._draw_name(cells.part(0, row, cells.width, 1), index, names[index], widths.name, palette)
            settings[index].draw(cells.part(settings_at, row, widths.settings, 1), palette)
            verdict = self._verdict_with_caveats(index, cells.width - verdict_at, palette)
            cells.write(verdict_at, row, verdict.text, verdict.colour)
