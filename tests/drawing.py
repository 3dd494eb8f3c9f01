"""Ways to make the charts draw afresh, and to draw without plotext."""

from contextlib import contextmanager
from unittest.mock import patch

import plotext

from optiviz.charts import curves, lines, plotter


def clear_drawing_caches():
    """Those that charts share. A chart or a panel that already exists keeps what it has drawn."""
    for cached in (plotter.frame_glyphs, plotter.horizontal_bar, plotter.vertical_bar, lines.picture_of_packed):
        cached.cache_clear()
    curves.trails_in_use.clear()


@contextmanager
def plotext_disabled():
    """plotext still builds frames and ticks, but ignores every signal that it is asked to draw."""
    clear_drawing_caches()
    try:
        with patch.object(plotext.figure, "draw"):
            yield
    finally:
        clear_drawing_caches()
