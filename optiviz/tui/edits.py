"""The history of an experiment's edits."""

from typing import NamedTuple

from optiviz.scenario.scenario import Scenario

_DEPTH = 500


class Version(NamedTuple):
    scenario: Scenario
    styles: tuple[int, ...]  # each run's colour and marker, which it keeps when others come and go
    focus: int


class Edits:
    def __init__(self, scenario: Scenario) -> None:
        self.original = self.saved = scenario
        self.current = Version(scenario, tuple(range(len(scenario.runs))), 0)
        self.past: list[Version] = []
        self.future: list[Version] = []

    def add(self, version: Version) -> None:
        self.past = [*self.past[-_DEPTH:], self.current]
        self.current, self.future = version, []

    def travel(self, source: list[Version], destination: list[Version]) -> bool:
        if not source:
            return False
        destination.append(self.current)
        self.current = source.pop()
        return True


def differs(one: Scenario, other: Scenario) -> bool:
    """More seeds are another look at the same experiment, not an edit of it."""
    return any(one.raw.get(key) != other.raw.get(key) for key in {*one.raw, *other.raw} - {"seeds", "engine"})
