"""How each run's weights are spread."""

from collections.abc import Iterable

import numpy as np
from textual.geometry import Size

from optiviz.arrays import Array
from optiviz.charts.axes import Axes, titled
from optiviz.charts.bars import draw_columns
from optiviz.charts.cells import Cells
from optiviz.charts.palette import marker
from optiviz.charts.scales import Scale
from optiviz.record.source import Capability
from optiviz.text import number
from optiviz.tui.panels.panel import Panel, first_failure

_FRAME_ROWS = 3
_BULK = 0.99  # of a typical run's weights lie inside the axis; the rest pile up at its ends
_MARGIN = 1.3
_REACHES = (1e-30, 1e30)


def _reach(weights: Iterable[Array]) -> float:
    """A power of two, so that the axis seldom moves."""
    typical = np.median([np.quantile(np.abs(each), _BULK) for each in weights])
    return float(2.0 ** np.ceil(np.log2(np.clip(_MARGIN * typical, *_REACHES))))


class HistogramPanel(Panel):
    title = "Weights"
    about = "a histogram of each run's weights"
    needs = (Capability.LAYERS, Capability.REPLAY)

    def draw(self, size: Size, runs: list[int]) -> Cells:
        session = self.session
        answers = {
            index: session.source.replay.weights(index, session.histories[index].shown_at(session.cursor))
            for index in self.begun(runs)[: max(1, size.height - _FRAME_ROWS)]
        }
        found = {index: answer.value for index, answer in answers.items() if answer and answer.value is not None}
        failure = first_failure(answers.values())
        if failure or not found:
            return self.notice(size, failure or self.why_empty())
        reach = _reach(found.values())
        axes = Axes(*size, Scale(-reach, reach), Scale(0, 1), self.palette, y_labels=False)
        cells = axes.base
        rows = axes.height // len(found)
        if rows:
            for place, (index, weights) in enumerate(found.items()):
                self._draw_strip(axes.inside(cells).part(0, place * rows, axes.width, rows), index, weights, reach)
        titled(cells, self.title, self.palette, "root of the count")
        return cells

    def _draw_strip(self, strip: Cells, index: int, weights: Array, reach: float) -> None:
        counts, _ = np.histogram(weights.clip(-reach, reach), strip.width, (-reach, reach))
        draw_columns(strip, np.sqrt(counts / counts.max()).tolist(), self.colour_of(index))
        label = f"{marker(self.session.styles[index])} largest {number(np.abs(weights).max(), 3)}"
        strip.write(0, 0, label, self.colour_of(index))
