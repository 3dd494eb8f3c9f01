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
    return name.partition(".")[0]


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


def _shadowed_by(folder: Path) -> set[str]:
    """The packages that were imported from elsewhere, though the folder has one of the same name."""
    loaded = _names_in(folder, folder.stat().st_mtime_ns).intersection(sys.modules) if folder.is_dir() else ()
    strangers = {name for name in loaded if not _lies_in(folder, name, sys.modules[name])}
    return {name for name in strangers if (spec := PathFinder.find_spec(name, [str(folder)])) and spec.origin}


def _take_out(packages: Collection[str]) -> dict[str, ModuleType]:
    names = [name for name in list(sys.modules) if _package(name) in packages] if packages else []
    return {name: sys.modules.pop(name) for name in names}


def _time_of(module: ModuleType) -> int | None:
    file = Path(vars(module).get("__file__") or "")
    return file.stat().st_mtime_ns if file.is_file() else None


@contextmanager
def imports_from(folder: Path) -> Iterator[None]:
    own = _imported[folder]
    of_other_folders = {
        _package(name)
        for other, modules in _imported.items()
        for name, module in modules.items()
        if other != folder and sys.modules.get(name) is module
    }
    hidden = _take_out(of_other_folders | _shadowed_by(folder))
    sys.modules.update(own)
    before = set(sys.modules)
    sys.path.insert(0, str(folder))
    # Cached bytecode would miss an edit made within the same second.
    did_not_write, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        yield
    finally:
        for name in sys.modules.keys() - before:
            if _package(name) not in _NEVER_REPLACED and _lies_in(folder, name, sys.modules[name]):
                own[name] = sys.modules[name]
                _changed_at[own[name]] = _time_of(own[name])
        sys.dont_write_bytecode = did_not_write
        if str(folder) in sys.path:
            sys.path.remove(str(folder))
        if str(folder) not in sys.path:
            sys.path.append(str(folder))  # for a trained model that imports something later
        _take_out({_package(name) for name in hidden})
        sys.modules.update(hidden)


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
