"""`optiviz record` and `optiviz watch` on whole scripts, each beside the same script run by itself."""

import ast
import json
import os
import resource
import signal
import subprocess
import sys
import sysconfig
import time
import venv
from pathlib import Path

import psutil
import pytest
from pytest import approx

import optiviz
from optiviz.files import is_recording
from optiviz.sources.opening import open_logged
from optiviz.watching.new_recording import without_secrets
from tests.support import COMMAND, ROOT, process, write
from tests.terminal import Terminal, survivors

RECORD = [*COMMAND, "record", "-o", "run.optiviz"]
START = """
import hashlib, json, os, sys, time, torch
from torch import nn
torch.manual_seed(0)
model = nn.Sequential(nn.Linear(4, 8), nn.ReLU(), nn.Linear(8, 1))
data = torch.utils.data.TensorDataset(torch.randn(48, 4), torch.randn(48, 1))
losses = []

def update(optimizer, inputs=data.tensors[0], targets=data.tensors[1], net=model):
    optimizer.zero_grad()
    loss = (net(inputs) - targets).square().mean()
    loss.backward()
    optimizer.step()
    losses.append(loss.item())

def report(model=model):
    bits = b"".join(weights.detach().numpy().tobytes() for weights in model.parameters())
    print(json.dumps({"weights": hashlib.sha1(bits).hexdigest(), "losses": losses}), flush=True)
"""
ENDLESS = (
    START
    + """
optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
while not os.path.exists("enough"):
    update(optimizer)
    print("did", len(losses), flush=True)
    time.sleep(0.01)
"""
)


def run(command, **options):
    return subprocess.run(command, capture_output=True, text=True, timeout=200, **options)


def both_ways(script, launcher=(sys.executable,)):
    """Returns what the script reported, which must be the same each way, and the recording's runs."""
    write("train.py", START + script)
    plain = run([*launcher, "train.py"])
    recorded = run([*RECORD, "--", *launcher, "train.py"])
    assert plain.returncode == recorded.returncode == 0, plain.stderr + recorded.stderr
    reports = [json.loads(result.stdout.splitlines()[-1]) for result in (plain, recorded)]
    assert reports[0] == reports[1] and "optiviz:" not in recorded.stderr
    return reports[0], optiviz.read("run.optiviz")


