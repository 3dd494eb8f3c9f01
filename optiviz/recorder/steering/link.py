"""Messages over a socket, as lines of JSON. Neither end ever waits for the other to read."""

from __future__ import annotations

import json
import select
import socket
from collections.abc import Iterable
from pathlib import Path
from typing import Any

Message = dict[str, Any]  # its "kind" says what it is

_BYTES_AT_ONCE = 1 << 16
_LONGEST_MESSAGE = 1 << 20
_NO_SIGNAL = getattr(socket, "MSG_NOSIGNAL", 0)  # the script may have let SIGPIPE kill it


def readable(sockets: Iterable[socket.socket], seconds: float) -> set[int]:
    """The numbers of those that have something to read, or have been closed, within that time."""
    poll = select.poll()
    for each in sockets:
        poll.register(each, select.POLLIN)
    return {number for number, _ in poll.poll(1000 * seconds)}


class Link:
    def __init__(self, connection: socket.socket) -> None:
        connection.setblocking(False)
        self.socket = connection
        self.is_open = True
        self._unsent = b""
        self._unread = b""

    @classmethod
    def to(cls, address: Path) -> Link:
        link = cls(socket.socket(socket.AF_UNIX))
        try:
            link.socket.connect(str(address))
        except OSError:
            link.close()
            raise
        return link

    def send(self, kind: str, **fields: Any) -> None:
        self._unsent += json.dumps({"kind": kind, **fields}).encode() + b"\n"
        self.flush()

    def flush(self) -> bool:
        """Returns whether all has been sent."""
        try:
            while self._unsent and self.is_open:
                sent = self.socket.send(self._unsent, _NO_SIGNAL)
                self._unsent = self._unsent[sent:]
        except BlockingIOError:
            pass
        except OSError:
            self.is_open = False
        return not self._unsent

    def receive(self) -> list[Message]:
        """Those that have arrived. Anything but a message ends the link."""
        try:
            data = self.socket.recv(_BYTES_AT_ONCE)
            *lines, self._unread = (self._unread + data).split(b"\n")
            messages = [json.loads(line) for line in lines]
        except BlockingIOError:
            return []
        except (OSError, ValueError, RecursionError):
            data = b""
            messages = []
        are_messages = all(isinstance(message, dict) and "kind" in message for message in messages)
        if not (data and are_messages) or len(self._unread) > _LONGEST_MESSAGE:
            self.is_open = False
        return messages if are_messages else []

    def close(self) -> None:
        """Only this process's hold on it, so a forked child may do so too."""
        self.is_open = False
        self.socket.close()
