"""The command line, as whole processes."""

import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np

from tests.benchmarks.timing import seconds, spell
from tests.support import COMMAND


def write_table(rows):
    name = f"table-{rows}.csv"
    if not Path(name).exists():
        values = np.random.default_rng(0).normal(size=(rows, 100))
        values[:, 0] = values[:, 1] > values[:, 2]
        np.savetxt(name, values, "%.5f", ",", header=",".join(f"c{n}" for n in range(100)), comments="")
    return name


def timed(*command):
    return seconds(partial(subprocess.run, command, check=True, capture_output=True))


def commands():
    bare = f"bare Python: {spell(timed(sys.executable, '-c', 'pass'))}"
    for word in ("--help", "list"):
        yield f"optiviz {word}", spell(timed(*COMMAND, word)), bare, "0.25 s"
    floors = {
        name: f"import {name}: {spell(timed(sys.executable, '-c', f'import {name}'))}"
        for name in ("numpy", "torch", "sklearn")
    }
    sweep = "sweep momentum --run tuned --json --x lr=1e-3:0.3:{0}:log --y beta=0:0.99:{0}"
    table = "run --target c0 --opt adam --epochs 2 --data "
    for floor, usual, larger in (
        ("numpy", "run rosenbrock", "--steps 30000"),
        ("numpy", "run minibatch-momentum --seeds 64", "--seeds 640"),
        ("torch", "run weight-decay-is-l2", "--epochs 3000"),
        ("numpy", "explain rosenbrock --opt sgd --step 3000", "--steps 30000 --step 30000"),
        ("numpy", sweep.format(100), sweep.format(316).partition("--json ")[2]),
        ("numpy", "sweep minibatch-momentum --json --x lr=0.01:0.3:100:log", "--y momentum=0:0.9:10"),
        ("numpy", "tune momentum", "--trials 6000"),
        ("torch", "check torch.optim.SGD --against sgd", "--steps 1000"),
        ("numpy", "export rosenbrock out.gif", "--steps 30000"),
        ("sklearn", table + write_table(10_000), "--data " + write_table(100_000)),
    ):
        small, large = (timed(*COMMAND, *words.split()) for words in (usual, f"{usual} {larger}"))
        yield f"optiviz {usual}", f"{spell(small)}; at 10×, {spell(large)}", floors[floor], "5 s" * ("gif" in usual)
