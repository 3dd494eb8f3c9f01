"""The Python API against plain loops, at the usual size and at ten times it."""

from functools import partial

import numpy as np
import torch

import optiviz
from optiviz.engine.network.setup import dataset_for
from optiviz.engine.plan import plan_for
from tests.benchmarks import plain_loops as plain
from tests.benchmarks.timing import race, seconds, spell

ENDLESS = {"surface": {"name": "rosenbrock"}, "stop": {"gradient_below": 0}}


def running(scenario):
    return seconds(lambda: optiviz.run(scenario))


def data_of(scenario):
    return dataset_for(plan_for(scenario, 0))


def engines():
    for name, twin in (("sgd", torch.optim.SGD), ("adam", torch.optim.Adam)):
        loop = seconds(partial(plain.torch_surface, twin, 3000)) / 3000
        for steps in (3000, 30_000):
            ours = running(optiviz.build(ENDLESS, runs=[name], steps=steps)) / steps
            yield race(f"a step of {name} on Rosenbrock, of {steps:,}", ours, loop, "torch loop", "10×")

    def adamw_loops(scenario):
        for decay in (0, 0.01, 0.1):
            make = partial(torch.optim.AdamW, lr=0.05, weight_decay=decay)
            plain.torch_network(data_of(scenario), scenario.table.network.hidden, make, scenario.budget)

    for label, options in (
        ("adamw-weight-decay", {}),
        ("the same, 10× the parameters", {"hidden": [410, 410], "epochs": 150}),
    ):
        scenario = optiviz.build("adamw-weight-decay", engine="numpy", **options)
        ours = running(scenario)
        yield race(
            f"{label}, on NumPy", ours, seconds(partial(adamw_loops, scenario)), "torch loop", "" if options else "2.5×"
        )

    data = data_of(optiviz.build("minibatch-momentum"))
    loop = seconds(lambda: [plain.numpy_network(data, seed, beta) for seed in range(64) for beta in (0, 0.9)])
    yield race(
        "minibatch-momentum, 64 seeds", running(optiviz.build("minibatch-momentum", seeds=64)), loop, "NumPy loop", "8×"
    )
    yield race(
        "the same, 640 seeds", running(optiviz.build("minibatch-momentum", seeds=640)), 10 * loop, "10 × the above"
    )

    bowl = optiviz.build("momentum", runs=["momentum"])
    loop = seconds(partial(plain.numpy_sweep, np.geomspace(1e-3, 0.3, 100), np.linspace(0, 0.99, 100)))
    for count, scale, name in ((100, 1, "NumPy loop"), (316, 10, "10 × the above")):
        ours = seconds(partial(optiviz.sweep, bowl, f"lr=1e-3:0.3:{count}:log", f"beta=0:0.99:{count}"))
        yield race(f"a {count} × {count} sweep on the bowl", ours, scale * loop, name, "60×; aim 100×" * (scale == 1))

    on_digits = optiviz.build("digits", runs=["torch.optim.NAdam"], epochs=10)
    for what, scenario, own_loop in (
        (
            "Rosenbrock",
            optiviz.build(ENDLESS, runs=["torch.optim.NAdam"], steps=3000),
            partial(plain.torch_surface, torch.optim.NAdam, 3000),
        ),
        ("digits", on_digits, partial(plain.torch_network, data_of(on_digits), [64], torch.optim.NAdam, 10, 32)),
    ):
        ours = running(scenario)
        loop = seconds(own_loop)
        yield (
            f"a foreign optimizer on {what}",
            f"{spell(ours)} ({ours / loop:.2f}× the cost)",
            f"its own loop: {spell(loop)}",
            "1.3×",
        )


def features():
    """Each at the usual size; the baseline column is the same job at ten times the size."""

    def pair(what, job, target=""):
        small = seconds(partial(job, 1))
        large = seconds(partial(job, 10))
        return what, spell(small), f"{spell(large)} at 10× ({large / small:.1f}× the time)", target

    def scene(scale):
        return optiviz.build(ENDLESS, runs=["sgd", "momentum lr=0.001", "rmsprop", "adam"], steps=3000 * scale)

    yield pair("run, 4 runs of 3,000 steps; 10× the steps", lambda scale: optiviz.run(scene(scale)))
    yield pair(
        "run; 10× the runs",
        lambda scale: optiviz.run(optiviz.build(scene(1), runs=[f"adam lr={n + 1}e-3" for n in range(4 * scale)])),
    )
    yield pair("explain the last step", lambda scale: optiviz.explain(scene(scale), 3000 * scale, "adam"))
    yield pair("tune fair-race; 10× the trials", lambda scale: optiviz.tune("fair-race", 600 * scale))
    for ending in ("gif", "png", "svg", "csv", "toml", "py"):
        yield pair(
            f"save .{ending}; 10× the steps",
            lambda scale, e=ending: optiviz.save(scene(scale), f"out.{e}", overwrite=True),
            "5 s" * (ending == "gif"),
        )
    rows = np.random.default_rng(0).normal(size=(100_000, 100))

    def from_arrays(scale):
        return optiviz.build(data=(rows[: 10_000 * scale], rows[: 10_000 * scale, 0] > 0), runs=["adam"], epochs=2)

    yield pair("2 epochs on 10,000 × 100 arrays; 10× the rows", lambda scale: optiviz.run(from_arrays(scale)))
