"""The entry point: sets the process up, and turns every way of ending into an exit status."""

import gc
import os
import signal
import sys
from types import SimpleNamespace
from typing import Any, NoReturn

import click

from optiviz.cli.commands import optiviz
from optiviz.errors import InputError
from optiviz.text import printable


def _leave(number: int, _: Any) -> NoReturn:
    sys.exit(128 + number)


def _fail(message: str, status: int) -> NoReturn:
    click.echo(f"optiviz: {printable(message)}", err=True)
    sys.exit(status)


def main() -> None:
    # These matrices are too small to gain from threads, and one thread rounds alike everywhere.
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    gc.set_threshold(300_000)  # collecting during imports costs a sixth of the start-up
    # plotext typesets its own manual as it is imported, which is an eighth of the start-up.
    sys.modules.setdefault("plotext._doc.doc", SimpleNamespace(docs=None))  # type: ignore[arg-type]
    for stream in (sys.stdout, sys.stderr):
        if stream and hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="replace")
    for name in ("SIGTERM", "SIGHUP"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), _leave)
    try:
        status = optiviz(prog_name="optiviz", standalone_mode=False)
    except click.ClickException as error:
        error.show()
        sys.exit(2)
    except click.Abort:
        _fail("interrupted", 130)
    except InputError as error:
        _fail(str(error), 2)
    except MemoryError:
        _fail("ran out of memory; try fewer steps, runs, seeds or rows", 2)
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # or Python would try the same write again as it exits
        _fail(" ".join(filter(None, [error.strerror or str(error), error.filename])), 2)
    sys.exit(status)
