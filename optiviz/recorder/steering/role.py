"""Whether this process leads or follows, from when it takes its place in the job until it can be controlled no more."""

from __future__ import annotations

import os
import threading

from ..writer import Writer
from .address import HAS_SOCKETS
from .leader import Leader, Script
from .ranks import Follower, Place, place_in_the_job

_processes: dict[Role, int] = {}  # of those that are not over


def _after_fork() -> None:
    """A loader's worker would keep the sockets open after the script's end."""
    for role in [each for each, process in _processes.items() if process != os.getpid()]:
        role.abandon()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)


class Role:
    def __init__(self, script: Script, expects_a_player: bool) -> None:
        self.lock = threading.RLock()  # held through a pause, which thus stops every thread that trains
        self.leader: Leader | None = None
        self.follower: Follower | None = None
        self.ranks = 1
        self._script = script
        self._expects_a_player = expects_a_player
        self._place: Place | None = None
        self._is_over = not HAS_SOCKETS
        _processes[self] = os.getpid()

    def take_place(self, writer: Writer) -> None:
        place = place_in_the_job(writer.path)
        if self._is_over or place == self._place:
            return
        self.hang_up()
        self._place = place
        self.ranks = place.size
        if place.rank:
            self.follower = Follower(place, self._script.obey)
        else:
            self.leader = Leader(self._script, writer, place, self._expects_a_player)

    def meet_the_others(self) -> None:
        """Before the first step."""
        if self.follower:
            self.follower.connect(now=0)
        if self.leader:
            self.leader.desk.wait_for_the_player()

    @property
    def is_watched(self) -> bool:
        return self.leader.desk.is_watched if self.leader else self.follower is not None and self._expects_a_player

    def hang_up(self) -> None:
        either = self.leader or self.follower
        self.leader = self.follower = None
        if either:
            either.close()

    def end(self) -> None:
        self.hang_up()
        self._is_over = True
        _processes.pop(self, None)

    def abandon(self) -> None:
        """In a forked child."""
        if either := self.leader or self.follower:
            either.abandon()
        self.leader = self.follower = None
        self.lock = threading.RLock()
        self.end()
