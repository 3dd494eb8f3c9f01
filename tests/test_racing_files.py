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
