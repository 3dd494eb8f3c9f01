"""Finds the class or the function that a trial names, in the script's own Python."""

from __future__ import annotations

import importlib
import importlib.util
import inspect
import sys
from collections.abc import Callable
from functools import reduce
from pathlib import Path
from types import ModuleType
from typing import Any

import torch

from .plan import Replacement
from .rules import Muon, class_for

_ALIAS = "optiviz_optimizer"


def _module_of_file(path: Path) -> ModuleType:
    """One that is loaded already is not run again: it may be the script itself."""
    for module in list(sys.modules.values()):
        file = vars(module).get("__file__") if isinstance(module, ModuleType) else None
        if isinstance(file, str) and file.endswith(path.name) and Path(file).resolve() == path:
            return module
    spec = importlib.util.spec_from_file_location(_ALIAS, path)
    assert spec and spec.loader
    module = sys.modules[_ALIAS] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _find(replacement: Replacement, home: str) -> Any:
    if replacement.rule:
        return class_for(replacement.factory, replacement.rule)
    is_a_file = replacement.place.endswith(".py")
    folder = str(Path(replacement.place).parent) if is_a_file else home
    sys.path.insert(0, folder)
    try:
        module = _module_of_file(Path(replacement.place)) if is_a_file else importlib.import_module(replacement.place)
    finally:
        sys.path.remove(folder)
    return reduce(getattr, replacement.factory.split("."), module)


class Factory:
    def __init__(self, replacement: Replacement, home: str) -> None:
        found = _find(replacement, home)
        self._defaults = {name: each.default for name, each in inspect.signature(found).parameters.items()}
        self.make: Callable[..., Any] = Muon if found is getattr(torch.optim, "Muon", None) else found
        self.given = set(replacement.given)
        self.options = {name: self._as_its_default(name, value) for name, value in replacement.options.items()}
        for pair, members in replacement.pairs.items():
            self._join(pair, members)

    @property
    def rate(self) -> float | None:
        """None if only the optimizer will tell."""
        rate = self.options.get("lr", self._defaults.get("lr"))
        return float(rate) if isinstance(rate, (int, float)) else None

    def _as_its_default(self, name: str, value: Any) -> Any:
        if isinstance(value, str) and isinstance(self._defaults.get(name), bool):  # to Python, "no" is true
            raise ValueError(f"{name} must be true or false, not '{value}'")
        if type(value) is int and isinstance(self._defaults.get(name), float):
            return float(value)
        return tuple(value) if isinstance(value, list) else value

    def _join(self, pair: str, members: list[str]) -> None:
        whole = self.options.get(pair, self._defaults.get(pair))
        loose = [name for name in members if name in self.options and name not in self._defaults]
        if loose and isinstance(whole, (tuple, list)):
            self.options[pair] = tuple(self.options.pop(name, usual) for name, usual in zip(members, whole))
            self.given.add(pair)
