"""One recording of this process: what it listens to, from its beginning to its end."""

from __future__ import annotations

import sys
import traceback
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from types import ModuleType
from typing import TYPE_CHECKING, Any

from .imports import ImportWatcher
from .patches import Function, Patches
from .runs import Runs
from .switch import Switch, described
from .writer import Writer

if TYPE_CHECKING:
    from .training.hooks import Hooks

_SUMMARY_WRITERS = ("torch.utils.tensorboard.writer", "tensorboardX.writer")
_LONGEST_TRACEBACK = 20_000

active: list[Recorder] = []


def log(figures: Mapping[str, Any] | None = None, /, **named: Any) -> None:
    """Records numbers of your own at the latest update. It does nothing unless the script is being recorded."""
    for recorder in active:
        recorder.log({**(figures or {}), **named})


class Recorder:
    def __init__(self, path: str, started: float, with_console: bool) -> None:
        self._switch = Switch(notice=lambda text: self.runs.notice(text))
        self._path = path
        self._started = started
        self._is_kept = not with_console  # as under `watch`, whose keeper has the console
        self._hooks: Hooks | None = None
        self._had_torch = "torch" in sys.modules
        self._patches = Patches()
        self._imports = ImportWatcher()
        self.begin_afresh()
        self._imports.when_imported("torch", self._switch.guarded(self._listen_to_torch))
        for name in _SUMMARY_WRITERS:
            self._imports.when_imported(name, self._switch.guarded(self._listen_to_tensorboard))
        if with_console:
            self._listen_to_console()
        active.append(self)

    def begin_afresh(self) -> None:
        """Also in a forked child, which has its parent's buffers and none of its threads."""
        self.writer = Writer(self._path, self._switch.trip)
        self.runs = Runs(self.writer, self._started)
        if self._hooks:
            self._hooks.begin_afresh(self.runs)

    def _listen_to_torch(self, _: ModuleType) -> None:
        from .steering.steering import Steering
        from .training.hooks import Hooks

        new_steering = partial(Steering, switch=self._switch, expects_a_player=self._is_kept)
        self._hooks = Hooks(self.runs, self._patches, self._switch, self._had_torch, new_steering)
        self._imports.when_imported("torch._dynamo", self._switch.guarded(self._hooks.mind_the_compiler))

    def _listen_to_tensorboard(self, module: ModuleType) -> None:
        def one(tag: str, scalar_value: Any, *_: Any, **__: Any) -> None:
            self.log({tag: scalar_value})

        def several(main_tag: str, tag_scalar_dict: Mapping[str, Any], *_: Any, **__: Any) -> None:
            self.log({f"{main_tag}/{tag}": value for tag, value in tag_scalar_dict.items()})

        def after(listener: Callable[..., None]) -> Function:
            def around(original: Function, writer: object, *args: Any, **kwargs: Any) -> Any:
                result = original(writer, *args, **kwargs)
                self._switch.guarded(lambda: listener(*args, **kwargs))()
                return result

            return around

        self._patches.wrap(module.SummaryWriter, "add_scalar", after(one))
        self._patches.wrap(module.SummaryWriter, "add_scalars", after(several))

    def _listen_to_console(self) -> None:
        """The streams stay the same objects, with the same terminal behind them."""
        hear = self._switch.guarded(lambda text: self.writer.console(text.encode(errors="replace")))

        def write(original: Function, text: str) -> Any:
            result = original(text)
            hear(text)
            return result

        for stream in (sys.stdout, sys.stderr):
            with suppress(AttributeError):  # a stream of the script's own may take no new attributes
                self._patches.wrap(stream, "write", write)

    def log(self, figures: Mapping[str, Any]) -> None:
        (self._hooks.log if self._hooks else self._switch.guarded(self.runs.log))(figures)

    def end(self, error: BaseException | None, ends_the_command: bool) -> None:
        if self._hooks:
            self._hooks.finish()
        self._switch.guarded(self.runs.finish)()
        ending: dict[str, Any] = {"ends_the_command": ends_the_command}
        if error:
            text = "".join(traceback.format_exception(type(error), error, error.__traceback__))
            ending.update(error=described(error), traceback=text[-_LONGEST_TRACEBACK:])
        self.writer.close(ending if ends_the_command or error or self.writer.has_begun else None)
        self._switch.is_on = False
        self._patches.undo()
        self._imports.stop()
        active.remove(self)
