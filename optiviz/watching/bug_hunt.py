"""A lesson in which a script with a bug is really run and watched. The answer runs the mended script beside it."""

import difflib
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from optiviz.record.finding import Finding
from optiviz.record.log import Log
from optiviz.record.source import Note, Presentation, RunRecord, Source
from optiviz.recorder.format import ENDING
from optiviz.scenario.bugs import Bug
from optiviz.sources.followed import Followed
from optiviz.sources.recording.feed import RecordingFeed
from optiviz.watching.command import KeptCommand
from optiviz.watching.environment import USERS_ENVIRONMENT
from optiviz.watching.new_recording import NewRecording

_PANELS = ("script", "loss", "gradient", "layers", "rate")
_ONE_THREAD = {"OMP_NUM_THREADS": "1"}  # more only slow so small a model


def _lines_that_matter(script: str) -> list[str]:
    """After the imports and the data."""
    return script.rpartition("\n\n")[-1].splitlines()


def _listing(bug: Bug, with_the_mend: bool) -> list[str]:
    mended = bug.mended if with_the_mend else bug.script
    changes = difflib.ndiff(_lines_that_matter(bug.script), _lines_that_matter(mended))
    return [line for line in changes if not line.startswith("?")]


def preview(bug: Bug) -> Source:
    """Runs nothing."""
    source = Source(bug.title, [RunRecord(f"{bug.name}.py", [Log()])])
    source.listing = _listing(bug, with_the_mend=False)
    source.presentation = Presentation(_PANELS[:1])
    return source


class BugHunt(Followed):
    def __init__(self, bug: Bug) -> None:
        self._bug = bug
        self._folder = tempfile.TemporaryDirectory(prefix="optiviz-", ignore_cleanup_errors=True)
        self._commands: list[KeptCommand] = []
        self._is_answered = False
        self.listing = _listing(bug, with_the_mend=False)
        self.notes = [Note(0, f"{bug.symptoms} (!: the answer)")]
        super().__init__([self._run(bug.name, bug.script)])

    def _run(self, name: str, text: str) -> RecordingFeed:
        folder = Path(self._folder.name)
        (folder / f"{name}.py").write_text(text, encoding="utf-8")
        words = [sys.executable, f"{name}.py"]
        recording = NewRecording(folder / f"{name}{ENDING}", words, False, "", folder, is_listed=False)
        self._commands.append(KeptCommand(words, {**USERS_ENVIRONMENT, **_ONE_THREAD}, recording, folder))
        feed = RecordingFeed(recording.path)
        feed.read()
        return feed

    def _describe(self) -> None:
        super()._describe()
        self.title = f"Find the bug: {self._bug.title}"
        self.presentation = Presentation(_PANELS)

    def findings(self, index: int) -> Sequence[Finding]:
        return super().findings(index) if self._is_answered else ()

    def reveal_answer(self) -> bool:
        if self._is_answered:
            return False
        self._is_answered = True
        self.listing = _listing(self._bug, with_the_mend=True)
        self.notes = [Note(0, self._bug.answer)]
        self.add(self._run("mended", self._bug.mended))
        return True

    def close(self) -> None:
        super().close()
        for command in self._commands:
            command.interrupt()
        self._folder.cleanup()
