"""What recording costs a script, and how quickly a recording is shown."""

import os
import re
import statistics
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

import optiviz
from optiviz.recorder import format
from tests.benchmarks import screen
from tests.benchmarks.commands import timed
from tests.benchmarks.timing import seconds, spell
from tests.recordings import write_recording
from tests.support import COMMAND
from tests.terminal import Terminal

LOOP = str(Path(__file__).with_name("watched_loop.py"))
# For each model: the steps in a turn, the turns, and the target.
MODELS = {
    "mlp": (50, 80, "1.15×"),
    "cnn": (10, 70, "1.02×"),
    "transformer": (3, 30, "1.02×"),
    "accumulating": (3, 30, "1.02×"),
}
# With glibc's own limits, two processes on the same loop differ by up to a tenth, by how much memory each gives back.
# With these they still differ by a percent, for as long as they live.
STEADY_MEMORY = dict.fromkeys(["MALLOC_TRIM_THRESHOLD_", "MALLOC_MMAP_THRESHOLD_"], "1000000000")
FRESH_PROCESSES = 5
FIRST_STEPS = 100  # are recorded densely, and timed apart
FOR_2000_STEPS = "import runpy, sys; sys.stdin = ['2000']; runpy.run_path(sys.argv.pop(1))"
ENDLESS = FOR_2000_STEPS.replace("2000", "100000")
STAMPING = """
import time, torch
w = torch.ones(1, requires_grad=True)
optimizer = torch.optim.SGD([w], lr=0.01)
for step in range(1, 41):
    time.sleep(0.413)
    w.square().sum().backward()
    optimizer.step()
    with open("stamps", "a") as file:
        print(time.perf_counter(), file=file)
"""


