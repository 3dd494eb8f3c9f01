"""References to Python outside optiviz: optimizer classes, model builders and objects in memory."""

import hashlib
import importlib
import importlib.util
import re
import sys
import uuid
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import reduce
from pathlib import Path
from typing import Any, ClassVar
from weakref import WeakValueDictionary

from optiviz.errors import InputError, unknown
from optiviz.files import check_readable
from optiviz.scenario.local_imports import forget_if_edited, imports_from

_ALIAS = "optiviz_user_"  # how the module of a FILE.py is named
_DOTTED_NAME = re.compile(r"\w+(\.\w+)*")
_VERSION_DIGITS = 16


@dataclass(frozen=True)
class Code:
    """FILE.py:name or package.module:name. A scenario file cannot spell one of these."""

    place: str
    name: str
    version: str = ""  # changes with the file, so that a reload is a new experiment

    @classmethod
    def parse(cls, text: str) -> "Code":
        place, _, name = text.rpartition(":")
        if not place or not _DOTTED_NAME.fullmatch(name):
            raise InputError(f"'{text}' must have the form FILE.py:name or package.module:name")
        if place.endswith(".py"):
            path = Path(place).expanduser()
            code = cls(str(path), name, _version_of(path))
            if forget_if_edited(code.folder):
                _forget_files_in(code.folder)
            return code
        if not _DOTTED_NAME.fullmatch(place):
            raise InputError(f"'{place}' is neither a .py file nor a module's name")
        forget_if_edited(Path.cwd())
        return cls(place, name)

    def __str__(self) -> str:
        return f"{self.place}:{self.name}"

    @property
    def folder(self) -> Path:
        """Where its imports look first: as with `python FILE.py`, or with `python -m package.module`."""
        return Path(self.place).resolve().parent if self.version else Path.cwd()

    def local_imports(self) -> AbstractContextManager[None]:
        return imports_from(self.folder)

    def resolve(self) -> Any:
        with self.local_imports():
            importlib.invalidate_caches()
            module = self._run_file() if self.version else self._import()
        try:
            return reduce(getattr, self.name.split("."), module)
        except AttributeError:
            offered = [name for name, value in vars(module).items() if callable(value)]
            raise InputError(f"{self.place}: {unknown('name', self.name, offered)}") from None

    def _import(self) -> Any:
        try:
            return importlib.import_module(self.place)
        except ModuleNotFoundError as error:
            is_itself_missing = f"{self.place}.".startswith(f"{error.name}.")  # and not something that it imports
            if is_itself_missing:
                raise InputError(f"no module named '{self.place}' is installed") from None
            raise

    def _run_file(self) -> Any:
        alias = _ALIAS + self.version
        if alias not in sys.modules:
            path = Path(self.place).resolve()
            spec = importlib.util.spec_from_file_location(alias, path)
            assert spec is not None
            module = importlib.util.module_from_spec(spec)
            sys.modules[alias] = module
            try:
                # Compiled afresh: cached bytecode misses an edit made within the same second.
                exec(compile(path.read_bytes(), str(path), "exec", dont_inherit=True), vars(module))
            except BaseException:
                del sys.modules[alias]
                raise
        return sys.modules[alias]


def _version_of(path: Path) -> str:
    check_readable(path, "bytes in a data file")
    digest = hashlib.sha256(bytes(path.resolve()) + path.read_bytes())
    return digest.hexdigest()[:_VERSION_DIGITS]


def _forget_files_in(folder: Path) -> None:
    """They hold on to the modules that they imported."""
    aliases = [alias for alias in sys.modules if alias.startswith(_ALIAS)]
    for alias in aliases:
        if Path(sys.modules[alias].__file__ or "").parent == folder:
            del sys.modules[alias]


class Attached:
    """An object given through the Python API. Workers receive it once; messages carry only its token."""

    alive: ClassVar[WeakValueDictionary[str, "Attached"]] = WeakValueDictionary()

    def __init__(self, value: Any, name: str, token: str = "") -> None:
        self.value = value
        self.name = name
        self.token = token or uuid.uuid4().hex
        self.alive[self.token] = self

    def __str__(self) -> str:
        return self.name

    def __repr__(self) -> str:
        return f"Attached({self.token})"

    def __reduce__(self) -> tuple[Any, ...]:
        return _attached, (self.token,)

    def resolve(self) -> Any:
        return self.value


def _attached(token: str) -> Attached:
    return Attached.alive[token]
