"""Reads the formula of a surface, however it was written, and finds its variables."""

from functools import lru_cache
from typing import NamedTuple

from optiviz.formula.coordinates import coordinates
from optiviz.formula.equation_numbers import is_number_set_apart, without_equation_numbers
from optiviz.formula.latex import check_backslashes, is_latex, without_commands, without_typesetting
from optiviz.formula.matlab import is_matlab, without_remarks
from optiviz.formula.named_arguments import without_named_arguments
from optiviz.formula.parser import parse_tokens
from optiviz.formula.spelling import same_name
from optiviz.formula.statements import Function, read_function, statements_in
from optiviz.formula.tokens import FormulaError, Source, Token, tokenize, with_subscripts_joined
from optiviz.formula.tree import Node, names_in, substitute, variable
from optiviz.formula.two_readings import is_code
from optiviz.formula.variables import Variables
from optiviz.limits import check_limit

_AXES = ("x", "y")


class Formula(NamedTuple):
    tree: Node  # always in x and y, whatever the writer called them
    names: tuple[str, ...]  # what the writer called each coordinate that the formula needs


@lru_cache(maxsize=32)
def read_formula(text: str) -> Formula:
    check_limit("characters in a formula", len(text))
    check_backslashes(text)
    source, tokens = _source_and_tokens(text)
    tokens = without_equation_numbers(source, without_commands(source, tokens))
    function = read_function(source, with_subscripts_joined(without_typesetting(source, tokens)))
    values = [token for assignment in function.assignments for value in assignment.values for token in value]
    variables = Variables(source, function.parameters, [*values, *function.result])
    tree = _result(source, function, variables)
    if not names_in(tree):
        raise FormulaError("the formula has no variable, such as x", text, 0)
    names = coordinates(source, function.parameters, variables.found)
    tree = substitute(tree, {name: variable(axis) for name, axis in zip(names, _AXES)})
    are_usual = tuple(name.lower() for name in names) == _AXES[: len(names)]
    return Formula(tree, _AXES[: len(names)] if are_usual else tuple(names))


def on_one_line(text: str) -> str:
    """The same formula, for a field that holds one line: without comments, and with a ; between statements."""
    if text.isprintable():
        return text
    source, tokens = _source_and_tokens(text)
    if source.is_latex:
        return _as_typed(text, [token for token in tokens if token.kind != "newline"])
    return "; ".join(_as_typed(text, statement) for statement in statements_in(tokens)).replace(":;", ":")


def _source_and_tokens(text: str) -> tuple[Source, list[Token]]:
    """What sort of text this is, and its tokens without any comments."""
    with_remarks = [token for token in tokenize(text) if token.kind != "comment"]
    tokens = without_remarks(text, with_remarks)
    in_latex = is_latex(tokens)
    in_matlab = is_matlab(tokens) or (tokens != with_remarks and not in_latex)
    return Source(text, in_latex, is_matlab=in_matlab, is_code=is_code(text, tokens)), tokens


def _as_typed(text: str, tokens: list[Token]) -> str:
    """The tokens' own characters, with one space for whatever lay between them."""
    typed = ""
    end = tokens[0].start if tokens else 0
    for token in tokens:
        if token.start > end:
            typed += "  " if is_number_set_apart(text, end, token) else " "  # with one space it would be a factor
        typed += text[max(end, token.start) : token.end]
        end = max(end, token.end)
    return typed


def _result(source: Source, function: Function, variables: Variables) -> Node:
    """The tree of the last statement, with every assignment before it put in."""
    assigned: dict[str, Node] = {}
    unused: dict[str, Token] = {}

    def read(tokens: list[Token]) -> Node:
        tokens = without_named_arguments(source, tokens)
        tree = parse_tokens(source, variables.look_up(tokens, assigned))
        for name in names_in(tree):
            unused.pop(name, None)
        return substitute(tree, assigned)

    def check_is_no_variable(target: Token) -> None:
        if variables.first_use(target.text) and not same_name(target.text, assigned):
            raise source.error(f"{target.text} is on both sides; give a function, not an equation", target)

    for assignment in function.assignments:
        trees = [read(value) for value in assignment.values]
        for target, tree in zip(assignment.targets, trees):
            if not function.parameters:
                check_is_no_variable(target)
            name = same_name(target.text, assigned) or target.text
            assigned[name] = tree
            if len(trees) == 1 and not assignment.is_default:
                unused[name] = target
    tree = read(function.result)
    if function.result_name:
        check_is_no_variable(function.result_name)
    for target in unused.values():
        raise source.error(f"'{target.text}' is given a value that is never used; remove it, or use it", target)
    return tree
