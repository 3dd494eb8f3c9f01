"""What one trial is to do. It reaches the script's processes as JSON, in their environment."""

from __future__ import annotations

import json
from typing import Any, NamedTuple


class Replacement(NamedTuple):
    """An optimizer to use in place of the script's own."""

    name: str  # of its run
    place: str  # a module or a .py file; empty for a rule
    factory: str  # a class or a function there, or the rule's name
    options: dict[str, Any]
    given: list[str]  # the options that the user typed, and not just defaults
    pairs: dict[str, list[str]]  # the names of the members of tuples, such as betas
    rule: dict[str, Any] | None = None  # as rules.py runs it


class Plan(NamedTuple):
    folder: str  # for its files
    home: str  # the folder that the command starts in
    steps: int | None = None
    is_range_test: bool = False
    replacement: Replacement | None = None

    def as_text(self) -> str:
        return json.dumps(self)

    @classmethod
    def from_text(cls, text: str) -> Plan:
        plan = cls(*json.loads(text))
        return plan._replace(replacement=Replacement(*plan.replacement)) if plan.replacement else plan
