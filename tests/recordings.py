"""Writes recordings with chosen contents, by the format's description in the manual."""

import json
import struct
import zlib
from pathlib import Path

import numpy as np

POINT = np.dtype([("figure", "<u4"), ("step", "<u4"), ("value", "<f8")])
PREAMBLE = b"\x89optiviz\r\n\x1a\n" + struct.pack("<I", 1)
STARTED = 1_700_000_000.0


def frame(kind, payload, writer=1):
    sealed = struct.pack("<IIB", len(payload), writer, kind) + payload
    return b"\xf5ovz" + struct.pack("<I", zlib.crc32(sealed)) + sealed


def event(event, writer=1, **fields):
    return frame(0, json.dumps({"event": event, **fields}).encode(), writer)


def points(*triples, writer=1):
    return frame(1, np.array(list(triples), POINT).tobytes(), writer)


def printed(seconds, text):
    data = text.encode()
    return frame(2, struct.pack("<IdI", 1, STARTED + seconds, len(data)) + data)


def write_recording(name, runs, words=("train.py",), settings=None, console=(), ends=True, steps_in_a_frame=50):
    """`runs` has each optimizer's figures as (steps, values), by name, by (name, layer), or if logged (name, None)."""
    frames = [PREAMBLE, event("command", words=words, folder="/home/me", started=STARTED)]
    parts = []
    for run, (optimizer, figures) in enumerate(runs.items()):
        groups = [{"tensors": 1, "settings": settings or {"lr": 0.1}}]
        frames.append(event("run", id=run, optimizer=optimizer, groups=groups))
        for figure, (steps, values) in figures.items():
            figure, layer = figure if isinstance(figure, tuple) else (figure, "")
            is_logged = layer is None
            frames.append(event("figure", id=len(parts), run=run, name=figure, layer=layer or "", is_logged=is_logged))
            parts.append(np.rec.fromarrays([np.full(len(steps), len(parts)), steps, values], POINT))
    everything = np.concatenate([np.empty(0, POINT), *parts])
    everything = everything[everything["step"].argsort(kind="stable")]
    starts = np.flatnonzero(np.diff(everything["step"] // steps_in_a_frame)) + 1
    frames += [frame(1, part.tobytes()) for part in np.split(everything, starts)]
    frames += [printed(*write) for write in console]
    if ends:
        frames.append(event("end", ends_the_command=True))
    Path(name).write_bytes(b"".join(frames))
    return name


def awkward_recording():
    """With values that are not finite, odd names, and layers that are sampled at different steps."""
    rng = np.random.default_rng(0)

    def some(count):
        steps = np.sort(rng.choice(np.arange(1, 500), count, replace=False))
        return steps, rng.choice([0, 1e-300, -1, 0.5, 2, 1e300, np.inf, np.nan], count)

    names = ["loss", "rate", "rate_1", "gradient_norm", "weight_norm", "clipped", "skipped", "time"]
    figures = {name: some(200) for name in names} | {(name, None): some(9) for name in ("val_acc", "[b]学", "", "x")}
    for layer in ["a", "a.b", "a..c", ".", "学" * 90, *(f"h.{i}.{part}" for i in range(30) for part in ("w", "bias"))]:
        for name in ("weight_norm", "gradient_norm", "update_norm", "effective_rate")[: rng.integers(1, 5)]:
            figures[name, layer] = some(20)
    console = [(1, "\x1b[31mred\x1b[0m\t学\x00\n" * 40), (np.nan, "wide " * 2000), (0.5, "\r10%\n\x1b[A\x1b[A")]
    return write_recording("awkward.optiviz", {"[/]": figures, "one step": {"loss": some(1)}}, console=console)
