"""Choosing data to train on."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from optiviz.files import check_readable
from optiviz.problems.datasets import BUNDLED
from optiviz.scenario.loading import load
from optiviz.scenario.overrides import Overrides
from optiviz.scenario.scenario import Scenario
from optiviz.tui.dialogs import Choose, Options, Prompt

if TYPE_CHECKING:
    from optiviz.tui.stage import Stage


def choose_data(stage: "Stage", then: Callable[[Scenario], object]) -> None:
    def ask_target(file: str) -> Callable[[], object]:
        check_readable(Path(file).expanduser(), "bytes in a data file")

        def check(target: str) -> Callable[[], object]:
            return partial(then, load(None, Overrides(data=file, target=target or "?")))

        return lambda: stage.app.push_screen(
            Prompt("The column to predict", "", check, "Press enter to list the columns.")
        )

    options: Options = {
        "A CSV or TSV file of your own": lambda: stage.app.push_screen(
            Prompt("Data file", "", ask_target, "The path of a CSV or TSV file.")
        )
    }
    options |= {name: lambda name=name: then(load(None, Overrides(data=name))) for name in BUNDLED}
    stage.app.push_screen(Choose("Train a network on", options))
