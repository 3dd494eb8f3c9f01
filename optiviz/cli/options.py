"""The options that say which experiment to run. Every command that takes a scenario shares them."""

from collections.abc import Callable, Sequence
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from optiviz.errors import InputError, naming

if TYPE_CHECKING:
    from optiviz.scenario.scenario import Scenario


class _Option(NamedTuple):
    metavar: str
    kind: type
    help: str


_OPTIONS = {
    "formula": _Option("TEXT", str, 'A loss as maths, code or LaTeX, such as "x^2+10y^2".'),
    "surface": _Option("NAME", str, "A named surface, such as rosenbrock."),
    "start": _Option("X,Y", str, "Where every run starts."),
    "steps": _Option("N", int, "The budget on a surface."),
    "data": _Option("FILE|NAME", str, "A CSV, TSV or .xlsx file, or a bundled data set."),
    "target": _Option("COLUMN", str, "The column to predict: its name, or its number from 1."),
    "drop": _Option("A,B", str, "Columns to leave out."),
    "keep": _Option("A,B", str, "Columns to use although they would be left out."),
    "task": _Option("KIND", str, "classification or regression; inferred by default."),
    "decimal": _Option("MARK", str, "The file's decimal mark, if it is unclear."),
    "model": _Option("FILE.py:build", str, "A function that returns an nn.Module."),
    "hidden": _Option("N,N", str, "The widths of the hidden layers."),
    "activation": _Option("NAME", str, "relu, tanh, sigmoid or gelu."),
    "batch_size": _Option("N", int, "For runs that do not set their own."),
    "epochs": _Option("N", int, "The budget on a network."),
    "engine": _Option("numpy|torch", str, "What computes the runs."),
    "seeds": _Option("N", int, "Repeat every run over N seeds."),
    "hung_after": _Option("SECONDS", float, "End a run whose own code takes this long for an update."),
}
markers_option = click.option(
    "--markers",
    type=click.Choice(["braille", "blocks", "ascii"]),
    default="braille",
    envvar="OPTIVIZ_MARKERS",
    help="What lines are drawn with, for fonts with no braille.",
)
theme_option = click.option("--theme", type=click.Choice(["dark", "light"]), default="dark", envvar="OPTIVIZ_THEME")
_REPEATABLE = ("drop", "keep")
_PROBLEMS = ("formula", "surface", "data")
_LISTS_OF_NUMBERS = ("start", "hidden")


class Chosen:
    """What the command line asked for. Loading is left until it is needed, since it imports NumPy."""

    def __init__(self, source: str | None, options: dict[str, Any]) -> None:
        self.source = source
        self.options = options

    @property
    def names_a_problem(self) -> bool:
        return self.source is not None or any(self.options[name] is not None for name in _PROBLEMS)

    @property
    def has_options(self) -> bool:
        return any(value is not None for value in self.options.values())

    def take(self, names: Sequence[str]) -> list[Path]:
        """Returns the names if they are of recordings and logs. Otherwise any name is the scenario's."""
        from optiviz.sources.opening import are_logged

        if not are_logged(names):
            self.source = next(iter(names), None)
            return []
        if self.has_options:
            raise InputError(f"{names[0]} is a recording or a log, which options for a scenario cannot change")
        return [Path(name).expanduser() for name in names]

    def load(self, **replaced: Any) -> "Scenario":
        from optiviz.formula.typed import read_numbers
        from optiviz.scenario.loading import load
        from optiviz.scenario.overrides import Overrides

        options = self.options | replaced
        for name in _LISTS_OF_NUMBERS:
            if options[name] is not None:
                with naming(f"--{name}"):
                    options[name] = read_numbers(options[name])
        return load(self.source, Overrides(**options))


def takes_a_scenario(command: Callable[..., Any]) -> Callable[..., Any]:
    """Adds the shared options, and hands the command one `Chosen` in their place."""

    @wraps(command)
    def with_choice(opt: tuple[str, ...], scenario: str | None = None, **options: Any) -> Any:
        shared = {name: options.pop(name) for name in _OPTIONS}
        shared["runs"] = list(opt) or None
        shared |= {name: ",".join(shared[name]) or None for name in _REPEATABLE}
        return command(Chosen(scenario, shared), **options)

    decorators = [click.option("--opt", multiple=True, metavar='"adam lr=0.1"', help="A run; give it once for each.")]
    for name, option in _OPTIONS.items():
        flag = f"--{name.replace('_', '-')}"
        is_repeatable = name in _REPEATABLE
        decorators.append(
            click.option(flag, metavar=option.metavar, type=option.kind, help=option.help, multiple=is_repeatable)
        )
    decorated: Callable[..., Any] = with_choice
    for decorate in reversed(decorators):
        decorated = decorate(decorated)
    return decorated
