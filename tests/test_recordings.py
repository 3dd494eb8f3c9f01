"""Reading and exporting recordings: whole, cut off, damaged, and a stranger's."""

import csv
import os
import random
import re
import struct
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from pytest import approx

import optiviz
from optiviz import InputError
from optiviz.export import logged_csv
from optiviz.record.console import Console
from optiviz.sources.opening import open_logged
from optiviz.sources.recording.feed import RecordingFeed
from tests.recordings import PREAMBLE, awkward_recording, event, frame, points, printed, write_recording
from tests.support import ROOT, cli, network, write

FROZEN = ROOT / "tests" / "format-1.optiviz"
STEPS = np.arange(1, 201)


def simple(name="simple.optiviz", **options):
    return write_recording(name, {"SGD": {"loss": (STEPS, 1 / STEPS)}}, steps_in_a_frame=10, **options)


def rows_of(path):
    with Path(path).open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_format_2_opens_whole():
    """A race on half the square of a weight that begins at 4, with no zero_grad."""
    source = open_logged([ROOT / "tests" / "format-2.optiviz"])
    assert [run.name for run in source.runs] == ["sgd lr=0.25", "sgd lr=0.5"]
    first, second = (run.history for run in source.runs)
    assert first.series("loss").values[:3].tolist() == [4**2 / 2, 3**2 / 2, 1.25**2 / 2]
    assert second.series("gradient_norm").values[:2].tolist() == [4, 6] and second.last == 5
    assert [(mark.step, mark.text) for mark in first.marks] == [(2, "paused")]
    assert [(finding.kind, finding.step) for finding in source.findings(1)] == [("stale_gradients", 2)]
    assert not source.is_live and "damaged" not in str(source.facts(0))


def test_format_1_opens_whole():
    """Half the squared length of (3, 4), with decay 0.5, rate 0.25 and clipping at 4."""
    figures = {name: dict(zip(*found)) for name, found in optiviz.read(FROZEN)["SGD"].items()}
    assert figures["gradient_norm"] == approx({1: 5, 2: 3.375, 3: 3.375 * 0.625})
    assert figures["loss"] == approx({step: norm**2 / 2 for step, norm in figures["gradient_norm"].items()})
    assert (figures["rate"][3], figures["rate_1"][3], figures["clipped"]) == (0.25, 0.125, {1: 1})
    first = {name: values[1] for name, values in figures.items() if name.endswith("/weight")}
    wanted = {"weight_norm": 3.375, "update_norm": 1.625, "effective_rate": 0.25, "decay_pull": 3.375 / 8}
    assert first == approx({f"{name}/weight": value for name, value in (wanted | {"gradient_norm": 5}).items()})
    assert figures["val_loss"] == {1: 1, 2: 1 / 2, 3: 1 / 3} and len(figures["time"]) == 3

    source = open_logged([FROZEN])
    outcome = source.runs[0].history.outcome
    assert outcome.message == "ValueError: the end" and "line 13" in outcome.traceback
    assert source.console(0).lines(len(source.console(0)), 99)[:2] == ["step 1 é", "step 2 é"]
    assert "'name' was logged" in source.facts(0)[0] and source.title == "train.py"
    assert re.search(r"train.py --seed 1.*process 1234 on laptop.*weight_decay=0.5", str(source.description(0)))


def test_it_reads_the_same_whatever_pieces_it_comes_in():
    whole = Path(simple()).read_bytes()
    growing = Path("growing.optiviz")
    growing.write_bytes(PREAMBLE)
    feed = RecordingFeed(growing)
    lasts = []
    for start in range(len(PREAMBLE), len(whole), 23):
        assert feed.is_live
        with growing.open("ab") as file:
            file.write(whole[start : start + 23])
        feed.read_to_the_end()
        loss = feed.runs[0].history.series("loss")
        assert loss.values.tolist() == (1 / STEPS[: len(loss)]).tolist() and feed.remarks == []
        lasts.append(len(loss))
    assert sorted(set(lasts)) == [0, *range(9, 200, 10), 200] and not feed.is_live
    assert feed.runs[0].history.outcome.status == "ended"


