"""Keeps the (2.14) or (x > 0) beside a printed equation from becoming a factor."""

import re
from collections.abc import Sequence

from optiviz.formula.functions import BUILT_IN, CONSTANTS
from optiviz.formula.tokens import CLOSERS, FormulaText, Token, bracket_at, joined_text, kinds
from optiviz.formula.tree import COMPARISONS

_NUMBER = re.compile(r"(?:\\left|\{)?\((?:[A-Z]\.)?[0-9]+(?:[.-][0-9]+)*[a-d]?(?:\\right)?\)\}?")
_TYPESET_GAP = re.compile(r"\\(?:q?quad|text)")
_WIDE_GAP = re.compile(r"\s\s|[^\S \xa0]|~|\\[ ;:]")
_PUNCTUATION = (".", ",")
_ENDINGS = ("newline", ";", "$")
_VALUE_ENDS = ("number", "subscript", "|", "\\rvert", "⌋", "⌉", *CLOSERS)


def without_equation_numbers(source: FormulaText, tokens: Sequence[Token]) -> list[Token]:
    """Drops a number that LaTeX sets apart. One that only spaces set apart is refused, as it can be a factor."""
    kept: list[Token] = []
    place = 0
    while place < len(tokens):
        bracket = _closing_bracket(tokens, place)
        value = _last_value(kept) if bracket else None
        if value is not None and _is_equation_number(source, kept[value], bracket):
            kept[value + 1 :] = [token for token in kept[value + 1 :] if token.kind not in _PUNCTUATION]
            place += len(bracket)
        else:
            kept.append(tokens[place])
            place += 1
    return kept


def _is_equation_number(source: FormulaText, value_before: Token, bracket: list[Token]) -> bool:
    opener = bracket[0]
    gap = source.text[value_before.end : opener.start]
    is_typeset_apart = bool(_TYPESET_GAP.search(gap))
    is_condition = source.is_latex and any(token.kind in COMPARISONS for token in bracket)
    if is_condition and is_typeset_apart:
        raise source.error("this can be a remark or a factor; remove it, or write \\cdot", opener)
    if not _NUMBER.fullmatch(joined_text(bracket)):
        return False
    if _WIDE_GAP.search(gap) and not is_typeset_apart:
        raise source.error("this can be an equation's number or a factor; remove it, or write a *", opener)
    return is_typeset_apart


def is_number_set_apart(text: str, gap_start: int, token: Token) -> bool:
    """Whether the token may start an equation's number, with a wide gap before it."""
    return bool(_NUMBER.match(text, token.start) and _WIDE_GAP.search(text, gap_start, token.start))


def _closing_bracket(tokens: Sequence[Token], place: int) -> list[Token]:
    """The bracket at `place`, if it ends its line."""
    bracket = bracket_at(tokens, place)
    if not bracket:
        return []
    rest = [kind for kind in kinds(tokens[place + len(bracket) :]) if kind not in (*_PUNCTUATION, "}")]
    return bracket if not rest or rest[0] in _ENDINGS else []


def _last_value(tokens: Sequence[Token]) -> int | None:
    """The place of the last token, punctuation aside, unless it needs a value after it, as + and sin do."""
    for place, token in reversed(list(enumerate(tokens))):
        if token.kind in (*_PUNCTUATION, "newline", "$"):
            continue
        word = token.text.lower()
        is_name = token.kind == "word" and (word in CONSTANTS or word not in (*BUILT_IN, "else", "return"))
        return place if is_name or token.kind in _VALUE_ENDS else None
    return None
