"""Makes statements of the clauses in `a = 1, b = 2` and `..., where a = 1 and b = 2`."""

from collections.abc import Sequence

from optiviz.formula.tokens import Token, bracket_at, kind_at, kinds, last_kind, nesting, starts_with, texts

_INTRODUCTIONS = ("where", "with")
_PAUSES = (",", ";", ":", "newline")
_LAMBDA_REACH = 3  # tokens from the start of a clause, as in f = lambda


def cut_at_where(tokens: Sequence[Token]) -> tuple[list[Token], list[Token]]:
    """What comes before `where a = ...`, and what comes after the `where`."""
    depth = 0
    for place, token in enumerate(tokens):
        depth += nesting(token)
        if depth or token.text not in _INTRODUCTIONS:
            continue
        after = list(tokens[place + 1 :])
        while kind_at(after, 0) in _PAUSES:
            after.pop(0)
        if starts_with(after, "word", "="):
            return _without_last_pause(tokens[:place]), after
    return list(tokens), []


def clauses_in(statement: Sequence[Token]) -> list[list[Token]]:
    """The statement, cut at each comma or `and` that a new definition follows."""
    clauses: list[list[Token]] = [[]]
    depth = 0
    for place, token in enumerate(statement):
        depth += nesting(token)
        is_cut = depth == 0 and token.text in (",", "and") and _starts_definition(statement[place + 1 :])
        if is_cut and not _is_listing_names(clauses[-1]):
            clauses[-1] = _without_last_pause(clauses[-1])
            clauses.append([])
        else:
            clauses[-1].append(token)
    return clauses


def _starts_definition(tokens: Sequence[Token]) -> bool:
    """`a =` or `f(x) =`"""
    parameters = bracket_at(tokens, 1)
    return starts_with(tokens, "word") and kind_at(tokens, 1 + len(parameters)) == "="


def _is_listing_names(clause: Sequence[Token]) -> bool:
    """Whether a comma here would be that of `a, b = 1, 2` or `lambda x, a=1: ...`."""
    is_in_lambda = "lambda" in texts(clause[:_LAMBDA_REACH]) and ":" not in kinds(clause)
    return is_in_lambda or set(kinds(clause)) <= {"word", *_PAUSES}


def _without_last_pause(tokens: Sequence[Token]) -> list[Token]:
    kept = list(tokens)
    while last_kind(kept) in _PAUSES:
        kept.pop()
    return kept
