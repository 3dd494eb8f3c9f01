"""--opt, --steps and --range-test as a user gives them, on whole scripts."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import optiviz
from optiviz.record.outcome import ENDED, FAILED, INTERRUPTED
from optiviz.sources.opening import open_logged
from tests.support import COMMAND, write
from tests.terminal import Terminal
from tests.test_racing_range import QUADRATIC
from tests.test_record_command import RECORD, START, run, until


def reports(result):
    assert result.returncode == 0, result.stderr
    return [json.loads(line) for line in result.stdout.splitlines() if line.startswith('{"weights')]


def test_a_race_goes_on_after_a_failure():
    loop = """
optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
while True:
    update(optimizer)
    torch.save(model.state_dict(), "last.pt")
"""
    write("train.py", START.replace("torch.manual_seed(0)", "") + loop)
    write("last.pt", "real")
    opts = ["adamw lr=3e-4", "torch.optim.LBFGS", "lion name=roar"]
    result = run([*RECORD, "--steps", "12", *(word for opt in opts for word in ("--opt", opt)), "train.py"])
    assert result.returncode == 1
    assert result.stderr.startswith("optiviz: the script will run 3 times, for 12 updates; its files go to run.tri")
    adamw, roar = (runs := optiviz.read("run.optiviz")).values()
    assert list(runs) == ["adamw lr=3e-4", "roar"] and adamw["loss"].values[0] == roar["loss"].values[0]
    assert adamw["rate"].values.tolist() == [3e-4] * 12 and roar["rate"].values.tolist() == [1e-4] * 12
    source = open_logged(["run.optiviz"])
    assert [each.history.outcome.code for each in source.runs] == [ENDED, FAILED, ENDED]
    assert "closure" in source.runs[1].history.outcome.message and "3 times" in " ".join(source.description(0))
    assert Path("last.pt").read_text() == "real" and len(list(Path("run.trials").glob("*/last.pt"))) == 2


def test_ctrl_c_stops_all_even_if_the_script_catches_it():
    write("train.py", "import time\ntry: print(flush=True); time.sleep(60)\nexcept KeyboardInterrupt: pass")
    command = [*RECORD, "--opt", "lion", "--opt", "signsgd", "train.py"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as racing:
        racing.stdout.readline()
        racing.send_signal(signal.SIGINT)
        assert racing.wait(30) == 130 and not racing.stdout.read()
    assert [each.history.outcome.code for each in open_logged(["run.optiviz"]).runs] == [INTERRUPTED]


def test_a_subclass_loses_its_methods_and_the_failure_says_why():
    subclass = "class Logged(torch.optim.AdamW):\n    def get_lr(self): return 1\n"
    write(
        "train.py", START + subclass + "optimizer = Logged(model.parameters()); update(optimizer); optimizer.get_lr()"
    )
    result = run([*RECORD, "--opt", "sgd", "train.py"])
    assert "'get_lr'; a trial replaces the script's Logged, so its own methods" in result.stderr


def test_a_race_that_is_killed_leaves_nothing_to_resume_from():
    saving = "update(torch.optim.SGD(model.parameters(), 0.1)); open('state.pkl', 'w').close()\n"
    write("train.py", START + saving + "print(flush=True); __import__('time').sleep(60)")
    command = [*RECORD, "--opt", "lion", "train.py"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, start_new_session=True) as racing:
        racing.stdout.readline()
        os.killpg(racing.pid, signal.SIGKILL)
    until(Path("run.trials/1-lion/state.pkl").exists)
    assert not Path("state.pkl").exists()


def test_a_script_with_no_optimizer_fails():
    write("train.py", "pass")
    result = run([*RECORD, "--opt", "lion", "train.py"])
    assert result.returncode == 1 and "none was replaced" in result.stderr and not Path("run.trials").exists()


FRAMEWORKS = """
import lightning, transformers
from safetensors.torch import load_file

