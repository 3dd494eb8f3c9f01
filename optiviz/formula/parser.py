"""Turns tokens into a tree. Whatever could be read in two ways is refused."""

import math
import re
from collections.abc import Callable, Collection, Sequence
from functools import cache, reduce

from optiviz.formula.functions import CONSTANTS, FUNCTIONS, SHORTHANDS
from optiviz.formula.tokens import (
    OPENERS,
    FormulaError,
    Source,
    Token,
    bracket_at,
    kinds,
    tokenize,
    with_subscripts_joined,
)
from optiviz.formula.tree import COMPARISONS, ONE, ZERO, Node, apply, constant, names_in, substitute, variable
from optiviz.formula.typed import comma_advice
from optiviz.formula.words import look_up
from optiviz.limits import LIMITS, check_limit
from optiviz.text import counted

_CLOSER = {"(": ")", "[": "]", "{": "}", "|": "|", "\\lvert": "\\rvert", "⌊": "⌋", "⌈": "⌉"}
_BRACKET_FUNCTIONS = {"|": "abs", "\\lvert": "abs", "⌊": "floor", "⌈": "ceil"}
_LETTERS = ("name", "constant")
_COMMA_IN_NUMBER = re.compile(r"[0-9]+(?:,[0-9]+)+")
_BASE_COMES_SECOND = ("math", "sp", "sym", "sympy")  # in log(x, 2); other languages put it first


def parse(text: str, names: Collection[str]) -> Node:
    """The tree for one formula, in which `names` may be used."""
    source = Source(text)
    return parse_tokens(source, tokens_of(source, names))


def tokens_of(source: Source, names: Collection[str], start: int = 0) -> list[Token]:
    """The tokens of one formula from `start` on, ready to parse."""
    check_limit("characters in a formula", len(source.text))
    tokens = [token for token in tokenize(source.text, start) if token.kind != "newline"]
    return look_up(source, with_subscripts_joined(tokens), names)


def parse_tokens(source: Source, tokens: Sequence[Token]) -> Node:
    """The tree for tokens whose words have been looked up."""
    end = tokens[-1].end if tokens else len(source.text)
    parser = _Parser(source, [*tokens, Token("end", "", end, end)])
    tree = parser.choice()
    parser.expect("end")
    return tree


@cache
def _shorthand(name: str) -> Node:
    return parse(SHORTHANDS[name], ("a", "b", "c"))


def _condition(test: Node) -> Node:
    """A comparison as it is, not as the 1 or 0 that it gives."""
    return test.args[0] if test.op == "where" and test.args[1:] == (ONE, ZERO) else test


def _logarithm(argument: Node, base: Node) -> Node:
    return apply("/", apply("log", argument), apply("log", base))


