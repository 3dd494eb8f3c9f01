"""Finds the parts of a pasted function: its parameters, its assignments and its result."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from optiviz.formula.headings import heading_of, minimum_heading
from optiviz.formula.matlab import starts_function
from optiviz.formula.spelling import same_name
from optiviz.formula.statements import statements_in_order_of_use, targets_of
from optiviz.formula.tokens import (
    FormulaText,
    Token,
    between_commas,
    bracket_at,
    inside,
    kind_at,
    kinds,
    last_kind,
    starts_with,
    starts_with_text,
    texts,
)

_BLOCK_WORDS = ("for", "while", "if")


class Assignment(NamedTuple):
    """a = 1, or a, b = 1, 100"""

    targets: list[Token]
    values: list[list[Token]]
    is_default: bool = False  # given in the heading


@dataclass
class Definition:
    parameters: list[Token] = field(default_factory=list)
    assignments: list[Assignment] = field(default_factory=list)
    result: list[Token] = field(default_factory=list)
    result_name: Token | None = None  # the z of z = ..., placed at the equals sign

    @property
    def targets(self) -> list[Token]:
        return [target for assignment in self.assignments for target in assignment.targets]

    @property
    def expression_tokens(self) -> list[Token]:
        """Those of every assigned value, and of the result."""
        values = [value for assignment in self.assignments for value in assignment.values]
        return [token for expression in (*values, self.result) for token in expression]


def read_definition(source: FormulaText, tokens: Sequence[Token]) -> Definition:
    statements = statements_in_order_of_use(source, tokens)
    reader = _Reader(source)
    if statements and starts_function(statements[0]):
        reader.read_matlab_function(statements)
    else:
        reader.read_statements(statements)
    return reader.definition


class _Reader:
    def __init__(self, source: FormulaText) -> None:
        self.source = source
        self.definition = Definition()

    def read_statements(self, statements: list[list[Token]]) -> None:
        """The last one is the result."""
        for statement, following in pairwise([*statements, []]):
            self._check_is_no_block(statement)
            if starts_with_text(statement, "def") and last_kind(statement) == ":":
                keyword, *signature = statement
                self._read_parameters(inside(bracket_at(signature, 1)), keyword)
            elif not following:
                self._read_result(statement)
            elif targets_of(statement) and not _names_a_function(statement):
                self._read_assignment(statement)
            else:
                cause = "the formula has ended before this; only lines such as a = 2 may come first"
                raise self.source.error(cause, following[0])

    def read_matlab_function(self, statements: list[list[Token]]) -> None:
        """Its result is what the name in the heading has been given by the end."""
        heading, *body = statements
        output = self._read_matlab_heading(heading)
        body = _without_end(body)
        for statement in body:
            self._check_is_no_block(statement)
            if not targets_of(statement):
                raise self.source.error("only lines such as a = 2 may stand in a function", statement[0])
            self._read_assignment(statement)
        if not any(output.text in texts(targets_of(statement)) for statement in body):
            raise self.source.error(f"the result '{output.text}' is never given a value", output)
        self.definition.result = [output]

    def _read_matlab_heading(self, heading: list[Token]) -> Token:
        """Returns the name of the result."""
        keyword, *signature = heading
        equals = kinds(signature).index("=")
        outputs = [token for token in signature[:equals] if token.kind == "word"]
        if len(outputs) != 1:
            cause = "give a function with one result; its derivatives are worked out for you"
            raise self.source.error(cause, signature[0])
        _name, *bracket = signature[equals + 1 :]
        self._read_parameters(inside(bracket), keyword)
        return outputs[0]

    def _read_assignment(self, statement: list[Token]) -> None:
        targets = targets_of(statement)
        equals, *right = statement[kinds(statement).index("=") :]
        values = between_commas(right) if len(targets) > 1 else [right]
        if len(values) == len(targets) and all(values):
            self.definition.assignments.append(Assignment(targets, values))
        elif self._is_the_only_argument(right):  # x, y = point
            self.definition.parameters = []
            for target in targets:
                self._check_is_new(target)
                self.definition.parameters.append(target)
        else:
            raise self.source.error("give one value for each name", equals)

    def _is_the_only_argument(self, tokens: list[Token]) -> bool:
        """With no heading, any one word may be."""
        parameters = self.definition.parameters
        return kinds(tokens) == ["word"] and (not parameters or texts(parameters) == texts(tokens))

    def _read_result(self, statement: list[Token]) -> None:
        if starts_with_text(statement, "return"):
            self.definition.result = statement[1:]
            return
        if minimum := minimum_heading(self.source, statement):
            if not heading_of(minimum.rest):
                self._read_parameters(minimum.parameters, statement[0])
            statement = minimum.rest
        if starts_with(statement, "word", "="):
            name, equals, *statement = statement
            self.definition.result_name = _placed_at(equals, name)
        if heading := heading_of(statement):
            name = statement[0]
            self._read_parameters(heading.parameters, name)
            self.definition.result_name = _placed_at(heading.equals, name) if heading.equals else None
            statement = heading.rest
        self.definition.result = statement

    def _read_parameters(self, tokens: list[Token], heading: Token) -> None:
        if self.definition.parameters:
            raise self.source.error("this is a second heading; give one function", heading)
        for part in between_commas(tokens):
            self._read_parameter(part, heading)

    def _read_parameter(self, part: list[Token], heading: Token) -> None:
        """`a`, `a: float` or `a=1`"""
        name = part[0] if part else heading
        if "..." in kinds(part):
            raise self.source.vector_error("'...'", name)
        if not starts_with(part, "word") or kind_at(part, 1) not in ("", ":", "="):
            raise self.source.error("a heading lists the variables, as in f(a, b) = ...", name)
        self._check_is_new(name)
        if "=" in kinds(part):
            default = part[kinds(part).index("=") + 1 :]
            self.definition.assignments.append(Assignment([name], [default], is_default=True))
        elif name.text != "self":
            self.definition.parameters.append(name)

    def _check_is_new(self, name: Token) -> None:
        if same_name(name.text, texts([*self.definition.parameters, *self.definition.targets])):
            raise self.source.error(f"'{name.text}' has a meaning already; give this variable another name", name)

    def _check_is_no_block(self, statement: list[Token]) -> None:
        word, *rest = statement
        if word.text in _BLOCK_WORDS and not starts_with(rest, "="):
            way_out = "write out each term, and pieces as where(x < 0, a, b)"
            raise self.source.error(f"'{word.text}' blocks cannot be read; {way_out}", word)


def _names_a_function(assignment: list[Token]) -> bool:
    """As `f = lambda x: ...` does."""
    _name, _equals, *value = assignment
    return heading_of(value) is not None


def _without_end(body: list[list[Token]]) -> list[list[Token]]:
    """Without the word that closes a MATLAB function."""
    if not body:
        return body
    *earlier, last = body
    if last[-1].text in ("end", "endfunction"):
        last = last[:-1]
    return [*earlier, last] if last else earlier


def _placed_at(equals: Token, name: Token) -> Token:
    return name._replace(start=equals.start)
