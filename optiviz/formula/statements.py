"""Cuts pasted text into statements."""

from collections.abc import Iterator, Sequence

from optiviz.formula.clauses import clauses_in, cut_at_where
from optiviz.formula.matlab import starts_function
from optiviz.formula.tokens import (
    OPENERS,
    FormulaText,
    Token,
    between_commas,
    inside,
    is_one_bracket,
    kinds,
    nesting,
    starts_with,
    starts_with_text,
    texts,
)
from optiviz.formula.tree import ARITHMETIC, COMPARISONS

_OPERATORS = (*ARITHMETIC, "^")
_JOINING = (*_OPERATORS, "=", ",", ":", "->", *COMPARISONS)


def statements_in_order_of_use(source: FormulaText, tokens: Sequence[Token]) -> list[list[Token]]:
    """The result comes last, even if values follow it, as in `a*x^2, where a = 2`."""
    main, after_where = cut_at_where(tokens)
    groups = [clauses_in(statement) for statement in statements_in(main)]
    values = [clause for statement in statements_in(after_where) for clause in clauses_in(statement)]
    if groups and _starts_with_result(groups[-1]):
        result, *trailing = groups.pop()
        groups.append([result])
        values = trailing + values
    for value in values:
        if not targets_of(value):
            raise source.error("only values such as a = 2 may follow the formula", value[0])
    statements = [clause for group in groups for clause in group]
    in_order = statements[:-1] + values + statements[-1:]
    return [_written_out(statement) for statement in in_order]


def _starts_with_result(clauses: list[list[Token]]) -> bool:
    """True of `z = a*x, a = 2`, and not of `a = 2, z = a*x`."""
    return not targets_of(clauses[0]) or "word" not in kinds(clauses[-1][1:])


def _written_out(statement: list[Token]) -> list[Token]:
    """Makes z = z + (y) of z += y."""
    if not any(starts_with(statement, "word", sign, "=") for sign in _OPERATORS):
        return statement
    name, sign, equals, *value = statement
    opener = equals.as_kind("(", "(")
    closer = statement[-1].as_kind(")", ")")
    return [name, equals, name, sign, opener, *value, closer]


def statements_in(tokens: Sequence[Token]) -> Iterator[list[Token]]:
    statement: list[Token] = []
    depth = 0
    for place, token in enumerate(tokens):
        depth += nesting(token)
        has_ended = depth <= 0 and _ends_before(statement, tokens, place)
        if has_ended and statement:
            yield statement
            statement = []
        is_separator = token.kind == "newline" or (has_ended and token.kind == ";")
        if not is_separator:
            statement.append(token)
        ends_def = depth == 0 and token.kind == ":" and starts_with_text(statement, "def")
        if ends_def or starts_function(statement):
            yield statement
            statement = []
    if statement:
        yield statement


def _ends_before(statement: list[Token], tokens: Sequence[Token], place: int) -> bool:
    token = tokens[place]
    if token.kind == "newline":
        return not _goes_on(statement, _next_line(tokens[place:]))
    return token.kind == ";" or token.text == "return"


def _next_line(tokens: Sequence[Token]) -> list[Token]:
    line: list[Token] = []
    for token in tokens:
        if token.kind != "newline":
            line.append(token)
        elif line:
            break
    return line


def _goes_on(statement: list[Token], line: list[Token]) -> bool:
    """Whether a line belongs to the statement before it."""
    if not statement or not line:
        return False
    if statement[-1].kind in _JOINING:
        return True
    uses_a_target = any(target.text in texts(line) for target in targets_of(statement))
    if "=" in kinds(line) or uses_a_target:
        return False
    return line[0].kind in (*_JOINING, *OPENERS)


def targets_of(statement: list[Token]) -> list[Token]:
    """The names before the equals sign. Empty if the statement is no assignment."""
    if "=" not in kinds(statement):
        return []
    left = statement[: kinds(statement).index("=")]
    if is_one_bracket(left):
        left = inside(left)
    parts = between_commas(left)
    if any(kinds(part) != ["word"] for part in parts):
        return []
    return [word for (word,) in parts]
