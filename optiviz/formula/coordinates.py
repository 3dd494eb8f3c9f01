"""Puts a formula's variables in order, as the coordinates of a surface."""

import re
from collections.abc import Mapping, Sequence

from optiviz.formula.spelling import Name
from optiviz.formula.tokens import FormulaError, FormulaText, Token

MOST_VARIABLES = 2
_LETTERS_AND_DIGITS = re.compile(r"[^\W\d_]+[0-9]+")


def coordinates(source: FormulaText, parameters: Sequence[Token], found: Mapping[Name, Token]) -> list[str]:
    """`found` has the variables that the formula uses, in the order in which they appear."""
    variables = _by_heading(parameters, found)
    declared = [Name.of(parameter.text) for parameter in parameters]
    _check_for_lost_powers(source, variables, declared)
    if len(variables) > MOST_VARIABLES:
        listed = ", ".join(variable.text for variable in variables)
        way_out = "give the others values first, as in a = 2; a*x^2"
        cause = f"the formula has {len(variables)} variables ({listed}), and at most {MOST_VARIABLES} can be drawn"
        raise source.error(f"{cause}; {way_out}", variables[MOST_VARIABLES])
    for variable in variables:
        if Name.of(variable.text) not in declared:
            _check_number(source, variable, variables, has_heading=bool(parameters))
    names = [variable.text for variable in variables]
    return names if parameters else _in_usual_order(names)


def _by_heading(parameters: Sequence[Token], found: Mapping[Name, Token]) -> list[Token]:
    """Each parameter, or its entries if it is a vector; then the variables that the heading lacks."""
    declared = [Name.of(parameter.text) for parameter in parameters]
    others = {name: token for name, token in found.items() if name not in declared}
    variables = []
    for name, parameter in zip(declared, parameters):
        entries = [other for other in others if other.number and Name(other.stem).lower() == name.lower()]
        if name in found or not entries:
            variables.append(found.get(name, parameter))
        for entry in sorted(entries, key=lambda entry: int(entry.number)):
            variables.append(others.pop(entry))
    return [*variables, *others.values()]


def _in_usual_order(names: list[str]) -> list[str]:
    if names == ["y"]:
        return ["x", "y"]
    if len(names) < MOST_VARIABLES:
        return names
    first, second = (Name.of(name).lower() for name in names)
    if first.stem == second.stem:
        return sorted(names, key=lambda name: int(Name.of(name).number))
    if _are_a_pair_of_letters(first.stem, second.stem):
        return sorted(names, key=lambda name: Name.of(name).lower())
    return names


def _are_a_pair_of_letters(first: str, second: str) -> bool:
    """Neighbours in the alphabet, or x and z."""
    if len(first) != 1 or len(second) != 1:
        return False
    return abs(ord(first) - ord(second)) == 1 or {first, second} == {"x", "z"}


def _numbers_like(name: Name, variables: Sequence[Token]) -> set[str]:
    """The numbers of all variables with the same stem; '' stands for one with none."""
    names = [Name.of(variable.text).lower() for variable in variables]
    return {other.number for other in names if other.stem == name.lower().stem}


def _check_for_lost_powers(source: FormulaText, variables: Sequence[Token], declared: Sequence[Name]) -> None:
    """x² becomes x2 when it is copied from a page, so x2 is a name only beside x1."""
    for variable in variables:
        name = Name.of(variable.text)
        may_be_a_power = _LETTERS_AND_DIGITS.fullmatch(variable.text) and name.number not in ("0", "1")
        if may_be_a_power and name not in declared and "1" not in _numbers_like(name, variables):
            stem = variable.text.removesuffix(name.number)
            way_out = f"write {stem}^{name.number} for a power, or name the variables: f({stem}1, {stem}2) = ..."
            raise source.error(f"'{variable.text}' is unclear; {way_out}", variable)


def _check_number(source: FormulaText, variable: Token, variables: Sequence[Token], has_heading: bool) -> None:
    """A numbered variable must leave no doubt about which coordinate it is."""
    name = Name.of(variable.text)
    numbers = _numbers_like(name, variables)
    if not name.number or numbers in ({"0", "1"}, {"1", "2"}):
        return
    if "" in numbers:
        raise _unclear(source, variable, f"beside '{name.stem}' alone")
    if variable.text.endswith("]"):
        is_clear = numbers == {"0"}  # x[1] is the second entry in Python, and the first in R
    elif variable.text.endswith((")", "}")):
        is_clear = numbers == {"1"} and has_heading  # otherwise x(1) may be a product
    else:
        is_clear = numbers in ({"0"}, {"1"}) or len(variables) == MOST_VARIABLES
    if not is_clear:
        raise _unclear(source, variable, "without the other entries")


def _unclear(source: FormulaText, variable: Token, why: str) -> FormulaError:
    stem = Name.of(variable.text).stem
    way_out = f"use {stem}[0] and {stem}[1], or {stem}(1) and {stem}(2); a product needs a *"
    return source.error(f"'{variable.text}' is unclear {why}; {way_out}", variable)