def until(holds):
    deadline = time.monotonic() + 60
    while not (found := holds()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found


def steps_so_far():
    return open_logged(["run.optiviz"]).last if is_recording(Path("run.optiviz")) else 0


def ending():
    outcome = open_logged(["run.optiviz"]).runs[0].history.outcome
    return outcome and (outcome.status, outcome.message)


def test_a_python_without_optiviz_runs_as_it_would_alone(tmp_path):
    venv.create("env")
    packages = next(Path("env").glob("lib/*/site-packages"))
    for package in Path(sysconfig.get_path("purelib")).iterdir():
        if "optiviz" not in package.name and package.suffix != ".pth":
            (packages / package.name).symlink_to(package)
    (packages / "sitecustomize.py").write_text("print('their own sitecustomize')")
    script = """
print(sys.prefix, sys.path, sys.argv, input(), os.environ.get("OMP_NUM_THREADS"), sys.modules["sitecustomize"])
optimizer = torch.optim.Adam(model.parameters())
for inputs, targets in torch.utils.data.DataLoader(data, batch_size=8, shuffle=True, num_workers=2):
    update(optimizer, inputs, targets)
report()
model(data.tensors[0]).backward()
"""
    write("train.py", START + script)
    environment = {name: value for name, value in os.environ.items() if name != "OMP_NUM_THREADS"}
    options = {"env": environment | {"VIRTUAL_ENV": str(tmp_path / "env")}, "input": "typed\n"}
    words = ["train.py", "-o", "x", "--force", "--hf-token", "abc", "api_key=def", "--max_tokens", "5"]
    plain = run([tmp_path / "env/bin/python", *words], **options)
    recorded = run([*RECORD, *words], **options)
    assert (recorded.returncode, recorded.stdout, recorded.stderr) == (1, plain.stdout, plain.stderr)

    source = open_logged(["run.optiviz"])
    (history,) = (run.history for run in source.runs)
    assert history.series("loss").values.tolist() == json.loads(plain.stdout.splitlines()[-1])["losses"]
    assert history.outcome.message == "RuntimeError: grad can be implicitly created only for scalar outputs"
    assert source.console(0).lines(len(source.console(0)), 1) == plain.stderr.splitlines()[-1:]
    assert "--hf-token '***' 'api_key=***' --max_tokens 5" in source.description(0)[1]
    assert Path("run.optiviz").stat().st_mode & 0o077 == 0

    write("logs.py", "import optiviz; optiviz.log(loss=0.5)")
    assert run([tmp_path / "env/bin/python", "logs.py"]).returncode == 1
    assert run([*RECORD, "--force", "logs.py"], **options).returncode == 0
    assert optiviz.read("run.optiviz")["logged figures"]["loss"].values.tolist() == [0.5]

    assert run([*RECORD, "--force", "--opt", "lion", "--steps", "3", "train.py"], **options).returncode == 0
    assert optiviz.read("run.optiviz")["lion"]["rate"].values.tolist() == [1e-4] * 3


def test_lightning():
    script = """
import lightning

class Task(lightning.LightningModule):
    def __init__(self):
        super().__init__()
        self.net = model

    def training_step(self, batch, index):
        loss = (self.net(batch[0]) - batch[1]).square().mean()
        losses.append(loss.item())
        self.log("val_loss", 2 * loss)
        return loss

    def configure_optimizers(self):
        return torch.optim.AdamW(self.parameters(), lr=0.01)

trainer = lightning.Trainer(
    max_epochs=2, accumulate_grad_batches=2, gradient_clip_val=0.01, log_every_n_steps=1, accelerator="cpu"
)
trainer.fit(Task(), torch.utils.data.DataLoader(data, batch_size=8))
print()
report()
"""
    report, runs = both_ways(script)
    figures = runs["AdamW"]
    losses = report["losses"]
    assert figures["loss"].values == approx([(a + b) / 2 for a, b in zip(losses[::2], losses[1::2])])
    assert len(figures["clipped"].steps) == 6 and figures["gradient_norm"].values.min() > 0.05
    assert figures["val_loss"].values == approx([2 * loss for loss in losses[1::2]])  # by way of TensorBoard
    assert len(figures["update_norm/net.0.weight"].steps) == 6


def test_hugging_faces_trainer():
    script = """
from transformers import GPT2Config, GPT2LMHeadModel, Trainer, TrainingArguments

gpt = GPT2LMHeadModel(GPT2Config(vocab_size=30, n_positions=8, n_embd=8, n_layer=1, n_head=1))
rows = [{"input_ids": row, "labels": row} for row in torch.randint(30, (40, 8))]
arguments = TrainingArguments(
    "out", max_steps=5, per_device_train_batch_size=4, gradient_accumulation_steps=2, logging_steps=1, warmup_steps=2,
    learning_rate=0.01, max_grad_norm=0.1, weight_decay=0.1, report_to=[], use_cpu=True,
)
trainer = Trainer(gpt, arguments, train_dataset=rows)
trainer.train()
losses += [[entry["loss"], entry["grad_norm"]] for entry in trainer.state.log_history[:5]]
report(gpt)
"""
    report, runs = both_ways(script)
    (figures,) = runs.values()
    losses, norms = zip(*report["losses"])
    assert figures["loss"].values == approx(losses, abs=1e-4) and figures["gradient_norm"].values == approx(norms)
    assert figures["rate"].values == approx([0, 0.005, 0.01, 0.01 * 2 / 3, 0.01 / 3])
    assert "decay_pull/transformer.h.0.attn.c_attn.weight" in figures and len(figures["clipped"].steps) == 5


def test_torchrun_is_recorded_by_its_first_rank():
    script = """
torch.distributed.init_process_group("gloo", init_method="file://" + os.path.abspath(f"meeting-{os.getppid()}"),
                                     rank=int(os.environ["RANK"]), world_size=2)
rank = torch.distributed.get_rank()
net = nn.parallel.DistributedDataParallel(model)
optimizer = torch.optim.SGD(net.parameters(), lr=0.1)
for _ in range(5):
    update(optimizer, *data[rank::2], net)
if rank == 0:
    report()
torch.distributed.destroy_process_group()
"""
    launcher = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1"]
    report, runs = both_ways(script, launcher)
    (figures,) = runs.values()
    assert figures["loss"].values.tolist() == report["losses"] and "weight_norm/0.weight" in figures
    assert ending() == ("ended", "")


def test_forked_children_that_train_are_runs_of_their_own():
    script = """
import multiprocessing

def train(kind, steps):
    optimizer = kind(model.parameters(), lr=0.1)
    for _ in range(steps):
        update(optimizer)

train(torch.optim.SGD, 2)
child = multiprocessing.get_context("fork").Process(target=train, args=(torch.optim.Adam, 3))
child.start()
child.join()
"""
    assert run([*RECORD, write("train.py", START + script)]).returncode == 0
    steps = {name: figures["loss"].steps.tolist() for name, figures in optiviz.read("run.optiviz").items()}
    assert steps == {"SGD": [1, 2], "Adam": [1, 2, 3]}


@pytest.mark.parametrize(
    "number, status, words",
    [(signal.SIGINT, "interrupted", ""), (signal.SIGKILL, "failed", "without warning")],
    ids=["ctrl-c", "kill"],
)
def test_a_signal_ends_it_as_usual_and_what_was_done_is_kept(number, status, words):
    command = [*RECORD, write("train.py", ENDLESS)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as training:
        until(lambda: steps_so_far() > 20)
        assert ending() is None and "still being recorded" in process("record", "--force", *command[4:]).stderr
        training.send_signal(number)
        output, errors = training.communicate()
    assert training.returncode == -number and ending()[0] == status and words in ending()[1]
    assert steps_so_far() > 20
    if number == signal.SIGINT:
        assert errors.endswith("KeyboardInterrupt\n") and steps_so_far() >= len(output.splitlines())


def test_a_full_disk_stops_the_recording_and_not_the_script():
    script = "optimizer = torch.optim.SGD(model.parameters())\nfor _ in range(300): update(optimizer)\nreport()"
    limit = 25_000
    result = run(
        [*RECORD, write("train.py", START + script)],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
    )
    assert result.returncode == 0 and result.stderr.count("recording stopped") == 1
    kept = optiviz.read("run.optiviz")["SGD"]["loss"].values.tolist()
    assert 5 < len(kept) < 300 and kept == json.loads(result.stdout)["losses"][: len(kept)]


def test_any_command_keeps_its_status_and_its_signals():
    assert run([*RECORD, "--", "sh", "-c", "exit 7"]).returncode == 7
    assert run([*RECORD, "--force", "--", "sh", "-c", "yes | head -1"]).stderr == ""
    assert run(["nohup", *RECORD, "--force", "--", "sh", "-c", "kill -HUP $$; echo alive"]).stdout == "alive\n"


@pytest.mark.parametrize(
    "words, cause",
    [
        (["record", "-o", "new.optiviz", "missing.py"], "there is no script missing.py"),
        (["record", "-o", "new.optiviz", "--", "no-such-program"], "is not a command here"),
        (["record", "-o", "thesis.txt", "train.py"], "give --force"),
        (["record", "-o", "train.py", "--force", "train.py"], "is an input"),
        (["record", "-o", "no/new.optiviz", "train.py"], "there is no folder"),
        (["record", "-o", "/dev/null", "train.py"], "needs a regular file"),
        (["watch", "train.py"], "use: optiviz record"),
    ],
)
def test_refusals_lose_nothing(words, cause):
    write("train.py", "print(1)")
    write("thesis.txt", "years")
    result = process(*words)
    assert result.returncode == 2 and cause in result.stderr and result.stdout == ""
    assert {path.name: path.read_text() for path in Path().iterdir()} == {"train.py": "print(1)", "thesis.txt": "years"}


def test_the_recorder_suits_an_old_python_with_only_torch():
    for path in Path(ROOT, "optiviz", "recorder").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(), feature_version=(3, 9))):
            names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
            if isinstance(node, ast.ImportFrom):
                assert node.module, path
                names = [] if node.level else [node.module]
            allowed = sys.stdlib_module_names | (
                {"torch"} if {"training", "trial", "steering"} & set(path.parts) else set()
            )
            assert {name.partition(".")[0] for name in names} <= allowed, path


