"""Holds an exported script to optiviz's own results."""

import math
import re
import subprocess
import sys
from pathlib import Path

import pytest

import optiviz

SCRIPT = Path("script.py")
# With None in its place among the modules, any import of optiviz fails.
WITHOUT_OPTIVIZ = "import runpy, sys; sys.modules['optiviz'] = None; runpy.run_path('script.py', run_name='__main__')"
LINT = ["-m", "ruff", "check", "--isolated", "--no-cache", "--select", "F,E9", str(SCRIPT)]


def python(*words, **options):
    ran = subprocess.run([sys.executable, *words], capture_output=True, text=True, **options)
    assert ran.returncode == 0, ran.stdout + ran.stderr
    return ran.stdout


def exported(scenario):
    SCRIPT.unlink(missing_ok=True)
    optiviz.save(scenario, SCRIPT)
    source = SCRIPT.read_text()
    assert not re.search(r"(import|from) optiviz", source)
    python(*LINT)
    return source


def agrees(printed, value):
    """A summary has None for a number that is not finite."""
    if value is None:
        return not math.isfinite(float(printed))
    return float(printed) == pytest.approx(value, rel=1e-6)


def assert_prints_the_results_of(scenario):
    _, *lines = python("-c", WITHOUT_OPTIVIZ).splitlines()
    for line, result in zip(lines, optiviz.run(scenario), strict=True):
        summary = result.summary
        assert line.startswith(f"{summary['name']}: {summary['status']}, steps {summary['steps']},")
        for key in summary.keys() & {"loss", "val_loss", "val_accuracy"}:
            assert agrees(re.search(rf", {key} ([^,]+)", line)[1], summary[key]), line
        if "position" in summary:
            position = re.search(r", position \[(.*)\]$", line)[1].split(",")
            for printed, value in zip(position, summary["position"], strict=True):
                assert agrees(printed, value), line


def assert_script_agrees(scenario):
    """Returns the script's source."""
    source = exported(scenario)
    assert_prints_the_results_of(scenario)
    return source