class Module(lightning.LightningModule):
    def __init__(self):
        super().__init__()
        self.model = model
    def training_step(self, batch):
        return (self.model(batch[0]) - batch[1]).square().mean()
    def configure_optimizers(self):
        optimizer = {optimizer}
        return [optimizer], [torch.optim.lr_scheduler.StepLR(optimizer, 1, 0.5)]

saving = lightning.pytorch.callbacks.ModelCheckpoint("out/lightning", filename="best", enable_version_counter=False)
trainer = lightning.Trainer(max_epochs=3, logger=False, enable_progress_bar=False, callbacks=[saving])
trainer.fit(Module(), torch.utils.data.DataLoader(data, batch_size=8, shuffle=True))
report(Module.load_from_checkpoint("out/lightning/best.ckpt"))

gpt = transformers.GPT2LMHeadModel(transformers.GPT2Config(vocab_size=20, n_positions=8, n_embd=8, n_layer=1, n_head=2))
texts = [dict(input_ids=row, labels=row) for row in torch.randint(20, (32, 8))]
arguments = transformers.TrainingArguments(
    "out/trainer", max_steps=6, warmup_steps=2, save_steps=2, save_total_limit=2, report_to=[], disable_tqdm=True,
    gradient_accumulation_steps=2, use_cpu=True, {arguments}
)
transformers.Trainer(gpt, arguments, train_dataset=texts).train()
gpt.save_pretrained("out/final")
report(transformers.GPT2LMHeadModel.from_pretrained("out/final"))
"""


def test_lightning_and_the_trainer():
    edited = "torch.optim.SGD(self.parameters(), lr=0.02)"
    write("edited.py", START + FRAMEWORKS.format(optimizer=edited, arguments="optim='sgd', learning_rate=0.02"))
    own = "torch.optim.Adam(self.parameters(), lr=0.003)"
    write("train.py", START + FRAMEWORKS.format(optimizer=own, arguments="learning_rate=0.003"))
    expected = reports(run([sys.executable, "edited.py"]))

    def files():
        return {path: (path.stat().st_ino, path.stat().st_mtime_ns) for path in Path("out").rglob("*.*")}

    before = files()
    assert reports(run([*RECORD, "--opt", "sgd lr=0.02", "train.py"])) == expected and len(expected) == 2
    assert files() == before
    saved = {str(path.relative_to("run.trials/1-sgd-lr=0.02")) for path in Path("run.trials").glob("*/out/**/*.*")}
    assert saved >= {"out/lightning/best.ckpt", "out/final/config.json", "out/trainer/checkpoint-6/optimizer.pt"}


RANKS = """
torch.distributed.init_process_group("gloo")
rank = torch.distributed.get_rank()
net = nn.parallel.DistributedDataParallel(model)
optimizer = torch.optim.{}
for step in range({}):
    update(optimizer, *data[rank::2], net)
    if rank == 0: report()
"""


def test_torchrun():
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--nproc-per-node=2"]
    write("edited.py", START + RANKS.format("Adam(net.parameters(), 0.01)", 5) + "os._exit(0)")
    write("train.py", START + RANKS.format("SGD(net.parameters(), 0.1)", 10**6))
    expected = reports(run([*torchrun, "edited.py"]))
    assert reports(run([*RECORD, "--steps", "5", "--opt", "adam lr=0.01", "--", *torchrun, "train.py"])) == expected
    assert optiviz.read("run.optiviz")["adam lr=0.01"]["loss"].values.tolist() == expected[-1]["losses"]


def test_the_key_asks_and_then_runs_a_range_test():
    write("train.py", QUADRATIC.format(curvature=0.7, steps=300) + "torch.save(x, 'x.pt')")
    with Terminal([*COMMAND, "watch", "train.py", "--flag"]) as terminal:
        until(Path("x.pt").exists)
        terminal.wait_for("300")
        terminal.send("R")
        terminal.wait_for("train.py --flag")
        terminal.send("\r")
        terminal.wait_for("breaks at 2.9")
