"""The history of an experiment's edits."""

from pathlib import Path
from typing import NamedTuple

from optiviz.errors import InputError
from optiviz.scenario.raw import TypedTable, table_in
from optiviz.scenario.scenario import Scenario

_DEPTH = 500


class Version(NamedTuple):
    scenario: Scenario
    styles: tuple[int, ...]  # each run's colour and marker, which it keeps when others come and go
    focus: int


class Edits:
    def __init__(self, scenario: Scenario) -> None:
        self.original = scenario
        self.saved = scenario
        self.path = scenario.path  # where it was opened or last saved
        self.content_on_disk = scenario.file_text.content
        self.current = Version(scenario, styles=tuple(range(len(scenario.runs))), focus=0)
        self.past: list[Version] = []
        self.future: list[Version] = []

    def mark_saved(self, scenario: Scenario, path: Path, content: bytes) -> None:
        self.saved = scenario
        self.path = path
        self.content_on_disk = content

    def add(self, version: Version) -> None:
        self.past = [*self.past[-_DEPTH:], self.current]
        self.current = version
        self.future = []

    def undo(self) -> Version:
        if not self.past:
            raise InputError("there is nothing to undo")
        self.future.append(self.current)
        self.current = self.past.pop()
        return self.current

    def redo(self) -> Version:
        if not self.future:
            raise InputError("there is nothing to redo")
        self.past.append(self.current)
        self.current = self.future.pop()
        return self.current


def _typed_rules(scenario: Scenario) -> list[str]:
    return [table.text for table in table_in(scenario.raw, "rule").values() if isinstance(table, TypedTable)]


def differs(one: Scenario, other: Scenario) -> bool:
    """More seeds are another look at the same experiment, not an edit of it. A comment in a rule is an edit."""
    keys = {*one.raw, *other.raw} - {"seeds", "engine", "order"}
    return any(one.raw.get(key) != other.raw.get(key) for key in keys) or _typed_rules(one) != _typed_rules(other)
