"""Choosing data to train on."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from rich.cells import cell_len, set_cell_size

from optiviz.charts.cells import shortened
from optiviz.problems.data.datasets import BUNDLED
from optiviz.problems.data.table_file import read_top
from optiviz.problems.data.tables.header import Top
from optiviz.scenario.loading import load
from optiviz.scenario.overrides import Overrides
from optiviz.scenario.scenario import Scenario
from optiviz.text import one_line
from optiviz.tui.widgets.dialogs import Choose, Command, Options, Prompt
from optiviz.tui.widgets.stage import Stage

_EXAMPLES = 4
_WIDEST_NAME = 24
_EXAMPLES_WIDTH = 44


def _examples(top: Top, column: int) -> str:
    filled = (row[column] for row in top.sample if column < len(row) and row[column])
    distinct = list(dict.fromkeys(map(one_line, filled)))
    shown = [*distinct[:_EXAMPLES], "…"] if len(distinct) > _EXAMPLES else distinct
    return shortened(", ".join(shown), _EXAMPLES_WIDTH)


def _targets_by_label(top: Top) -> dict[str, str]:
    """A line for each column that has values, with the first few of them."""
    examples = {top.header.handle(column): _examples(top, column) for column in range(len(top.header.names))}
    width = min(_WIDEST_NAME, max(map(cell_len, examples)))
    return {
        f"{set_cell_size(target, max(width, cell_len(target)))}  {shown}": target
        for target, shown in examples.items()
        if shown or not top.sample
    }


def choose_data(stage: Stage, then: Callable[[Scenario], object]) -> None:
    def train_on(data: str, target: str | None = None) -> None:
        then(load(None, Overrides(data=data, target=target)))

    def ask_target(file: str) -> Command:
        top = read_top(Path(file).expanduser())
        targets: Options = {label: partial(train_on, file, target) for label, target in _targets_by_label(top).items()}
        hint = "" if top.header.is_present else "The file has no header, so its columns count from 1."
        return partial(stage.app.push_screen, Choose("The column to predict", targets, hint))

    def ask_file() -> None:
        stage.app.push_screen(Prompt("Data file", "", ask_target, "The path of a CSV, TSV or .xlsx file."))

    def as_a_file(text: str) -> Options:
        return {f"The file {text}": lambda: ask_target(text.strip())()}

    options: Options = {"A CSV, TSV or .xlsx file of your own": ask_file}
    options |= {name: partial(train_on, name) for name in BUNDLED}
    stage.app.push_screen(Choose("Train a network on", options, other_options=as_a_file))
