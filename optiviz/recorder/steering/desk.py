"""Where the players' requests wait for the script's own thread, and from where they hear how things stand."""

from __future__ import annotations

import os
import threading
import time
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

from .changes import Changes
from .conditions import COMPARISONS, NOT_FINITE, Condition
from .link import Link, Message
from .ranks import Followers, Place
from .waiting import interrupt, wait_in

_SECONDS_FOR_A_PLAYER_TO_COME = 30  # under `watch`, which starts the script before the player
_SECONDS_WAITED_FOR_IT = 1  # from when the script listens, and only before its first update
_QUEUED = ("pause", "step", "resume", "change", "restore")


class Request(NamedTuple):
    player: Link
    kind: str
    run: int | None = None  # None for all
    reason: str = ""
    settings: dict[str, float | None] | None = None
    snapshot: int = 0


def _checked_condition(fields: list[object]) -> Condition:
    condition = Condition(*fields)  # type: ignore[arg-type]
    if condition.test not in (*COMPARISONS, NOT_FINITE):
        raise ValueError(condition.test)
    hash(condition)
    return condition._replace(bound=float(condition.bound))


class Desk:
    def __init__(
        self, writer: int, place: Place, expects_a_player: bool, wake: Callable[[], None], mark: Callable[[str], None]
    ) -> None:
        self.lock = threading.Condition()
        self.followers = Followers(place, self.lock)
        self.players: set[Link] = set()
        self.requests: deque[Request] = deque()
        self.conditions: dict[Condition, Link] = {}  # with whose they are. It is replaced, and never changed
        self.next_snapshot = 0.0  # the time from which one is due
        self._conditions_of: dict[Link, list[Condition]] = {}
        self._writer = writer
        self._wake = wake
        self._mark = mark
        self._expects_until = time.monotonic() + _SECONDS_FOR_A_PLAYER_TO_COME if expects_a_player else 0.0
        self._waits_until = time.monotonic() + _SECONDS_WAITED_FOR_IT if expects_a_player else 0.0
        self._state: Message = {}
        self._told: dict[Link, Message] = {}

    @property
    def is_watched(self) -> bool:
        return bool(self.players) or time.monotonic() < self._expects_until

    @property
    def wants_a_snapshot(self) -> bool:
        return time.monotonic() >= self.next_snapshot and self.is_watched

    @property
    def has_business(self) -> bool:
        """For the script's thread, which otherwise does not come by."""
        return bool(self.requests or self.conditions) or self.wants_a_snapshot

    def wait_for_the_player(self) -> None:
        """So that breakpoints that were set in advance hold from the first update."""
        with self.lock:
            while time.monotonic() < self._waits_until:
                wait_in(self.lock.wait)

    def greet(self, link: Link) -> None:
        """The script speaks first, so that a player writes nothing to any other kind of socket."""
        link.send("script", writer=self._writer)

    def hear(self, link: Link, message: Message) -> None:
        kind = message["kind"]
        self._told.pop(link, None)  # a player gets an answer even where nothing changes
        if link in self.followers.processes:
            self.followers.hear(link, message)
        elif kind == "rank":
            self.followers.join(link, int(message["process"]))
        elif kind == "player":
            self.players.add(link)
            self._expects_until = 0.0
        elif link not in self.players:
            raise ValueError(kind)
        elif kind == "ready":
            self._waits_until = 0.0
        elif kind == "conditions":
            self._conditions_of[link] = list(map(_checked_condition, message["conditions"]))
            self._collect_conditions()
        elif kind == "stop":
            self._mark("stopped from the player")
            interrupt([*self.followers.processes.values(), os.getpid()])
        elif kind in _QUEUED:
            request = Request(link, **message)
            if fault := Changes(**request.settings or {}).fault():
                self.refuse(request, fault)
            else:
                self.requests.append(request)

    def forget(self, link: Link) -> None:
        if link in self.followers.processes:
            self.followers.leave(link)
        self.players.discard(link)
        self._told.pop(link, None)
        self._conditions_of.pop(link, None)
        self._collect_conditions()

    def _collect_conditions(self) -> None:
        self.conditions = {each: link for link, conditions in self._conditions_of.items() for each in conditions}

    def tick(self) -> None:
        self.followers.tick()
        if self.has_business:
            self._wake()
        self.publish()

    def publish(self, **news: object) -> None:
        """A player that is not reading gets only the latest, once it reads again."""
        with self.lock:
            self._state.update(news)
            state = {**self._state, "waiting": [request.kind for request in self.requests]}
            if obstacle := self.followers.obstacle:
                state["obstacle"] = obstacle
            for player in self.players:
                if player.flush() and self._told.get(player) != state:
                    self._told[player] = state
                    player.send("state", **state)

    def next_request(self) -> Request | None:
        with self.lock:
            return self.requests.popleft() if self.requests else None

    def put_back(self, request: Request) -> None:
        with self.lock:
            self.requests.appendleft(request)

    def tell_players(self, text: str) -> None:
        with self.lock:
            for player in self.players:
                player.send("report", text=text, is_refusal=False)

    def refuse(self, request: Request, reason: str) -> None:
        with self.lock:
            request.player.send("report", text=reason, is_refusal=True)
