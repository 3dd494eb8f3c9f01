"""Passes the paths in Python's, torch's and safetensors' calls through a trial's overlay."""

from __future__ import annotations

import builtins
import io
import os
import shutil
import sys
import threading
from collections.abc import Callable, Iterator
from functools import partial, reduce, update_wrapper
from types import MethodType, ModuleType
from typing import Any

from ...patches import Function, leave_out_our_frames
from .overlay import Overlay

_LOOKING = ("stat", "lstat", "readlink", "chmod", "chown", "utime", "listxattr", "getxattr", "setxattr")
_ABILITIES = (os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks, os.supports_effective_ids)
_BY_DESCRIPTOR = ("dir_fd", "src_dir_fd", "dst_dir_fd", "opener")

# Where in torch._C a path passes to compiled code, and its place among the arguments.
_TORCHS_WRITERS = {
    "PyTorchFileWriter.__init__": 1,  # for torch.export and torch.package
    "ScriptModule.save": 1,
    "ScriptModule._save_for_mobile": 1,
    "ScriptFunction.save": 1,
    "_save_jit_module": 1,
    "_save_mobile_module": 1,
    "_save_parameters": 1,
    "_backport_for_mobile": 1,
    "_backport_for_mobile_from_buffer": 1,
}
_TORCHS_READERS = {
    "PyTorchFileReader.__init__": 1,
    "_aoti.AOTIModelPackageLoader.__init__": 1,
    "import_ir_module": 1,
    "_load_for_lite_interpreter": 0,
    "_load_jit_module_from_file": 0,
    "_load_mobile_module_from_file": 0,
    "_backport_for_mobile": 0,
    "_backport_for_mobile_to_buffer": 0,
    "_get_model_bytecode_version": 0,
    "_get_model_ops_and_info": 0,
    "_get_mobile_model_contained_types": 0,
}
_TORCHS_KEYWORDS = ("filename", "file_name")


class _Inside(threading.local):
    """Whether the overlay is at work, whose own calls are not diverted."""

    is_inside = False


_thread = _Inside()


def _as_path(value: object) -> str | None:
    return os.fsdecode(value) if isinstance(value, (str, bytes, os.PathLike)) else None


class _Diverted:
    """Not a function, since classes keep builtins as attributes, and a function would become a method there."""

    __name__: str

    def __init__(self, original: Function, around: Function, keywords: tuple[str, ...], place: int) -> None:
        update_wrapper(self, original)
        self._original = original
        self._around = around
        self._keywords = keywords
        self._place = place

    def __reduce__(self) -> str:
        return self.__name__

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        before, rest = args[: self._place], args[self._place :]
        keyword = next((name for name in self._keywords if name in kwargs), None)
        given = kwargs[keyword] if keyword else next(iter(rest), None)
        path = _as_path(given)
        if not path or _thread.is_inside or any(kwargs.get(name) is not None for name in _BY_DESCRIPTOR):
            return self._original(*args, **kwargs)
        others = rest if keyword else rest[1:]
        options = {name: value for name, value in kwargs.items() if name != keyword}

        def call(place: str) -> Any:
            """The original may run the script's code, whose calls are diverted again."""
            _thread.is_inside = False
            chosen = given if place == path else place
            if keyword:
                return self._original(*args, **options, **{keyword: chosen})
            return self._original(*before, chosen, *others, **options)

        _thread.is_inside = True
        try:
            return self._around(call, path, *others, **options)
        except BaseException as error:
            leave_out_our_frames(error)
            raise
        finally:
            _thread.is_inside = False


class _DivertedListing(_Diverted):
    def __call__(self, path: Any = None) -> Any:
        if isinstance(path, bytes):  # which asks for names as bytes
            return self._original(path)
        return super().__call__(os.curdir if path is None else path)


class _DivertedMethod(_Diverted):
    def __get__(self, instance: object, _: type | None = None) -> Any:
        return self if instance is None else MethodType(self, instance)


def _divert(
    owner: object,
    name: str,
    around: Function,
    keywords: tuple[str, ...] = ("path",),
    place: int = 0,
    kind: type[_Diverted] = _Diverted,
) -> None:
    """The path is the argument at that place, or under one of the keywords.

    `around` gets a function that makes the call with another path, then the path, and then the later arguments.
    """
    original = getattr(owner, name, None)
    if original is None:
        return
    diverted = kind(original, around, keywords, place)
    vars(diverted).update(__module__=getattr(owner, "__name__", None), __name__=name)  # where pickle finds it
    setattr(owner, name, diverted)
    for able in _ABILITIES:
        if original in list(able):  # a compiled method has no hash
            able.add(diverted)
    accessor = getattr(sys.modules.get("pathlib"), "_NormalAccessor", None)  # before Python 3.11
    if getattr(accessor, name, None) is original:
        setattr(accessor, name, diverted)


def _at(choose: Callable[[str], str]) -> Function:
    return lambda call, path, *_, **__: call(choose(path))


