"""The options that say which experiment to run. Every command that takes a scenario shares them."""

from collections.abc import Callable
from functools import wraps
from typing import TYPE_CHECKING, Any

import click

from optiviz.errors import naming

if TYPE_CHECKING:
    from optiviz.scenario.scenario import Scenario

_OPTIONS = {
    "formula": ("TEXT", str, 'A loss as maths, code or LaTeX, such as "x^2+10y^2".'),
    "surface": ("NAME", str, "A named surface, such as rosenbrock."),
    "start": ("X,Y", str, "Where every run starts."),
    "steps": ("N", int, "The budget on a surface."),
    "data": ("FILE|NAME", str, "A CSV, TSV or .xlsx file, or a bundled data set."),
    "target": ("COLUMN", str, "The column to predict: its name, or its number from 1."),
    "drop": ("A,B", str, "Columns to leave out."),
    "keep": ("A,B", str, "Columns to use although they would be left out."),
    "task": ("KIND", str, "classification or regression; inferred by default."),
    "decimal": ("MARK", str, "The file's decimal mark, if it is unclear."),
    "model": ("FILE.py:build", str, "A function that returns an nn.Module."),
    "hidden": ("N,N", str, "The widths of the hidden layers."),
    "activation": ("NAME", str, "relu, tanh, sigmoid or gelu."),
    "batch_size": ("N", int, "For runs that do not set their own."),
    "epochs": ("N", int, "The budget on a network."),
    "engine": ("numpy|torch", str, "What computes the runs."),
    "seeds": ("N", int, "Repeat every run over N seeds."),
    "hung_after": ("SECONDS", float, "End a run whose own code takes this long for an update."),
}
_REPEATABLE = ("drop", "keep")


class Chosen:
    """What the command line asked for. Loading is left until it is needed, since it imports NumPy."""

    def __init__(self, source: str | None, options: dict[str, Any]) -> None:
        self.source, self.options = source, options

    @property
    def names_a_problem(self) -> bool:
        return any(value is not None for value in (self.source, *map(self.options.get, ("formula", "surface", "data"))))

    def load(self, **replaced: Any) -> "Scenario":
        from optiviz.formula.typed import read_numbers
        from optiviz.scenario.loading import load
        from optiviz.scenario.overrides import Overrides

        options = self.options | replaced
        for name in ("start", "hidden"):
            with naming(f"--{name}"):
                options[name] = None if options[name] is None else read_numbers(options[name])
        return load(self.source, Overrides(**options))


def takes_a_scenario(command: Callable[..., Any]) -> Callable[..., Any]:
    """Adds the shared options, and hands the command one `Chosen` in their place."""

    @wraps(command)
    def with_choice(opt: tuple[str, ...], scenario: str | None = None, **options: Any) -> Any:
        shared = {name: options.pop(name) for name in _OPTIONS}
        shared["runs"] = list(opt) or None
        shared |= {name: ",".join(shared[name]) or None for name in _REPEATABLE}
        return command(Chosen(scenario, shared), **options)

    decorated: Callable[..., Any] = with_choice
    for name, (metavar, kind, text) in reversed(_OPTIONS.items()):
        flag = f"--{name.replace('_', '-')}"
        decorated = click.option(flag, metavar=metavar, type=kind, help=text, multiple=name in _REPEATABLE)(decorated)
    return click.option("--opt", multiple=True, metavar='"adam lr=0.1"', help="A run; give it once for each.")(
        decorated
    )
