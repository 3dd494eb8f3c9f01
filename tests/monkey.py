"""Presses keys, clicks and resizes at random. For a long run: python -m tests.monkey ACTIONS [SEED]"""

import asyncio
import os
import random
import sys
import tempfile
from collections import Counter

from textual import events
from textual.geometry import Size

import optiviz
from optiviz.sources.opening import open_logged
from optiviz.tui.actions import ACTIONS
from optiviz.tui.screens.player import Player
from optiviz.tui.widgets.dialogs import Dialog, Prompt
from tests.pilot import app_for, key_event
from tests.recordings import awkward_recording
from tests.support import ROOT, network, write

KEYS = [key for action in ACTIONS for key in action.keys]
SIZES = [(80, 24), (160, 48), (200, 55), (120, 36), (40, 12), (64, 17), (13, 5), (3, 3), (1, 1), (250, 9), (20, 70)]
TEXTS = [
    "", "5", "-1", "1e300", "0,05", "lr=1e300", "lr=0", "beta=2", "adam lr=0.3 clip=1 noise=0.1", "[/] [b]学", "out",
    "sgd lr=9 schedule=one_cycle @4 l2=1", "rprop name=[/]学 patience=2", "log(x) + sqrt(y)", "1/x", "x", "exp(x^2y^2)",
    "0x + 0y", "-1e300x^2", "where(x > 0, 1, sqrt(-1))", "ackley", "double-well", "steps=3 start=(0,0)", "steps=20000",
    "hidden=(3,3,3) epochs=2 batch_size=1", "hidden=() activation=gelu", "lr=0.01:1:7:log", "l2=1:1:1", "lr=2:1:3",
    "out.svg", "out.csv", "out.py", "out.toml", "momentum", "schedule=step", "schedule.every=2", "-bias", "h.1",
]  # fmt: skip
STARTS = [
    lambda: optiviz.build("learning-rate"),
    lambda: optiviz.build(network() | {"data": {"name": "spirals", "validation": 0}}),
    lambda: optiviz.build("heavy-ball-cycle"),
    lambda: None,
    lambda: optiviz.build(network(data="interactions")),
    lambda: optiviz.build(surface="six-hump-camel", runs=["sgd lr=3", "adam lr=0.1 noise=0.1"], steps=200),
    lambda: optiviz.build("edge-of-stability", epochs=30),
    lambda: optiviz.build(data="iris", epochs=4),
    lambda: open_logged([awkward_recording(), *sorted((ROOT / "tests").glob("format-*.optiviz"))]),
    lambda: open_logged([write("log.csv", "step,x,y,lr\n0,1,,nan\n5,,2,0\n5,3,4,-1\n900000000000,inf,,1\n")]),
]


def act(app, rng):
    screen = app.screen
    choice = rng.random()
    if choice < 0.03:
        size = Size(*rng.choice(SIZES))
        app.post_message(events.Resize(size, size))
    elif choice < 0.12:
        x = rng.randrange(app.size.width)
        y = rng.randrange(app.size.height)
        for kind in (events.MouseDown, events.MouseMove, events.MouseUp):
            app.post_message(kind(None, x, y, 0, 0, 1, False, False, False))
            x = rng.randrange(app.size.width)
    elif isinstance(screen, Prompt) and choice < 0.5:
        screen.input.value = rng.choice(TEXTS)
    else:
        # No slash is typed into a dialog, so every file that is written stays in the scratch folder.
        is_player = isinstance(screen, Player)
        in_dialog = ["enter"] * 4 + ["escape"] * 2 + ["down"] * 4 + ["up", "ctrl+s", "e", "[", "backspace", "pageup"]
        key = rng.choice(in_dialog if isinstance(screen, Dialog) else [key for key in KEYS if key != "/" or is_player])
        app.post_message(key_event(key))


async def rampage(actions, seed):
    """Returns how many actions each kind of screen got. A crash raises, and so does a hang."""
    rng = random.Random(seed)
    visited = Counter()
    app = app_for(STARTS[seed % len(STARTS)](), markers=rng.choice(["braille", "blocks", "ascii"]))
    try:
        async with app.run_test(size=(80, 24)) as pilot:
            app.exit = lambda *_, **__: None
            for _ in range(actions):
                visited[type(app.screen).__name__] += 1
                act(app, rng)
                await asyncio.wait_for(pilot.pause(0.02 if rng.random() < 0.1 else 0), 20)
                if app._exception:
                    break
    finally:
        app.close_jobs()
    return visited


if __name__ == "__main__":
    total = int(sys.argv[1])
    first_seed = int(sys.argv[2]) if sys.argv[2:] else 0
    visits = Counter()
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        for seed in range(first_seed, first_seed + total // 500):
            print("seed", seed, flush=True)
            visits += asyncio.run(rampage(500, seed))
    print(visits.total(), "actions:", dict(visits))
