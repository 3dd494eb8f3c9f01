"""What each network has learned at the cursor: its decision boundary or its fit, and its weights."""

import numpy as np

from optiviz.analysis.probes import Predictions, predictions, weight_quantiles
from optiviz.charts.axes import Axes, boxed
from optiviz.charts.bars import draw_columns
from optiviz.charts.cells import SPACE, Cells
from optiviz.charts.palette import BOLD, HOLLOW_MARKERS, MARKERS, marker
from optiviz.charts.scales import Scale
from optiviz.text import number
from optiviz.tui.panels.panel import Panel

_NAMES = {
    "boundary": "Decision boundary",
    "curve": "Fitted curve",
    "scatter": "Predicted (up) against true",
    "confusion": "True (down) against predicted",
}
_MANY_OFF_THE_SCALE = 0.25
_GLYPHS = np.array([[ord(glyph) for glyph in glyphs] for glyphs in (MARKERS, HOLLOW_MARKERS)])


class PredictionsPanel(Panel):
    title, about = "Predictions", "the decision boundary, the fitted curve, or predicted against true"

    def draw(self, width: int, height: int, runs: list[int], has_title: bool = True) -> Cells:
        session = self.session
        if len(runs) > max(1, width // 18) * max(1, (height - 1) // 7):
            runs = [session.focus if session.focus in runs else runs[0]]
        cells = Cells.blank(width, height, self.palette)
        self._kind = ""
        cells.paste(self.draw_panes(width, height - 1, runs, self._pane, ""), 0, 1)
        end = cells.write(1, 0, _NAMES.get(self._kind, self.title), self.palette.text | BOLD)
        if self._kind != "confusion" and session.scenario.table.data and session.scenario.table.data.validation:
            hint = next(
                (text for text in ("● training  ○ validation", "○ validation") if end + len(text) + 3 <= width), ""
            )
            cells.write_right(width - 1, 0, hint, self.palette.muted)
        return cells

    def _pane(self, width: int, height: int, index: int) -> Cells:
        session, trace = self.session, self.session.traces[index]
        size = max(1, width - 2), max(2, 2 * (height - 2))
        plan, step = session.experiment.plans[index], trace.shown_at(session.cursor)
        answer = (
            session.experiment.ask(("predictions", index), predictions, plan, step, *size) if trace.length else None
        )
        if not answer or not answer.value:
            return self.waiting(width, height, answer, has_title=False)
        found: Predictions = answer.value
        self._kind, style = found.kind, session.styles[index]
        return self.cached(
            index, (width, height, style, answer.question), lambda: self._picture(found, width, height, style)
        ).copy()

    def _picture(self, found: Predictions, width: int, height: int, style: int) -> Cells:
        palette = self.palette
        if found.kind in ("curve", "scatter"):
            axes = Axes(width, height, Scale(*found.window[0]), Scale(*found.window[1]), palette)
            inside, is_curve = axes.inside(axes.base), found.kind == "curve"
            x, y = (np.linspace(*found.window[0], len(found.field)), found.field) if is_curve else found.window
            axes.line(inside, x, y, palette.run(style) if is_curve else palette.muted, dashed=not is_curve)
            glyphs = np.where(found.is_validation, ord("○"), ord("•"))
            axes.scatter(inside, found.x, found.y, glyphs, palette.text if is_curve else palette.run(style))
            bottom, top = found.window[1]
            share_off = 1 - float(np.mean((found.y >= bottom) & (found.y <= top)))
            if share_off > _MANY_OFF_THE_SCALE:  # the few that are left would look like a good fit
                inside.write(0, 0, f"{share_off:.0%} off scale", palette.bad)
            return axes.base
        cells, inside = boxed(width, height, "", palette)
        if not inside.data.size:
            return cells
        if found.kind == "confusion":
            self._confusion(inside, found, style)
        elif found.confidence is not None and found.field.shape == (2 * inside.height, inside.width):
            colours = np.array(palette.runs[::-1])[(np.arange(100) + 4 * (len(palette.runs) > 1)) % len(palette.runs)]
            if palette.has_colour:
                inside.paint(palette.faded(colours[found.field], np.where(found.confidence > 0.8, 0.3, 0.16)))
            else:
                inside.glyph[:] = np.array([SPACE, ord("·"), ord(":"), ord("'")])[found.field[::2] % 4]
            (left, right), (bottom, top) = found.window
            rows, columns = (
                (top - found.y) / (top - bottom) * inside.height,
                (found.x - left) / (right - left) * inside.width,
            )
            # In a small pane, a few points from all over are clearer than a heap.
            some = slice(None, None, max(1, 4 * len(rows) // inside.glyph.size))
            place = rows.astype(int)[some], columns.astype(int)[some]
            inside.glyph[place] = _GLYPHS[found.is_validation.astype(int), found.classes % len(MARKERS)][some]
            inside.fg[place] = colours[found.classes][some]
        return cells

    def _confusion(self, inside: Cells, found: Predictions, style: int) -> None:
        counts, palette = found.field, self.palette
        count = len(counts)
        strength = np.sqrt(counts / np.maximum(1, counts.sum(axis=1, keepdims=True)))
        colours = palette.faded(np.where(np.eye(count, dtype=bool), palette.run(style), palette.bad), 0.7 * strength)
        fits_numbers = inside.height >= count and inside.width >= 3 * count
        rows = (
            (np.arange(inside.height) * count // inside.height).repeat(2)
            if fits_numbers
            else np.arange(2 * inside.height) * count // (2 * inside.height)
        )
        place = np.ix_(rows, np.arange(inside.width) * count // inside.width)
        if palette.has_colour:
            inside.paint(colours[place])
        elif not fits_numbers:
            inside.glyph[:] = np.array([ord(shade) for shade in " ░▒▓█"])[np.ceil(4 * strength[place][::2]).astype(int)]
        for true, guessed in zip(*counts.nonzero()) if fits_numbers else ():
            text, middle = str(counts[true, guessed]), (guessed + 0.5) * inside.width / count
            inside.write(
                round(middle - len(text) / 2), int(np.flatnonzero(rows[::2] == true).mean()), text, palette.text
            )


class HistogramPanel(Panel):
    title, about = "Weights", "a histogram of each run's weights"

    def draw(self, width: int, height: int, runs: list[int], has_title: bool = True) -> Cells:
        session, experiment = self.session, self.session.experiment
        runs = [index for index in runs if session.traces[index].length][: max(1, height - 3)]
        answers = [
            experiment.ask(
                ("histogram", i), weight_quantiles, experiment.plans[i], session.traces[i].shown_at(session.cursor)
            )
            for i in runs
        ]
        if failure := self.failure(width, height, answers):
            return failure
        found = {index: answer.value for index, answer in zip(runs, answers) if answer and answer.value is not None}
        if not found:
            return self.waiting(width, height, next(iter(answers), None))
        widest = float(np.median([np.quantile(np.abs(quantiles), 0.99) for quantiles in found.values()])) * 1.3
        reach = 2.0 ** np.ceil(np.log2(np.clip(widest, 1e-30, 1e30)))
        axes = Axes(width, height, Scale(-reach, reach), Scale(0, 1), self.palette, y_labels=False)
        rows = axes.height // len(found)
        for place, (index, quantiles) in enumerate(found.items() if rows else ()):
            strip, style = axes.inside(axes.base).part(0, place * rows, axes.width, rows), session.styles[index]
            counts = np.histogram(quantiles.clip(-reach, reach), axes.width, (-reach, reach))[0]
            draw_columns(strip, np.sqrt(counts / counts.max()).tolist(), self.palette.run(style))
            strip.write(0, 0, f"{marker(style)} largest {number(np.abs(quantiles).max(), 3)}", self.palette.run(style))
        return self.heading(axes.base, has_title, "root of the count")
