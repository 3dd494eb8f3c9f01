"""Finds the places where operators or brackets that were left out allow two readings."""

from optiviz.formula.cursor import LETTERS, Cursor
from optiviz.formula.tokens import Token, kinds
from optiviz.formula.tree import Node, names_in

_FRACTION_OF_NUMBERS = ["frac", "number", "number"]
_FRACTION_REACH = 9  # tokens, enough for such a fraction with all its braces


def check_unwritten_product(cursor: Cursor, op_before: str, product_start: int) -> None:
    """The next token starts a factor, with no * before it."""
    if op_before == "/":
        raise cursor.error("a/bc can mean (a/b)c or a/(bc); add brackets or a *")
    if cursor.next.kind == "number":
        raise cursor.error("an operator is missing before this number")
    follows_bars = "|" in kinds(cursor.tokens[product_start : cursor.index]) and cursor.last.kind != "|"
    if follows_bars and cursor.ahead(2) in (["|", "-"], ["|", "+"]):
        raise cursor.error("these bars can be paired in two ways; write abs(...)")
    is_coefficient = cursor.last.kind == "number" and cursor.before_last.kind != "^"
    if is_coefficient and _fraction_of_numbers_follows(cursor):
        raise cursor.error("a number before a fraction can be added to it or multiply it; write + or \\cdot")


def _fraction_of_numbers_follows(cursor: Cursor) -> bool:
    following = [kind for kind in cursor.ahead(_FRACTION_REACH) if kind not in ("{", "}")]
    return following[: len(_FRACTION_OF_NUMBERS)] == _FRACTION_OF_NUMBERS


def check_power_of_power(cursor: Cursor, base_start: int) -> None:
    """The last token is a ^."""
    if not cursor.source.is_matlab:
        return
    before_base = [kind for kind in kinds(cursor.tokens[:base_start]) if kind not in ("+", "-")]
    if before_base[-1:] == ["^"]:
        raise cursor.error("a^b^c is (a^b)^c in MATLAB and a^(b^c) elsewhere; add brackets", cursor.last)


def check_end_of_exponent(cursor: Cursor, base: Node) -> None:
    """x^2y is a polynomial's term, but e^2x and x^xy are as likely to mean one long exponent."""
    if not cursor.factor_follows() or not cursor.is_touching:
        return
    is_before_a_command = cursor.source.text[cursor.next.start] == "\\"
    is_term = cursor.last.kind == "number" and names_in(base)
    if cursor.last.kind in ("number", *LETTERS) and not is_term and not is_before_a_command:
        raise cursor.error("a^bc can mean (a^b)c or a^(bc); add brackets or a *")


def argument_may_go_on(cursor: Cursor, function: Token, argument: Node) -> bool:
    """Whether what follows an argument with no brackets could belong to it."""
    if cursor.next.kind == "function":
        return False
    if cursor.next.kind == "*" and not names_in(argument):  # cos 2*pi*x
        is_usual_factor = function.text.startswith(("sqrt", "log"))  # √2*x, ln 2*x
        return not is_usual_factor and (cursor.source.is_latex or cursor.is_touching)
    return cursor.factor_follows() or cursor.next.kind in ("^", "/")
