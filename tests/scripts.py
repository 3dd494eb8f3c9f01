"""Holds an exported script to optiviz's own results."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

import optiviz


def assert_script_agrees(scenario):
    Path("script.py").unlink(missing_ok=True)
    optiviz.save(scenario, "script.py")
    assert not re.search(r"(import|from) optiviz", Path("script.py").read_text())
    ran = subprocess.run([sys.executable, "script.py"], capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr
    for line, result in zip(ran.stdout.splitlines()[1:], optiviz.run(scenario), strict=True):
        summary = result.summary
        assert line.startswith(f"{summary['name']}: {summary['status']}, steps {summary['steps']},")
        for key in summary.keys() & {"loss", "val_loss", "val_accuracy"}:
            assert float(re.search(rf", {key} ([^,]+)", line)[1]) == pytest.approx(summary[key], rel=1e-6), line
