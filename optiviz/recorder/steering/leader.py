"""Decides, on the first rank or the only one, what happens between one update and the next."""

from __future__ import annotations

import math
import socket
import threading
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from ..writer import Writer
from .address import new_address, socket_name
from .changes import Changes
from .conditions import Condition
from .desk import Desk, Request
from .link import Link, Message
from .ranks import Place
from .server import Server
from .snapshots import Taken
from .steered import Steered, SteeredOptimizers
from .waiting import noting_signals, wait_in

_SHARE_FOR_SNAPSHOTS = 0.004  # of the script's time
_MOST_GROWTH_OF_THEIR_COST = 4  # from one to the next, since a busy machine makes some look dear
_NAMES_OF_SETTINGS = {"rate": "rate", "decay": "decay", "clip": "clipping"}


class Script(NamedTuple):
    """What the leader may do to the process that it is in."""

    optimizers: SteeredOptimizers
    obey: Callable[[Message], Any]
    wake: Callable[[], None]
    settle: Callable[[], None]  # waits for the figures that are still on a device
    on_fault: Callable[[Exception], None]


class _Hold(NamedTuple):
    player: Link  # with whom it lapses
    reason: str


class Leader:
    def __init__(self, script: Script, writer: Writer, place: Place, expects_a_player: bool) -> None:
        self.desk = Desk(writer.identity, place, expects_a_player, script.wake, self._mark)
        self._script = script
        self._followers = self.desk.followers
        self._now = 0  # the count of all optimizers' steps
        self._hold: _Hold | None = None  # it lasts through single steps
        self._marked_hold: _Hold | None = None
        self._is_serving = False
        self._is_signalled = False
        self._held_before: set[tuple[Condition, int | None]] = set()  # each with the run that it held for
        self._steps_at: dict[int, dict[int | None, int]] = {}  # of each run, at each snapshot
        self._snapshot_obstacle = ""
        self._snapshot_seconds = math.inf
        self._recorded: list[Steered] = []  # replaced and never changed, since the server's thread reads it
        address = new_address(place.group, socket_name(Path(writer.path).stat(), writer.identity))
        self._server = Server(address, self.desk, script.on_fault)
        writer.event("control", host=socket.gethostname(), address=str(address))
        writer.start()

    def close(self) -> None:
        self._server.close()

    def abandon(self) -> None:
        self._server.abandon()

    @property
    def has_business(self) -> bool:
        return self._hold is not None or self.desk.has_business

    def note_runs(self) -> None:
        self._recorded = [steered for steered in self._script.optimizers.all.values() if steered.run is not None]
        self._publish()

    def _mark(self, text: str, place: int | None = None, kind: str = "") -> None:
        """It has a kind if it alters the training."""
        for steered in self._recorded:
            optimization = steered.optimization
            if optimization and optimization.run and place in (None, steered.place):
                optimization.run.event("mark", step=optimization.steps, text=text, kind=kind)

    def _publish(self, is_paused: bool = False) -> None:
        self.desk.publish(
            is_paused=is_paused,
            is_held=self._hold is not None,
            reason=self._hold.reason if self._hold else "",
            runs=[{"run": steered.run, "changes": steered.changes._asdict()} for steered in self._recorded],
            snapshots=[{"id": now, "steps": steps} for now, steps in self._steps_at.items()],
            snapshot_obstacle=self._snapshot_obstacle,
        )

    def _ask(self, kind: str, **fields: Any) -> list[Any]:
        return self._followers.ask({"kind": kind, **fields}, self._script.obey)

    def judge(self, figures: Mapping[str, float | None], run: int | None, are_logged: bool) -> bool:
        """Returns whether a condition has come to hold. It has to fail again before it stops the script again."""
        conditions = self.desk.conditions
        self._held_before = {key for key in self._held_before if key[0] in conditions}
        has_broken = False
        for condition, player in conditions.items():
            value = figures.get(condition.figure) if condition.is_logged == are_logged else None
            if value is None or not (are_logged or condition.run in (None, run)):
                continue
            if not condition.holds_for(value):
                self._held_before.discard((condition, run))
            elif (condition, run) not in self._held_before:
                self._held_before.add((condition, run))
                self._hold = _Hold(player, condition.reason(value))
                self._marked_hold = None
                has_broken = True
        return has_broken

    def before_the_first_step(self, taken: Taken) -> None:
        self._note_snapshot([taken])

    def after_log(self) -> None:
        """Other ranks would be left waiting in a collective, so with them the pause comes after the next step."""
        if not (self._followers.expected or self._is_serving):
            self._serve(is_at_rest=False)

    def after_step(self, now: int, ends_a_round: bool, has_broken: bool) -> None:
        self._now = now
        if not self._followers.expected:
            if (ends_a_round or has_broken) and self._is_needed():
                self._serve(ends_a_round)
        elif self._followers.gather(now, self.has_business):
            try:
                if ends_a_round or has_broken:
                    self._serve(ends_a_round)
            finally:
                self._followers.dismiss(now, meets_again=self.has_business)
        elif (self.desk.requests or self._hold) and self._followers.obstacle:
            self._serve(is_at_rest=False)  # which only refuses

    def _is_needed(self) -> bool:
        return bool(self.desk.requests or self._hold) or self.desk.wants_a_snapshot

    def _serve(self, is_at_rest: bool) -> None:
        """Returns when the script is to go on. `is_at_rest` if no graph or gradient of the present weights is due."""
        self._is_serving = True
        try:
            if is_at_rest and self.desk.wants_a_snapshot:
                self._take_snapshot()
            while self._take_a_turn(is_at_rest):
                pass
        except BaseException:
            self._hold = self._marked_hold = None
            raise
        finally:
            self._is_serving = False
            self._publish()

    def _take_a_turn(self, is_at_rest: bool) -> bool:
        """Returns whether the script is to stay."""
        request = self.desk.next_request()
        if request is None:
            return self._wait(is_at_rest)
        if obstacle := self._followers.obstacle:
            self.desk.refuse(request, f"the script cannot be controlled: {obstacle}")
        elif request.kind == "step" and self._marked_hold:
            return False
        elif request.kind in ("pause", "step"):
            self._hold = self._hold or _Hold(request.player, request.reason)
        elif request.kind == "resume":
            self._release("resumed")
        elif request.kind == "change":
            self._change(request)
        elif is_at_rest:
            self._restore(request)
        else:
            self.desk.put_back(request)
            return False
        return True

    def _reason_to_lapse(self, hold: _Hold) -> str:
        if hold.player not in self.desk.players:
            return "the player left"
        if self._is_signalled or not threading.main_thread().is_alive():
            return "the script was told to end"
        return self._followers.obstacle

    def _wait(self, is_at_rest: bool) -> bool:
        """Until there is a request, if the script is held. Returns whether it was."""
        hold = self._hold
        if hold is None:
            return False
        if reason := self._reason_to_lapse(hold):
            self._release(f"resumed, since {reason}")
            return False
        self._script.settle()
        if hold is not self._marked_hold:
            self._marked_hold = hold
            self._mark(f"paused: {hold.reason}" if hold.reason else "paused")
        self._publish(is_paused=True)
        if is_at_rest and self._now not in self._steps_at and not self._snapshot_obstacle:
            self._take_snapshot()  # which costs the script nothing now
            self._publish(is_paused=True)
        paused_at = time.monotonic()
        with noting_signals(self._note_signal), self.desk.lock:
            while not (self.desk.requests or self._reason_to_lapse(hold)):
                wait_in(self.desk.lock.wait)
        self.desk.next_snapshot += time.monotonic() - paused_at
        return True

    def _note_signal(self) -> None:
        self._is_signalled = True

    def _release(self, text: str) -> None:
        if self._marked_hold:
            self._mark(text)
        self._hold = self._marked_hold = None
        self._is_signalled = False

    def _change(self, request: Request) -> None:
        settings = request.settings or {}
        place = next((steered.place for steered in self._recorded if steered.run == request.run), None)
        if place is None and request.run is not None:
            self.desk.refuse(request, "the script no longer has this optimizer")
            return
        if obstacle := next(filter(None, self._ask("check", settings=settings, place=place)), ""):
            self.desk.refuse(request, obstacle)
            return
        if self._ask("change", settings=settings, place=place):
            words = Changes(**settings).words()
            text = ", ".join(words.get(name, f"the script's own {_NAMES_OF_SETTINGS[name]}") for name in settings)
            self._mark(f"{text} from the next update", place, request.kind)
            self.desk.tell_players(f"{text} from the next update")

    def _take_snapshot(self) -> None:
        replies = [Taken(*reply) for reply in self._ask("snapshot", now=self._now)]
        if replies:
            self._note_snapshot(replies)
            self._ask("keep", steps=list(self._steps_at))

    def _note_snapshot(self, replies: list[Taken]) -> None:
        steps = {each.run: each.optimization.steps for each in self._recorded if each.optimization}
        self._steps_at[self._now] = steps
        self._keep_only([reply.kept for reply in replies])
        self._snapshot_obstacle = next((reply.obstacle for reply in replies if reply.obstacle), "")
        seconds = max(reply.seconds for reply in replies)
        self._snapshot_seconds = min(seconds, _MOST_GROWTH_OF_THEIR_COST * self._snapshot_seconds)
        self.desk.next_snapshot = time.monotonic() + self._snapshot_seconds / _SHARE_FOR_SNAPSHOTS

    def _keep_only(self, kept_by_rank: list[list[int]]) -> None:
        self._steps_at = {now: steps for now, steps in self._steps_at.items() if all(now in k for k in kept_by_rank)}

    def _restore(self, request: Request) -> None:
        self._keep_only(self._ask("usable"))
        steps = self._steps_at.get(request.snapshot)
        if steps is None:
            self.desk.refuse(request, "that snapshot is no longer kept")
        elif self._ask("restore", step=request.snapshot):
            self._snapshot_obstacle = ""
            for steered in self._recorded:
                text = f"restored the weights and optimizer state of step {steps.get(steered.run, 0)}"
                self._mark(text, steered.place, request.kind)
                if steered.run == request.run:
                    self.desk.tell_players(text)