class _Listing:
    """As `os.scandir` returns."""

    def __init__(self, entries: list[os.DirEntry[str]]) -> None:
        self._entries = iter(entries)

    def __iter__(self) -> Iterator[os.DirEntry[str]]:
        return self

    def __next__(self) -> os.DirEntry[str]:
        return next(self._entries)

    def __enter__(self) -> _Listing:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._entries = iter(())


def _divert_opening(overlay: Overlay) -> None:
    def by_mode(call: Function, path: str, mode: str = "r", *_: Any, **__: Any) -> Any:
        if "x" in mode:
            return call(overlay.to_create(path))
        if set(mode).isdisjoint("wa+"):
            return call(overlay.to_read(path))
        return call(overlay.to_write(path, replaces="w" in mode, appends="a" in mode))

    def by_flags(call: Function, path: str, flags: int, *_: Any, **__: Any) -> Any:
        if flags & os.O_EXCL:
            return call(overlay.to_create(path))
        if not flags & (os.O_WRONLY | os.O_RDWR):
            return call(overlay.to_read(path))
        replaces = bool(flags & os.O_TRUNC)
        return call(overlay.to_write(path, replaces, appends=bool(flags & os.O_APPEND) and not replaces))

    _divert(io, "open", by_mode, ("file",))
    builtins.open = io.open
    _divert(os, "open", by_flags)


def _divert_links(overlay: Overlay) -> None:
    symlink = os.symlink
    link = os.link

    def make_symlink(_: Function, target: str, dst: Any, *args: Any, **kwargs: Any) -> None:
        place = overlay.to_link(os.fsdecode(dst), target)
        is_diverted = place != os.fsdecode(dst)
        meant = os.path.abspath(os.path.join(os.path.dirname(os.fsdecode(dst)), target))
        symlink(overlay.to_read(meant) if is_diverted else target, place, *args, **kwargs)

    def make_link(_: Function, target: str, dst: Any, **kwargs: Any) -> None:
        link(overlay.to_read(target), overlay.to_link(os.fsdecode(dst), os.path.abspath(target)), **kwargs)

    _divert(os, "symlink", make_symlink, ("src",))
    _divert(os, "link", make_link, ("src",))


def divert_python(overlay: Overlay) -> None:
    def access(call: Function, path: str, *_: Any, **__: Any) -> bool:
        try:
            return call(overlay.to_read(path))
        except FileNotFoundError:
            return False

    def remove_tree(call: Function, path: str, ignore_errors: bool = False, *_: Any, **__: Any) -> None:
        if not overlay.is_a_folder(path):
            call(path)  # for its error
            return
        try:
            overlay.remove_tree(path)
        except OSError:
            if not ignore_errors:
                raise

    _divert_opening(overlay)
    _divert_links(overlay)
    for name in _LOOKING:
        _divert(os, name, _at(overlay.to_read))
    for name in ("remove", "unlink"):
        _divert(os, name, lambda _, path, **__: overlay.remove(path))
    for name in ("rename", "replace"):
        _divert(os, name, lambda _, path, dst, **__: overlay.rename(path, os.fsdecode(dst)), ("src",))
    _divert(os, "access", access)
    _divert(os, "truncate", _at(partial(overlay.to_write, replaces=False)))
    _divert(os, "mkdir", lambda _, path, *args, **kwargs: overlay.make_folder(path, *args, **kwargs))
    _divert(os, "rmdir", lambda _, path, **__: overlay.remove_folder(path))
    _divert(shutil, "rmtree", remove_tree)
    _divert(os, "listdir", lambda _, path: [entry.name for entry in overlay.entries(path)], kind=_DivertedListing)
    _divert(os, "scandir", lambda _, path: _Listing(overlay.entries(path)), kind=_DivertedListing)


def note_training(overlay: Overlay) -> None:
    _thread.is_inside = True
    try:
        overlay.training_begins()
    finally:
        _thread.is_inside = False


def divert_torch(torch: ModuleType, overlay: Overlay) -> None:
    saving = _at(partial(overlay.to_write, is_saved=True))
    loading = _at(overlay.to_read)
    _divert(torch.serialization, "save", saving, ("f",), place=1)
    _divert(torch.serialization, "load", loading, ("f",))
    vars(torch).update(save=torch.serialization.save, load=torch.serialization.load)
    for around, entries in ((saving, _TORCHS_WRITERS), (loading, _TORCHS_READERS)):
        for entry, place in entries.items():
            *owners, name = entry.split(".")
            owner = reduce(lambda outer, inner: getattr(outer, inner, None), owners, torch._C)
            if owner is not None:
                kind = _DivertedMethod if isinstance(owner, type) else _Diverted
                _divert(owner, name, around, _TORCHS_KEYWORDS, place, kind)


def divert_safetensors(safetensors: ModuleType, overlay: Overlay) -> None:
    """Its modules for torch and NumPy import these two."""
    _divert(safetensors, "serialize_file", _at(partial(overlay.to_write, is_saved=True)), ("filename",), place=1)
    _divert(safetensors, "safe_open", _at(overlay.to_read), ("filename",))
