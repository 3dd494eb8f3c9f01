"""A trial sees its own files, and leaves a real run's as they were."""

from pathlib import Path

import pytest
import torch

from tests.trials import TRIAL, alone, as_trial, printed

START = """
import glob, io, json, os, pathlib, shutil, tempfile, torch
from pathlib import Path
NEW = torch.tensor(2)
def show(path): print(path, torch.load(path).item())
"""
LOOK = """
for folder, _, names in sorted(os.walk("out")):
    print(folder, sorted(names), sorted(os.listdir(folder)), sorted(glob.glob(folder + "/*")))
    for name in sorted(names):
        path = Path(folder, name)
        print(path.is_file(), os.path.exists(path), os.access(path, os.R_OK))
        print(path.read_text()) if name.endswith("json") else show(path)
print([os.path.exists("out/" + name) for name in ("last.pt", "step-1", "step-1/model.bin", "weights")])
"""
SAVES = {
    "path": "torch.save(NEW, 'out/last.pt'); torch.save(obj=NEW, f=Path('out/weights').absolute())",
    "new": "torch.save(NEW, 'out/模型'); print(torch.load('out/模型', mmap=True))",
    "file": "with open('out/weights', 'wb') as file: torch.save(NEW, file)",
    "new file": "with Path('out/other').open('wb') as file: torch.save(NEW, file)",
    "in place": "with open('out/weights', 'r+b') as file: torch.save(NEW, file)",
    "descriptor": "with os.fdopen(os.open('out/weights', os.O_WRONLY), 'wb') as file: torch.save(NEW, file)",
    "buffer": "buffer = io.BytesIO(); torch.save(NEW, buffer); Path('out/weights').write_bytes(buffer.getvalue())",
    "rename": "torch.save(NEW, 'out/part'); os.replace('out/part', 'out/last.pt')",
    "temporary": "with tempfile.NamedTemporaryFile(dir='out', delete=False) as file: torch.save(NEW, file)\n"
    "shutil.move(file.name, 'out/fresh')",
    "copy": "torch.save(NEW, 'out/a.pt'); shutil.copy2('out/a.pt', 'out/weights'); shutil.copy('out/last.pt', 'out/b')",
    "rotate": "os.rename('out/last.pt', 'out/weights'); torch.save(NEW, 'out/last.pt')",
    "delete": "os.remove('out/last.pt'); Path('out/weights').unlink(); shutil.rmtree('out/step-1')",
    "own deleted": "torch.save(NEW, 'out/last.pt'); os.remove('out/last.pt')",
    "afresh": "shutil.rmtree('out'); os.makedirs('out/step-1'); torch.save(NEW, 'out/step-1/other.bin')",
    "edited": "with open('out/step-1/config.json', 'r+') as file: file.write('N')",
    "truncated": "os.truncate('out/step-1/config.json', 1)",
    "set aside": "os.rename('out/step-1', 'out/old')",
    "beside": "Path('out/step-1/config.json').write_text('new')",
    "folder": "os.mkdir('out/tmp'); torch.save(NEW, 'out/tmp/model.bin'); Path('out/tmp/a.json').write_text('new')\n"
    "shutil.copytree('out/tmp', 'out/step-2'); shutil.rmtree('out/step-1'); os.rename('out/tmp', 'out/step-1')",
    "link": "torch.save(NEW, 'out/a.pt'); os.remove('out/last.pt'); os.symlink('a.pt', 'out/last.pt')\n"
    "os.symlink('a.pt', 'out/latest')",
    "through a link": "os.symlink('weights', 'out/to'); torch.save(NEW, open('out/to', 'wb')); os.remove('out/to')\n"
    "torch.save(NEW, 'out/weights')",
    "elsewhere": "os.chdir('out/step-1'); torch.save(NEW, '../last.pt'); os.chdir('../..')",
    "no folder": "try: torch.save(NEW, 'out/none/a.pt')\nexcept Exception: print('refused')",
    "another process": "if not os.fork(): torch.save(NEW, 'out/last.pt'); os._exit(0)\nos.wait()",
}


def real_run():
    Path("out/step-1").mkdir(parents=True)
    Path("out/step-1/config.json").write_text("old")
    for name in ("last.pt", "weights", "step-1/model.bin"):
        torch.save(torch.tensor(1), f"out/{name}")
    return contents()


def contents():
    return {path: path.is_file() and path.read_bytes() for path in Path("out").rglob("*")}


@pytest.mark.parametrize("way", SAVES)
def test_the_script_cannot_tell_and_nothing_real_changes(way):
    before = real_run()
    as_trial(START + SAVES[way] + LOOK, steps=1)
    seen = printed()
    assert contents() == before
    assert seen == alone(START + SAVES[way] + LOOK)


def test_what_it_saved_is_in_its_folder_and_its_logs_are_where_it_put_them():
    real_run()
    Path("log.txt").write_text("old\n")
    logs = "\nopen('log.txt', 'a').write('more'); open('out/results.txt', 'w').write('new')"
    as_trial(START + SAVES["path"] + "\n" + SAVES["new file"] + logs, steps=1)
    assert {path.name: torch.load(path).item() for path in (TRIAL / "out").iterdir()} == dict.fromkeys(
        ["last.pt", "weights", "other"], 2
    )
    assert Path("log.txt").read_text() == "old\nmore" and Path("out/results.txt").read_text() == "new"


