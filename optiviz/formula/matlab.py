"""Tells MATLAB from other text, and takes out its comments and continuations."""

import re
from collections.abc import Sequence

from optiviz.formula.functions import BUILT_IN
from optiviz.formula.tokens import Token, bracket_at, kind_at, last_kind, nesting, starts_with, starts_with_text

_COMMENT = re.compile(r"%\{[ \t]*[\r\n](?s:.*?)%\}|%[^\r\n]*")
_REMAINDER = re.compile(r"%[ \t]*(?:[-(.0-9]|(?:[A-Za-z]|pi)[ \t]*(?![^-+*/^)\r\n]))")
_CONTINUATION = re.compile(r"\.\.\.[ \t]*(?:%[^\r\n]*)?(?:\r\n?|\n)(?=\s*\S)")
_SERIES = re.compile(r"([-+*])\s*\.\.\.\s*\1")


def starts_function(tokens: Sequence[Token]) -> bool:
    """Whether the tokens start with a whole `function f = name(x)` or `function [f, g] = name(x)`."""
    if not starts_with_text(tokens, "function") or kind_at(tokens, 1) not in ("word", "["):
        return False
    outputs = bracket_at(tokens, 1) or [tokens[1]]
    rest = tokens[1 + len(outputs) :]
    if not starts_with(rest, "=", "word"):
        return False
    _equals, _name, *after_name = rest
    return bool(bracket_at(after_name, 0))


def is_matlab(tokens: Sequence[Token]) -> bool:
    return any(_shows_matlab(tokens[place:]) for place in range(len(tokens)))


def _shows_matlab(tokens: Sequence[Token]) -> bool:
    first = tokens[0]
    if starts_with(tokens, "word", "(", "number", ")"):
        name, _, index, *_ = tokens
        return index.text in ("1", "2") and name.text.lower() not in BUILT_IN and not name.library
    if first.kind == "number":  # which has taken the point of 2.^x
        return first.text.endswith(".") and starts_with_text(tokens[1:], "^")
    return first.text in (".^", ".*", "./") or starts_with(tokens, "@", "(") or starts_function(tokens)


def without_remarks(text: str, tokens: Sequence[Token]) -> list[Token]:
    """Without `% comments`, and with lines that end in `...` joined to the next."""
    in_matlab = is_matlab(tokens)
    kept: list[Token] = []
    depth = 0
    skipped_to = 0
    for token in tokens:
        if token.start < skipped_to:
            continue
        remark = None
        if token.kind == "%":
            starts_statement = depth == 0 and (not kept or last_kind(kept) in ("newline", ";"))
            may_be_remainder = not in_matlab or _REMAINDER.match(text, token.start)
            if starts_statement or not may_be_remainder:
                remark = _COMMENT.match(text, token.start)
        elif token.kind == "..." and kept and not _SERIES.match(text, kept[-1].start):
            remark = _CONTINUATION.match(text, token.start)
        if remark:
            skipped_to = remark.end()
        else:
            kept.append(token)
            depth += nesting(token)
    return kept
