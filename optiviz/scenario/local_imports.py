"""Lets users' code import from its own folder first, as Python lets a script, though many share one process."""

import sys
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import lru_cache
from importlib.machinery import PathFinder
from pathlib import Path
from types import ModuleType

# A second copy of any of these would not work with the one that is running.
_NEVER_REPLACED = {*sys.stdlib_module_names, "__main__", "numpy", "optiviz", "torch"}
_imported: defaultdict[Path, dict[str, ModuleType]] = defaultdict(dict)
_changed_at: dict[ModuleType, int | None] = {}


def _package(name: str) -> str:
    package, _, _ = name.partition(".")
    return package


def _lies_in(folder: Path, name: str, module: ModuleType) -> bool:
    known = getattr(module, "__dict__", {})
    places = [known["__file__"]] if known.get("__file__") else list(known.get("__path__", ()))
    package = _package(name)
    paths = [Path(place).absolute() for place in places]
    return any(
        path.is_relative_to(folder / package) or (path.parent == folder and _package(path.name) == package)
        for path in paths
    )


@lru_cache(maxsize=16)
def _names_in(folder: Path, changed_at: int) -> frozenset[str]:
    return frozenset(_package(path.name) for path in folder.glob("*")) - _NEVER_REPLACED


def _is_found_in(folder: Path, name: str) -> bool:
    spec = PathFinder.find_spec(name, [str(folder)])
    return bool(spec and spec.origin)


def _shadowed_by(folder: Path) -> set[str]:
    """The packages that were imported from elsewhere, though the folder has one of the same name."""
    if not folder.is_dir():
        return set()
    loaded = _names_in(folder, folder.stat().st_mtime_ns).intersection(sys.modules)
    from_elsewhere = {name for name in loaded if not _lies_in(folder, name, sys.modules[name])}
    return {name for name in from_elsewhere if _is_found_in(folder, name)}


def _loaded_from_other_folders(folder: Path) -> set[str]:
    packages = set()
    for other, modules in _imported.items():
        if other != folder:
            packages |= {_package(name) for name, module in modules.items() if sys.modules.get(name) is module}
    return packages


def _take_out(packages: Collection[str]) -> dict[str, ModuleType]:
    if not packages:
        return {}
    names = [name for name in list(sys.modules) if _package(name) in packages]
    return {name: sys.modules.pop(name) for name in names}


def _time_of(module: ModuleType) -> int | None:
    file = Path(vars(module).get("__file__") or "")
    return file.stat().st_mtime_ns if file.is_file() else None


@contextmanager
def _hidden(packages: Collection[str]) -> Iterator[None]:
    modules = _take_out(packages)
    try:
        yield
    finally:
        _take_out({_package(name) for name in modules})
        sys.modules.update(modules)


@contextmanager
def _first_on_the_path(folder: Path) -> Iterator[None]:
    entry = str(folder)
    sys.path.insert(0, entry)
    try:
        yield
    finally:
        if entry in sys.path:
            sys.path.remove(entry)
        if entry not in sys.path:
            sys.path.append(entry)  # for a trained model that imports something later


@contextmanager
def _without_bytecode() -> Iterator[None]:
    """Cached bytecode would miss an edit made within the same second."""
    before = sys.dont_write_bytecode
    sys.dont_write_bytecode = True
    try:
        yield
    finally:
        sys.dont_write_bytecode = before


@contextmanager
def _with_own_modules(folder: Path) -> Iterator[None]:
    """Brings back what was imported from the folder before, and notes what is imported from it now."""
    own = _imported[folder]
    sys.modules.update(own)
    before = set(sys.modules)
    try:
        yield
    finally:
        for name in sys.modules.keys() - before:
            module = sys.modules[name]
            if _package(name) not in _NEVER_REPLACED and _lies_in(folder, name, module):
                own[name] = module
                _changed_at[module] = _time_of(module)


@contextmanager
def imports_from(folder: Path) -> Iterator[None]:
    rivals = _loaded_from_other_folders(folder) | _shadowed_by(folder)
    with _hidden(rivals), _first_on_the_path(folder), _without_bytecode(), _with_own_modules(folder):
        yield


def forget_if_edited(folder: Path) -> bool:
    """If a module that was imported from the folder has changed, all of them will be imported afresh."""
    own = _imported[folder]
    if all(_time_of(module) == _changed_at[module] for module in own.values()):
        return False
    for name, module in _imported.pop(folder).items():
        del _changed_at[module]
        if sys.modules.get(name) is module:
            del sys.modules[name]
    return True
