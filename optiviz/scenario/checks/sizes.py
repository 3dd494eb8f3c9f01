"""Refuses scenarios that are past the limits, before any work is done."""

from optiviz.limits import check_limit
from optiviz.problems.data.datasets import BUNDLED
from optiviz.problems.network.mlp import parameter_count
from optiviz.scenario.tables import ScenarioTable


def check_network(sizes: list[int], rows: int, copies: int = 1) -> None:
    _inputs, *hidden, outputs = sizes
    check_limit("hidden layers", len(hidden))
    check_limit("parameters", parameter_count(sizes))
    check_limit("parameters x runs x seeds", parameter_count(sizes) * copies)
    check_limit("rows", rows)
    check_limit("rows x units", rows * (sum(hidden) + outputs))


def check_sizes(table: ScenarioTable, budget: int) -> None:
    check_limit("steps or epochs", budget)
    check_limit("seeds", table.seeds)
    check_limit("steps x runs x seeds", budget * len(table.run) * table.seeds)
    if table.data:
        # The true numbers of inputs, outputs and rows are checked again once the data is read.
        usual_rows = BUNDLED[table.data.name].samples if table.data.name else 0
        rows = table.data.samples or usual_rows
        check_network([1, *table.network.hidden, 1], rows, len(table.run) * table.seeds)
