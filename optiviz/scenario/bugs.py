"""The bundled scripts with a bug to find. Light on imports, since every `play` asks here."""

import tomllib
from functools import cache
from typing import NamedTuple

from optiviz.scenario.library import FOLDER

_FOLDER = FOLDER / "bugs"


class Bug(NamedTuple):
    name: str
    title: str
    symptoms: str
    answer: str
    script: str
    mended: str


def _bug(name: str, title: str, symptoms: str, answer: str, mend: list[str]) -> Bug:
    script = (_FOLDER / f"{name}.py").read_text(encoding="utf-8")
    wrong, right = mend
    return Bug(name, title, symptoms, answer, script, script.replace(wrong, right))


@cache
def bugs() -> dict[str, Bug]:
    tables = tomllib.loads((_FOLDER / "bugs.toml").read_text(encoding="utf-8"))
    return {name: _bug(name, **table) for name, table in tables.items()}
