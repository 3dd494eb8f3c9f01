"""Reads the equations of an update rule."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from optiviz.errors import InputError, naming
from optiviz.formula.functions import RESERVED
from optiviz.formula.parser import parse_tokens, tokens_of
from optiviz.formula.tokens import FormulaText, Token, bracket_at, tokenize
from optiviz.formula.tree import Node, names_in
from optiviz.formula.words import not_a_function
from optiviz.limits import check_limit

GIVEN = ("w", "g", "t")


class Equation(NamedTuple):
    target: str
    tree: Node


class _Line(NamedTuple):
    target: str  # as it is written
    text: str
    formula_start: int


class EquationReader:
    """Reads one rule's formulas in order, and knows the names that each may use."""

    def __init__(self, settings: Collection[str], state: Collection[str]) -> None:
        self.settings = settings
        self.carried = {"w", *state}
        self.known = {*GIVEN, *settings, *state}
        self.per_weight = {"g", *self.carried}
        self.capitalised: set[str] = set()

    def equations(self, text: str) -> list[Equation]:
        lines = _lines(text)
        self.capitalised = self._capitalised_names(lines)
        equations = []
        for count, line in enumerate(lines, 1):
            target = line.target if line.target in self.capitalised else line.target.lower()
            if target in ("t", *self.settings) or target.lower() in RESERVED:
                raise InputError(f"equation {count} assigns to '{target}', which cannot change; pick another name")
            with naming(f"equation {count}"):
                tree = self.formula(line.text, line.formula_start)
            equations.append(Equation(target, tree))
            self.known.add(target)
            if names_in(tree) & self.per_weight:
                self.per_weight.add(target)
        if not any(equation.target == "w" for equation in equations):
            raise InputError("no equation assigns to w, so the rule would never move")
        return equations

    def formula(self, text: str, start: int = 0) -> Node:
        source = FormulaText(text, is_rule=True)
        tokens = tokens_of(source, self.known | self.capitalised, start)
        for place, token in enumerate(tokens):
            if token.kind != "name":
                continue
            if token.text not in self.known:
                cause = (
                    f"'{token.text}' has no value yet, and this rule uses it as a different name from "
                    f"'{token.text.lower()}'; write settings and state in lower case"
                )
                raise source.error(cause, token)
            if self._looks_like_a_call(token, bracket_at(tokens, place + 1)):
                raise not_a_function(source, token)
        return parse_tokens(source, tokens)

    def _looks_like_a_call(self, name: Token, bracket: Sequence[Token]) -> bool:
        """g(w + v), m(t - 1) and lr(t) ask for a value elsewhere. w(1 - lr*decay) and lr(m + g) are products."""
        if not bracket:
            return False
        inside = bracket[1:-1]
        if name.text not in self.per_weight:
            return [token.text for token in inside] == ["t"]
        names = {token.text for token in inside if token.kind == "name"}
        is_made_of_settings = bool(names) and names.issubset(self.settings)
        return not is_made_of_settings

    def _capitalised_names(self, lines: list[_Line]) -> set[str]:
        """The results, such as the M of M = m/2, that are names of their own because another spelling is in use.

        Any other word means the same in either case.
        """
        targets = {line.target for line in lines}
        tokens = [token for line in lines for token in tokenize(line.text)]
        words = {token.text for token in tokens if token.kind == "word"}
        found = set()
        for target in targets:
            lower = target.lower()
            # W = w - lr*g is the update itself, as long as nothing else assigns to w.
            rivals = words if lower in self.known - self.carried else targets
            if target != lower and any(word.lower() == lower for word in rivals - {target}):
                found.add(target)
        return found


def _lines(equations: str) -> list[_Line]:
    uncommented = [re.sub("#.*", "", line).strip() for line in equations.splitlines()]
    texts = [text for text in uncommented if text]
    check_limit("equations in a rule", len(texts))
    lines = []
    for count, text in enumerate(texts, 1):
        check_limit("characters in a formula", len(text))
        start = re.match(r"(?P<target>[A-Za-z][A-Za-z0-9_]*)\s*=(?!=)", text)
        if start is None:
            raise InputError(f"equation {count}, '{text}', must have the form: name = formula")
        lines.append(_Line(start["target"], text, start.end()))
    return lines
