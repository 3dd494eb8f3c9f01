"""The baseline for playback: the same three panels, built by plotext from the whole history for each frame."""

import sys

import numpy as np
import plotext
from rich.text import Text
from textual.app import App
from textual.widgets import Static

import optiviz


class Rebuilt(App):
    def __init__(self, path):
        super().__init__()
        self.histories = [result.history for result in optiviz.run(path)]
        self.frames = 0

    def compose(self):
        yield Static()

    def on_mount(self):
        self.set_interval(1 / 60, self.draw)

    def draw(self):
        self.frames += 1
        plotext.terminal.limit(False, False)
        figure = plotext.figure
        figure.clear()
        figure.plot_size(self.size.width, self.size.height - 1)
        figure.subplots(1, 3)
        paths, losses, bars = (figure.subplot(1, column) for column in (1, 2, 3))
        end = -1 - self.frames % 50
        for history in self.histories:
            paths.draw(paths.signal(history["x"][:end].tolist(), history["y"][:end].tolist(), marker="braille").lines())
            losses.draw(losses.signal(np.log10(history["loss"][:end] + 1e-30).tolist(), marker="braille").lines())
        bars.draw(bars.bar(list("abcd"), [float(history["weight_norm"][end]) for history in self.histories]))
        self.query_one(Static).update(Text.from_ansi(f"frame {self.frames} \n" + figure.build().string()))


if __name__ == "__main__":
    Rebuilt(sys.argv[1]).run()
