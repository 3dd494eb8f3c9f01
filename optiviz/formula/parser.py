"""Turns tokens into a tree. Whatever could be read in two ways is refused."""

import math
from collections.abc import Collection, Sequence
from functools import cache

from optiviz.formula.ambiguities import (
    argument_may_go_on,
    check_end_of_exponent,
    check_power_of_power,
    check_unwritten_product,
)
from optiviz.formula.calls import call_tree, check_count, choice_tree
from optiviz.formula.cursor import CLOSER_OF, LETTERS, Cursor
from optiviz.formula.functions import ARGUMENT_NAMES, CONSTANTS, SHORTHANDS
from optiviz.formula.tokens import (
    OPENERS,
    FormulaText,
    Token,
    bracket_at,
    inside,
    is_one_bracket,
    tokenize,
    with_subscripts_joined,
)
from optiviz.formula.tree import COMPARISONS, ONE, ZERO, Node, apply, chained, constant, names_in, substitute, variable
from optiviz.formula.words import look_up
from optiviz.limits import check_limit

_BRACKET_FUNCTIONS = {"|": "abs", "\\lvert": "abs", "⌊": "floor", "⌈": "ceil"}


def parse(text: str, names: Collection[str]) -> Node:
    """The tree for one formula, in which `names` may be used."""
    source = FormulaText(text)
    return parse_tokens(source, tokens_of(source, names))


def tokens_of(source: FormulaText, names: Collection[str], start: int = 0) -> list[Token]:
    """The tokens of one formula from `start` on, ready to parse."""
    check_limit("characters in a formula", len(source.text))
    tokens = [token for token in tokenize(source.text, start) if token.kind != "newline"]
    return look_up(source, with_subscripts_joined(tokens), names)


def parse_tokens(source: FormulaText, tokens: Sequence[Token]) -> Node:
    """The tree for tokens whose words have been looked up."""
    parser = _Parser(source, tokens)
    tree = parser.choice()
    parser.expect("end")
    return tree


@cache
def _shorthand(name: str) -> Node:
    return parse(SHORTHANDS[name], ARGUMENT_NAMES)


class _Parser(Cursor):
    """By recursive descent, from the operators that bind least to those that bind most."""

    def choice(self) -> Node:
        """A comparison, or Python's `a if test else b`."""
        tree = self.comparison()
        if not self.take("if"):
            return tree
        test = self.comparison()
        self.expect("else")
        return choice_tree(test, tree, self.nested(self.choice))

    def comparison(self) -> Node:
        """A sum, or a chain such as 0 < x < 1, which is 1 where it holds and 0 elsewhere."""
        left = self.sum()
        tests = []
        while op := self.take(*COMPARISONS):
            right = self.sum()
            tests.append(apply(op, left, right))
            left = right
        if not tests:
            return left
        result = ONE
        for test in reversed(tests):
            result = apply("where", test, result, ZERO)
        return result

    def sum(self) -> Node:
        tree = self.product()
        while op := self.take("+", "-"):
            tree = apply(op, tree, self.product())
        return tree

    def product(self) -> Node:
        start = self.index
        tree = self.nested(self.signed)
        op = "*"
        while True:
            if written := self.take("*", "/"):
                op = written
            elif self.factor_follows():
                check_unwritten_product(self, op, start)
                op = "*"
            else:
                return tree
            tree = apply(op, tree, self.nested(self.signed))

    def signed(self) -> Node:
        sign = self.take("+", "-")
        tree = self.nested(self.signed) if sign else self.power()
        return apply("neg", tree) if sign == "-" else tree

    def power(self) -> Node:
        start = self.index
        base = self.atom()
        while self.take("method"):  # x.pow(2)
            base = self.method_call(self.last, base)
        if not self.take("^"):
            return base
        check_power_of_power(self, start)
        exponent = self.nested(self.signed)
        check_end_of_exponent(self, base)
        return apply("^", base, exponent)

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
        if token.kind in CLOSER_OF:
            return self.enclosed()
        if token.kind == "end":
            raise self.error("the formula ends too soon")
        raise self.unexpected()

    def root(self) -> Node:
        degree = self.enclosed() if self.next.kind == "[" else constant(2)
        argument = self.nested(self.atom)
        if degree.equals(2):
            return apply("sqrt", argument)
        if degree.equals(3):
            return apply("cbrt", argument)
        return apply("^", argument, apply("/", ONE, degree))

    def enclosed(self) -> Node:
        opener = self.next
        opens_twice = self.ahead(2) == [opener.kind, opener.kind]
        (content,) = self.bracketed(commas=False)
        function = _BRACKET_FUNCTIONS.get(opener.kind)
        if function is None:
            return content
        if opens_twice and content.op == function == "abs":
            raise self.source.vector_error("a norm", opener)
        return apply(function, content)

    def bracketed(self, commas: bool) -> list[Node]:
        self.open_brackets.append(self.next.kind)
        self.index += 1
        items = [self.choice()]
        while commas and self.take(","):
            items.append(self.choice())
        self.expect(CLOSER_OF[self.open_brackets.pop()])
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
            self.take("(")
            self.take(")")
            return self.applied(method, [owner])
        return self.applied(method, [owner, *self.bracketed(commas=True)])

    def arguments(self, function: Token) -> list[Node]:
        if self.source.is_latex and self.next.kind == "{":
            return self.braced_arguments(function)
        if self.next.kind in OPENERS:
            return self.bracketed(commas=True)
        return [self.bare_argument(function)]

    def braced_arguments(self, function: Token) -> list[Node]:
        """Braces cannot be seen, so they end an argument only if they hold brackets, as in \\sin{(x)}."""
        group = bracket_at(self.tokens, self.index)
        if not is_one_bracket(inside(group)):
            return [self.bare_argument(function)]
        self.take("{")
        args = self.bracketed(commas=True)
        self.expect("}")
        return args

    def bare_argument(self, function: Token) -> Node:
        """The x of "sin x", provided that nothing after it could belong to it."""
        if self.next.kind in ("number", *LETTERS, "frac", "root", "{", *_BRACKET_FUNCTIONS):
            argument = self.typeset_argument() if self.source.is_latex else self.atom()
            if not argument_may_go_on(self, function, argument):
                return argument
        raise self.error(f"put brackets round the argument: {function.text}(...)", function)

    def typeset_argument(self) -> Node:
        """In print, an argument runs on through a coefficient and a power: cos 2πx, ln x²."""
        if self.next.kind not in ("number", *LETTERS):
            return self.nested(self.atom)
        factors = [self.nested(self.power)]
        while not names_in(factors[-1]) and self.next.kind in LETTERS and not self.is_set_apart():
            factors.append(self.nested(self.power))
        return chained("*", factors)

    def is_set_apart(self) -> bool:
        """Whether a space such as \\, was put before the next token."""
        return "\\" in self.source.text[self.last.end : self.next.start]

    def applied(self, function: Token, args: list[Node]) -> Node:
        if function.text not in SHORTHANDS:
            return call_tree(self, function, args)
        formula = _shorthand(function.text)
        check_count(self, function, args, len(names_in(formula)))
        return substitute(formula, dict(zip(ARGUMENT_NAMES, args)))
