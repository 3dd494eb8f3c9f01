"""Opening other tools' logs, beside their own readers."""

import json
import time
from functools import partial
from pathlib import Path

import numpy as np

from optiviz.sources.logs.opening import open_log
from tests.benchmarks.timing import race, seconds, spell

NAMES = ("train/loss", "train/accuracy", "lr", "grad_norm")


def write_events(folder, count, names=NAMES, as_tensors=False):
    from tensorboard.compat.proto.event_pb2 import Event
    from tensorboard.summary.writer.record_writer import RecordWriter
    from torch.utils.tensorboard.summary import scalar

    Path(folder).mkdir()
    with Path(folder, "events.out.tfevents.1.host").open("wb") as file:
        writer = RecordWriter(file)
        for index, value in enumerate(np.random.default_rng(0).random(count).tolist()):
            step, which = divmod(index, len(names))
            summary = scalar(names[which], value, new_style=as_tensors)
            writer.write(Event(wall_time=time.time(), step=step, summary=summary).SerializeToString())
    return Path(folder)


def write_csv(rows):
    path = Path("log.csv")
    values = np.random.default_rng(0).random(rows).tolist()
    path.write_text("step,loss\n" + "".join(f"{step},{value}\n" for step, value in enumerate(values)))
    return path


def write_trainer_state(entries):
    path = Path("trainer_state.json")
    values = np.random.default_rng(0).random((entries, len(NAMES))).tolist()
    history = [{"step": step, **dict(zip(NAMES, row))} for step, row in enumerate(values)]
    path.write_text(json.dumps({"log_history": history}, indent=2))
    return path


def load(path, points):
    feed = open_log(path)
    feed.read_to_the_end()
    history = feed.runs[0].history
    assert sum(len(history.series(name)) for name in history.names) == points
    return feed


def accumulate(folder):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    EventAccumulator(str(folder), size_guidance={"scalars": 0, "tensors": 0}).Reload()


def slices(path):
    feed = open_log(path)
    while True:
        started = time.perf_counter()
        if not feed.read():
            return
        yield time.perf_counter() - started


def logs():
    import pandas as pd

    many_names = [f"layers/{layer}/norm" for layer in range(1_000)]
    for what, folder in (
        ("200,000 scalars", write_events("simple", 200_000)),
        ("200,000 scalars as tensors", write_events("tensors", 200_000, as_tensors=True)),
        ("200,000 scalars under 1,000 tags", write_events("tags", 200_000, many_names)),
    ):
        ours = seconds(partial(load, folder, 200_000))
        yield race(f"TensorBoard, {what}", ours, seconds(partial(accumulate, folder), 1), "EventAccumulator", "5×")

    million = write_events("million", 1_000_000)
    yield "TensorBoard, 1,000,000 scalars", spell(seconds(partial(load, million, 1_000_000))), "", "1 s"
    table = write_csv(1_000_000)
    exactly = partial(pd.read_csv, table, float_precision="round_trip")
    yield race("CSV, 1,000,000 rows", seconds(partial(load, table, 1_000_000)), seconds(exactly), "pandas", "1 s")
    state = write_trainer_state(50_000)
    parsing = seconds(lambda: json.loads(state.read_text()))
    yield race("trainer_state.json, 200,000 points", seconds(partial(load, state, 200_000)), parsing, "json.loads")

    for what, path in (("TensorBoard", million), ("CSV", table)):
        yield f"{what}, the median slice", spell(np.median(list(slices(path)))), "", "10 ms"
    yield "A folder with nothing new", spell(seconds(load(million, 1_000_000).read))