@pytest.fixture
def watching(monkeypatch):
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)
    monkeypatch.delenv("CONDA_PREFIX", raising=False)
    with Terminal([*COMMAND, "watch", "-o", "run.optiviz", write("train.py", ENDLESS)]) as terminal:
        terminal.wait_for("did 2")
        terminal.training = terminal.process.children(recursive=True)
        yield terminal
    write("enough", "")
    assert survivors(terminal.training) == []


@pytest.mark.parametrize("leaving", ["quit", "hang up", "kill"])
def test_training_outlives_the_player_and_can_be_joined(watching, leaving):
    assert "● live" in watching.text()
    if leaving == "quit":
        watching.send("q")
        watching.wait_for("The script is still running")
        watching.send("\r")
        assert watching.wait_for_exit() == 0 and b"optiviz play run.optiviz" in watching.raw
    else:
        watching.hang_up() if leaving == "hang up" else watching.process.kill()
        watching.process.wait(20)
    left_at = steps_so_far()
    until(lambda: steps_so_far() > left_at + 10)
    with Terminal([*COMMAND, "play"]) as again:
        again.wait_for("● live")
        write("enough", "")
        text = again.wait_for(lambda text: "ended at" in text and "live" not in text)
    assert f"ended at {steps_so_far()}" in text and f"did {steps_so_far()}" in text


