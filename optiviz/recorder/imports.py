"""Acts on a module as soon as the script has imported it, and never imports it for the script."""

from __future__ import annotations

import importlib.util
import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

Action = Callable[[ModuleType], None]


class ImportWatcher:
    """A finder for `sys.meta_path`, which leaves the finding to the others."""

    def __init__(self) -> None:
        self._waiting: dict[str, Action] = {}
        self._is_searching: set[str] = set()
        sys.meta_path.insert(0, self)

    def when_imported(self, name: str, action: Action) -> None:
        if name in sys.modules:
            action(sys.modules[name])
        else:
            self._waiting[name] = action

    def stop(self) -> None:
        self._waiting.clear()
        if self in sys.meta_path:
            sys.meta_path.remove(self)

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name not in self._waiting or name in self._is_searching:
            return None
        self._is_searching.add(name)
        try:
            spec = importlib.util.find_spec(name)
        finally:
            self._is_searching.discard(name)
        if spec and spec.loader:
            self._act_after_loading(name, spec.loader)
        return spec

    def _act_after_loading(self, name: str, loader: Any) -> None:
        load = loader.exec_module

        def exec_module(module: ModuleType) -> None:
            load(module)
            if module.__name__ == name and name in self._waiting:
                self._waiting.pop(name)(module)

        loader.exec_module = exec_module
