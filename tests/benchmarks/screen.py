"""The real app in a pseudo-terminal."""

import asyncio
import re
import statistics
import sys
import time
from itertools import count, repeat

import psutil

import optiviz
from tests.benchmarks.commands import write_table
from tests.benchmarks.engines import ENDLESS
from tests.benchmarks.timing import spell
from tests.pilot import app_for
from tests.support import COMMAND
from tests.terminal import Terminal

USUAL = (160, 48)
TEN_TIMES_THE_AREA = (506, 152)
RIGHT = "\x1b[C"
LEFT = "\x1b[D"
HOME = "\x1b[H"
END = "\x1b[F"
PAGE_DOWN = "\x1b[6~"
DOWN = "\x1b[B"
ESCAPE = "\x1b"
# By key, a word that shows once it is open.
DIALOGS = {"g": b"Go to", "v": b"norm-curve", "e": b"name=value", "a": b"lion", "?": b"Faster", "\x10": b"Faster"}


def scene(steps, copies=1):
    runs = [
        f"{spec} noise={n / 100}"
        for n in range(copies)
        for spec in ("sgd", "momentum lr=0.001", "rmsprop", "adam lr=0.02")
    ]
    optiviz.save(optiviz.build(ENDLESS, runs=runs, steps=steps), name := f"scene-{steps}-{copies}.toml", overwrite=True)
    return name


def paused(*words, size=USUAL):
    terminal = Terminal([*COMMAND, "play", *words, "--paused"], size)
    terminal.wait_for(lambda text: "step 0" in text and not re.search("computing|loading", text), 300)
    terminal.read_for(1.0)
    return terminal


def cpu_seconds(terminal):
    return sum(terminal.process.cpu_times()[:2])


def frame_count(data):
    """Each frame writes its rows from the top down."""
    rows = [int(row) for row in re.findall(rb"\x1b\[(\d+);\d+H", data)]
    return sum(row < above for above, row in zip([10**6, *rows], rows))


def dragging():
    """Mouse reports that move one column at a time, from the left end of the timeline."""
    row = USUAL[1] - 1
    yield f"\x1b[<0;2;{row}M"
    for column in count(3):
        yield f"\x1b[<32;{column};{row}M"


def watch(terminal, duration, sent_each_frame=None):
    first = len(terminal.output)
    cpu = cpu_seconds(terminal)
    started = time.perf_counter()
    for tick in range(1, round(duration * 60) + 1):
        terminal.send(next(sent_each_frame) if sent_each_frame else "")
        terminal.read_for(started + tick / 60 - time.perf_counter())
    data = b"".join(chunk for _, chunk in terminal.output[first:])
    elapsed = time.perf_counter() - started
    frames = frame_count(data)
    cost = (cpu_seconds(terminal) - cpu) / frames
    return f"{frames / elapsed:.0f} frames/s, {cost * 1e3:.1f} ms CPU and {len(data) / frames / 1000:.1f} KB a frame"


def rebuilt_each_frame(path):
    with Terminal([sys.executable, "-m", "tests.benchmarks.rebuilt_scene", path], USUAL) as terminal:
        first = int(re.search(r"frame (\d+)", terminal.wait_for("frame ", 300))[1])
        started = time.perf_counter()
        terminal.read_for(5)
        elapsed = time.perf_counter() - started
        last = int(re.search(r"frame (\d+)", terminal.text())[1])
        return f"rebuilt each frame: {(last - first) / elapsed:.1f} frames/s"


def frames():
    target = "60 frames/s, 5 ms, 10 KB"
    for what, steps, copies, size in (
        ("200 steps", 200, 1, USUAL),
        ("2,000 steps", 2000, 1, USUAL),
        ("100,000 steps", 100_000, 1, USUAL),
        ("1,000,000 steps", 1_000_000, 1, USUAL),
        ("2,000 steps, 40 runs", 2000, 10, USUAL),
        ("2,000 steps, 506 × 152", 2000, 1, TEN_TIMES_THE_AREA),
    ):
        path = scene(steps, copies)
        is_usual = copies == 1 and size == USUAL
        with paused(path, "--speed", str(steps / 3), size=size) as terminal:
            terminal.send(" ")
            terminal.read_for(0.2)
            measured = watch(terminal, 2.6)
        yield (
            f"playing {what}",
            measured,
            rebuilt_each_frame(path) if is_usual and steps <= 2000 else "",
            target if is_usual else "",
        )
    for steps in (200, 100_000, 1_000_000):
        with paused(scene(steps)) as terminal:
            terminal.send(END)
            terminal.read_for(2)
            yield f"scrubbing back through {steps:,} steps", watch(terminal, 2, repeat(LEFT)), "", "60 frames/s, 5 ms"
    with paused(scene(100_000)) as terminal:
        yield "dragging along the timeline of 100,000 steps", watch(terminal, 2, dragging()), "", "60 frames/s, 5 ms"
        terminal.read_for(1)
        cpu = cpu_seconds(terminal)
        terminal.read_for(5)
        yield "paused", f"{(cpu_seconds(terminal) - cpu) / 5:.1%} of a core", "", "2%"
    for lesson, last in (("dropout", 500), ("adamw-weight-decay", 1500)):
        with paused(lesson, "--speed", str(last / 5)) as terminal:
            assert "Decision boundary" in terminal.text()
            terminal.send(" ")
            yield f"playing {lesson}, with decision boundaries", watch(terminal, 4), "", "60 frames/s"