class _Parser:
    def __init__(self, source: Source, tokens: list[Token]) -> None:
        self.source = source
        self.tokens = tokens
        self.index = 0
        self.depth = 0
        self.open_brackets: list[str] = []

    @property
    def next(self) -> Token:
        return self.tokens[self.index]

    @property
    def last(self) -> Token:
        return self.tokens[self.index - 1]

    def ahead(self, count: int) -> list[str]:
        return kinds(self.tokens[self.index : self.index + count])

    def take(self, *wanted: str) -> str | None:
        if self.next.kind not in wanted:
            return None
        self.index += 1
        return self.last.kind

    def error(self, cause: str, token: Token | None = None) -> FormulaError:
        return self.source.error(cause, token or self.next)

    def expect(self, kind: str) -> None:
        if self.take(kind):
            return
        if self.next.kind == ",":
            advice = self.advice_on_commas(self.last, self.tokens[self.index + 1])
            raise self.error(f"a comma only parts a function's arguments{advice}")
        raise self.error(f"'{self.next.text}' is not expected here" if kind == "end" else f"'{kind}' is missing")

    def advice_on_commas(self, first: Token, last: Token) -> str:
        """How to write a number with a comma that starts between these tokens, if there is one."""
        number = _COMMA_IN_NUMBER.search(self.source.text, first.start)
        return f"; {comma_advice(number[0])}" if number and number.start() < last.start else ""

    def nested(self, read: Callable[[], Node]) -> Node:
        self.depth += 1
        if self.depth > (limit := LIMITS["levels of nesting in a formula"]):
            raise self.error(f"the formula is nested past the limit of {limit} levels")
        tree = read()
        self.depth -= 1
        return tree

    def choice(self) -> Node:
        """A comparison, or Python's `a if test else b`."""
        tree = self.comparison()
        if not self.take("if"):
            return tree
        test = self.comparison()
        self.expect("else")
        return apply("where", _condition(test), tree, self.nested(self.choice))

    def comparison(self) -> Node:
        """A sum, or a chain such as 0 < x < 1, which is 1 where it holds and 0 elsewhere."""
        left = self.sum()
        tests = []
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
        first = self.index
        tree = self.nested(self.signed)
        op = "*"
        while True:
            if written := self.take("*", "/"):
                op = written
            elif self.factor_follows():
                self.check_unwritten_product(op, first)
                op = "*"
            else:
                return tree
            tree = apply(op, tree, self.nested(self.signed))

    def factor_follows(self) -> bool:
        if self.next.kind == "|":
            return self.open_brackets[-1:] != ["|"]
        return self.next.kind in ("number", *_LETTERS, "function", "frac", "root", *_CLOSER)

    def check_unwritten_product(self, op_before: str, first: int) -> None:
        if op_before == "/":
            raise self.error("a/bc can mean (a/b)c or a/(bc); add brackets or a *")
        if self.next.kind == "number":
            raise self.error("an operator is missing before this number")
        follows_bars = "|" in kinds(self.tokens[first : self.index]) and self.last.kind != "|"
        if follows_bars and self.ahead(2) in (["|", "-"], ["|", "+"]):
            raise self.error("these bars can be paired in two ways; write abs(...)")
        following = [kind for kind in self.ahead(9) if kind not in "{}"]
        is_coefficient = self.last.kind == "number" and self.tokens[self.index - 2].kind != "^"
        if is_coefficient and following[:3] == ["frac", "number", "number"]:
            raise self.error("a number before a fraction can be added to it or multiply it; write + or \\cdot")

    def signed(self) -> Node:
        sign = self.take("+", "-")
        tree = self.nested(self.signed) if sign else self.power()
        return apply("neg", tree) if sign == "-" else tree

    def power(self) -> Node:
        first = self.index
        base = self.atom()
        while self.take("method"):  # x.pow(2)
            base = self.method_call(self.last, base)
        if not self.take("^"):
            return base
        if self.source.is_matlab and self.is_exponent(first):
            raise self.error("a^b^c is (a^b)^c in MATLAB and a^(b^c) elsewhere; add brackets", self.last)
        exponent = self.nested(self.signed)
        is_touching = self.factor_follows() and self.next.start == self.last.end
        if is_touching and self.source.text[self.next.start] != "\\":
            # x^2y is a polynomial's term, but e^2x and x^xy are as likely to mean one long exponent.
            is_term = self.last.kind == "number" and names_in(base)
            if self.last.kind in ("number", *_LETTERS) and not is_term:
                raise self.error("a^bc can mean (a^b)c or a^(bc); add brackets or a *")
        return apply("^", base, exponent)

    def is_exponent(self, place: int) -> bool:
        before = [kind for kind in kinds(self.tokens[:place]) if kind not in ("+", "-")]
        return before[-1:] == ["^"]

    def atom(self) -> Node:
        token = self.next
        if self.take("number"):
            if math.isinf(float(token.text)):
                raise self.error("this number is too large", token)
            return constant(float(token.text))
        if self.take("name"):
            return variable(token.text)
        if self.take("constant"):
            return constant(CONSTANTS[token.text])
        if self.take("function"):
            return self.call(token)
        if self.take("frac"):
            return apply("/", self.nested(self.atom), self.nested(self.atom))
        if self.take("root"):
            return self.root()
        if token.kind in _CLOSER:
            return self.enclosed()
        raise self.error("the formula ends too soon" if token.kind == "end" else f"'{token.text}' is not expected here")

    def root(self) -> Node:
        degree = self.enclosed() if self.next.kind == "[" else constant(2)
        argument = self.nested(self.atom)
        if degree.equals(2) or degree.equals(3):
            return apply("sqrt" if degree.equals(2) else "cbrt", argument)
        return apply("^", argument, apply("/", ONE, degree))

    def enclosed(self) -> Node:
        opener = self.next
        opens_twice = self.ahead(2) == [opener.kind, opener.kind]
        (inside,) = self.bracketed(commas=False)
        if opener.kind not in _BRACKET_FUNCTIONS:
            return inside
        if opens_twice and inside.op == _BRACKET_FUNCTIONS[opener.kind] == "abs":
            raise self.source.vector_error("a norm", opener)
        return apply(_BRACKET_FUNCTIONS[opener.kind], inside)

    def bracketed(self, commas: bool) -> list[Node]:
        self.open_brackets.append(self.next.kind)
        self.index += 1
        items = [self.choice()]
        while commas and self.take(","):
            items.append(self.choice())
        self.expect(_CLOSER[self.open_brackets.pop()])
        return items

    def call(self, function: Token) -> Node:
        exponent = self.power_of_function(function) if self.take("^") else None
        tree = self.applied(function, self.arguments(function))
        return apply("^", tree, exponent) if exponent else tree

    def power_of_function(self, function: Token) -> Node:
        """The 2 of sin²(x). sin⁻¹ is refused, since it can be an inverse or a reciprocal."""
        exponent = self.atom() if self.next.kind in ("number", "(", "{") else None
        if exponent is None or exponent.op != "number":
            hint = f"as in {function.text}(x)^2; the inverses are asin, acos and atan"
            raise self.error(f"write the power after the brackets, {hint}", function)
        return exponent

    def method_call(self, method: Token, owner: Node) -> Node:
        if self.ahead(2) == ["(", ")"]:
            self.index += 2
            return self.applied(method, [owner])
        return self.applied(method, [owner, *self.bracketed(commas=True)])

    def arguments(self, function: Token) -> list[Node]:
        if self.source.is_latex and self.next.kind == "{":
            # Braces cannot be seen, so they end an argument only if they hold brackets, as in \sin{(x)}.
            group = bracket_at(self.tokens, self.index)
            if len(group) <= 2 or len(bracket_at(group, 1)) != len(group) - 2:
                return [self.bare_argument(function)]
            self.take("{")
            args = self.bracketed(commas=True)
            self.expect("}")
            return args
        return self.bracketed(commas=True) if self.next.kind in OPENERS else [self.bare_argument(function)]

    def bare_argument(self, function: Token) -> Node:
        """The x of "sin x", provided that nothing after it could belong to it."""
        if self.next.kind in ("number", *_LETTERS, "frac", "root", "{", *_BRACKET_FUNCTIONS):
            argument = self.typeset_argument() if self.source.is_latex else self.atom()
            goes_on = self.factor_follows() or self.next.kind in ("^", "/")
            if self.next.kind == "*" and not names_in(argument):  # cos 2*pi*x
                is_usual_factor = function.text.startswith(("sqrt", "log"))  # √2*x, ln 2*x
                goes_on = not is_usual_factor and (self.source.is_latex or self.next.start == self.last.end)
            if self.next.kind == "function" or not goes_on:
                return argument
        raise self.error(f"put brackets round the argument: {function.text}(...)", function)

    def typeset_argument(self) -> Node:
        """In print, an argument runs on through a coefficient and a power: cos 2πx, ln x²."""
        if self.next.kind not in ("number", *_LETTERS):
            return self.nested(self.atom)
        factors = [self.nested(self.power)]
        while not names_in(factors[-1]) and self.next.kind in _LETTERS and not self.is_set_apart():
            factors.append(self.nested(self.power))
        return reduce(lambda left, right: apply("*", left, right), factors)

    def is_set_apart(self) -> bool:
        """Whether a space such as \\, was put before the next token."""
        return "\\" in self.source.text[self.last.end : self.next.start]

    def applied(self, function: Token, args: list[Node]) -> Node:
        name = function.text
        if name in ("min", "max") and len(args) > 1:
            return self.extreme(function, args)
        if name == "log" and len(args) == 2:
            if function.library not in _BASE_COMES_SECOND:
                advice = self.advice_on_commas(function, self.last)
                raise self.error(f"log takes 1 argument{advice}; for a base, write log(x)/log(base)", function)
            return _logarithm(*args)
        if name in SHORTHANDS:
            self.check_count(function, args, len(names_in(_shorthand(name))))
            return substitute(_shorthand(name), dict(zip("abc", args)))
        if name not in FUNCTIONS:  # log3, from log_3
            self.check_count(function, args, 1)
            return _logarithm(args[0], constant(float(name.removeprefix("log"))))
        self.check_count(function, args, len(FUNCTIONS[name].slopes))
        return apply(name, _condition(args[0]), *args[1:]) if name == "where" else apply(name, *args)

    def extreme(self, function: Token, args: list[Node]) -> Node:
        """The min or max of two or more values."""
        ends_in_a_number = self.tokens[self.index - 2].kind == "number" and not names_in(args[-1])
        if function.library == "torch" and ends_in_a_number:
            raise self.error(f"in torch that number is a dimension; write {function.text}(a, b)", function)
        if self.advice_on_commas(function, self.last):
            self.check_count(function, args, 2)  # the 0,5 of max(x, 0,5) may be one number
        return reduce(lambda left, right: apply(function.text, left, right), args)

    def check_count(self, function: Token, args: list[Node], wanted: int) -> None:
        if len(args) != wanted:
            hint = self.advice_on_commas(function, self.last) if len(args) > wanted else ""
            raise self.error(f"{function.text} takes {counted(wanted, 'argument')}, not {len(args)}{hint}", function)
