"""Other tools' logs, as their own writers write them and their own readers read them."""

import json
import os
import random
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.compat.proto.tensor_pb2 import TensorProto
from tensorboard.summary.writer.record_writer import RecordWriter
from tensorboard.util.tensor_util import make_ndarray

from optiviz.errors import InputError
from optiviz.limits import LIMITS
from optiviz.sources.logs.opening import looks_like_a_log, open_log
from optiviz.sources.roles import names_by_role, role_of
from tests.support import ROOT

EVENTS = "events.out.tfevents.1.host"


def opened(path):
    feed = open_log(Path(path))
    feed.read_to_the_end()
    return feed


def points(run):
    """As {figure: [(step, value)]}."""
    every = {name: run.history.series(name) for name in run.history.names}
    return {name: list(zip(series.steps.tolist(), series.values.tolist())) for name, series in every.items()}


def contents(feed):
    return {run.name: points(run) for run in feed.runs}


def finished(name, content):
    """A file that was last written an hour ago."""
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    an_hour_ago = time.time() - 3600
    os.utime(path, (an_hour_ago, an_hour_ago))
    return path


def append(path, content):
    with Path(path).open("ab") as file:
        file.write(content.encode() if isinstance(content, str) else content)


def follow_until(feed, is_done):
    """A folder that is slow to search is searched only now and then."""
    deadline = time.monotonic() + 20
    feed.read_to_the_end()
    while not is_done() and time.monotonic() < deadline:
        feed.read_to_the_end()
    assert is_done()


def write_summaries(path, summaries):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    with Path(path).open("ab") as file:
        writer = RecordWriter(file)
        for step, values in summaries:
            writer.write(Event(wall_time=1e9 + step, step=step, summary=Summary(value=values)).SerializeToString())
    return Path(path)


def write_scalars(path, scalars):
    return write_summaries(path, [(step, [Summary.Value(tag=tag, simple_value=value)]) for tag, step, value in scalars])


def losses(steps, value=1.0):
    return [("loss", step, value) for step in steps]


def loss_csv(steps):
    """Each loss is its row's number."""
    return "step,loss\n" + "".join(f"{step},{row}\n" for row, step in enumerate(steps))


# Roles


@pytest.mark.parametrize(
    ("role", "names"),
    {
        "loss": "loss train/loss Loss/train train_loss_step trainLoss epoch_loss losses/total_loss",
        "val_loss": "val_loss eval_loss Loss/valid Loss/test validation/loss",
        "rate": "rate lr lr-AdamW lr-SGD/pg1 learning_rate train/learning_rate",
        "gradient_norm": "gradient_norm grad_norm train/grad_norm grad_2.0_norm_total",
        "weight_norm": "weight_norm param_norm",
        "train_accuracy": "train_accuracy acc Accuracy/train",
        "val_accuracy": "val_accuracy val_acc eval/accuracy val/acc@1",
        None: "loss_scale kl_loss loss_weight lr-Adam-momentum dropout_rate val_acc5 grad_norm/fc1 epoch train",
    }.items(),
)
def test_names_have_their_roles(role, names):
    assert {name: role_of(name) for name in names.split()} == dict.fromkeys(names.split(), role)


@pytest.mark.parametrize(
    ("better", "worse"),
    [
        ("train_loss_step", "train_loss_epoch"),
        ("val_loss_epoch", "val_loss_step"),
        ("loss", "train_loss"),
        ("train/loss", "train/train_loss"),
        ("train/loss", "train_loss"),
        ("valid_loss_epoch", "test_loss"),
    ],
)
def test_the_better_name_takes_the_role(better, worse):
    assert list(names_by_role([worse, better]).values()) == [better]
    assert list(names_by_role([better, worse]).values()) == [better]


def test_a_better_name_that_comes_later_takes_the_role_and_both_are_kept():
    feed = opened(write_scalars(EVENTS, [("train_loss_epoch", 1, 2.0)]))
    write_scalars(EVENTS, [("train_loss_step", 2, 3.0)])
    feed.read_to_the_end()
    assert contents(feed) == {"": {"train_loss_epoch": [(1, 2.0)], "loss": [(2, 3.0)]}}
    assert feed.runs[0].description == ["Shows 'train_loss_step' as loss."]