def test_it_is_stopped_only_when_asked(watching):
    watching.send("\x03")
    watching.wait_for("Stop it")
    assert all(member.status() != psutil.STATUS_ZOMBIE for member in watching.training)
    watching.send("\x1b[B\r")
    assert watching.wait_for_exit() == 130 and ending() == ("interrupted", "")


@pytest.mark.parametrize(
    "given, kept",
    [
        (
            "--wandb-key abc --eos_token x --key -v --monkey y",
            "--wandb-key *** --eos_token x --key -v --monkey y",
        ),
        (
            "HF_TOKEN=abc db=postgres://me:p@ss@host/x http://host:80/a",
            "HF_TOKEN=*** db=postgres://me:*** http://host:80/a",
        ),
    ],
)
def test_secrets_are_left_out_of_the_command(given, kept):
    for join in (str.split, lambda line: ["sh", "-c", line]):
        assert without_secrets(join(given)) == join(kept)


def test_no_pager_waits_and_a_background_job_is_heard():
    command = ["sh", "-c", "seq 100 | $PAGER; (sleep 1.5; echo later) &"]
    with Terminal([*COMMAND, "watch", "--", *command], env={"PAGER": "more"}) as shown:
        assert "│100" in shown.wait_for("later")


def test_a_script_that_fails_at_once_shows_why():
    with Terminal(
        [*COMMAND, "watch", "--", sys.executable, "-c", "import os; print('no data', os.get_terminal_size()); exit(3)"]
    ) as shown:
        assert "no data" in shown.wait_for("exited with status 3")
        shown.send("q")
        assert shown.wait_for_exit() == 3
        assert "no data" in shown.text() and "optiviz play " in shown.text()
