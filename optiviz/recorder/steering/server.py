"""The listening socket, and the thread that hears everyone who connects to it."""

from __future__ import annotations

import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Protocol

from .address import remove
from .link import Link, Message, readable

_SECONDS_BETWEEN_TICKS = 0.25


class Host(Protocol):
    lock: threading.Condition  # is held in all these calls, and wakes its waiters after them

    def greet(self, link: Link) -> None: ...

    def hear(self, link: Link, message: Message) -> None: ...

    def forget(self, link: Link) -> None: ...

    def tick(self) -> None: ...


class Server:
    def __init__(self, address: Path, host: Host, on_fault: Callable[[Exception], None]) -> None:
        self.address = address
        self._host = host
        self._on_fault = on_fault
        self._links: list[Link] = []
        self._is_closing = False
        self._listener = socket.socket(socket.AF_UNIX)
        self._thread = threading.Thread(target=self._serve, name="optiviz-control", daemon=True)
        try:
            self._listener.setblocking(False)
            self._listener.bind(str(address))
            self._listener.listen()
            self._thread.start()
        except BaseException:
            self._end()
            raise

    def _serve(self) -> None:
        try:
            while not self._is_closing:
                ready = readable([self._listener, *(link.socket for link in self._links)], _SECONDS_BETWEEN_TICKS)
                with self._host.lock:
                    self._attend_to(ready)
                    self._host.lock.notify_all()
        except Exception as error:
            self._on_fault(error)
        finally:
            self._end()

    def _attend_to(self, ready: set[int]) -> None:
        if self._listener.fileno() in ready:
            with suppress(OSError):  # the caller has gone already
                connection, _ = self._listener.accept()
                self._links.append(Link(connection))
                self._host.greet(self._links[-1])
        for link in list(self._links):
            if link.socket.fileno() in ready:
                self._hear(link)
            if not link.is_open:
                self._drop(link)
        self._host.tick()

    def _hear(self, link: Link) -> None:
        try:
            for message in link.receive():
                self._host.hear(link, message)
        except (KeyError, TypeError, ValueError):  # it does not speak as a player or a rank does
            link.is_open = False

    def _drop(self, link: Link) -> None:
        self._links.remove(link)
        link.close()
        self._host.forget(link)

    def _end(self) -> None:
        remove(self.address)
        with self._host.lock:
            self._listener.close()
            for link in list(self._links):
                self._drop(link)
            self._host.lock.notify_all()

    def close(self) -> None:
        self._is_closing = True
        with suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)  # which wakes the thread
        self._thread.join()

    def abandon(self) -> None:
        """In a forked child. The sockets stay the parent's."""
        self._listener.close()
        for link in self._links:
            link.close()
