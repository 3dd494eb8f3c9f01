"""Reads the cases of one part of the corpus."""

import tomllib
from pathlib import Path
from typing import NamedTuple


class Case(NamedTuple):
    name: str
    fault: str | None  # None if healthy
    text: str  # the script's source, edited


def cases(part: str) -> list[Case]:
    """The cases of `<part>/cases.toml`, each with its edits made in order."""
    folder = Path(__file__).parent / part
    found = []
    for table in tomllib.loads((folder / "cases.toml").read_text(encoding="utf-8"))["case"]:
        text = (folder / table["script"]).read_text(encoding="utf-8")
        for old, new in table.get("edits", []):
            if text.count(old) != 1:
                raise ValueError(f"{table['name']}: {old!r} occurs {text.count(old)} times in {table['script']}")
            text = text.replace(old, new)
        found.append(Case(table["name"], table.get("fault"), text))
    return found
