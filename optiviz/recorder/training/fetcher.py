"""Brings numbers from any device to Python, without ever making the script wait for that device."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable, Iterable
from functools import partial
from operator import attrgetter
from typing import Any, NamedTuple

import torch

_LOCAL_PART = "_local_tensor"
is_on_host = attrgetter("is_cpu")


class _Task(NamedTuple):
    event: Any  # that the device passes once a copy is done; None if the task waits only for those before it
    action: Callable[[], None]


def local(tensor: torch.Tensor) -> torch.Tensor:
    """Of a sharded tensor, this rank's part. Touching the whole would start a collective that no other rank joins."""
    return getattr(tensor, _LOCAL_PART, tensor)


def event_after_queued_work(device: torch.device) -> Any:
    library = getattr(torch, device.type)
    event = library.Event()
    streams = [library.current_stream(device)] if hasattr(library, "current_stream") else []
    event.record(*streams)
    return event


class Fetcher:
    def __init__(self) -> None:
        self._tasks: deque[_Task] = deque()

    def fetch(self, scalars: Iterable[Any]) -> list[float]:
        """Their values as they are now. Those from a device are filled in later, so read the list inside `then`."""
        values: list[float] = []
        away: dict[torch.device, dict[int, torch.Tensor]] = {}
        for scalar in scalars:
            if isinstance(scalar, torch.Tensor):
                scalar = getattr(scalar, _LOCAL_PART, scalar)
                if is_on_host(scalar):
                    scalar = scalar.item()
                else:
                    away.setdefault(scalar.device, {})[len(values)] = scalar
                    scalar = math.nan
            values.append(scalar)
        for device, by_place in away.items():
            self._start_copy(device, by_place, values)
        return values

    def _start_copy(self, device: torch.device, by_place: dict[int, torch.Tensor], values: list[float]) -> None:
        scalars = [scalar.detach().reshape(()) if scalar.dim() else scalar.detach() for scalar in by_place.values()]
        copy = torch.stack(scalars).to("cpu", non_blocking=True)
        places = list(by_place)

        def fill_in() -> None:
            for place, value in zip(places, copy.tolist()):
                values[place] = value

        self._tasks.append(_Task(event_after_queued_work(device), fill_in))

    def then(self, action: Callable[..., None], *args: Any) -> None:
        """Once everything fetched so far has arrived, which on the CPU is now."""
        if self._tasks:
            self._tasks.append(_Task(None, partial(action, *args)))
            self.collect()
        else:
            action(*args)

    def collect(self, waits: bool = False) -> None:
        while self._tasks:
            event, action = self._tasks[0]
            if event is not None and not event.query():
                if not waits:
                    return
                event.synchronize()
            self._tasks.popleft()
            action()
