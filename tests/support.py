"""Short ways to run things, for the tests."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
from click.testing import CliRunner

import optiviz
from optiviz.cli.commands import optiviz as commands
from optiviz.engine.plan import plan_for
from optiviz.engine.runner import Runner

ROOT = Path(__file__).parent.parent
COMMAND = [sys.executable, "-m", "optiviz"]


def run(source=None, **options):
    return optiviz.run(optiviz.build(source, **options))


def one(spec, source=None, **options):
    return run(source, runs=[spec], **options)[0]


def path_of(result):
    return np.array([result.history[axis] for axis in "xy" if axis in result.history]).T


def weights_at(scenario, step, index=0):
    return Runner(plan_for(scenario, index)).at(step).weights().copy()


def network(hidden=(5, 4), data="spirals", activation="tanh", epochs=4, **top):
    """A small network's content, with no need for scikit-learn unless the data has."""
    return {
        "epochs": epochs,
        "batch_size": 16,
        "network": {"hidden": list(hidden), "activation": activation},
        "data": {"name": data, "samples": 50},
    } | top


def cli(*words):
    """In this process. Bad input raises."""
    result = CliRunner().invoke(commands, words, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def cli_json(*words):
    return json.loads(cli(*words, "--json"), parse_constant=lambda word: {}[word])


def process(*words, **options):
    return subprocess.run([*COMMAND, *words], capture_output=True, text=True, timeout=120, **options)


def write(name, text):
    Path(name).write_text(text, encoding="utf-8")
    return name
