"""Runs scripts in forks of the tests' process, as trials or by themselves, which saves importing torch for each."""

import multiprocessing
import runpy
import sys
from pathlib import Path

import torch
import torch._dynamo  # which every optimizer imports

from optiviz.recorder.recorder import Recorder
from optiviz.recorder.trial.files.tidying import tidy
from optiviz.recorder.trial.plan import Plan
from optiviz.recorder.trial.start import start_trial
from optiviz.sources.recording.feed import RecordingFeed
from optiviz.watching.new_recording import NewRecording
from optiviz.watching.replacements import read_replacement

TRIAL = Path("run.trials/1")


def _in_a_fork(work):
    def with_output_kept():
        with Path("printed.txt").open("w") as sys.stdout:
            work()

    Path("printed.txt").unlink(missing_ok=True)
    process = multiprocessing.get_context("fork").Process(target=with_output_kept)
    process.start()
    process.join(120)
    process.kill()
    return process.exitcode


def printed():
    return Path("printed.txt").read_text().splitlines()


def _run(script):
    Path("train.py").write_text(script)
    return lambda: runpy.run_path("train.py", run_name="__main__")


def alone(script):
    assert _in_a_fork(_run(script)) == 0
    return printed()


def as_trial(script, opt=None, steps=None, is_range_test=False, status=0):
    """Returns the recording. What the script printed is in `printed()`."""
    train = _run(script)
    TRIAL.mkdir(parents=True, exist_ok=True)
    replacement = read_replacement(opt, has_our_torch=True) if opt else None
    plan = Plan(str(TRIAL.resolve()), str(Path.cwd()), steps, is_range_test, replacement)
    recording = NewRecording(Path("run.optiviz"), ["train.py"], True, "")
    recording.note("race", steps=steps, is_range_test=is_range_test)
    recording.note("trial", name=opt or "")

    def work():
        torch.seed()
        recorder = Recorder(str(recording.path), recording.started, with_console=False)
        start_trial(Plan.from_text(plan.as_text()), recorder)
        try:
            train()
        finally:
            recorder.end(None, ends_the_command=False)

    assert _in_a_fork(work) == status
    tidy(plan.folder, plan.home)
    recording.note("trial_end", status=status)
    recording.note("end", ends_the_command=True)
    feed = RecordingFeed(recording.path)
    feed.read_to_the_end()
    return feed
