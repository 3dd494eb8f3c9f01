"""Loads users' optimizers and models into a script."""

import importlib
import runpy
import sys
from pathlib import Path
from typing import Any

from optiviz.optimizers.torch.side_effects import GlobalRandomness

_FIRST_SEARCH_PATH = list(sys.path)
_FOLDERS_LOADED_FROM: list[str] = []
_NEVER_IMPORTED_AGAIN = {*sys.stdlib_module_names, "__main__", "numpy", "torch"}


def _forget_modules_in(folder: Path) -> None:
    modules = {path.stem for path in folder.glob("*.py")}
    packages = {path.parent.name for path in folder.glob("*/__init__.py")}
    local = (modules | packages) - _NEVER_IMPORTED_AGAIN
    for name in list(sys.modules):
        package, _, _ = name.partition(".")
        if package in local:
            del sys.modules[name]


def load(folder: str, place: str, seed: int) -> dict[str, Any]:
    """The names in a file or a module, which imports afresh from `folder` first."""
    sys.path[:] = [folder, *_FIRST_SEARCH_PATH, *_FOLDERS_LOADED_FROM]
    _FOLDERS_LOADED_FROM.append(folder)
    for each in _FOLDERS_LOADED_FROM:
        _forget_modules_in(Path(each))
    with GlobalRandomness(seed).active():  # what a file draws as it loads is no part of any run
        return runpy.run_path(place) if place.endswith(".py") else vars(importlib.import_module(place))
