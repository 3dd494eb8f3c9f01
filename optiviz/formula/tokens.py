"""Cuts maths, as people type or paste it, into tokens that remember their place."""

import re
import unicodedata
from collections.abc import Collection, Iterator
from typing import NamedTuple

from optiviz.errors import InputError, unknown
from optiviz.formula.functions import ALIASES, CONSTANTS, FUNCTIONS, RESERVED
from optiviz.text import printable


class FormulaError(InputError):
    def __init__(self, cause: str, text: str = "", position: int = 0) -> None:
        self.cause, self.position = cause, position
        start = max(0, position - 40)
        excerpt = printable(text[start : position + 25]).replace("\n", " ")
        pointer = f" (character {position + 1})\n  {excerpt}\n  {' ' * (position - start)}^" if text else ""
        super().__init__(cause + pointer)


class Token(NamedTuple):
    kind: str  # "number", "name", "function", "end", or the sign itself
    text: str
    start: int
    end: int


_SIGNS = {"−": "-", "–": "-", "‐": "-", "‑": "-", "×": "*", "·": "*", "⋅": "*", "∙": "*", "∗": "*", "÷": "/", "∕": "/"}
_WORDS = {"π": "pi", "√": "sqrt", "≤": "<=", "≥": ">=", "≠": "!=", "**": "^"}
_RAISED = dict(zip("⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻ˣʸ⁽⁾", "0123456789+-xy()"))
_TOKEN = re.compile(
    r"(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[+-]?[0-9]+)?)|(?P<word>[a-z_][a-z0-9_]*|[π√])"
    rf"|(?P<raised>[{''.join(_RAISED)}]+)|(?P<fraction>[¼-¾⅐-⅞])|(?P<sign>\*\*|[<>=!]=|[-+*/^<>≤≥≠(),|\[\]{{}}])"
)


def plain(text: str) -> str:
    """Lower case with plain signs, character for character. NFKC alone would turn x² into x2."""

    def convert(char: str) -> str:
        if unicodedata.category(char) == "Cf":
            return " "
        is_off_the_line = unicodedata.decomposition(char).startswith(("<super>", "<sub>"))
        usual = char if is_off_the_line else unicodedata.normalize("NFKC", char).lower()
        return _SIGNS.get(usual, usual) if len(usual) == 1 else char

    return "".join(map(convert, text))


def tokenize(text: str, names: Collection[str], start: int = 0) -> list[Token]:
    tokens: list[Token] = []
    source, position = plain(text), start
    while position < len(source):
        if source[position].isspace():
            position += 1
            continue
        match = _TOKEN.match(source, position)
        if match is None:
            raise FormulaError(f"'{printable(text[position])}' has no meaning in a formula", text, position)
        found, place = _WORDS.get(match[0], match[0]), match.span()
        if match.lastgroup == "word":
            tokens += _words(found, names, text, position) if found == match[0] else [_word(found, *place)]
        elif match.lastgroup == "raised":
            lowered = text[:position] + "".join(_RAISED[char] for char in found)
            inside = tokenize(lowered, names, position)[:-1]
            tokens += [Token("^", "^", *place), Token("(", "(", *place), *inside, Token(")", ")", *place)]
        elif match.lastgroup == "fraction":
            tokens.append(Token("number", repr(unicodedata.numeric(found)), *place))
        else:
            tokens.append(Token("number" if match.lastgroup == "number" else found, found, *place))
        position = match.end()
    return [*tokens, Token("end", "", len(text), len(text))]


def _word(word: str, start: int, end: int) -> Token:
    word = ALIASES.get(word, word)
    return Token("function" if word in FUNCTIONS else "name", word, start, end)


def _words(word: str, names: Collection[str], text: str, start: int) -> Iterator[Token]:
    """One known word, or on a surface several written together, as in xy or xsin."""
    known = [*names, *RESERVED]
    may_split = set(names) <= {"x", "y"}
    pieces = re.findall("|".join(sorted(known, key=len, reverse=True)), word) if may_split else [word]
    if "".join(pieces) != word or pieces[0] not in known:
        if (digits := re.fullmatch(r"([xy])([0-9]+)", word)) and digits[1] in names:
            hint = f"write {digits[1]}^{digits[2]} or {digits[2]}{digits[1]}"
            raise FormulaError(f"'{word}' is unclear; {hint} (the variables are x and y)", text, start)
        choices = [*sorted(names), *CONSTANTS, *FUNCTIONS]
        raise FormulaError(unknown("name", word, choices), text, start)
    for piece in pieces:
        yield _word(piece, start, start + len(piece))
        start += len(piece)
