"""Tells MATLAB from other text, and takes out its comments and continuations."""

import re
from collections.abc import Sequence

from optiviz.formula.functions import BUILT_IN
from optiviz.formula.tokens import Token, bracket_at, kinds, nesting

_COMMENT = re.compile(r"%\{[ \t]*[\r\n](?s:.*?)%\}|%[^\r\n]*")
_REMAINDER = re.compile(r"%[ \t]*(?:[-(.0-9]|(?:[A-Za-z]|pi)[ \t]*(?![^-+*/^)\r\n]))")
_CONTINUATION = re.compile(r"\.\.\.[ \t]*(?:%[^\r\n]*)?(?:\r\n?|\n)(?=\s*\S)")
_SERIES = re.compile(r"([-+*])\s*\.\.\.\s*\1")


def function_heading(tokens: Sequence[Token]) -> list[Token]:
    """The `function f = name(x)` that the tokens start with. Empty if they start otherwise."""
    if not tokens or tokens[0].text != "function" or kinds(tokens[1:2]) not in (["word"], ["["]):
        return []
    equals = 1 + (len(bracket_at(tokens, 1)) or 1)
    parameters = bracket_at(tokens, equals + 2)
    if kinds(tokens[equals : equals + 2]) != ["=", "word"] or not parameters:
        return []
    return list(tokens[: equals + 2 + len(parameters)])


def is_matlab(tokens: Sequence[Token]) -> bool:
    return any(_shows_matlab(tokens[place:]) for place in range(len(tokens)))


def _shows_matlab(tokens: Sequence[Token]) -> bool:
    first = tokens[0]
    if kinds(tokens[:4]) == ["word", "(", "number", ")"]:
        return tokens[2].text in ("1", "2") and first.text.lower() not in BUILT_IN and not first.library
    if first.kind == "number":  # which has taken the point of 2.^x
        return first.text.endswith(".") and [token.text for token in tokens[1:2]] == ["^"]
    return first.text in (".^", ".*", "./") or kinds(tokens[:2]) == ["@", "("] or bool(function_heading(tokens))


def without_remarks(text: str, tokens: Sequence[Token]) -> list[Token]:
    """Without `% comments`, and with lines that end in `...` joined to the next."""
    in_matlab = is_matlab(tokens)
    kept: list[Token] = []
    depth = 0
    skipped_to = 0
    for token in tokens:
        if token.start < skipped_to:
            continue
        starts_statement = depth == 0 and kinds(kept[-1:]) in ([], ["newline"], [";"])
        may_be_remainder = not in_matlab or _REMAINDER.match(text, token.start)
        remark = None
        if token.kind == "%" and (starts_statement or not may_be_remainder):
            remark = _COMMENT.match(text, token.start)
        elif token.kind == "..." and kept and not _SERIES.match(text, kept[-1].start):
            remark = _CONTINUATION.match(text, token.start)
        if remark:
            skipped_to = remark.end()
        else:
            kept.append(token)
            depth += nesting(token)
    return kept
