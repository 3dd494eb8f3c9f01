"""Finds the parts of a pasted function: its heading, its assignments and its result."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from optiviz.formula.clauses import clauses_in, cut_at_where
from optiviz.formula.matlab import function_heading
from optiviz.formula.spelling import same_name
from optiviz.formula.tokens import OPENERS, Source, Token, between_commas, bracket_at, kinds, nesting
from optiviz.formula.tree import COMPARISONS

_JOINING = ("+", "-", "*", "/", "^", "=", ",", ":", "->", *COMPARISONS)
_BLOCK_WORDS = ("for", "while", "if")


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
    statements = [_written_out(statement) for statement in _in_order_of_use(source, tokens)]
    if statements and function_heading(statements[0]):
        _read_matlab_function(source, function, statements)
        return function
    for statement in statements:
        _check_is_no_block(source, statement)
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


def _in_order_of_use(source: Source, tokens: Sequence[Token]) -> list[list[Token]]:
    """The statements, with the result last, even if values follow it, as in `a*x^2, where a = 2`."""
    main, after_where = cut_at_where(tokens)
    groups = [clauses_in(statement) for statement in statements_in(main)]
    values = [clause for statement in statements_in(after_where) for clause in clauses_in(statement)]
    if groups and _starts_with_result(groups[-1]):
        values = groups[-1][1:] + values
        groups[-1] = groups[-1][:1]
    for value in values:
        if not _targets(value):
            raise source.error("only values such as a = 2 may follow the formula", value[0])
    statements = [clause for group in groups for clause in group]
    return statements[:-1] + values + statements[-1:]


def _starts_with_result(clauses: list[list[Token]]) -> bool:
    """True of `z = a*x, a = 2`, and not of `a = 2, z = a*x`."""
    return not _targets(clauses[0]) or "word" not in kinds(clauses[-1][1:])


def _written_out(statement: list[Token]) -> list[Token]:
    """Makes z = z + (y) of z += y."""
    if kinds(statement[:3]) not in (["word", sign, "="] for sign in "+-*/^"):
        return statement
    name, sign, equals, *value = statement
    return [name, equals, name, sign, equals.as_kind("(", "("), *value, statement[-1].as_kind(")", ")")]


def _check_is_no_block(source: Source, statement: list[Token]) -> None:
    word = statement[0]
    if word.text in _BLOCK_WORDS and kinds(statement[1:2]) != ["="]:
        way_out = "write out each term, and pieces as where(x < 0, a, b)"
        raise source.error(f"'{word.text}' blocks cannot be read; {way_out}", word)


def _read_matlab_function(source: Source, function: Function, statements: list[list[Token]]) -> None:
    """Its result is what the name in the heading has been given by the end."""
    heading, *body = statements
    equals = kinds(heading).index("=")
    outputs = [token for token in heading[1:equals] if token.kind == "word"]
    if len(outputs) != 1:
        raise source.error("give a function with one result; its derivatives are worked out for you", heading[1])
    _read_parameters(source, function, heading[equals + 3 : -1], heading[0])
    if body and body[-1][-1].text in ("end", "endfunction"):
        body[-1] = body[-1][:-1]
    body = [statement for statement in body if statement]
    for statement in body:
        _check_is_no_block(source, statement)
        if not _targets(statement):
            raise source.error("only lines such as a = 2 may stand in a function", statement[0])
        _read_assignment(source, function, statement)
    if not any(target.text == outputs[0].text for statement in body for target in _targets(statement)):
        raise source.error(f"the result '{outputs[0].text}' is never given a value", outputs[0])
    function.result = outputs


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
        ends_def = depth == 0 and token.kind == ":" and _starts_with(statement, "def")
        if ends_def or function_heading(statement):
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


def _targets(statement: list[Token]) -> list[Token]:
    """The names before the equals sign. Empty if the statement is no assignment."""
    if "=" not in kinds(statement):
        return []
    left = statement[: kinds(statement).index("=")]
    if len(bracket_at(left, 0)) == len(left):
        left = left[1:-1]
    parts = between_commas(left)
    return [part[0] for part in parts] if all(kinds(part) == ["word"] for part in parts) else []


def _read_assignment(source: Source, function: Function, statement: list[Token]) -> None:
    targets = _targets(statement)
    equals = kinds(statement).index("=")
    right = statement[equals + 1 :]
    values = between_commas(right) if len(targets) > 1 else [right]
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


def _minimum_heading(source: Source, tokens: list[Token]) -> _Heading | None:
    """The start of `min_{a, b} ...`."""
    first = tokens[0]
    word, _, subscript = first.text.partition("_")
    if word not in ("min", "max"):
        return None
    if subscript and first.is_command:
        heading = _Heading([first.as_kind("word", subscript)], 1)
    elif kinds(tokens[1:2]) != ["_"]:
        return None
    elif group := bracket_at(tokens, 2):
        heading = _Heading(group[1:-1], 2 + len(group))
    else:
        heading = _Heading(tokens[2:3], 3)
    if word == "max":
        raise source.error("optimizers look for a minimum; remove the max, and negate the function", first)
    return heading


def _read_result(source: Source, function: Function, statement: list[Token]) -> None:
    if _starts_with(statement, "return"):
        function.result = statement[1:]
        return
    if minimum := _minimum_heading(source, statement):
        first = statement[0]
        statement = statement[minimum.length :]
        if not _heading(statement):
            _read_parameters(source, function, minimum.parameters, first)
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
    for part in between_commas(tokens):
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