MODULE = "net = torch.nn.Linear(2, 1); x = torch.ones(2); torch.nn.init.constant_(net.bias, 2)\n"
JIT_LOAD = "print(torch.jit.load('out/weights').bias.item())"
SAVERS = {
    "trace": "torch.jit.trace(net, x).save('out/weights')\n" + JIT_LOAD,
    "jit": "torch.jit.save(torch.jit.script(net), Path('out/weights'))\n" + JIT_LOAD,
    "flatbuffer": "torch.jit.save_jit_module_to_flatbuffer(torch.jit.script(net), 'out/weights')\n"
    "print(torch.jit.jit_module_from_flatbuffer('out/weights') and 2.0)",
    "function": "torch.jit.trace(lambda x: x * 2, x).save(filename='out/weights')\n"
    "print(torch.jit.load('out/weights')(x[0]).item())",
    "lite": "torch.jit.script(net)._save_for_lite_interpreter('out/weights')\nimport torch.jit.mobile as mobile\n"
    "print(mobile._load_for_lite_interpreter('out/weights')(x * 0).item())",
    "export": "torch.export.save(torch.export.export(net, (x,)), 'out/weights')\n"
    "print(torch.export.load('out/weights').state_dict['bias'].item())",
    "package": "with torch.package.PackageExporter('out/weights') as out: out.save_pickle('a', 'b', 2.0)\n"
    "print(torch.package.PackageImporter('out/weights').load_pickle('a', 'b'))",
}


@pytest.mark.parametrize("saver", SAVERS)
def test_torchs_other_savers(saver):
    before = real_run()
    as_trial(START + MODULE + SAVERS[saver], steps=1)
    assert printed() == ["2.0"] and contents() == before and (TRIAL / "out/weights").exists()


@pytest.mark.parametrize("variable", ["HF_HOME", "TORCH_HOME", "HF_HUB_CACHE", "HF_DATASETS_CACHE"])
def test_real_runs_under_a_librarys_home_are_safe(variable, monkeypatch):
    monkeypatch.setenv(variable, str(Path("out").absolute()))
    before = real_run()
    ways = [SAVES[way] for way in ("rename", "file", "rotate")]
    as_trial(START + "\n".join([*ways, "os.remove('out/step-1/model.bin')"]), steps=1)
    assert contents() == before


TRAIN = "w = torch.ones(1, requires_grad=True); w.sum().backward(); torch.optim.SGD([w], 0.1).step()\n"


def test_a_download_stays_in_its_cache(monkeypatch):
    monkeypatch.setenv("TORCH_HOME", str(Path("out").absolute()))
    real_run()
    as_trial(START + TRAIN + "torch.hub.load_state_dict_from_url(Path('out/last.pt').absolute().as_uri())", steps=1)
    assert [path.name for path in Path("out/hub/checkpoints").iterdir()] == ["last.pt"] and not TRIAL.exists()


@pytest.mark.parametrize(("ending", "status"), [("", 0), ("os.kill(os.getpid(), 9)", -9)])
def test_what_training_wrote_moves_and_a_data_set_stays(ending, status):
    before = real_run()
    preparing = "os.mkdir('data'); Path('data/rows').write_text('1'); Path('state.pkl').write_text('0')\n"
    preparing += "os.mkdir('logs'); log = open('logs/log', 'a')\n"
    saving = "Path('state.pkl').write_text('1'); print(1, file=log, flush=True)\n"
    saving += "torch.save(NEW, 'out/29.pt'); Path('out/latest.json').write_text('29')\n"
    as_trial(START + preparing + TRAIN + saving + ending, steps=1, status=status)
    moved = {str(path.relative_to(TRIAL)) for path in TRIAL.rglob("*") if path.is_file()}
    assert moved == {"state.pkl", "logs/log", "out/29.pt", "out/latest.json"}
    assert contents() == before and Path("data/rows").exists()
    assert not Path("state.pkl").exists() and not Path("logs").exists()


def test_a_note_on_a_checkpoint_from_before_training_goes_with_that():
    before = real_run()
    as_trial(START + "torch.save(NEW, 'out/0.pt'); Path('out/latest.json').write_text('0')\n" + TRAIN, steps=1)
    assert contents() == before


def test_another_runs_file_in_a_folder_that_the_trial_made_is_kept():
    making = "os.mkdir('runs'); os.system('printf real > runs/best.json')\n"
    as_trial(START + making + TRAIN + "Path('runs/best.json').write_text('trial')", steps=1)
    assert (Path("runs/best.json").read_text(), (TRIAL / "runs/best.json").read_text()) == ("real", "trial")


def test_a_new_folder_of_results_moves_whole():
    making = "os.mkdir('logs'); Path('logs/config.json').write_text('1')\n"
    as_trial(START + making + TRAIN + "Path('logs/log').write_text('2')", steps=1)
    assert not Path("logs").exists() and (TRIAL / "logs/config.json").exists()
