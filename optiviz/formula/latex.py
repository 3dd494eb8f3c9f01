"""Rewrites LaTeX's commands as the tokens of an ordinary formula."""

import re
from collections.abc import Iterator, Sequence

from optiviz.formula.functions import BUILT_IN
from optiviz.formula.spelling import GREEK
from optiviz.formula.tokens import (
    FormulaError,
    FormulaText,
    Token,
    bracket_at,
    inside,
    is_one_bracket,
    kind_at,
    kinds,
    starts_with,
)

_SIGNS = {
    "cdot": "*", "times": "*", "ast": "*", "div": "/", "lt": "<", "gt": ">", "le": "<=", "leq": "<=", "ge": ">=",
    "geq": ">=", "ne": "!=", "neq": "!=", "coloneqq": "=", "equiv": "=", "mapsto": "->", "{": "(", "}": ")",
    "lbrace": "(", "rbrace": ")", "lbrack": "[", "rbrack": "]", "vert": "|", "lvert": "\\lvert", "rvert": "\\rvert",
    "lfloor": "⌊", "rfloor": "⌋", "lceil": "⌈", "rceil": "⌉", "frac": "frac", "dfrac": "frac", "tfrac": "frac",
    "cfrac": "frac", "sqrt": "root", "\\": "newline", "[": "$", "]": "$", "(": "$", ")": "$",
}  # fmt: skip
_SIZES = ("big", "Big", "bigg", "Bigg")
_LEFT = {"left", *(size + "l" for size in _SIZES)}
_RIGHT = {"right", *(size + "r" for size in _SIZES)}
_LAYOUT = {*",;:! ", "quad", "qquad", "displaystyle", "textstyle", "nonumber", "rm", *_SIZES, *_LEFT, *_RIGHT}
_FONTS = {"operatorname", "mathrm", "mathit", "mathbf", "mathcal", "boldsymbol", "bm", "vec", "text", "textrm"}
_OF_VECTORS = {"|", "Vert", "lVert", "rVert", "sum", "prod", "top", "langle"}
_DISPLAYS = {"equation", "align", "aligned", "split", "multline", "gather", "displaymath"}
_LETTERS = GREEK | {"ell": "l"} | {"var" + word: GREEK[word] for word in ("epsilon", "theta", "phi", "rho")}
_ARGUMENT_COUNTS = {"frac": 2, "root": 1}

# What TOML and Python make of a backslash and a letter between double quotes. A \n is more often meant.
_ESCAPES = {"a": "\a", "b": "\b", "f": "\f", "r": "\r", "t": "\t", "v": "\v"}
_SHORTEST_DAMAGED = 3  # one letter after a tab or a line break is more likely a name
_DAMAGED_COMMANDS = [
    _ESCAPES[command[0]] + command[1:]
    for command in (*_SIGNS, *_LAYOUT, *_FONTS, *_LETTERS, *BUILT_IN, "begin", "tag")
    if command[0] in _ESCAPES and len(command) >= _SHORTEST_DAMAGED
]
# Before an equals sign, a tab and "au" can be an indented name.
_DAMAGED_COMMAND = re.compile(rf"(?:{'|'.join(_DAMAGED_COMMANDS)})(?![A-Za-z]|(?<=\t..)\s*=)")


def check_backslashes(text: str) -> None:
    if damaged := _DAMAGED_COMMAND.search(text):
        way_out = "put the formula in single quotes in a scenario file, and in r'...' in Python"
        raise FormulaError(f"a backslash was read as an escape; {way_out}", text, damaged.start())


def is_latex(tokens: Sequence[Token]) -> bool:
    # A backslash and a space can be a Python line that was joined to the next.
    return any(token.kind == "$" or (token.kind == "command" and token.text != "\\ ") for token in tokens)


def without_commands(source: FormulaText, tokens: Sequence[Token]) -> list[Token]:
    if not source.is_latex:
        return [token for token in tokens if token.kind != "command"]
    visible = [token for token in tokens if token.kind not in ("newline", "&", "~")]
    return list(_translated(source, visible))


