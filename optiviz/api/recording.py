"""Recording from inside Python, as in a notebook. Light on imports, since a training script may import this."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from optiviz.errors import InputError
from optiviz.recorder.recorder import Recorder
from optiviz.watching.new_recording import NewRecording


@contextmanager
def recording(path: str | os.PathLike[str], overwrite: bool = False) -> Iterator[None]:
    """Records whatever is trained inside the block. Watch it from a terminal with `optiviz play PATH`."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"path must be a path, not a {type(path).__name__}")
    is_a_script = hasattr(sys.modules["__main__"], "__file__") and "ipykernel" not in sys.modules
    file = NewRecording(Path(path).expanduser(), sys.argv if is_a_script else [], overwrite, "overwrite=True")
    file.note_process()
    recorder = Recorder(str(file.path), file.started, with_console=True)
    recorder.writer.start()
    failure = None
    try:
        yield
    except BaseException as error:
        failure = None if isinstance(error, SystemExit) else error
        raise
    finally:
        recorder.end(failure, ends_the_command=True)
