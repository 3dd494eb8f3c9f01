"""Times every feature beside a baseline: python -m tests.benchmarks [SECTION ...]"""

import compileall
import os
import sys
import tempfile

os.environ["OMP_NUM_THREADS"] = "1"  # one core each side

from tests.benchmarks import commands, engines, findings, logs, screen, watching
from tests.support import ROOT

SECTIONS = {
    "frames": screen.frames,
    "keys": screen.keys,
    "start": screen.start,
    "engines": engines.engines,
    "features": engines.features,
    "commands": commands.commands,
    "recorder": watching.recorder,
    "recordings": watching.recordings,
    "trials": watching.trials,
    "findings": findings.findings,
    "logs": logs.logs,
    "hour": screen.an_hour,
}

if __name__ == "__main__":
    compileall.compile_dir(ROOT / "optiviz", quiet=1)  # as pip does when it installs
    os.environ["PYTHONPATH"] = str(ROOT)
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        os.environ["XDG_CONFIG_HOME"] = scratch  # or the user's picker would list what is recorded here
        for name in sys.argv[1:] or SECTIONS:
            print(f"\n## {name}\n\n| What | Measured | Baseline | Target |\n|---|---|---|---|", flush=True)
            for row in SECTIONS[name]():
                print("| " + " | ".join([*row, "", ""][:4]) + " |", flush=True)
