"""The trials that a command is to be run as, one after another, into one recording."""

import json
import re
import shutil
import sys
from collections.abc import Sequence
from itertools import count, takewhile
from pathlib import Path
from typing import NamedTuple

from optiviz.errors import InputError
from optiviz.recorder import format
from optiviz.recorder.trial import breaking
from optiviz.recorder.trial.plan import Plan, Replacement
from optiviz.text import counted
from optiviz.watching.new_recording import NewRecording

_RUNNER = (
    "import json, sys; sys.path[:] = json.loads(sys.argv[1]); "
    "from optiviz.watching.runner import run_trials; run_trials(json.loads(sys.argv[2]), sys.argv[3:])"
)
_PYTHON = re.compile(r"python[\d.]*(\.exe)?")
_KEEPS_THE_RECORDER_OUT = re.compile(r"-[bBdiOqsuv]*[IES].*")
_LONGEST_FOLDER_NAME = 40


def _is_our_python(program: str) -> bool:
    """By its folder, since environments link to one binary."""
    found = Path(shutil.which(program) or program).absolute()
    runs_the_python_beside_it = _PYTHON.fullmatch(found.name) or found.stem == "torchrun"
    return bool(runs_the_python_beside_it) and found.parent == Path(sys.executable).parent


def _check_the_recorder_can_enter(command: Sequence[str]) -> None:
    if _PYTHON.fullmatch(Path(command[0]).name):
        for option in takewhile(lambda word: word.startswith("-"), command[1:]):
            if _KEEPS_THE_RECORDER_OUT.fullmatch(option):
                raise InputError(f"a trial cannot be run under python {option}, which keeps optiviz out of the script")


def _new_folder(recording: Path) -> Path:
    """An earlier race's is never reused."""
    names = (f"{recording.stem}.trials" + (f"-{attempt}" if attempt > 1 else "") for attempt in count(1))
    folder = next(path for path in map(recording.with_name, names) if not path.exists())
    try:
        folder.mkdir()
    except OSError as error:
        raise InputError(f"cannot make {folder} for the trials' files: {error.strerror}") from None
    return folder


def _folder_name(place: int, replacement: Replacement | None) -> str:
    words = re.findall(r"[A-Za-z0-9][\w.=-]*", replacement.name if replacement else "", re.ASCII)
    return "-".join([str(place), *words])[:_LONGEST_FOLDER_NAME]


def _shortened(folder: Path) -> Path:
    if folder.parent == Path.cwd():
        return Path(folder.name)
    return "~" / folder.relative_to(Path.home()) if folder.is_relative_to(Path.home()) else folder


class Race(NamedTuple):
    replacements: Sequence[Replacement]  # with none, there is one trial, with the script's own optimizer
    steps: int | None
    is_range_test: bool

    def _announcement(self, folder: Path, verb: str) -> str:
        trials = len(self.replacements)
        what = f"the script {verb} {trials} times" if trials > 1 else f"the script {verb} once"
        if self.is_range_test:
            what += ", at a rising rate"
        elif self.steps:
            what += f", for {counted(self.steps, 'update')}"
        return f"{what}; its files go to {_shortened(folder)}"

    def begin(self, command: Sequence[str], recording: NewRecording, home: Path) -> tuple[list[str], str]:
        """Returns the command that runs all the trials, and what the user should know before it does."""
        folder = _new_folder(recording.path)
        trials: list[Replacement | None] = list(self.replacements)
        plans = [
            Plan(str(folder / _folder_name(place, each)), str(home), self.steps, self.is_range_test, each).as_text()
            for place, each in enumerate(trials or [None], 1)
        ]
        recording.note("race", steps=self.steps, is_range_test=self.is_range_test, trials=len(plans))
        recording.note("notice", text=self._announcement(folder, "runs"))
        runner = [sys.executable, "-I", "-c", _RUNNER, json.dumps(sys.path), json.dumps(plans)]
        return [*runner, *command], self._announcement(folder, "will run")


def race_for(command: Sequence[str], texts: Sequence[str], steps: int | None, is_range_test: bool) -> Race | None:
    """None for a real run."""
    if not (texts or steps or is_range_test):
        return None
    if len(texts) > format.MOST_RUNS:
        raise InputError(f"a recording holds at most {format.MOST_RUNS} runs, and there are {len(texts)} of --opt")
    if is_range_test:
        steps = steps or breaking.USUAL_STEPS
        if not breaking.FEWEST_STEPS <= steps <= breaking.MOST_STEPS:
            raise InputError(f"a range test takes --steps from {breaking.FEWEST_STEPS} to {breaking.MOST_STEPS:,}")
    _check_the_recorder_can_enter(command)
    if not texts:
        return Race((), steps, is_range_test)
    from optiviz.watching.replacements import read_replacement

    return Race([read_replacement(text, _is_our_python(command[0])) for text in texts], steps, is_range_test)
