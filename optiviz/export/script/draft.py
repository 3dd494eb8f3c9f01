"""The printed part of a script, before it is linked."""

from collections.abc import Sequence
from types import ModuleType
from typing import NamedTuple


class Draft(NamedTuple):
    definitions: str  # they follow those that are copied in, and so can use them
    runs: str  # the statements that print a line for each run, after the title's
    modules: Sequence[ModuleType]  # where the names that it uses come from
    head: str = ""  # it comes first, and stands in for definitions of the same names
    advice: str = ""
