"""Brings all ranks together after the same update, over the first rank's socket and with no collective.

The first rank calls a meeting for a later update. Each of the others waits there, or says that it has passed it.
Only once all are there is anything done, so no rank is ever left alone in one of the script's collectives.
"""

from __future__ import annotations

import os
import threading
import time
import zlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import torch

from ..training.optimizers import has_a_process_group
from .address import addresses_of
from .link import Link, Message, readable
from .waiting import wait_in

_PATIENCE_SECONDS = 5.0  # with a rank that has not come
_MOST_MISSED_MEETINGS = 3  # in a row
_GROWTH_OF_THE_NOTICE = 4
_LONGEST_NOTICE = 16  # updates


class Place(NamedTuple):
    """Of this process in its job."""

    rank: int
    size: int
    is_on_one_machine: bool  # as far as is known
    group: str


def place_in_the_job(recording: str) -> Place:
    if has_a_process_group():
        rank = torch.distributed.get_rank()
        size = torch.distributed.get_world_size()
    elif "WORLD_SIZE" in os.environ and "RANK" in os.environ:
        rank = int(os.environ["RANK"])
        size = int(os.environ["WORLD_SIZE"])
    else:
        rank = 0
        size = 1
    job = os.environ.get("MASTER_PORT", os.getppid()) if size > 1 else ""
    group = f"{zlib.crc32(os.fsencode(f'{recording} {job}')):08x}"
    return Place(rank, size, int(os.environ.get("LOCAL_WORLD_SIZE", size)) >= size, group)


@dataclass
class _Meeting:
    number: int
    at: int  # a count of the steps of all optimizers
    present: set[Link] = field(default_factory=set)
    waited_for_since: float | None = None
    has_begun: bool = False


class Followers:
    """The other ranks, as the first sees them. The server's thread calls `join`, `hear`, `leave` and `tick`."""

    def __init__(self, place: Place, lock: threading.Condition) -> None:
        self.processes: dict[Link, int] = {}
        self.expected = place.size - 1
        self._lock = lock
        self._meeting: _Meeting | None = None
        self._meetings = 0
        self._missed = 0
        self._notice = 1  # updates between a call and its meeting
        self._replies: dict[Link, Any] = {}
        self._first_needed_at: float | None = None
        self._failure = "" if place.is_on_one_machine else "its ranks are on several machines"

    @property
    def obstacle(self) -> str:
        """Why they cannot all be reached at one step. Empty if they can, or may yet."""
        absent = self.expected - len(self.processes)
        since = self._first_needed_at
        if absent and not self._failure and since and time.monotonic() > since + _PATIENCE_SECONDS:
            return f"{absent} of its {self.expected + 1} ranks cannot be reached from the first, on this machine"
        return self._failure

    def join(self, link: Link, process: int) -> None:
        self.processes[link] = process

    def leave(self, link: Link) -> None:
        del self.processes[link]
        self._failure = self._failure or "one of its ranks has left"
        self._send_away()

    def hear(self, link: Link, message: Message) -> None:
        meeting = self._meeting
        if message["kind"] == "reply":
            self._replies[link] = message["value"]
        elif meeting and meeting.number == message["meeting"]:
            if message["kind"] == "here":
                meeting.present.add(link)
                meeting.waited_for_since = meeting.waited_for_since or time.monotonic()
            else:
                self._miss()

    def tick(self) -> None:
        meeting = self._meeting
        since = meeting.waited_for_since if meeting and not meeting.has_begun else None
        if since and time.monotonic() > since + _PATIENCE_SECONDS:
            self._miss()

    def _miss(self) -> None:
        self._missed += 1
        self._notice = min(_GROWTH_OF_THE_NOTICE * self._notice, _LONGEST_NOTICE)
        if self._missed >= _MOST_MISSED_MEETINGS:
            self._failure = "its ranks do not take their updates together"
        self._send_away()

    def _tell_all(self, kind: str, **fields: Any) -> None:
        for link in self.processes:
            link.send(kind, **fields)

    def _send_away(self) -> None:
        self._meeting = None
        self._tell_all("go")

    def _call(self, at: int) -> None:
        self._meetings += 1
        self._meeting = _Meeting(self._meetings, at)
        self._tell_all("meet", meeting=self._meetings, at=at)

    def gather(self, now: int, is_needed: bool) -> bool:
        """Returns whether all are waiting after this step. Then `dismiss` must follow."""
        with self._lock:
            self._first_needed_at = self._first_needed_at or time.monotonic()
            meeting = self._meeting
            if meeting is None:
                if is_needed and not self._failure and len(self.processes) == self.expected:
                    self._call(now + self._notice)
                return False
            if meeting.at > now:
                return False
            meeting.waited_for_since = meeting.waited_for_since or time.monotonic()
            while self._meeting is meeting and len(meeting.present) < self.expected:
                wait_in(self._lock.wait)
            if self._meeting is not meeting:
                return False
            meeting.has_begun = True
            self._missed = 0
            return True

    def ask(self, order: Message, obey: Callable[[Message], Any]) -> list[Any]:
        """Every rank carries it out, this one by `obey`. Returns their replies."""
        with self._lock:
            if self._failure:
                return []
            self._replies = {}
            self._tell_all("order", order=order)
        own = obey(order)
        with self._lock:
            while self.processes.keys() - self._replies.keys():
                wait_in(self._lock.wait)
            return [own, *self._replies.values()]

    def dismiss(self, now: int, meets_again: bool) -> None:
        with self._lock:
            if meets_again and not self._failure:
                self._call(now + 1)
            else:
                self._send_away()


class _Call(NamedTuple):
    meeting: int
    at: int


class Follower:
    """Any rank but the first. It has no thread, and looks for a call after each step."""

    def __init__(self, place: Place, obey: Callable[[Message], Any]) -> None:
        self._group = place.group
        self._obey = obey
        self._link: Link | None = None
        self._call: _Call | None = None
        self._next_try = 0  # the step at which it looks for the first rank again
        self.connect(now=0)

    def connect(self, now: int) -> None:
        if self._link or now < self._next_try:
            return
        self._next_try = 2 * now
        for address in addresses_of(self._group):
            with suppress(OSError):  # it is left from a job that was killed
                self._link = Link.to(address)
                self._link.send("rank", process=os.getpid())
                return

    def after_step(self, now: int) -> None:
        link = self._link
        if link is None:
            self.connect(now)
            return
        self._listen(link)
        call = self._call
        if call is None or now < call.at or not link.is_open:
            return
        if now > call.at:
            self._call = None
            link.send("passed", meeting=call.meeting)
            return
        link.send("here", meeting=call.meeting)
        try:
            while self._call is call and link.is_open:
                wait_in(partial(readable, [link.socket]))
                self._listen(link)
        except BaseException:
            link.close()  # or the first rank would take it to be here still
            raise

    def _listen(self, link: Link) -> None:
        for message in link.receive() if link.is_open else ():
            if message["kind"] == "meet":
                self._call = _Call(message["meeting"], message["at"])
            elif message["kind"] == "go":
                self._call = None
            elif message["kind"] == "order":
                link.send("reply", value=self._obey(message["order"]))

    def close(self) -> None:
        if self._link:
            self._link.close()

    abandon = close
