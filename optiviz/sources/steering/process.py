"""The line to one process of a script, and what that last said."""

import socket
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from optiviz.errors import InputError
from optiviz.record.controls import Motion, Report
from optiviz.recorder.steering import address
from optiviz.recorder.steering.changes import Changes
from optiviz.recorder.steering.link import Link, Message
from optiviz.sources.recording.events import Line, Listens

_HAS_ENDED = "the script's process has ended, or is in another container"


class RunState(BaseModel):
    run: int
    changes: Changes


class SnapshotState(BaseModel):
    id: int
    steps: dict[int, int]  # by run; one that had not begun is left out


class State(BaseModel):
    is_paused: bool = False
    is_held: bool = False  # which it also is while it takes one update
    reason: Line = ""
    waiting: list[str] = []  # the kinds of the requests that it has yet to take up
    obstacle: Line = ""
    runs: list[RunState] = []
    snapshots: list[SnapshotState] = []
    snapshot_obstacle: Line = ""


class _Said(BaseModel):
    text: Line
    is_refusal: bool


def _connect(listens: Listens, recording: Path, writer: int) -> Link:
    """The recording may be a stranger's, so the socket has to be this user's, and made for this very file."""
    if not address.HAS_SOCKETS:
        raise InputError("a script cannot be controlled on this system, which has no Unix sockets")
    if listens.host != socket.gethostname():
        raise InputError(f"the script runs on {listens.host}, and can be controlled only from there")
    path = Path(listens.address)
    if not address.is_ours(path):
        raise InputError("the script is another user's, has ended, or is in another container")
    try:
        if path.name != address.socket_name(recording.stat(), writer):
            raise InputError("this is a copy of the recording; only the original controls the script")
        return Link.to(path)
    except ConnectionRefusedError:
        address.remove(path)  # it was killed, and could not tidy up
        raise InputError(_HAS_ENDED) from None
    except OSError as error:
        raise InputError(f"the script cannot be reached: {error.strerror}") from None


class Process:
    def __init__(self, listens: Listens, recording: Path, writer: int) -> None:
        """Raises InputError if it cannot be reached."""
        self.writer = writer
        self.state = State()
        self.has_answered = False  # nothing is written until it has shown itself to be the recording's writer
        self._where = listens, recording, writer
        self._link = _connect(*self._where)

    @property
    def is_open(self) -> bool:
        return self._link.is_open

    @property
    def motion(self) -> Motion:
        holds = [kind != "resume" for kind in self.state.waiting if kind in ("pause", "step", "resume")]
        if not (holds[-1] if holds else self.state.is_held):
            return Motion.RUNNING
        return Motion.PAUSED if self.state.is_paused else Motion.PAUSING

    def send(self, kind: str, **fields: Any) -> None:
        if self.has_answered:
            self._link.send(kind, **fields)
            self.state = self.state.model_copy(update={"waiting": [*self.state.waiting, kind]})  # until it answers

    def listen(self) -> list[Report]:
        self._link.flush()
        try:
            return [report for message in self._link.receive() if (report := self._hear(message))]
        except ValidationError:
            self._link.is_open = False
            return []

    def _hear(self, message: Message) -> Report | None:
        if not self.has_answered:
            self.has_answered = self._link.is_open and message == {"kind": "script", "writer": self.writer}
            self._link.is_open = self.has_answered
            self.send("player")
        elif message["kind"] == "state":
            self.state = State.model_validate(message)
        elif message["kind"] == "report":
            said = _Said.model_validate(message)
            return Report(said.text, said.is_refusal)
        return None

    def close(self) -> None:
        self._link.close()

    def tidy_up(self) -> None:
        """After a process that was killed."""
        try:
            _connect(*self._where).close()
        except InputError:
            return
