"""Turns text into a tree. Whatever could be read in two ways is refused."""

import math
from collections.abc import Collection

from optiviz.formula.functions import CONSTANTS, FUNCTIONS
from optiviz.formula.tokens import FormulaError, Token, tokenize
from optiviz.formula.tree import COMPARISONS, ONE, ZERO, Node, apply, constant, names_in, variable
from optiviz.limits import LIMITS, check_limit

_CLOSERS = {"(": ")", "[": "]", "{": "}", "|": "|"}
_COMMA_HINT = "a comma only parts a function's arguments; write decimals with a point, as in 0.5"


def parse(text: str, names: Collection[str], start: int = 0) -> Node:
    """The tree for `text[start:]`, in which `names` may be used."""
    check_limit("characters in a formula", len(text))
    parser = _Parser(text, tokenize(text, names, start))
    tree = parser.comparison()
    parser.expect("end")
    return tree


class _Parser:
    def __init__(self, text: str, tokens: list[Token]) -> None:
        self.text, self.tokens, self.index = text, tokens, 0
        self.depth = 0
        self.open_brackets: list[str] = []

    @property
    def next(self) -> Token:
        return self.tokens[self.index]

    def take(self, *kinds: str) -> str | None:
        if self.next.kind not in kinds:
            return None
        self.index += 1
        return self.tokens[self.index - 1].kind

    def error(self, cause: str, token: Token | None = None) -> FormulaError:
        return FormulaError(cause, self.text, (token or self.next).start)

    def expect(self, kind: str) -> None:
        if self.take(kind):
            return
        if self.next.kind == ",":
            raise self.error(_COMMA_HINT)
        raise self.error(f"'{self.next.text}' is not expected here" if kind == "end" else f"'{kind}' is missing")

    def comparison(self) -> Node:
        """A sum, or a chain such as 0 < x < 1, which is 1 where it holds and 0 elsewhere."""
        left, tests = self.sum(), []
        while op := self.take(*COMPARISONS):
            right = self.sum()
            tests.append(apply(op, left, right))
            left = right
        result = ONE if tests else left
        for test in reversed(tests):
            result = apply("where", test, result, ZERO)
        return result

    def sum(self) -> Node:
        tree = self.product()
        while op := self.take("+", "-"):
            tree = apply(op, tree, self.product())
        return tree

    def product(self) -> Node:
        tree, op = self.signed(), None
        while True:
            if written := self.take("*", "/"):
                op = written
            elif not self.factor_follows():
                return tree
            elif op == "/":
                raise self.error("a/bc can mean (a/b)c or a/(bc); add brackets or a *")
            elif self.next.kind == "number":
                raise self.error("an operator is missing before this number")
            else:
                op = "*"
            tree = apply(op, tree, self.signed())

    def factor_follows(self) -> bool:
        if self.next.kind == "|":
            return self.open_brackets[-1:] != ["|"]
        return self.next.kind in ("number", "name", "function", *_CLOSERS)

    def signed(self) -> Node:
        self.depth += 1
        if self.depth > (limit := LIMITS["levels of nesting in a formula"]):
            raise self.error(f"the formula is nested past the limit of {limit} levels")
        sign = self.take("+", "-")
        tree = self.signed() if sign else self.power()
        self.depth -= 1
        return apply("neg", tree) if sign == "-" else tree

    def power(self) -> Node:
        base = self.atom()
        if not self.take("^"):
            return base
        exponent = self.signed()
        last = self.tokens[self.index - 1]
        touching = self.factor_follows() and self.next.start == last.end
        # x^2y is a polynomial's term, but e^2x and x^xy are as likely to mean one long exponent.
        if touching and (last.kind == "name" or (last.kind == "number" and not names_in(base) - set(CONSTANTS))):
            raise self.error("a^bc can mean (a^b)c or a^(bc); add brackets or a *")
        return apply("^", base, exponent)

    def atom(self) -> Node:
        token = self.next
        if self.take("number"):
            if math.isinf(float(token.text)):
                raise self.error("this number is too large", token)
            return constant(float(token.text))
        if self.take("name"):
            return constant(CONSTANTS[token.text]) if token.text in CONSTANTS else variable(token.text)
        if self.take("function"):
            return self.call(token)
        if token.kind in _CLOSERS:
            (inside,) = self.bracketed(commas=False)
            return apply("abs", inside) if token.kind == "|" else inside
        raise self.error("the formula ends too soon" if token.kind == "end" else f"'{token.text}' is not expected here")

    def bracketed(self, commas: bool) -> list[Node]:
        self.open_brackets.append(self.next.kind)
        self.index += 1
        items = [self.comparison()]
        while commas and self.take(","):
            items.append(self.comparison())
        self.expect(_CLOSERS[self.open_brackets.pop()])
        return items

    def call(self, function: Token) -> Node:
        name, exponent = function.text, None
        if self.take("^"):  # sin²(x)
            if self.next.kind in ("number", "("):
                exponent = self.atom()
            if exponent is None or exponent.op != "number":
                raise self.error(f"write the power after the brackets, as in {name}(x)^2", function)
        args = self.bracketed(commas=True) if self.next.kind in ("(", "[", "{") else [self.bare_argument(function)]
        wanted = len(FUNCTIONS[name].slopes)
        if len(args) != wanted:
            hint = "; write decimals with a point" if len(args) > wanted else ""
            raise self.error(f"{name} takes {wanted} argument{'s' * (wanted > 1)}, not {len(args)}{hint}", function)
        if name == "where" and args[0].op == "where" and args[0].args[1:] == (ONE, ZERO):
            args[0] = args[0].args[0]
        tree = apply(name, *args)
        return apply("^", tree, exponent) if exponent else tree

    def bare_argument(self, function: Token) -> Node:
        """The x of "sin x", provided that nothing after it could belong to it."""
        if self.next.kind in ("name", "number", "|"):
            argument = self.atom()
            if self.next.kind == "function" or not (self.factor_follows() or self.next.kind in ("^", "/")):
                return argument
        raise self.error(f"put brackets round the argument: {function.text}(...)", function)