def test_an_accuracy_gives_up_its_role_once_it_passes_one():
    feed = opened(finished("log.csv", "step,val_accuracy,acc\n0,0.5,0.25\n"))
    assert feed.runs[0].history.names == ["val_accuracy", "train_accuracy"]
    append("log.csv", "1,95,1\n")
    feed.read_to_the_end()
    assert points(feed.runs[0]) == {"val_accuracy (%)": [(0, 0.5), (1, 95)], "train_accuracy": [(0, 0.25), (1, 1)]}


def test_names_that_look_alike_stay_apart():
    feed = opened(write_scalars(EVENTS, [("a b", 0, 1), ("a\x1bb", 0, 2), ("a b (2)", 0, 3)]))
    assert points(feed.runs[0]) == {"a b": [(0, 1)], "a b (3)": [(0, 2)], "a b (2)": [(0, 3)]}


# Opening


def test_logs_are_told_by_name_without_heavy_imports():
    assert all(map(looks_like_a_log, map(Path, [".", "a.CSV", "a.tsv", "a.json", EVENTS])))
    assert not any(map(looks_like_a_log, map(Path, ["rosenbrock", "a.toml", "x" * 5000])))
    write_scalars(EVENTS, losses([0]))
    script = (
        "import sys, pathlib; from optiviz.sources.logs.opening import open_log; assert 'numpy' not in sys.modules;"
        "open_log(pathlib.Path()).read_to_the_end(); assert not {'tensorboard', 'pandas'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True, env=os.environ | {"PYTHONPATH": str(ROOT)})


def test_what_is_no_log_is_refused():
    with pytest.raises(InputError, match="holds no TensorBoard events file"):
        open_log(Path())
    with pytest.raises(InputError, match=r"cannot read gone\.csv"):
        open_log(Path("gone.csv"))
    words = opened(finished(EVENTS, "these are only some words"))
    assert words.runs == []
    assert words.remarks == [f"{EVENTS} does not begin as an events file does, so 25 bytes are not read"]


def test_limits_are_refused(monkeypatch):
    for index in range(LIMITS["runs"] + 1):
        write_scalars(f"runs/{index}/{EVENTS}", losses([0]))
    with pytest.raises(InputError, match="too many runs: runs holds 49 logs"):
        open_log(Path("runs"))
    with pytest.raises(InputError, match="too many runs"):
        opened(finished("runs.csv", "run,step,loss\n" + "".join(f"r{index},0,1\n" for index in range(49))))
    with pytest.raises(InputError, match="past the largest"):
        opened(write_scalars(f"far/{EVENTS}", losses([2**62])))
    monkeypatch.setitem(LIMITS, "figures in a recording or a log", 2)
    with pytest.raises(InputError, match="too many figures"):
        opened(write_scalars(f"wide/{EVENTS}", [(tag, 0, 1) for tag in "abc"]))
    monkeypatch.setitem(LIMITS, "bytes in a recording or a log", 10)
    with pytest.raises(InputError, match="too many bytes"):
        open_log(Path("wide"))


# TensorBoard


def test_what_summary_writer_writes_is_read_as_tensorboard_reads_it():
    from torch.utils.tensorboard import SummaryWriter

    generator = np.random.default_rng(0)
    with SummaryWriter("run") as writer:
        for step in [*range(300), 2**14, 2**32, 10**15]:
            writer.add_scalar("simple", generator.normal(), step)
            writer.add_scalar("größe/" + "long" * 80, generator.normal(), step)
            writer.add_scalar("single", generator.normal(), step, new_style=True)
            writer.add_scalar("double", generator.normal(), step, new_style=True, double_precision=True)
            if step % 100 == 0:
                writer.add_scalar("awkward", [0.0, np.nan, -np.inf][step % 3], step)
                writer.add_histogram("histogram", generator.normal(size=50), step)
                writer.add_image("image", generator.random((3, 8, 8)), step)
                writer.add_text("text", "four", step)
                writer.add_pr_curve("curve", np.array([0, 1]), np.array([0.2, 0.9]), step)
        writer.add_hparams({"lr": 0.1}, {}, run_name=".")

    oracle = EventAccumulator("run", size_guidance={"scalars": 0, "tensors": 0}).Reload()
    expected = {tag: [(event.step, event.value) for event in oracle.Scalars(tag)] for tag in oracle.Tags()["scalars"]}
    for tag in ("single", "double"):
        expected[tag] = [(event.step, make_ndarray(event.tensor_proto).item()) for event in oracle.Tensors(tag)]
    feed = opened("run")
    np.testing.assert_equal(contents(feed), {"": expected})
    assert len(expected["double"]) == 303
    assert feed.remarks == []


def test_raw_tensors_and_several_values_in_one_event():
    def raw(tag, values, dtype):
        return Summary.Value(tag=tag, tensor=TensorProto(dtype=dtype, tensor_content=values.tobytes()))

    values = [
        raw("single", np.float32(0.5), "DT_FLOAT"),
        raw("pair", np.float32([1, 2]), "DT_FLOAT"),
        raw("double", np.float64(0.1), "DT_DOUBLE"),
        raw("count", np.int32(7), "DT_INT32"),
        Summary.Value(tag="picture", image=Summary.Image(encoded_image_string=bytes(1_000_000))),
    ]
    feed = opened(write_summaries(EVENTS, [(-1, values[:1]), (3, values)]))
    assert points(feed.runs[0]) == {"single": [(0, 0.5), (3, 0.5)], "double": [(3, 0.1)]}
    assert feed.remarks == ["points at steps below 0 are shown at step 0"]


def test_every_point_of_a_file_of_many_slices_is_kept():
    scalars = [(tag, step, float(step + index)) for step in range(15_000) for index, tag in enumerate(("aa", "bb"))]
    read = points(opened(write_scalars(EVENTS, scalars)).runs[0])
    assert read == {name: [(step, value) for tag, step, value in scalars if tag == name] for name in ("aa", "bb")}


def test_a_huge_record_is_skipped():
    video = Summary.Value(tag="video", image=Summary.Image(encoded_image_string=bytes(40_000_000)))
    write_scalars(EVENTS, losses([0]))
    write_summaries(EVENTS, [(0, [video])])
    assert contents(opened(write_scalars(EVENTS, losses([1])))) == {"": {"loss": [(0, 1), (1, 1)]}}


def test_a_half_written_record_waits():
    whole = write_scalars(f"source/{EVENTS}", [("loss", step, step) for step in range(1, 6)]).read_bytes()
    record_size = len(whole) // 5
    feed = open_log(finished(EVENTS, b""))
    for size in range(1, len(whole) + 1):
        append(EVENTS, whole[size - 1 : size])
        feed.read_to_the_end()
        expected = [(step, step) for step in range(1, size // record_size + 1)]
        assert contents(feed) == ({"": {"loss": expected}} if expected else {})
        assert feed.remarks == []
    assert not feed.read()


def test_damage_is_remarked_on_and_never_gives_a_wrong_number():
    scalars = [("loss", step, step / 4) for step in range(1, 5)]
    whole = write_scalars(f"source/{EVENTS}", scalars).read_bytes()
    record_size = len(whole) // 4
    generator = random.Random(0)
    for place in range(record_size, len(whole)):
        damaged = bytearray(whole)
        damaged[place] ^= generator.randrange(1, 256)
        feed = opened(finished(EVENTS, bytes(damaged)))
        index, offset = divmod(place, record_size)
        is_in_header = offset < 12
        kept = scalars[:index] + ([] if is_in_header else scalars[index + 1 :])
        assert points(feed.runs[0]) == {"loss": [(step, value) for _, step, value in kept]}
        assert f"byte {index * record_size}" in feed.remarks[0]


def test_well_framed_nonsense_is_passed_over():
    generator = random.Random(0)
    with Path(EVENTS).open("wb") as file:
        writer = RecordWriter(file)
        for _ in range(2_000):
            writer.write(bytes(generator.choices(b"\x00\x01\x02\x05\x0a\x2a\x42\x4a\xff", k=generator.randrange(12))))
    assert contents(opened(write_scalars(EVENTS, losses([7])))) == {"": {"loss": [(7, 1)]}}


def test_new_files_and_folders_are_followed_and_runs_stay_the_same_objects():
    write_scalars(f"runs/v2/{EVENTS}", losses([0]))
    write_scalars(f"runs/v10/train/{EVENTS}", losses([0], 2))
    feed = opened("runs")
    first = feed.runs[0]
    write_scalars("runs/v2/events.out.tfevents.2.host", [*losses([1]), ("lr", 1, 0.5)])
    write_scalars(f"runs/v1/{EVENTS}", losses([5], 3))
    follow_until(feed, lambda: len(feed.runs) == 3)
    assert list(contents(feed).items()) == [
        ("v2", {"loss": [(0, 1), (1, 1)], "rate": [(1, 0.5)]}),
        ("v10/train", {"loss": [(0, 2)]}),
        ("v1", {"loss": [(5, 3)]}),
    ]
    assert feed.runs[0] is first
    assert feed.is_live
    assert feed.name == "runs"


# Steps that fall


def test_a_resumed_run_keeps_both_stretches():
    write_scalars(f"run/{EVENTS}", [*losses(range(3)), ("val_loss", 1, 5)])
    feed = opened("run")
    write_scalars("run/events.out.tfevents.2.host", [("val_loss", 2, 6), *losses([1, 2, 3], 2)])
    follow_until(feed, lambda: len(feed.runs) == 2)
    expected = {
        "run": {"loss": [(0, 1), (1, 1), (2, 1)], "val_loss": [(1, 5)]},
        "again from step 1": {"val_loss": [(2, 6)], "loss": [(1, 2), (2, 2), (3, 2)]},
    }
    assert contents(feed) == contents(opened("run")) == expected


@pytest.mark.parametrize(
    "steps",
    [
        [0, 1, 3, 2, 4],
        [*range(50, 100), *range(50)],
        [*range(100), 50, 101],
        list(range(300, 0, -1)),
        random.Random(0).sample(range(500), 500),
        random.Random(0).sample(range(20), 20),
        random.Random(0).choices(range(100), k=500),
    ],
)
def test_rows_out_of_order_are_sorted(steps):
    feed = opened(finished("log.csv", loss_csv(steps)))
    assert contents(feed) == {"": {"loss": sorted((step, row) for row, step in enumerate(steps))}}
    assert feed.remarks == ["sorted by step: loss"]


def test_a_step_that_restarts_every_epoch_is_counted_on():
    scalars = []
    for epoch in range(200):
        scalars += [*losses(range(3), epoch), ("val_loss", epoch, 1)]
    feed = opened(write_scalars(EVENTS, scalars))
    expected = {"loss": [(step, step // 3) for step in range(600)], "val_loss": [(epoch, 1) for epoch in range(200)]}
    assert contents(feed) == {"": expected}


def test_an_epoch_column_tells_a_second_epoch_from_a_second_attempt():
    second_epoch = opened(finished("a.csv", "epoch,step,loss\n0,10,4\n0,20,3\n1,10,2\n1,20,1\n"))
    assert points(second_epoch.runs[0])["loss"] == [(10, 4), (20, 3), (30, 2), (40, 1)]
    attempts = opened(finished("b.csv", "epoch,step,loss\n" + "0,10,4\n1,20,3\n" * 3))
    assert [run.name for run in attempts.runs] == ["b", "again from step 10", "again from step 10 (2)"]


@pytest.mark.parametrize("seed", range(25))
def test_following_keeps_every_point_whatever_the_steps_do(seed):
    generator = random.Random(seed)
    steps = [0]
    for _ in range(150):
        goes_back = generator.random() < 0.02 * (seed % 5)
        steps.append(
            generator.choice([0, generator.choice(steps)]) if goes_back else steps[-1] + generator.randrange(3)
        )
    content = loss_csv(steps).encode()
    feed = open_log(finished("log.csv", content[:10]))
    for start in range(10, len(content), 23):
        append("log.csv", content[start : start + 23])
        feed.read_to_the_end()
    stretches = [points(run)["loss"] for run in feed.runs]
    assert sorted(row for stretch in stretches for _, row in stretch) == list(range(len(steps)))
    assert all(stretch == sorted(stretch) for stretch in stretches)


# CSV


def test_lightnings_metrics_are_followed_through_its_rewriting():
    from lightning.pytorch.loggers import CSVLogger

    logger = CSVLogger(".")
    logger.log_hyperparams({"lr": 1e-5, "name": "1", "act": "relu", "bias": True, "sizes": [1, 2], "in": {"a": 1}})
    logger.log_metrics({"train_loss_step": 0.1 + 0.2, "epoch": 0}, 49)
    logger.save()
    feed = opened("lightning_logs")
    [run] = feed.runs
    logger.log_metrics({"val_loss": float("nan"), "epoch": 0}, 49)
    logger.log_metrics({"train_loss_step": float("inf"), "train_loss_epoch": 3, "epoch": 1}, 99)
    logger.save()
    feed.read_to_the_end()
    expected = {
        "epoch": [(49, 0), (49, 0), (99, 1)],
        "loss": [(49, 0.1 + 0.2), (99, np.inf)],
        "train_loss_epoch": [(99, 3)],
        "val_loss": [(49, np.nan)],
    }
    np.testing.assert_equal(contents(feed), {"version_0": expected})
    assert feed.runs[0] is run
    assert run.settings == {"lr": 1e-5, "name": "1", "act": "relu", "bias": True}


def test_a_file_written_anew_replaces_its_run():
    feed = opened(finished("log.csv", "step,loss\n0,1\n1,2\n"))
    for text, expected in [("", [(0, 1), (1, 2)]), ("step,loss\n0,3\n", [(0, 3)]), ("step,loss\n0,4\n", [(0, 4)])]:
        Path("log.csv").write_text(text)
        os.utime("log.csv", (time.time(), time.time() + expected[0][1]))
        feed.read_to_the_end()
        assert contents(feed) == {"": {"loss": expected}}


def test_a_last_line_with_no_end_waits_only_while_the_file_is_live():
    Path("live.csv").write_text("step,loss\n0,1\n1,0.2")
    live = opened("live.csv")
    assert points(live.runs[0]) == {"loss": [(0, 1)]}
    assert "line 3 has no end yet" in live.remarks[0]
    done = opened(finished("done.csv", "step,loss\n0,1\n1,0.2"))
    assert points(done.runs[0]) == {"loss": [(0, 1), (1, 0.2)]}
    for feed in (live, done):
        append(feed.path, "5\n")
        feed.read_to_the_end()
        assert points(feed.runs[0]) == {"loss": [(0, 1), (1, 0.25)]}
        assert feed.remarks == []
    killed = opened(finished("killed.csv", "step,loss,lr\n0,1,2\n1,0."))
    assert points(killed.runs[0]) == {"loss": [(0, 1)], "rate": [(0, 2)]}
    assert "cut short: line 3" in killed.remarks[0]


PLAIN = "step,loss,größe\n0,0.5,\n1000,0.25,1.5e-3\n"


@pytest.mark.parametrize(
    "content",
    [
        PLAIN.encode("utf-8-sig"),
        PLAIN.encode("utf-16"),
        PLAIN.encode("windows-1252"),
        PLAIN.replace("\n", "\r\n"),
        PLAIN.replace("\n", "\r"),
        PLAIN.replace(",", "\t"),
        PLAIN.replace(",", ", "),
        PLAIN.replace(",", ";").replace(".", ","),
        PLAIN.replace(",", ";").replace(".", ",").replace("1000", "1.000"),
        PLAIN.replace("1000", '"1,000"').replace("0.5,", "0.5,N/A"),
        PLAIN.replace("0.25", "25%"),
        PLAIN.replace("\n", ",,\n"),
        PLAIN.replace("\n", "\n\n") + ",,\n# done\n",
        "\nMy experiment\nExported,today\n\n" + PLAIN,
        "# " + PLAIN,
    ],
)
def test_files_as_people_save_them(content):
    feed = opened(finished("log.csv", content))
    assert contents(feed) == {"": {"loss": [(0, 0.5), (1000, 0.25)], "größe": [(1000, 1.5e-3)]}}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            'run,seed,step,loss\n"\'=a, ""b""",0,0,1\n"c",0,0,2\n"c",1,0,3\n"c",0,1,4\n',
            {
                '=a, "b", seed 0': {"loss": [(0, 1)]},
                "c, seed 0": {"loss": [(0, 2), (1, 4)]},
                "c, seed 1": {"loss": [(0, 3)]},
            },
        ),
        (
            '"Step","a - train/loss","a - train/loss__MIN","b - train/loss"\n"0","1","1",""\n"1","","","2"\n',
            {"a": {"loss": [(0, 1)], "train/loss__MIN": [(0, 1)]}, "b": {"loss": [(1, 2)]}},
        ),
        ("_step,trainer/global_step,loss\n0,50,1\n", {"": {"_step": [(50, 0)], "loss": [(50, 1)]}}),
        ("Epoch,loss,loss\n1,2,3\n", {"": {"loss": [(1, 2)], "loss (2)": [(1, 3)]}}),
        ("epoch,loss\n0.5,2\n1,3\n", {"": {"loss": [(0, 2), (1, 3)], "epoch": [(0, 0.5), (1, 1)]}}),
        ("iteration,split,loss\n1,train,2\n1,val,3\n", {"": {"loss": [(1, 2)], "val_loss": [(1, 3)]}}),
        ("step,tag,value\n1e15,lr,2\n1e15,kl,3\n", {"": {"rate": [(10**15, 2)], "kl": [(10**15, 3)]}}),
        ("step,metric,mode,loss\n0,2,fast,3\n", {"": {"metric": [(0, 2)], "loss": [(0, 3)]}}),
        ("run,step,loss\na b,0,1\na\xa0b ,1,2\n", {"a b": {"loss": [(0, 1), (1, 2)]}}),
        ("step,loss\n0,1\nstep,loss\n1,2\n", {"": {"loss": [(0, 1), (1, 2)]}}),
    ],
)
def test_layouts_of_columns(text, expected):
    assert contents(opened(finished("log.csv", text))) == expected


def test_tensorboards_download_is_named_by_its_file():
    feed = opened(finished("run-a-tag-Loss_train.csv", "Wall time,Step,Value\n17.5,3,0.5\n"))
    assert points(feed.runs[0]) == {"Wall time": [(3, 17.5)], "loss": [(3, 0.5)]}


def test_text_is_left_out_with_a_remark():
    feed = opened(finished("log.csv", 'step,note,loss\n0,"two\nlines",1\n1,b,oops\n2,,3\n'))
    assert points(feed.runs[0]) == {"loss": [(0, 1), (2, 3)]}
    assert feed.remarks == [
        "left out, as not numbers: note",
        "line 4, column 'loss': 'oops' is not a number; such cells are left out",
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_rows_and_line_numbers_survive_the_ends_of_slices(encoding):
    text = "step,note,loss\n" + "".join(f'{step},"{"é" * 60}\n{step} more",{step / 8}\n' for step in range(5_000))
    feed = opened(finished("log.csv", (text + "5000,,oops\n").encode(encoding)))
    assert points(feed.runs[0]) == {"loss": [(step, step / 8) for step in range(5_000)]}
    assert "line 10002," in feed.remarks[-1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("width,height\n1,2\n", "no step column .* among width, height; .* --data"),
        ("1,2\n3,4\n", "there is no header"),
        ("", "is empty"),
        ("step,loss\n0,1\n1,2,3\n", "line 3 has more cells"),
        ("step,loss\n0,1\n,2\n", "line 3, column 'step': '' is not a step"),
        ("step,loss\n0,1\n1.5,2\n", "line 3, column 'step': '1.5' is not a whole number"),
        ('step,loss\n0,1\n1,"2\n2,3\n', "line 3 has a quote"),
    ],
)
def test_a_wrong_file_names_the_cause_and_the_line(text, message):
    with pytest.raises(InputError, match=rf"log\.csv: .*{message}"):
        opened(finished("log.csv", text))


def test_an_error_stands_until_the_file_is_mended():
    feed = open_log(finished("log.csv", "step,loss\n0,1\nx,2\n"))
    for _ in range(2):
        with pytest.raises(InputError, match="line 3"):
            feed.read()
    Path("log.csv").write_text("step,loss\n0,1\n1,2\n")
    feed.read_to_the_end()
    assert contents(feed) == {"": {"loss": [(0, 1), (1, 2)]}}


# The Trainer


def write_state(folder, history):
    from transformers import TrainerState

    Path(folder).mkdir(parents=True, exist_ok=True)
    state = TrainerState(global_step=history[-1]["step"], log_history=history, train_batch_size=8)
    state.save_to_json(f"{folder}/trainer_state.json")


def test_a_trainers_newest_state_counts_and_later_ones_are_followed():
    history = [
        {"step": 9, "loss": 2.0, "learning_rate": 0.1},
        {"step": 10, "eval_loss": float("nan"), "eval_report": {"f1": 1}},
        {"step": 20, "loss": 1.0, "grad_norm": None},
        {"step": 20, "train_loss": 1.5},
    ]
    write_state("out/checkpoint-9", history[:1])
    write_state("out/checkpoint-10", history[:2])
    feed = opened("out")
    [run] = feed.runs
    assert run.history.names == ["rate", "loss", "val_loss"]
    assert run.settings["train_batch_size"] == 8

    Path("out/checkpoint-20").mkdir()
    Path("out/checkpoint-20/trainer_state.json").write_text('{"log_history": [')
    follow_until(feed, lambda: "until it is whole" in feed.remarks[-1])
    write_state("out/checkpoint-20", history[:3])
    write_state("out", history)
    follow_until(feed, lambda: "train_loss" in run.history)
    expected = {"loss": [(9, 2), (20, 1)], "rate": [(9, 0.1)], "val_loss": [(10, np.nan)], "train_loss": [(20, 1.5)]}
    np.testing.assert_equal(contents(feed), {"": expected})
    assert feed.remarks == ["left out, as not numbers: eval_report"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{\n"log_history": [', "line 2, column 17 is not JSON"),
        ('{"name": "other"}', "has no 'log_history'"),
        ('{"log_history": [{"step": 1}, {"loss": 1}]}', "entry 2 of the log has no whole number"),
        pytest.param("[" * 100_000, "nested too deeply", id="deep"),
    ],
)
def test_a_wrong_state_names_the_cause(text, message):
    with pytest.raises(InputError, match=message):
        opened(finished("state.json", text))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("log.csv", 'run,epoch,step,loss\n"a",0,0,1.5\n"a",0,1,nan\nb,1,0,\nb,1,1,2e-3\n'),
        ("log.json", json.dumps({"global_step": 2, "log_history": [{"step": 1, "loss": 1.5}, {"step": 2, "lr": 1}]})),
    ],
)
def test_mangled_text_is_read_or_refused(name, text):
    generator = random.Random(0)
    pieces = [*',;"\n\r\t #-.09e{}[]\0é', "", "nan", "1e999", "step", "null"]
    for _ in range(300):
        characters = list(text)
        for _ in range(generator.randint(1, 5)):
            characters[generator.randrange(len(characters))] = generator.choice(pieces)
        try:
            feed = opened(finished(name, "".join(characters)))
        except InputError as error:
            assert name in str(error)
            continue
        for series in (series for run in feed.runs for series in points(run).values()):
            steps = [step for step, _ in series]
            assert steps == sorted(steps) and steps[0] >= 0
