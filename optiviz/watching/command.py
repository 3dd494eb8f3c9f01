"""Runs the user's command with the recorder on its PYTHONPATH, and nothing else changed."""

import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from optiviz.errors import InputError
from optiviz.recorder import format
from optiviz.watching.new_recording import NewRecording

_PACKAGE = Path(__file__).parent.parent
_BOOT_FOLDER = _PACKAGE / "recorder" / "boot"
_ACTIVE_ENVIRONMENTS = ("VIRTUAL_ENV", "CONDA_PREFIX")
_IGNORED_BY_PYTHON = ("SIGPIPE", "SIGXFSZ")  # a command would inherit that
_NO_PAGER = {"PAGER": "cat", "GIT_PAGER": "cat"}  # the keeper's terminal has no keyboard
_UNBUFFERED = {"PYTHONUNBUFFERED": "1"}  # where the keeper has only a pipe
_KEEPER = "import sys; sys.path.insert(0, sys.argv[1]); from optiviz.watching.keeper import keep; keep(sys.argv[2:])"


def _users_python(environment: Mapping[str, str]) -> str:
    for folder in filter(None, map(environment.get, _ACTIVE_ENVIRONMENTS)):
        places = os.pathsep.join(str(Path(folder, part)) for part in ("bin", "Scripts", ""))
        if python := shutil.which("python", path=places):
            return python
    return sys.executable


def resolved(words: Sequence[str], environment: Mapping[str, str]) -> list[str]:
    """A script gets a Python in front of it."""
    first = words[0]
    if first.endswith(".py"):
        if not Path(first).is_file():
            raise InputError(f"there is no script {first}")
        return [_users_python(environment), *words]
    if shutil.which(first) is None:
        what = "cannot be run as a command" if Path(first).exists() else "is not a command here"
        raise InputError(f"'{first}' {what}; give a .py script, or a command after --, as in: -- python -m train")
    return list(words)


def _with_recorder(environment: Mapping[str, str], recording: NewRecording) -> dict[str, str]:
    changed = {name: value for name, value in environment.items() if name != format.LEAD_VARIABLE}
    changed["PYTHONPATH"] = os.pathsep.join(filter(None, [str(_BOOT_FOLDER), environment.get("PYTHONPATH")]))
    changed[format.PATH_VARIABLE] = str(recording.path)
    changed[format.START_VARIABLE] = repr(recording.started)
    return changed


def run_in_place(words: Sequence[str], environment: Mapping[str, str], recording: NewRecording) -> int:
    """This process becomes the command, so its terminal, its signals and its exit status are the command's own."""
    recording.note_process()
    changed = _with_recorder(environment, recording) | {format.LEAD_VARIABLE: str(os.getpid())}
    try:
        if os.name != "posix":
            return subprocess.call(words, env=changed)
        for name in _IGNORED_BY_PYTHON:
            signal.signal(getattr(signal, name), signal.SIG_DFL)
        os.execvpe(words[0], list(words), changed)
    except OSError as error:
        raise InputError(f"cannot run {words[0]}: {error.strerror}") from None


class KeptCommand:
    """Runs under a keeper in a session of its own, so it outlives this process and its terminal."""

    def __init__(
        self, words: Sequence[str], environment: Mapping[str, str], recording: NewRecording, folder: Path | None = None
    ) -> None:
        self._keeper = subprocess.Popen(
            [sys.executable, "-I", "-c", _KEEPER, str(_PACKAGE.parent), *words],
            env=_with_recorder(environment, recording) | (_NO_PAGER if os.name == "posix" else _UNBUFFERED),
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        self.was_interrupted = False
        self._pid = self._keeper.pid
        recording.note_process(self._pid)

    @property
    def status(self) -> int | None:
        """As a shell would report it; None while it runs."""
        return self._keeper.poll()

    @property
    def _stopping_command(self) -> list[str]:
        if os.name == "posix":
            return ["kill", "-INT", f"-{self._pid}"]
        return ["taskkill", "/F", "/T", "/PID", str(self._pid)]

    @property
    def how_to_stop(self) -> str:
        return " ".join(self._stopping_command)

    def interrupt(self) -> None:
        """As Ctrl-C in its terminal would."""
        if self.status is not None:
            return
        self.was_interrupted = True
        if os.name == "posix":
            os.killpg(self._pid, signal.SIGINT)
        else:
            subprocess.call(self._stopping_command, stdout=subprocess.DEVNULL)

    def wait(self, seconds: float) -> None:
        with suppress(subprocess.TimeoutExpired):
            self._keeper.wait(seconds)
