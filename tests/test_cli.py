"""The command line as a process: streams, exit statuses and ways of ending."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from optiviz.scenario.library import lesson_names
from tests.support import COMMAND, ROOT, cli, cli_json, process, write
from tests.terminal import survivors

SWEEP = ["sweep", "batch-size", "--run", "one example"]
LONG_SWEEP = [*SWEEP, "--x", "lr=0.01:0.02:200", "--epochs", "2000"]
SECONDS_TO_START_A_WORKER = 0.7  # of CPU


def test_list():
    listed = cli_json("list")
    assert sorted(lesson["name"] for lesson in listed) == lesson_names()
    assert set(listed[0]) == {"name", "title", "summary"} and cli("list").startswith("learning-rate")


def test_json_is_strict_and_a_diverged_run_is_a_result():
    done = process("run", "--formula", "exp(x^2)", "--start", "3", "--opt", "sgd lr=1", "--json", "--history", "h.csv")
    (run,) = json.loads(done.stdout, parse_constant=lambda word: pytest.fail(word))["runs"]
    assert (done.returncode, done.stderr, run["status"], run["loss"]) == (0, "", "diverged", None)
    assert len(Path("h.csv").read_text().splitlines()) == 3


def test_seeds_add_a_list_of_results():
    sgd, momentum = cli_json("run", "minibatch-momentum", "--seeds", "8")["runs"]
    assert len(sgd["seeds"]) == 8 and sgd["seeds"][0]["loss"] == sgd["loss"] and "position" not in sgd
    assert momentum["agreement"][0] == "lower loss in 8 of 8"
    assert "within the noise" in cli("run", "minibatch-momentum", "--seeds", "3")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["run", "momentun"], "did you mean 'momentum'"), (["run"], "name a scenario"), ([], "optiviz run"),
        (["play", "momentum"], "optiviz run"), (["run", "momentum", "--start", "1,2,3"], "2 coordinates"),
        (["run", "momentum", "--steps", "0"], "steps"), (["run", "."], "not a regular file"),
        (["run", "momentum", "--history", "absent/h.csv"], "cannot write"), (["export", "momentum", "a.jpg"], "ending"),
    ],
)  # fmt: skip
def test_bad_input_exits_2_with_a_cause_and_no_traceback(words, cause):
    done = process(*words, stdin=subprocess.DEVNULL)
    assert done.returncode == 2 and cause in done.stderr and "Traceback" not in done.stderr


@pytest.mark.parametrize(
    ("words", "unwanted"),
    [
        (["list"], {"numpy", "pydantic", "rich"}),
        (["run", "minibatch-momentum"], {"torch", "sklearn", "textual", "plotext", "pandas"}),
    ],
)
def test_heavy_imports_stay_lazy(words, unwanted):
    done = subprocess.run([sys.executable, "-X", "importtime", *COMMAND[1:], *words], capture_output=True, text=True)
    loaded = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "click" in loaded and not loaded & unwanted


def test_output_survives_a_cp1252_console():
    for words in (
        ["run", "momentum", "--opt", "sgd name=学"],
        ["sweep", "momentum", "--x", "lr=0.01:1:9", "--y", "momentum=0:0.9:9"],
    ):
        done = process(*words, env=os.environ | {"PYTHONIOENCODING": "cp1252"}, encoding="cp1252")
        assert done.returncode == 0 and "steps" in done.stdout and done.stdout.count("?") <= 2


def test_a_closed_pipe_and_a_full_disk_end_quietly():
    reader, writer = os.pipe()
    os.close(reader)
    assert subprocess.run([*COMMAND, "run", "momentum"], stdout=writer, stderr=subprocess.PIPE).stderr == b""
    os.close(writer)
    if Path("/dev/full").exists():
        with Path("/dev/full").open("w") as full:
            done = subprocess.run([*COMMAND, "run", "momentum"], stdout=full, stderr=subprocess.PIPE, text=True)
        assert (done.returncode, done.stderr) == (2, "optiviz: No space left on device\n")


def busy_workers(parent):
    deadline = time.monotonic() + 60
    while True:
        workers = [child for child in parent.children() if child.cpu_times().user > SECONDS_TO_START_A_WORKER]
        if workers:
            return workers
        assert time.monotonic() < deadline and parent.poll() is None
        time.sleep(0.05)


@pytest.mark.parametrize(("ending", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 143), (signal.SIGKILL, -9)])
def test_signals_leave_no_process_behind(ending, status):
    with psutil.Popen([*COMMAND, *LONG_SWEEP], stderr=subprocess.PIPE, text=True) as parent:
        busy_workers(parent)
        family = parent.children(recursive=True)
        parent.send_signal(ending)
        assert "Traceback" not in parent.communicate(timeout=30)[1]
    assert (parent.returncode, survivors(family)) == (status, [])


def test_a_killed_worker_changes_no_result():
    words = [*SWEEP, "--x", "lr=0.01:0.02:4", "--epochs", "600", "--json"]
    with psutil.Popen([*COMMAND, *words], stdout=subprocess.PIPE, text=True) as parent:
        busy_workers(parent)[0].kill()
        assert parent.communicate(timeout=100)[0] == process(*words).stdout


def test_a_wheel_runs_its_lessons_from_elsewhere(tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    subprocess.run([sys.executable, "-m", "zipfile", "-e", next(tmp_path.glob("*.whl")), "site"], check=True)
    write("use.py", "import optiviz\nprint(optiviz.__file__, optiviz.run('momentum')[2].summary['steps'])")
    done = subprocess.run(
        [sys.executable, "use.py"], env=os.environ | {"PYTHONPATH": "site"}, capture_output=True, text=True
    )
    assert done.stdout.split() == [str(tmp_path / "site/optiviz/__init__.py"), "37"]
    assert sorted(path.stem for path in Path("site/optiviz/scenarios").glob("*.toml")) == lesson_names()
    assert Path("site/optiviz/scenarios/bugs/bug-1.py").exists()
    assert Path("site/optiviz/tui/app.tcss").exists()
