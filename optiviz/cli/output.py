"""Results go to standard output, and progress to standard error."""

import json
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import click

from optiviz.text import printable

_QUIET_SECONDS = 0.4


@contextmanager
def progress(label: str) -> Iterator[Callable[[float], None]]:
    """A bar with the time left, which appears only on a terminal and only if the work turns out long."""
    started = time.monotonic()
    show: Callable[[float], None] | None = None
    with ExitStack() as stack:

        def report(share: float) -> None:
            nonlocal show
            is_long = time.monotonic() - started > _QUIET_SECONDS and share < 1
            if show is None and is_long and sys.stderr.isatty():
                show = stack.enter_context(_bar(label))
            if show:
                show(share)

        yield report


@contextmanager
def _bar(label: str) -> Iterator[Callable[[float], None]]:
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(label, total=1)
        yield lambda share: bar.update(task, completed=share)


def advise(advice: str) -> None:
    if advice:
        click.echo(printable(advice), err=True)


def print_json(value: Any) -> None:
    click.echo(json.dumps(value, allow_nan=False))


def print_results(results: dict[str, Any], as_json: bool) -> None:
    from optiviz.export.report import results_text

    for run in results["runs"]:
        if "traceback" in run:
            click.echo(printable(f"{run['name']} failed:\n{run['traceback']}"), err=True)
    if as_json:
        print_json(results)
    else:
        click.echo(results_text(results))
