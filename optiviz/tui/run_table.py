"""The table of runs: settings, figures at the cursor, and verdicts."""

from collections.abc import Callable

from rich.cells import cell_len

from optiviz.charts.cells import Cells
from optiviz.charts.palette import BOLD, REVERSE, Palette, marker
from optiviz.engine.results import settings_of
from optiviz.engine.seeds import agreement, spread_at
from optiviz.engine.stopping import CONVERGED, DIVERGED, FAILED
from optiviz.text import exact, number, percent
from optiviz.tui.knobs import knobs
from optiviz.tui.session import Session

_FIGURES: dict[str, tuple[str, int, Callable[[float], str]]] = {
    "loss": ("loss", 9, number),
    "val_loss": ("val loss", 8, number),
    "train_accuracy": ("acc", 6, percent),
    "val_accuracy": ("val acc", 7, percent),
}
_STATUS_WIDTH = 13


def status_colour(session: Session, index: int, palette: Palette) -> int:
    outcome = session.traces[index].outcome
    return {CONVERGED: palette.good, DIVERGED: palette.bad, FAILED: palette.bad}.get(
        outcome.code if outcome else 0, palette.text
    )


def _short(value: object) -> str:
    return number(value) if isinstance(value, float) else exact(value)


class RunTable:
    def __init__(self, session: Session) -> None:
        self.session = session
        self.first = 0  # the run in the top row
        self._findings: tuple[int, list[list[str]]] = -1, []

    def findings(self, index: int) -> list[str]:
        session = self.session
        if self._findings[0] != session.version:
            self._findings = (
                session.version,
                [agreement(session.experiment.seed_traces, i) for i in range(len(session.traces))],
            )
        return self._findings[1][index]

    def _verdict(self, index: int, width: int) -> str:
        session, trace = self.session, self.session.traces[index]
        if index not in session.visible:
            return "hidden"
        if session.scenario.table.seeds > 1 and trace.length:
            return next(iter(self.findings(index)), f"the baseline, over {session.scenario.table.seeds} seeds")
        if not (trace.outcome and (trace.has_ended_by(session.cursor) or session.shows_future)):
            return "running" if trace.length else "starting"
        status = trace.outcome.status.replace("_", " ").replace("steps", f"{session.scenario.unit}s")
        timed = status if status.startswith("out") else f"{status} at {trace.last}"
        return next((text for text in (f"{timed}: {session.reason(index)}", timed) if len(text) <= width), status)

    def _settings(self, cells: Cells, row: int, index: int, palette: Palette) -> None:
        session, knob = self.session, self.session.view.knob
        run, is_focused = session.scenario.runs[index], index == session.focus
        words = {name: f"{name}={_short(value)}" for name, value in settings_of(run).items()}
        turned = f"@{run.phases[-1].at} {knob}" if len(run.phases) > 1 else knob
        if is_focused and knob in (values := knobs(session)):
            words[turned] = f"{turned}={_short(values[knob])}"
            while len(words) > 1 and len(" ".join(list(words.values())[: list(words).index(turned) + 1])) > cells.width:
                del words[next(iter(words))]
        x = 0
        for name, word in words.items():
            colour = (
                palette.accent | (BOLD if palette.has_colour else REVERSE)
                if is_focused and name == turned
                else palette.muted
            )
            if x and x + len(word) > cells.width:
                cells.write(x, row, "…", palette.muted)
                break
            x = cells.write(x, row, word, colour) + 1

    def draw(self, cells: Cells, palette: Palette) -> None:
        session, names, rows = self.session, self.session.scenario.names, cells.height - 1
        has_seeds = session.scenario.table.seeds > 1
        figures = {
            c: look for c, look in _FIGURES.items() if c == "loss" or any(c in trace for trace in session.traces)
        }
        if cells.width < 110 and "val_accuracy" in figures:
            del figures["train_accuracy"]
        room = cells.width - 5 - sum(width + 1 for _, width, _ in figures.values())
        least_verdict = (36 if cells.width < 130 else 46) if has_seeds else _STATUS_WIDTH
        name_width = max(
            3, min(max(map(cell_len, names)), max(room - least_verdict - 14, min(room - least_verdict, 16)), 44)
        )
        wanted = max(
            len(" ".join(f"{k}={_short(v)}" for k, v in settings_of(run).items())) for run in session.scenario.runs
        )
        settings_width = min(room - name_width - least_verdict - 1, max(wanted, 22), max(32, room // 2 - 10))
        settings_width = settings_width if settings_width >= 9 else -2
        self.first = max(0, min(self.first, session.focus, len(names) - rows), session.focus - rows + 1)
        shown = range(self.first, min(len(names), self.first + rows))
        cells.write(
            3,
            0,
            "run" if len(shown) == len(names) else f"{shown.start + 1}-{shown.stop} of {len(names)}",
            palette.muted,
        )
        cells.write(5 + name_width, 0, "settings", palette.muted, settings_width)
        x = 5 + name_width + settings_width
        for column, (heading, width, spell) in figures.items():
            x += width + 1
            cells.write_right(x, 0, heading, palette.muted)
            for row, index in enumerate(shown, 1):
                if column in session.traces[index]:
                    value = spread_at(session.experiment.seed_traces[index], column, session.cursor)[1]
                    cells.write_right(
                        x, row, spell(value) if len(spell(value)) <= width else number(value, 2), palette.text
                    )
        cells.write(x + 2, 0, "verdict", palette.muted)
        for row, index in enumerate(shown, 1):
            style, is_focused = session.styles[index], index == session.focus
            colour = palette.run(style) if index in session.visible else palette.muted
            cells.write(0, row, "›" if is_focused else " ", palette.accent | BOLD)
            cells.write(1, row, f"{marker(style)} {names[index]}", colour | BOLD * is_focused, name_width + 2)
            self._settings(cells.part(5 + name_width, 0, settings_width, cells.height), row, index, palette)
            verdict = self._verdict(index, cells.width - x - 2)
            is_quiet = verdict in ("running", "starting", "hidden")
            cells.write(
                x + 2,
                row,
                verdict,
                palette.muted if is_quiet else palette.text if has_seeds else status_colour(session, index, palette),
            )
            if is_focused:
                cells.bg[row] = palette.bar
