"""A process that moves a trial's files to its folder if the runner is killed before it can."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from optiviz.recorder.trial.plan import Plan

_PROGRAM = (
    "import json, sys; sys.stdin.read(); sys.path[:] = json.loads(sys.argv[1]); "
    "from optiviz.recorder.trial.files.tidying import tidy; tidy(*sys.argv[2:])"
)


@contextmanager
def janitor_for(plan: Plan) -> Iterator[list[int]]:
    """Gives descriptors for the script to inherit. It acts once neither the script nor this process holds them."""
    janitor = subprocess.Popen(
        [sys.executable, "-I", "-c", _PROGRAM, json.dumps(sys.path), plan.folder, plan.home],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,  # out of reach of a signal to the whole group
    )
    with janitor:
        assert janitor.stdin
        try:
            yield [janitor.stdin.fileno()] if os.name == "posix" else []
        finally:
            janitor.kill()