def test_silence_ends_a_recording_until_it_goes_on():
    path = Path(simple(ends=False))
    feed = RecordingFeed(path)
    os.utime(path, (0, 0))
    feed.read_to_the_end()
    assert not feed.is_live and "without warning" in feed.runs[0].history.outcome.message
    path.touch()
    assert feed.read() and feed.is_live and feed.runs[0].history.outcome is None


def test_a_flipped_bit_costs_its_frame_and_never_gives_a_wrong_number():
    whole = Path(simple()).read_bytes()
    first_points = whole.index(points(*[(0, step, 1 / step) for step in range(1, 10)]))
    rng = random.Random(0)
    for _ in range(300):
        data = bytearray(whole)
        data[rng.randrange(first_points, len(whole) - 100)] ^= 1 << rng.randrange(8)
        Path("damaged.optiviz").write_bytes(data)
        source = open_logged(["damaged.optiviz"])
        loss = source.runs[0].history.series("loss")
        assert (loss.values == 1 / loss.all_steps).all() and len(loss) >= 190
        assert "damaged" in source.facts(0)[0]


def frames_in(data):
    at = len(PREAMBLE)
    while at < len(data):
        length, writer, kind = struct.unpack_from("<IIB", data, at + 8)
        yield kind, data[at + 17 : at + 17 + length], writer
        at += 17 + length


ODD_JSON = [b"null", b"-1", b"1e999", b"NaN", b"[]", b"{}", b'""', b"9" * 30, b'"\\u001b[2J"', b"[" * 5000, b"true"]


def mutated(payload, kind, rng):
    if kind == 0 and rng.random() < 0.8:
        value = rng.choice(list(re.finditer(rb'(?<=: )("[^"]*"|[-\w.]+)', payload)))
        return payload[: value.start()] + rng.choice(ODD_JSON) + payload[value.end() :]
    at = rng.randrange(len(payload))
    return payload[:at] + rng.choice([b"\xff" * 4, rng.randbytes(4), b"", b"\0" * 4]) + payload[at + 4 :]


def test_a_strangers_frames_with_right_checksums_are_read_or_refused():
    frames = list(frames_in(FROZEN.read_bytes()))
    rng = random.Random(0)
    exported = 0
    for _ in range(400):
        chosen = rng.sample(frames, len(frames)) if rng.random() < 0.1 else frames * rng.choice([1, 1, 2])
        parts = [frame(k, mutated(data, k, rng) if rng.random() < 0.15 else data, w) for k, data, w in chosen]
        Path("odd.optiviz").write_bytes(PREAMBLE + b"".join(parts))
        source = open_logged(["odd.optiviz"])
        console = source.console(0)
        shown = [source.title, *source.description(0), *source.facts(0), *console.lines(console.length_at(1e9), 9)]
        assert "\x1b[" not in "".join(shown)
        for run in source.runs:
            assert all((np.diff(run.history.series(figure).all_steps) >= 0).all() for figure in run.history.figures)
        if any(run.history.has_begun for run in source.runs):
            optiviz.save("odd.optiviz", "odd.csv", overwrite=True)
            exported += bool(rows_of("odd.csv"))
    assert exported > 200


