"""Reads the formula of a surface, however it was written, and finds its variables."""

from functools import lru_cache
from typing import NamedTuple

from optiviz.formula.assignments import result_tree
from optiviz.formula.coordinates import coordinates
from optiviz.formula.definition import read_definition
from optiviz.formula.equation_numbers import is_number_set_apart, without_equation_numbers
from optiviz.formula.latex import check_backslashes, is_latex, without_commands, without_typesetting
from optiviz.formula.matlab import is_matlab, without_remarks
from optiviz.formula.spelling import AXES
from optiviz.formula.statements import statements_in
from optiviz.formula.tokens import FormulaError, FormulaText, Token, tokenize, with_subscripts_joined
from optiviz.formula.tree import Node, names_in, substitute, variable
from optiviz.formula.two_readings import is_code
from optiviz.formula.variables import Variables
from optiviz.limits import check_limit


class Formula(NamedTuple):
    tree: Node  # always in x and y, whatever the writer called them
    names: tuple[str, ...]  # what the writer called each coordinate that the formula needs


@lru_cache(maxsize=32)
def read_formula(text: str) -> Formula:
    check_limit("characters in a formula", len(text))
    check_backslashes(text)
    source, tokens = _source_and_tokens(text)
    tokens = without_commands(source, tokens)
    tokens = without_equation_numbers(source, tokens)
    tokens = without_typesetting(source, tokens)
    definition = read_definition(source, with_subscripts_joined(tokens))
    variables = Variables(source, definition.parameters, definition.expression_tokens)
    tree = result_tree(source, definition, variables)
    if not names_in(tree):
        raise FormulaError("the formula has no variable, such as x", text, 0)
    return _in_x_and_y(tree, coordinates(source, definition.parameters, variables.found))


def _in_x_and_y(tree: Node, names: list[str]) -> Formula:
    axes = AXES[: len(names)]
    tree = substitute(tree, {name: variable(axis) for name, axis in zip(names, axes)})
    are_usual = tuple(name.lower() for name in names) == axes
    return Formula(tree, axes if are_usual else tuple(names))


def on_one_line(text: str) -> str:
    """The same formula, for a field that holds one line: without comments, and with a ; between statements."""
    if text.isprintable():
        return text
    source, tokens = _source_and_tokens(text)
    if source.is_latex:
        return _as_typed(text, [token for token in tokens if token.kind != "newline"])
    return "; ".join(_as_typed(text, statement) for statement in statements_in(tokens)).replace(":;", ":")


def _source_and_tokens(text: str) -> tuple[FormulaText, list[Token]]:
    """What sort of text this is, and its tokens without any comments."""
    with_remarks = [token for token in tokenize(text) if token.kind != "comment"]
    tokens = without_remarks(text, with_remarks)
    in_latex = is_latex(tokens)
    in_matlab = is_matlab(tokens) or (tokens != with_remarks and not in_latex)
    return FormulaText(text, in_latex, is_matlab=in_matlab, is_code=is_code(text, tokens)), tokens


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