def without_typesetting(source: FormulaText, tokens: list[Token]) -> list[Token]:
    """Applies LaTeX's rules for braces to tokens that have no commands left."""
    if not source.is_latex:
        return tokens
    found = _unwrapped(tokens)
    _check_exponents(source, found)
    _cut_out_short_arguments(found)
    return found


def _translated(source: FormulaText, tokens: list[Token]) -> Iterator[Token]:
    place = 0
    while place < len(tokens):
        token = tokens[place]
        place += 1
        command = token.text[1:]
        group = bracket_at(tokens, place)
        if token.kind != "command":
            yield token
        elif command in _LEFT | _RIGHT and _is_bar(tokens, place):
            yield tokens[place].as_kind("\\lvert" if command in _LEFT else "\\rvert")
            place += 1
        elif command in ("begin", "end", "label", "tag") and group:
            if command == "begin":
                _check_environment(source, token, group)
            place += len(group)
        elif command in _FONTS and kinds(group) in (["{", "word", "}"], ["{", "command", "}"]):
            (word,) = inside(group)
            yield from _translated(source, [word._replace(is_command=True)])
            place += len(group)
        elif command not in _LAYOUT | _FONTS:
            yield _meaning(source, token)


def _is_bar(tokens: list[Token], place: int) -> bool:
    return place < len(tokens) and tokens[place].text in ("|", "\\vert")


def _check_environment(source: FormulaText, begin: Token, group: list[Token]) -> None:
    _, name, *_ = group
    if name.text not in _DISPLAYS:
        way_out = "write pieces as where(x < 0, a, b)"
        raise source.error(f"\\begin{{{name.text}}} cannot be read; {way_out}", begin)


def _meaning(source: FormulaText, token: Token) -> Token:
    command = token.text[1:]
    if command in _SIGNS:
        return token.as_kind(_SIGNS[command])
    if command in _LETTERS or command in BUILT_IN:
        return token.as_kind("word", _LETTERS.get(command, command))._replace(is_command=True)
    if command in _OF_VECTORS:
        raise source.vector_error(token.text, token)
    raise source.error(f"the LaTeX command {token.text} cannot be read; write this part in plain arithmetic", token)


def _unwrapped(tokens: list[Token]) -> list[Token]:
    """Without the dollars and braces round the whole, or the punctuation of the sentence that it stood in."""
    while tokens:
        if tokens[0].kind in ("$", "newline"):
            tokens = tokens[1:]
        elif tokens[-1].kind in ("$", "newline", ".", ","):
            tokens = tokens[:-1]
        elif tokens[0].kind == "{" and tokens[-1].kind == "}" and is_one_bracket(tokens):
            tokens = inside(tokens)
        else:
            break
    return tokens


def _check_exponents(source: FormulaText, tokens: list[Token]) -> None:
    for place, token in enumerate(tokens[:-1]):
        if token.text != "^":
            continue
        exponent = tokens[place + 1 :]
        digits = exponent[0].text.rstrip(".")
        if digits.isdigit() and len(digits) > 1:
            raise source.error(f"in LaTeX, ^{digits} raises only the {digits[0]}; write ^{{{digits}}}", exponent[0])
        if starts_with(exponent, "{", "(", "number", ")", "}"):
            _, opener, *_ = exponent
            raise source.error("a raised number in brackets can be a label or a power; write x_1 or x^1", opener)


def _cut_out_short_arguments(tokens: list[Token]) -> None:
    """An argument with no braces is one character, so \\frac12x is half of x."""
    for place, command in enumerate(tokens):
        argument = place + 1
        if command.kind == "root" and kind_at(tokens, argument) == "[":
            argument += len(bracket_at(tokens, argument))
        for _ in range(_ARGUMENT_COUNTS.get(command.kind, 0)):
            if argument < len(tokens):
                tokens[argument : argument + 1] = _first_character_apart(tokens[argument])
            group = bracket_at(tokens, argument)
            argument += len(group) if group else 1


def _first_character_apart(token: Token) -> list[Token]:
    is_several = (token.kind == "number" and token.text.isdigit()) or (token.kind == "word" and token.text.isalpha())
    if not is_several or len(token.text) == 1 or token.text in BUILT_IN:
        return [token]
    middle = token.start + 1
    return [token._replace(text=token.text[0], end=middle), token._replace(text=token.text[1:], start=middle)]