@pytest.mark.parametrize(
    "body",
    [
        (b"\xf5ovz" + struct.pack("<IIIB", 0, 1 << 20, 0, 1)) * 100_000,
        b"\xf5ovz" + struct.pack("<IIIB", 0, 2**32 - 1, 0, 1) + bytes(100),
        frame(2, struct.pack("<I", 2**32 - 1)) + frame(2, struct.pack("<IdI", 1, 0, 2**32 - 1)),
        points((0, 2**32 - 1, 1.0), (2**32 - 1, 1, 1.0)),
        b"".join(event("run", id=index, optimizer="SGD") for index in range(1, 5000)),
    ],
    ids=["false headers", "a huge length", "huge counts", "huge numbers", "endless runs"],
)
def test_small_files_take_little_memory(body):
    path = Path(simple())
    path.write_bytes(path.read_bytes() + body)
    tracemalloc.start()
    try:
        optiviz.save(path, "out.csv")
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 40e6 and rows_of("out.csv")[199]["loss"] == "0.005"


@pytest.mark.parametrize(
    "content, cause",
    [
        (b"", "is empty"),
        (b"\x80\x04pickle" * 9, "is not a recording"),
        (PREAMBLE[:-4] + struct.pack("<I", 3), "format 3, and this optiviz reads up to format 2"),
        (PREAMBLE, "holds no steps"),
    ],
)
def test_what_is_no_recording_is_refused(content, cause):
    Path("bad.optiviz").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        cli("export", "bad.optiviz", "out.csv")


def test_one_past_the_limit_is_refused_unread():
    os.truncate(simple(), 2_000_000_001)
    with pytest.raises(InputError, match="past the limit of 2,000,000,000"):
        optiviz.read("simple.optiviz")


@pytest.mark.parametrize(
    "words, cause",
    [
        (["export", "simple.optiviz", "out.py"], "can be exported as .gif"),
        (["export", "simple.optiviz", "out.png", "--step", "201"], "there is no step 201"),
        (["export", "simple.optiviz", "out.csv", "--opt", "adam"], "options for a scenario"),
        (["export", "simple.optiviz", "momentum", "out.csv"], "only recordings and logs"),
        (["export", "log.csv", "log.csv", "--force"], "is an input"),
        (["export", "simple.optiviz", "log.csv"], "give --force"),
        (["export", "missing.optiviz", "out.csv"], "cannot read missing.optiviz"),
        (["run", "simple.optiviz"], "is a recording"),
        (["run", "train.py"], "use: optiviz watch train.py"),
        (["run", "momentum", "--updates", "out.csv"], "use --history"),
    ],
)
def test_commands_refuse(words, cause):
    simple()
    write("log.csv", "step,loss\n1,2\n")
    with pytest.raises(InputError, match=cause):
        cli(*words)
    assert sorted(os.listdir()) == ["log.csv", "simple.optiviz"] and Path("log.csv").read_text() == "step,loss\n1,2\n"  # noqa: PTH208


def test_the_csv_has_every_point_and_empty_cells_for_the_rest(monkeypatch):
    figures = {
        ("weight_norm", "fc,1"): ([2], [0.1 + 0.2]),
        "loss": ([1, 2, 3], [3.0, np.nan, 1.0]),
        ("=cmd()", None): ([0, 2, 2], [7, 8, 9]),
        ("step", None): ([3], [30]),
    }
    write_recording("run.optiviz", {"+SGD": figures})
    for _ in range(2):  # a history is replaced unasked
        cli("export", "run.optiviz", "out.csv")
    assert Path("out.csv").read_text().splitlines() == [
        'run,step,loss,rate,gradient_norm,"\'=cmd()",step (logged),"weight_norm/fc,1"',
        '"\'+SGD",0,,,,7.0,,',
        '"\'+SGD",1,3.0,,,,,',
        '"\'+SGD",2,nan,,,8.0,,0.30000000000000004',
        '"\'+SGD",2,,,,9.0,,',
        '"\'+SGD",3,1.0,,,,30.0,',
    ]
    assert optiviz.read("out.csv")["+SGD"]["loss"].steps.tolist() == [1, 2, 3]
    monkeypatch.setattr(logged_csv, "_MOST_CELLS_WITH_LAYERS", 20)
    assert "left out" in optiviz.save("run.optiviz", "out.csv") and "fc,1" not in Path("out.csv").read_text()


