"""Finds the parts of a pasted function: its heading, its assignments and its result."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from optiviz.formula.spelling import same_name
from optiviz.formula.tokens import OPENERS, Source, Token, bracket_at, kinds, nesting
from optiviz.formula.tree import COMPARISONS

_JOINING = ("+", "-", "*", "/", "^", "=", ",", ":", "->", *COMPARISONS)


class Assignment(NamedTuple):
    """a = 1, or a, b = 1, 100"""

    targets: list[Token]
    values: list[list[Token]]
    is_default: bool = False  # given in the heading


@dataclass
class Function:
    parameters: list[Token] = field(default_factory=list)
    assignments: list[Assignment] = field(default_factory=list)
    result: list[Token] = field(default_factory=list)
    result_name: Token | None = None  # the z of z = ..., placed at the equals sign


class _Heading(NamedTuple):
    parameters: list[Token]  # with their commas, types and defaults
    length: int  # in tokens


def read_function(source: Source, tokens: Sequence[Token]) -> Function:
    function = Function()
    statements = list(statements_in(tokens))
    for statement in statements:
        if _starts_with(statement, "def") and statement[-1].kind == ":":
            _read_parameters(source, function, bracket_at(statement, 2)[1:-1], statement[0])
        elif statement is statements[-1]:
            _read_result(source, function, statement)
        elif _targets(statement) and not _heading(statement[2:]):
            _read_assignment(source, function, statement)
        else:
            following = statements[statements.index(statement) + 1][0]
            raise source.error("the formula has ended before this; only lines such as a = 2 may come first", following)
    return function


def _starts_with(tokens: Sequence[Token], word: str) -> bool:
    return bool(tokens) and tokens[0].text == word


def statements_in(tokens: Sequence[Token]) -> Iterator[list[Token]]:
    statement: list[Token] = []
    depth = 0
    for place, token in enumerate(tokens):
        depth += nesting(token)
        if depth > 0:
            has_ended = False
        elif token.kind == "newline":
            has_ended = not _goes_on(statement, _next_line(tokens[place:]))
        else:
            has_ended = token.kind == ";" or token.text == "return"
        if has_ended and statement:
            yield statement
            statement = []
        if token.kind != "newline" and not (has_ended and token.kind == ";"):
            statement.append(token)
        if depth == 0 and token.kind == ":" and _starts_with(statement, "def"):
            yield statement
            statement = []
    if statement:
        yield statement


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
    targets = _targets(statement)
    if "=" in kinds(line) or any(token.text == target.text for token in line for target in targets):
        return False
    return line[0].kind in (*_JOINING, *OPENERS)


def _between_commas(tokens: Sequence[Token]) -> list[list[Token]]:
    parts: list[list[Token]] = [[]]
    depth = 0
    for token in tokens:
        depth += nesting(token)
        if token.kind == "," and depth == 0:
            parts.append([])
        else:
            parts[-1].append(token)
    return parts


def _targets(statement: list[Token]) -> list[Token]:
    """The names before the equals sign. Empty if the statement is no assignment."""
    if "=" not in kinds(statement):
        return []
    left = statement[: kinds(statement).index("=")]
    if len(bracket_at(left, 0)) == len(left):
        left = left[1:-1]
    parts = _between_commas(left)
    return [part[0] for part in parts] if all(kinds(part) == ["word"] for part in parts) else []


def _read_assignment(source: Source, function: Function, statement: list[Token]) -> None:
    targets = _targets(statement)
    equals = kinds(statement).index("=")
    right = statement[equals + 1 :]
    values = _between_commas(right) if len(targets) > 1 else [right]
    unpacks_the_argument = [token.text for token in function.parameters] in ([], [token.text for token in right])
    if len(values) == len(targets) and all(values):
        function.assignments.append(Assignment(targets, values))
    elif kinds(right) == ["word"] and unpacks_the_argument:  # x, y = point
        function.parameters = []
        for target in targets:
            _check_is_new(source, function, target)
            function.parameters.append(target)
    else:
        raise source.error("give one value for each name", statement[equals])


def _heading(tokens: list[Token]) -> _Heading | None:
    """The start of `f(a, b) =`, `lambda a, b:`, `@(a, b)` or `(a, b) ->`."""
    signs = kinds(tokens)
    if _starts_with(tokens, "lambda") and ":" in signs:
        colon = signs.index(":")
        return _Heading(tokens[1:colon], colon + 1)
    if signs[:2] == ["word", "->"]:
        return _Heading(tokens[:1], 2)
    opening = 0 if signs[:1] == ["("] else 1
    bracket = bracket_at(tokens, opening)
    end = opening + len(bracket)
    if not bracket:
        return None
    if signs[0] == "@":
        return _Heading(bracket[1:-1], end)
    if [signs[0], *signs[end : end + 1]] in (["word", "="], ["(", "->"]):
        return _Heading(bracket[1:-1], end + 1)
    return None


def _read_result(source: Source, function: Function, statement: list[Token]) -> None:
    if _starts_with(statement, "return"):
        function.result = statement[1:]
        return
    if kinds(statement[:2]) == ["word", "="]:
        function.result_name = statement[0]._replace(start=statement[1].start)
        statement = statement[2:]
    if heading := _heading(statement):
        _read_parameters(source, function, heading.parameters, statement[0])
        last = statement[heading.length - 1]
        function.result_name = statement[0]._replace(start=last.start) if last.kind == "=" else None
        statement = statement[heading.length :]
    function.result = statement


def _check_is_new(source: Source, function: Function, name: Token) -> None:
    targets = [target for assignment in function.assignments for target in assignment.targets]
    if same_name(name.text, [other.text for other in (*function.parameters, *targets)]):
        raise source.error(f"'{name.text}' has a meaning already; give this variable another name", name)


def _read_parameters(source: Source, function: Function, tokens: list[Token], heading: Token) -> None:
    if function.parameters:
        raise source.error("this is a second heading; give one function", heading)
    for part in _between_commas(tokens):
        if "..." in kinds(part):
            raise source.vector_error("'...'", part[0])
        if kinds(part[:2]) not in (["word"], ["word", ":"], ["word", "="]):
            raise source.error("a heading lists the variables, as in f(a, b) = ...", part[0] if part else heading)
        name = part[0]
        _check_is_new(source, function, name)
        if "=" in kinds(part):
            default = part[kinds(part).index("=") + 1 :]
            function.assignments.append(Assignment([name], [default], is_default=True))
        elif name.text != "self":
            function.parameters.append(name)
