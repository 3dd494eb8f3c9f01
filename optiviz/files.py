"""Reading users' files, and writing so that no half-written file is ever seen."""

import io
import os
import shutil
from collections import Counter
from contextlib import suppress
from difflib import SequenceMatcher
from pathlib import Path
from typing import NamedTuple

from optiviz.errors import InputError
from optiviz.limits import check_limit

_UNMARKED_ENCODINGS = ["utf-8", "windows-1252"]
_OUTPUT_STREAMS = (1, 2)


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


class _Decoding(NamedTuple):
    text: str
    encoding: str
    mark: bytes


def _decoding(content: bytes) -> _Decoding | None:
    from bs4 import UnicodeDammit

    if not content:
        return _Decoding("", "utf-8", b"")
    found = UnicodeDammit(content, user_encodings=_UNMARKED_ENCODINGS)
    text, encoding, marked_as = found.unicode_markup, found.original_encoding, found.detector.sniffed_encoding
    # When these fail, it goes on to charset declarations in the text, to guesses, and to replacing characters.
    expected = [marked_as] if marked_as else _UNMARKED_ENCODINGS
    if text is None or encoding is None or encoding not in expected or found.contains_replacement_characters:
        return None
    return None if "\0" in text else _Decoding(text, encoding, content[: len(content) - len(found.detector.markup)])


def _with_line_feeds(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def decoded(content: bytes, path: Path) -> str:
    """By a byte-order mark, or else as UTF-8, or else as Windows-1252. Every line ends in a line feed."""
    if decoding := _decoding(content):
        return _with_line_feeds(decoding.text)
    raise InputError(
        f"cannot read {path}: it is not text in UTF-8, Windows-1252, or UTF-16 with a byte-order mark; save it as UTF-8"
    )


def read_text(path: Path, limit: str) -> str:
    return decoded(read_bytes(path, limit), path)


def _with_line_endings_of(original: str, text: str) -> str:
    """Each line that the original has ends as it did there, and new lines end as most did."""
    if "\r" not in original:
        return text
    old_lines = io.StringIO(original, newline="").readlines()
    new_lines = io.StringIO(text).readlines()
    old_endings = [line[len(line.rstrip("\r\n")) :] for line in old_lines]
    ((usual, _),) = Counter(filter(None, old_endings)).most_common(1)
    endings = [usual] * len(new_lines)
    matcher = SequenceMatcher(None, [_with_line_feeds(line) for line in old_lines], new_lines)
    for _, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        for index, ending in zip(range(new_start, new_end), old_endings[old_start:old_end]):
            endings[index] = ending or usual
    return "".join(line.replace("\n", ending) for line, ending in zip(new_lines, endings))


def encoded_like(text: str, original: bytes) -> bytes:
    """With the original's line endings, and in its encoding if the text would be read back from that."""
    decoding = _decoding(original)
    assert decoding is not None
    text = _with_line_endings_of(decoding.text, text)
    with suppress(UnicodeEncodeError):
        content = decoding.mark + text.encode(decoding.encoding)
        if (read_back := _decoding(content)) and read_back.text == text:
            return content
    return text.encode()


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
        if (stream := _output_stream_at(path)) is not None:
            with os.fdopen(stream, "wb", closefd=False) as file:
                file.write(data)
        elif path.exists() and not path.is_file():  # a pipe or a device must not be replaced
            path.write_bytes(data)
        else:
            _replace(path.resolve(), data)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
