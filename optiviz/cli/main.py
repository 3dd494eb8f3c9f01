"""The entry point: sets the process up, and turns every way of ending into an exit status."""

import gc
import os
import signal
import sys
from types import FrameType
from typing import NoReturn

import click

from optiviz.cli.commands import optiviz
from optiviz.errors import SIGNALLED, InputError
from optiviz.text import printable

_BAD_INPUT = 2
_STDOUT = 1
_ALLOCATIONS_BETWEEN_COLLECTIONS = 300_000  # collecting during imports costs a sixth of the start-up


def _exit_on_signal(number: int, _: FrameType | None) -> NoReturn:
    sys.exit(SIGNALLED + number)


def _fail(message: str, status: int = _BAD_INPUT) -> NoReturn:
    click.echo(f"optiviz: {printable(message)}", err=True)
    sys.exit(status)


def _set_up_process() -> None:
    # These matrices are too small to gain from threads, and one thread rounds alike everywhere.
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    for stream in (sys.stdout, sys.stderr):
        if stream and hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="replace")
    for name in ("SIGTERM", "SIGHUP"):
        number = getattr(signal, name, None)
        if number and signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, _exit_on_signal)


def _described(error: OSError) -> str:
    reason = error.strerror or str(error)
    return f"{reason} {error.filename}" if error.filename else reason


def main() -> None:
    _set_up_process()
    try:
        status = optiviz(prog_name="optiviz", standalone_mode=False)
    except click.ClickException as error:
        error.show()
        sys.exit(_BAD_INPUT)
    except click.Abort:
        _fail("interrupted", SIGNALLED + signal.SIGINT)
    except InputError as error:
        _fail(str(error))
    except MemoryError:
        _fail("ran out of memory; try fewer steps, runs, seeds or rows")
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), _STDOUT)  # or Python would try the same write again as it exits
        _fail(_described(error))
    sys.exit(status)
