"""Begins the recording of a command, as a real run or as trials."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from optiviz.watching.new_recording import NewRecording
from optiviz.watching.race import Race
from optiviz.watching.started import Started, remember


class Beginning(NamedTuple):
    recording: NewRecording
    words: Sequence[str]  # to run
    announcement: str = ""  # to make first


def begin_recording(
    path: Path, command: Sequence[str], race: Race | None, folder: Path, overwrite: bool = False
) -> Beginning:
    recording = NewRecording(path, command, overwrite, "--force", folder)
    remember(recording, Started(command, str(folder), race.replacements if race else ()))
    return Beginning(recording, *race.begin(command, recording, folder)) if race else Beginning(recording, command)