def take_turns(commands, steps, turns):
    """For each command, its seconds in all. They take turns, so that the machine's moods fall on all alike."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    processes = [subprocess.Popen(command, env=os.environ | STEADY_MEMORY, **pipes) for command in commands]

    def turn(process, count):
        print(count, file=process.stdin, flush=True)
        return float(process.stdout.readline())

    first = [turn(process, FIRST_STEPS) for process in processes]
    totals = np.sum([[turn(process, steps) for process in processes] for _ in range(turns)], axis=0)
    for process in processes:
        process.communicate()
    return first, totals


def overhead(model):
    steps, turns, target = MODELS[model]
    plain = [sys.executable, LOOP, model]
    commands = [plain, [*COMMAND, "record", "--force", "-o", "cost.optiviz", "--", *plain], [*plain, "tensorboard"]]
    firsts, totals = np.transpose([take_turns(commands, steps, turns) for _ in range(FRESH_PROCESSES)], (1, 2, 0))
    ours, theirs = totals[1:] / totals[0]
    figures = optiviz.read("cost.optiviz")["AdamW"]
    shares = [len(figures[name].steps) / len(figures["loss"].steps) for name in ("gradient_norm", "weight_norm")]
    return (
        f"{model}, {spell(np.median(totals[0]) / steps / turns)} a step",
        f"{np.median(ours):.3f}× ({ours.min():.3f} to {ours.max():.3f}); gradient at {shares[0]:.0%} of steps, layers "
        f"at {shares[1]:.0%}; the first {FIRST_STEPS} steps take {np.median(firsts[1] - firsts[0]):+.2f} s",
        f"to TensorBoard: {np.median(theirs):.2f}×",
        target,
    )


def recorder():
    yield from map(overhead, MODELS)
    bare = [sys.executable, "-c", "pass"]
    recorded = timed(*COMMAND, "record", "--force", "-o", "start.optiviz", "--", *bare)
    yield "a command that does nothing", spell(recorded), f"unrecorded: {spell(timed(*bare))}"


def long_recording(steps, tensors=300, steps_in_a_frame=12):
    """As the recorder writes it, by default at 10 ms a step, with layers at the densest that it allows."""
    rng = np.random.default_rng(0)
    every = np.arange(1, steps + 1)
    sampled = [1]
    while (following := sampled[-1] + 1 + sampled[-1] // 200) <= steps:
        sampled.append(following)
    figures = {
        "loss": (every, 5 / np.sqrt(every) + rng.exponential(0.1, steps)),
        "rate": (every, 1e-3 * np.cos(every / steps)),
        "gradient_norm": (every, rng.lognormal(0, 0.3, steps)),
        "time": (every, every / 100),
        "clipped": (every[::37], np.ones(len(every[::37]))),
        "weight_norm": (sampled, np.linspace(50, 60, len(sampled))),
    }
    for index in range(tensors):
        layer = f"blocks.{index // 12}.part{index % 12 // 2}.{('weight', 'bias')[index % 2]}"
        for name in ("weight_norm", "gradient_norm", "update_norm", "effective_rate", "decay_pull"):
            figures[name, layer] = sampled, rng.lognormal(index % 5, 0.2, len(sampled))
    return write_recording(f"long-{steps}{format.ENDING}", {"AdamW": figures}, steps_in_a_frame=steps_in_a_frame)


def time_to_show(path, steps):
    with Terminal([*COMMAND, "play", path], screen.USUAL) as terminal:
        while f"step {steps} / {steps}".encode() not in terminal.raw:
            terminal.read_once(10)
        return terminal.output[-1][0] - terminal.started


def delays():
    Path("stamping.py").write_text(STAMPING)
    seen = {}
    with Terminal([*COMMAND, "watch", "-o", "live.optiviz", "--force", "stamping.py"], screen.USUAL) as terminal:
        while 40 not in seen:
            terminal.read_once(10)
            if step := re.search(r"step +(\d+)", terminal.text().partition("\n")[0]):
                seen.setdefault(int(step[1]), terminal.output[-1][0])
    return [seen[step] - stamp for step, stamp in enumerate(np.loadtxt("stamps"), 1)]


def cost_of_following():
    command = [*COMMAND, "watch", "-o", "busy.optiviz", "--force", "--", sys.executable, "-c", ENDLESS, LOOP, "cnn"]
    with Terminal(command, screen.USUAL) as terminal:
        terminal.wait_for("Weight norm")
        terminal.read_for(10)
        before = screen.cpu_seconds(terminal)
        started = time.perf_counter()
        terminal.read_for(10)
        return (screen.cpu_seconds(terminal) - before) / (time.perf_counter() - started)


def recordings():
    late = delays()
    yield "from a step to the screen", f"median {spell(statistics.median(late))}, worst {spell(max(late))}", "", "0.3 s"
    yield "the player, following 100 steps a second", f"{cost_of_following():.0%} of a core"
    lesson = f"a lesson: {spell(statistics.median(time_to_show_lesson() for _ in range(5)))}"
    for steps in (1000, 1_000_000):
        path = long_recording(steps)
        what = f"{steps:,} steps of 300 tensors"
        shown = statistics.median(time_to_show(path, steps) for _ in range(5))
        yield f"opening {what} ({Path(path).stat().st_size / 1e6:.0f} MB)", spell(shown), lesson, "1 s"
        with screen.paused(path, "--speed", str(steps / 4)) as terminal:
            terminal.send(" ")
            terminal.read_for(0.2)
            yield f"playing {what}", screen.watch(terminal, 3), "", "60 frames/s"
        with screen.paused(path) as terminal:
            keys = [screen.END, screen.LEFT, "\x1b[5~", "N", *"sssiillL", screen.DOWN, "\r", "\r", "L", *"cc"]
            yield f"keys on {what}", screen.spread([(screen.response(terminal, key), key) for key in keys]), "", "50 ms"
        for ending in ("png", "csv"):
            yield f"optiviz export of {what} as .{ending}", spell(timed(*COMMAND, "export", path, f"out.{ending}"))
        yield f"optiviz.read of {what}", spell(seconds(lambda path=path: optiviz.read(path)))
    for what, options in (
        ("12 tensors", {"tensors": 12}),
        ("300 tensors, each step so slow that it has a frame to itself", {"steps_in_a_frame": 1}),
    ):
        path = long_recording(steps, **options)
        shown = statistics.median(time_to_show(path, steps) for _ in range(5))
        yield f"opening {steps:,} steps of {what}", spell(shown), lesson, "1 s"


def time_to_show_lesson():
    with Terminal([*COMMAND, "play", "momentum"], screen.USUAL) as terminal:
        while b"step " not in terminal.raw:
            terminal.read_once(10)
        return terminal.output[-1][0] - terminal.started


def trials():
    """On the MLP. The script reads its number of steps from its input."""
    plain = [sys.executable, "-c", FOR_2000_STEPS, LOOP, "mlp"]
    rivals = "--opt", "adamw lr=1e-4", "--opt", "adamw lr=1e-3"
    raced = timed(*COMMAND, "record", "--force", "-o", "race.optiviz", *rivals, "--", *plain)
    yield "a race of two optimizers, 2,000 steps each", spell(raced), f"two plain runs: {spell(2 * timed(*plain))}"
    swept = timed(*COMMAND, "record", "--force", "-o", "range.optiviz", "--range-test", "--", *plain)
    yield "a range test", spell(swept)
    command = [*COMMAND, "watch", "-o", "held.optiviz", "--force", "--", sys.executable, "-c", ENDLESS, LOOP, "cnn"]
    waits = []
    with Terminal(command, screen.USUAL) as terminal:
        terminal.wait_for("Weight norm")
        for _ in range(10):
            terminal.read_for(0.5)
            terminal.send("P")
            asked = time.perf_counter()
            while "PAUSED" not in terminal.text():
                terminal.read_once(10)
            waits.append(terminal.output[-1][0] - asked)
            terminal.send("P")
    yield "from P to a paused script on screen", f"median {spell(statistics.median(waits))}, worst {spell(max(waits))}"
