"""The bundled lessons. Light on imports, so that listing them is instant."""

import tomllib
from functools import cache
from pathlib import Path
from typing import NamedTuple

_PACKAGE = Path(__file__).parent.parent
# A wheel holds the lessons inside the package; a checkout has them beside it.
FOLDER = _PACKAGE / "scenarios" if (_PACKAGE / "scenarios").is_dir() else _PACKAGE.parent / "scenarios"


class Lesson(NamedTuple):
    order: int
    name: str
    title: str
    summary: str


def lesson_path(name: str) -> Path:
    return FOLDER / f"{name}.toml"


def lesson_names() -> list[str]:
    return sorted(path.stem for path in FOLDER.glob("*.toml"))


def _lesson(name: str) -> Lesson:
    table = tomllib.loads(lesson_path(name).read_text(encoding="utf-8"))
    return Lesson(table["order"], name, table["title"], table["summary"])


@cache
def lessons() -> list[Lesson]:
    """In the order of the course."""
    return sorted(map(_lesson, lesson_names()))
