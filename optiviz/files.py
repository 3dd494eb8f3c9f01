"""Reading users' files, and writing so that no half-written file is ever seen."""

import os
import re
import shutil
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

import click

from optiviz.errors import InputError
from optiviz.limits import check_limit
from optiviz.recorder import format

_OUTPUT_STREAMS = (1, 2)  # the descriptors of stdout and stderr
_WORD = re.compile(r"[\w-]{1,200}")  # short enough for any file system to look up


def own_folder() -> Path:
    """Where optiviz keeps what lasts from one start to the next."""
    return Path(click.get_app_dir("optiviz"))


def is_word_but_no_file(text: str) -> bool:
    """Whether it is more likely a misspelt name of something bundled than a path."""
    return bool(_WORD.fullmatch(text)) and not Path(text).exists()


def check_readable(path: Path, limit: str) -> None:
    try:
        size = path.stat().st_size
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read {path}: {getattr(error, 'strerror', error)}") from None
    if not path.is_file():
        raise InputError(f"cannot read {path}: it is not a regular file")
    check_limit(limit, size)


def read_bytes(path: Path, limit: str) -> bytes:
    check_readable(path, limit)
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None


def read_start(path: Path, count: int) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(count)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None


def decoded(content: bytes, path: Path) -> str:
    """By a byte-order mark, or else as UTF-8, or else as Windows-1252. Every line ends in a line feed."""
    from bs4 import UnicodeDammit

    if not content:
        return ""
    text = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"]).unicode_markup
    if text is None or "\0" in text:
        raise InputError(f"cannot read {path}: it is not text in UTF-8, Windows-1252, or UTF-16 with a byte-order mark")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: Path, limit: str) -> str:
    return decoded(read_bytes(path, limit), path)


def _output_stream_at(path: Path) -> int | None:
    """/dev/stdout leads to an ordinary file when the output is redirected."""
    for stream in _OUTPUT_STREAMS:
        with suppress(OSError):
            if os.path.samestat(path.stat(), os.fstat(stream)):
                return stream
    return None


def holds_something(path: Path) -> bool:
    """Whether writing there would replace any content."""
    return path.is_file() and path.stat().st_size > 0 and _output_stream_at(path) is None


def is_recording(path: Path) -> bool:
    """By its first bytes."""
    with suppress(OSError, ValueError, InputError):
        return path.is_file() and read_start(path, len(format.SIGNATURE)) == format.SIGNATURE
    return False


def is_same_file(one: Path | None, other: Path) -> bool:
    with suppress(OSError, ValueError):
        return one is not None and one.is_file() and one.samefile(other)
    return False


def check_replaceable(path: Path, inputs: Iterable[Path], may_replace: Callable[[], bool], option: str) -> None:
    """`inputs` are never replaced. `option` is the caller's way of allowing any other file to be."""
    try:
        if not path.parent.is_dir():
            raise InputError(f"cannot write {path}: there is no folder {path.parent}")
        if path.is_dir():
            raise InputError(f"cannot write {path}: it is a folder")
        if not path.is_file():
            return
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
    if any(is_same_file(source, path) for source in inputs):
        raise InputError(f"{path} is an input of this experiment; choose another name")
    if not os.access(path, os.W_OK):
        raise InputError(f"cannot write {path}: it is read-only")
    if holds_something(path) and not may_replace():
        raise InputError(f"{path} exists, and was left as it is; choose another name, or give {option} to replace it")


def _replace(target: Path, data: bytes) -> None:
    partial = target.with_name(f".optiviz-{os.urandom(6).hex()}.part")
    try:
        with partial.open("xb") as file:
            if target.exists():
                shutil.copymode(target, partial)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def write_atomically(path: Path, content: str | bytes) -> None:
    data = content.encode() if isinstance(content, str) else content
    try:
        stream = _output_stream_at(path)
        if stream is not None:
            with os.fdopen(stream, "wb", closefd=False) as file:
                file.write(data)
        elif path.exists() and not path.is_file():  # a pipe or a device must not be replaced
            path.write_bytes(data)
        else:
            _replace(path.resolve(), data)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
