"""Reads the formula of a surface, and finds its variables."""

import re
from typing import NamedTuple

from optiviz.formula.parser import parse
from optiviz.formula.tokens import FormulaError, plain
from optiviz.formula.tree import Node, names_in

_HEADING = re.compile(r"\s*([a-z]+)\s*(\(\s*x\s*(,\s*y\s*)?\))?\s*:?=(?!=)")


class Formula(NamedTuple):
    tree: Node  # always in x and y, whatever the writer called them
    names: tuple[str, ...]  # what the writer called each coordinate that the formula needs


def read_formula(text: str) -> Formula:
    heading = _HEADING.match(plain(text))
    tree = parse(text, ("x", "y"), heading.end() if heading else 0)
    used = names_in(tree)
    if heading and heading[1] in used:
        raise FormulaError(f"{heading[1]} is on both sides; give a function, not an equation", text, heading.end() - 1)
    if not used:
        raise FormulaError("the formula uses neither x nor y", text, 0)
    return Formula(tree, ("x", "y") if "y" in used or (heading and heading[3]) else ("x",))