def response(terminal, key, wanted=None):
    """From the key to the last byte of the frame that answers it."""
    terminal.read_for(0.25)
    sent = time.perf_counter()
    first = len(terminal.output)
    terminal.send(key)
    while not (data := b"".join(chunk for _, chunk in terminal.output[first:])).endswith((b"\x1b[0m", b"H")) or (
        wanted and not wanted(data)
    ):
        assert terminal.read_once(10), f"no answer to {key!r}"
    return terminal.output[-1][0] - sent


def spread(times):
    slowest = max(times, key=lambda pair: pair[0])
    return f"median {spell(statistics.median(t for t, _ in times))}, worst {spell(slowest[0])} ({slowest[1]!r})"


def keys():
    usual = [END, HOME, RIGHT, PAGE_DOWN, DOWN, "n", *"illccmmzZ33hhi]u"]
    for steps in (3000, 100_000, 1_000_000):
        with paused(scene(steps)) as terminal:
            yield (
                f"{len(usual)} keys, {steps:,} steps",
                spread([(response(terminal, key), key) for key in usual]),
                "",
                "50 ms",
            )
    with paused(scene(2000, copies=10)) as terminal:
        times = [(response(terminal, key), key) for key in usual]
        yield f"{len(usual)} keys, 2,000 steps, 40 runs", spread(times), "", "50 ms"
    with paused("momentum") as terminal:
        times = []
        for key, word in DIALOGS.items():
            times.append((response(terminal, key, lambda data, word=word: word in data), key))
            terminal.send(ESCAPE)
            terminal.read_for(0.3)
        yield f"opening each of {len(DIALOGS)} dialogs", spread(times), "", "50 ms"
    with Terminal(COMMAND, USUAL) as terminal:
        terminal.wait_for("q quit")
        times = [
            (response(terminal, DOWN, lambda data: b"lr" in data or "●".encode() in data), DOWN) for _ in range(10)
        ]
        yield "the next lesson in the picker, with its preview", spread(times), "", "50 ms"
    with paused("learning-rate") as terminal:
        times = [(response(terminal, key), key) for key in "]]]]{[["]
        assert "computing" not in terminal.raw[-200_000:].decode(errors="replace").rpartition("edited")[2]
        yield "a nudge on learning-rate, to the whole new path", spread(times), "", "50 ms"
    with paused("momentum") as terminal:
        terminal.send(DOWN)
        shown = response(terminal, "M", lambda data: b"steps to converge" in data)
        yield "the settings map's first picture", spell(shown), "", "100 ms"
    with paused("rosenbrock", "--steps", "100000") as terminal:
        terminal.send("\x1b[BM")
        terminal.wait_for("mapping")
        yield (
            "keys while a map fills",
            spread([(key_while_busy(terminal, "l", word), "l") for word in [b"final", b"steps"] * 5]),
            "",
            "50 ms",
        )
    with Terminal([*COMMAND, "play", "--data", write_table(100_000), "--target", "c0", "--paused"], USUAL) as terminal:
        terminal.wait_for("loading")
        times = [(key_while_busy(terminal, key, b"\x1b[1;"), key) for key in "+-" * 15]
        terminal.wait_for("computing", 120)
        yield "keys while 100,000 × 100 rows load and train", spread(times), "", "50 ms"


def key_while_busy(terminal, key, word):
    return response(terminal, key, lambda data: word in data)


def start():
    for lesson in ("learning-rate", "minibatch-momentum", "dropout", "adamw-weight-decay", ""):
        firsts = []
        for attempt in range(5):
            with Terminal([*COMMAND, *(["play", lesson] if lesson else [])], USUAL) as terminal:
                while b"help" not in terminal.raw:
                    terminal.read_once(10)
                firsts.append(terminal.output[-1][0] - terminal.started)
                if attempt == 4:
                    terminal.wait_for(lambda text: not re.search("computing|loading", text), 120)
                    terminal.read_for(2)
                    memory = sum(member.memory_full_info().pss for member in terminal.family()) / 1e6
        target = "600 MB" if "adamw" in lesson else "0.7 s, 150 MB"
        yield (
            f"first frame and memory: {lesson or 'the picker'}",
            f"{spell(statistics.median(firsts))}, {memory:.0f} MB",
            "",
            target,
        )


def an_hour():
    async def play():
        app = app_for(scene(100_000))
        async with app.run_test(size=USUAL):
            player = app.screen
            sizes = []
            player.session.source.experiment.finish()
            for frame in range(216_001):
                player.session.seek(frame * 7 % 100_000)
                player.frame()
                if frame in (10_000, 216_000):
                    sizes.append(psutil.Process().memory_info().rss / 1e6)
        return sizes

    early, late = asyncio.run(play())
    yield "memory from frame 10,000 to frame 216,000", f"{late - early:+.1f} MB", "", "flat"