def test_a_log_that_was_just_saved_without_a_final_newline_keeps_its_last_row():
    cli("export", write("log.csv", "step,loss\n1,2\n5,0.5"), "out.csv")
    assert [(row["step"], row["loss"]) for row in rows_of("out.csv")] == [("1", "2.0"), ("5", "0.5")]


def test_pictures_of_recordings_beside_logs():
    simple("a.optiviz", words=["train.py", "--width", "8", "--same"], settings={"lr": 0.5, "momentum": 0.9})
    simple("b.optiviz", words=["train.py", "--width=16", "--same"], settings={"lr": 0.5, "momentum": 0.9})
    sources = ["a.optiviz", "b.optiviz", write("c.csv", "step,lr,<b>\n0,1,2\n300,2,3\n")]
    cli("export", *sources, "out.svg", "--step", "150")
    svg = Path("out.svg").read_text()
    assert all(text in svg for text in ("a: SGD width=8<", "b: SGD width=16<", "step 150 / 300"))
    assert "learning rate" in svg and "&lt;b&gt;" in svg
    optiviz.save(FROZEN, "out.gif")
    assert Image.open("out.gif").n_frames == 4
    optiviz.save(awkward_recording(), "out.png")
    assert Image.open("out.png").size == (1920, 1080)


def test_a_networks_updates_are_exported_as_a_recordings_are():
    scenario = optiviz.build(network(), runs=["adam clip=0.2"])
    optiviz.save(scenario, "net.toml")
    cli("run", "net.toml", "--updates", "out.csv")
    updates = optiviz.run(scenario)[0].updates
    for name in ("step", "loss", "rate", "gradient_norm", "epoch"):
        assert [float(row[name]) for row in rows_of("out.csv")] == updates[name].tolist()


@pytest.mark.parametrize(
    "text, lines",
    [
        ("one\r\n\ntwo\n", ["one", "", "two"]),
        ("a\n\r 10%|#  |\r100%|###|", ["a", "100%|###|"]),
        ("\x1b[1;31mred\x1b[0m\x1b]0;title\x07\tx\n", ["red     x"]),
        ("a\n\router 1\n\rinner 1\x1b[A\n\rinner 2\x1b[A\n\r   \x1b[A\router 2\n", ["a", "outer 2"]),
        ("outer 1\n\rinner 1\x1b[A\n\rinner 2\x1b[A", ["outer 1"]),
    ],
)
def test_the_console_reads_as_a_terminal_would_show_it(text, lines):
    console = Console()
    console.extend(np.zeros(1), np.array([len(text)]), text.encode())
    assert console.lines(len(console), 9) == lines and console.lines(len(console), 1) == lines[-1:]


def test_a_loss_that_has_broken_is_called_out():
    source = open_logged([write("log.csv", "step,loss\n1,nan\n2,3\n30,inf\n40,nan\n")])
    assert [finding.evidence for finding in source.findings(0)] == ["the loss has not been finite since update 30"]


def test_runs_of_several_processes_end_each_in_its_own_way():
    frames = [PREAMBLE]
    for writer in (1, 2, 3):
        frames += [event("run", writer, id=0, optimizer="SGD"), event("figure", writer, id=0, run=0, name="loss")]
        frames += [points((0, writer, writer), writer=writer), printed(writer, "")]
    frames += [event("end", 1, ends_the_command=False), event("end", 2, ends_the_command=False, error="OSError: disk")]
    Path("run.optiviz").write_bytes(b"".join([*frames, event("end", 9, ends_the_command=True, status=-9)]))
    found = [(run.name, run.history.last, run.history.outcome.message) for run in open_logged(["run.optiviz"]).runs]
    assert found == [("SGD", 1, ""), ("SGD (2)", 2, "OSError: disk"), ("SGD (3)", 3, "it was ended by SIGKILL")]
