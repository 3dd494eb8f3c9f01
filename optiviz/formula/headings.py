"""Recognises the ways of listing a function's variables before its formula."""

from typing import NamedTuple

from optiviz.formula.tokens import FormulaText, Token, bracket_at, inside, kinds, starts_with, starts_with_text


class Heading(NamedTuple):
    parameters: list[Token]  # with their commas, types and defaults
    rest: list[Token]  # what follows the heading
    equals: Token | None = None  # that of f(a, b) =


def heading_of(tokens: list[Token]) -> Heading | None:
    """`f(a, b) =`, `lambda a, b:`, `@(a, b)`, `a ->` or `(a, b) ->`, if the tokens start with one."""
    if starts_with_text(tokens, "lambda") and ":" in kinds(tokens):
        colon = kinds(tokens).index(":")
        return Heading(tokens[1:colon], tokens[colon + 1 :])
    if starts_with(tokens, "word", "->"):
        parameter, _arrow, *rest = tokens
        return Heading([parameter], rest)
    opening = 0 if starts_with(tokens, "(") else 1
    bracket = bracket_at(tokens, opening)
    if not bracket:
        return None
    after = tokens[opening + len(bracket) :]
    if starts_with(tokens, "@"):
        return Heading(inside(bracket), after)
    if starts_with(tokens, "word") and starts_with(after, "="):
        equals, *rest = after
        return Heading(inside(bracket), rest, equals)
    if starts_with(tokens, "(") and starts_with(after, "->"):
        _arrow, *rest = after
        return Heading(inside(bracket), rest)
    return None


def minimum_heading(source: FormulaText, tokens: list[Token]) -> Heading | None:
    """`min_{a, b}`, if the tokens start with it."""
    first, *rest = tokens
    word, _, subscript = first.text.partition("_")
    if word not in ("min", "max"):
        return None
    if subscript and first.is_command:
        heading = Heading([first.as_kind("word", subscript)], rest)
    elif starts_with(rest, "_"):
        heading = _subscript_heading(rest[1:])
    else:
        return None
    if word == "max":
        raise source.error("optimizers look for a minimum; remove the max, and negate the function", first)
    return heading


def _subscript_heading(tokens: list[Token]) -> Heading:
    """A subscript is a group in brackets, or one token."""
    if group := bracket_at(tokens, 0):
        return Heading(inside(group), tokens[len(group) :])
    return Heading(tokens[:1], tokens[1:])
