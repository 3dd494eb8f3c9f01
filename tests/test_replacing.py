"""No file that a person may have written is replaced unasked."""

import os
import subprocess
from pathlib import Path

import pytest

import optiviz
from optiviz import InputError
from optiviz.export.formats import export
from optiviz.jobs.experiment import Experiment
from tests.support import COMMAND, cli, process, write

SCENARIO = '# mine\nsteps = 3\n[surface]\nname = "bowl"\n'
TABLE = "a,b\n" + "".join(f"{n * 7 % 11},{n * n}\n" for n in range(30))


@pytest.mark.parametrize(
    ("words", "name", "text"),
    [
        (["export", "--surface", "rosenbrock"], "s.toml", SCENARIO),
        (["export", "momentum"], "train.py", "import torch\n"),
        (["export", "momentum"], "log.csv", "runner,time\nAda,12\n"),
        (["export", "momentum"], "log.CSV", "run,step,loss,rate\n1,0,0.5,0.1\n"),
        (["run", "momentum", "--history"], "log.csv", 'run,step,remark\n"a",0,good\n'),
        (["run", "momentum", "--history"], "thesis.docx", "PK"),
        (["run", "momentum", "--history"], "photo.png", "PNG"),
        (["export", "s.toml", "--steps", "4"], "s.toml", SCENARIO),
    ],
)
def test_a_persons_file_is_replaced_only_with_force(words, name, text, monkeypatch):
    write(name, text)
    with monkeypatch.context() as patch, pytest.raises(InputError, match="--force"):
        patch.setattr(Experiment, "__init__", lambda *_: pytest.fail("work began"))
        cli(*words, name)
    assert Path(name).read_text() == text
    cli(*words, name, "--force")
    assert Path(name).read_text() != text


def test_the_refusal_exits_2_and_names_pythons_option_in_python():
    done = process("export", write("s.toml", SCENARIO), "--surface", "rosenbrock")
    assert done.returncode == 2 and "s.toml exists" in done.stderr
    with pytest.raises(InputError, match="overwrite=True"):
        optiviz.save("momentum", "s.toml")
    with Experiment(optiviz.build("momentum")) as experiment:
        export(experiment, Path("s.toml"), overwrite=True)
    assert optiviz.build("s.toml").budget == 3000


def test_pictures_histories_and_empty_files_need_no_force():
    cli("export", write("s.toml", SCENARIO), write("a.svg", "old"))
    cli("export", "s.toml", write("empty.py", ""))
    assert "<svg" in Path("a.svg").read_text() and "numpy" in Path("empty.py").read_text()
    for name in ("h.csv", "h.txt"):
        cli("run", "minibatch-momentum", "--epochs", "1", "--seeds", "2", "--history", name)
        cli("run", "momentum", "--history", name)
        cli("run", "s.toml", "--history", name)
        assert len(Path(name).read_text().splitlines()) == 1 + 3 * 4


def test_a_history_with_a_note_added_is_not_replaced():
    cli("run", write("s.toml", SCENARIO), "--history", "h.csv")
    annotated = Path("h.csv").read_text() + "# adam wins\n"
    with pytest.raises(optiviz.InputError, match="--force"):
        cli("run", "s.toml", "--history", write("h.csv", annotated))
    assert Path("h.csv").read_text() == annotated


def test_a_history_goes_to_standard_output_wherever_that_leads():
    words = ["run", write("s.toml", SCENARIO), "--history", "/dev/stdout"]
    piped = process(*words).stdout
    with Path(write("log.txt", "earlier\n")).open("a") as log:
        subprocess.run([*COMMAND, *words], stdout=log, check=True)
    assert piped.startswith("run,step,") and Path("log.txt").read_text() == "earlier\n" + piped


def test_a_link_named_like_a_picture_does_not_reach_a_document():
    Path("a.svg").symlink_to(write("thesis.docx", "PK"))
    with pytest.raises(InputError, match="--force"):
        cli("export", "momentum", "a.svg")


@pytest.mark.parametrize("link", [None, os.symlink, os.link])
@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("t.csv", ["export", "--data", "t.csv", "--target", "b"]),
        ("mine.py", ["export", "momentum", "--opt", "mine.py:SGD"]),
        ("mine.py", ["export", "momentum", "--opt", "mine:SGD"]),
        ("s.toml", ["run", "s.toml", "--history"]),
    ],
)
def test_an_input_is_never_replaced(name, words, link):
    write("t.csv", TABLE)
    write("mine.py", "from torch.optim import SGD\n")
    write("s.toml", SCENARIO)
    if link:
        link(name, name := f"link-{name}")
    with pytest.raises(InputError, match="is an input"):
        cli(*words, name, "--force")


def test_the_longest_file_name_can_be_written():
    cli("export", "momentum", name := "a" * 250 + ".toml")
    assert optiviz.build(name).budget == 3000
