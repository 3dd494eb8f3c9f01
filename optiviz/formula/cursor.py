"""A place among a formula's tokens, and the errors that point at it."""

import re
from collections.abc import Callable, Sequence

from optiviz.formula.commas import comma_advice
from optiviz.formula.tokens import FormulaError, FormulaText, Token, kinds
from optiviz.formula.tree import Node
from optiviz.limits import LIMITS

LETTERS = ("name", "constant")
CLOSER_OF = {"(": ")", "[": "]", "{": "}", "|": "|", "\\lvert": "\\rvert", "⌊": "⌋", "⌈": "⌉"}
_COMMA_IN_NUMBER = re.compile(r"[0-9]+(?:,[0-9]+)+")


class Cursor:
    def __init__(self, source: FormulaText, tokens: Sequence[Token]) -> None:
        end = tokens[-1].end if tokens else len(source.text)
        self.source = source
        self.tokens = [*tokens, Token("end", "", end, end)]
        self.index = 0
        self.depth = 0
        self.open_brackets: list[str] = []

    @property
    def next(self) -> Token:
        return self.tokens[self.index]

    @property
    def last(self) -> Token:
        return self.tokens[self.index - 1]

    @property
    def before_last(self) -> Token:
        return self.tokens[self.index - 2]

    @property
    def is_touching(self) -> bool:
        """Whether nothing lies between the last token and the next."""
        return self.next.start == self.last.end

    def ahead(self, count: int) -> list[str]:
        return kinds(self.tokens[self.index : self.index + count])

    def take(self, *wanted: str) -> str | None:
        if self.next.kind not in wanted:
            return None
        self.index += 1
        return self.last.kind

    def error(self, cause: str, token: Token | None = None) -> FormulaError:
        return self.source.error(cause, token or self.next)

    def unexpected(self) -> FormulaError:
        return self.error(f"'{self.next.text}' is not expected here")

    def expect(self, kind: str) -> None:
        if self.take(kind):
            return
        if self.next.kind == ",":
            advice = self.advice_on_commas(self.last, self.tokens[self.index + 1])
            raise self.error(f"a comma only parts a function's arguments{advice}")
        if kind == "end":
            raise self.unexpected()
        raise self.error(f"'{kind}' is missing")

    def advice_on_commas(self, first: Token, last: Token) -> str:
        """How to write a number with a comma that starts between these tokens, if there is one."""
        number = _COMMA_IN_NUMBER.search(self.source.text, first.start)
        if number is None or number.start() >= last.start:
            return ""
        return f"; {comma_advice(number.group())}"

    def nested(self, read: Callable[[], Node]) -> Node:
        self.depth += 1
        limit = LIMITS["levels of nesting in a formula"]
        if self.depth > limit:
            raise self.error(f"the formula is nested past the limit of {limit} levels")
        tree = read()
        self.depth -= 1
        return tree

    def factor_follows(self) -> bool:
        if self.next.kind == "|":
            closes_a_bar = self.open_brackets[-1:] == ["|"]
            return not closes_a_bar
        return self.next.kind in ("number", *LETTERS, "function", "frac", "root", *CLOSER_OF)
