"""Wraps other people's functions, in a way that can be undone."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial, wraps
from types import ModuleType
from typing import Any

Function = Callable[..., Any]


def leave_out_our_frames(error: BaseException) -> None:
    """For a handler that raises the error again, so that its traceback reads as it would with no recorder."""
    traceback = error.__traceback__
    while traceback and traceback.tb_frame.f_globals.get("__name__", "").startswith(f"{__package__}."):
        traceback = traceback.tb_next
    error.__traceback__ = traceback


class Patches:
    def __init__(self) -> None:
        self.undoings: list[Callable[[], object]] = []

    def wrap(self, owner: object, name: str, around: Function, aliases_in: ModuleType | None = None) -> None:
        """`around` is given the original, and then the call's arguments. An owner that lacks the name is left alone.

        Aliases get the very same wrapper, or it could not be pickled.
        """
        original = getattr(owner, name, None)
        if original is None:
            return

        @wraps(original)
        def wrapper(*args: Any, **kwargs: Any) -> Any:
            try:
                return around(original, *args, **kwargs)
            except BaseException as error:
                leave_out_our_frames(error)
                raise

        def undo(owner: object, name: str) -> None:
            if getattr(owner, name) is wrapper:  # else someone has wrapped ours in turn
                setattr(owner, name, original)

        aliases = [alias for alias, value in vars(aliases_in).items() if value is original] if aliases_in else []
        for place in [(owner, name), *((aliases_in, alias) for alias in aliases)]:
            setattr(*place, wrapper)
            self.undoings.append(partial(undo, *place))

    def undo(self) -> None:
        while self.undoings:
            self.undoings.pop()()
