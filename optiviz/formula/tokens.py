"""Cuts maths, as people type or paste it, into tokens that remember their place."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from optiviz.errors import InputError
from optiviz.text import printable

_SHOWN_BEFORE = 40  # characters of the formula round a mistake, so that the excerpt fits one line
_SHOWN_AFTER = 25


class FormulaError(InputError):
    def __init__(self, cause: str, text: str = "", position: int = 0) -> None:
        self.cause = cause
        self.position = position
        super().__init__(cause + _pointer(text, position) if text else cause)


def _pointer(text: str, position: int) -> str:
    start = max(0, position - _SHOWN_BEFORE)
    excerpt = printable(text[start : position + _SHOWN_AFTER]).replace("\n", " ")
    indent = " " * (position - start)
    return f" (character {position + 1})\n  {excerpt}\n  {indent}^"


class Token(NamedTuple):
    """A "word" becomes a "name", a "constant" or a "function" once it has been looked up."""

    kind: str  # the name of a group in _TOKEN, or the sign itself
    text: str
    start: int
    end: int
    library: str = ""  # the np of np.sin
    is_command: bool = False  # LaTeX has marked it as one word

    def as_kind(self, kind: str, text: str | None = None) -> "Token":
        return self._replace(kind=kind, text=self.text if text is None else text)


class FormulaText(NamedTuple):
    """What was typed, and what sort of text it is."""

    text: str
    is_latex: bool = False
    is_rule: bool = False
    is_matlab: bool = False
    is_code: bool = False

    def error(self, cause: str, token: Token) -> FormulaError:
        return FormulaError(cause, self.text, token.start)

    def vector_error(self, what: str, token: Token) -> FormulaError:
        if self.is_rule:
            return self.error(f"{what} needs a whole vector, but equations work on each weight separately", token)
        way_out = "write out each coordinate, as in x[0]^2 + x[1]^2"
        return self.error(f"{what} needs a vector, and its length is not known; {way_out}", token)


OPENERS = ("(", "[", "{")
CLOSERS = (")", "]", "}")

_LOOK_ALIKES = {
    "−": "-", "–": "-", "‐": "-", "‑": "-", "×": "*", "·": "*", "⋅": "*", "∙": "*", "∗": "*", "÷": "/", "∕": "/",
}  # fmt: skip
_SAME_SIGNS = {
    "≤": "<=", "≥": ">=", "≠": "!=", "**": "^", ".^": "^", ".*": "*", "./": "/",
    ":=": "=", "<-": "=", "=>": "->", "↦": "->",
}  # fmt: skip
_RAISED = dict(zip("⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻ˣʸ⁽⁾", "0123456789+-xy()"))
_LIBRARIES = "np|numpy|jnp|jax|torch|F|nn|tf|tensorflow|math|Math|sp|sym|sympy|scipy"
_TOKEN = re.compile(
    rf"""
    (?P<comment> \#[^\r\n]* | \"\"\"(?s:.*?)\"\"\" | '''(?s:.*?)''' | (?<![^\r\n])[ \t]*(?:import|from)[ ][^;\r\n]* )
    | (?P<newline> [\r\n] )
    | (?P<space> \s | \\[ \t]*(?:\r\n?|\n|\Z) )
    | (?P<number> (?:[0-9]+(?:\.(?!\.\.))?[0-9]*|\.[0-9]+) (?:[eE][+-]?[0-9]+)? )
    | (?P<library> (?:{_LIBRARIES}) (?:\.[A-Za-z][A-Za-z0-9_]*)+ )
    | (?P<method> \.[a-z][a-z0-9_]*(?=\() )
    | (?P<word> (?:[A-Za-z]|__) (?:_*[A-Za-z0-9])* | [Α-Ωα-ω][0-9]* )
    | (?P<subscript> [₀-₉]+ | _\s*(?:[0-9]+|[A-Za-z]+|\{{\s*[A-Za-z0-9]+\s*\}}) )
    | (?P<command> \\(?:[A-Za-z]+|.) )
    | (?P<raised> [{"".join(_RAISED)}]+ )
    | (?P<fraction> [¼-¾⅐-⅞] )
    | (?P<sign> \*\* | // | \.\.\. | \.[*/^] | [<>=!:]= | [-=]> | (?<=\s)<-(?=\s) | . )
    """,
    re.VERBOSE,
)


def plain(text: str) -> str:
    """Plain letters and signs, character for character. NFKC alone would turn x² into x2."""

    def convert(char: str) -> str:
        if unicodedata.category(char) == "Cf":
            return " "
        is_off_the_line = unicodedata.decomposition(char).startswith(("<super>", "<sub>"))
        usual = char if is_off_the_line else unicodedata.normalize("NFKC", char)
        return _LOOK_ALIKES.get(usual, usual) if len(usual) == 1 else char

    return text if text.isascii() else "".join(map(convert, text))


def tokenize(text: str, start: int = 0) -> list[Token]:
    """Refuses nothing: a character with no meaning is a token of its own kind."""
    return [token for match in _TOKEN.finditer(plain(text), start) for token in _tokens_for(match)]


def _tokens_for(match: re.Match[str]) -> Iterator[Token]:
    token = Token(str(match.lastgroup), match[0], *match.span())
    if token.kind == "raised":
        lowered = " " * token.start + "".join(_RAISED[char] for char in token.text)
        yield token.as_kind("^", "^")
        yield token.as_kind("(", "(")
        yield from tokenize(lowered, token.start)
        yield token.as_kind(")", ")")
    elif token.kind == "fraction":
        yield token.as_kind("number", repr(unicodedata.numeric(token.text)))
    elif token.kind == "library":
        library, *_, name = token.text.split(".")
        yield Token("word", name, token.start, token.end, library=library)
    elif token.kind == "subscript":
        yield token.as_kind("subscript", re.sub(r"[\s{}]", "", token.text))
    elif token.text == "√":
        yield token.as_kind("function", "sqrt")
    elif token.kind == "sign":
        yield token.as_kind(_SAME_SIGNS.get(token.text, token.text))
    elif token.kind != "space":
        yield token


def kinds(tokens: Sequence[Token]) -> list[str]:
    return [token.kind for token in tokens]


def kind_at(tokens: Sequence[Token], place: int) -> str:
    """Empty if there is no token there."""
    return tokens[place].kind if 0 <= place < len(tokens) else ""


def last_kind(tokens: Sequence[Token]) -> str:
    return kind_at(tokens, len(tokens) - 1)


def starts_with(tokens: Sequence[Token], *wanted_kinds: str) -> bool:
    return kinds(tokens[: len(wanted_kinds)]) == list(wanted_kinds)


def starts_with_text(tokens: Sequence[Token], text: str) -> bool:
    return bool(tokens) and tokens[0].text == text


def texts(tokens: Sequence[Token]) -> list[str]:
    return [token.text for token in tokens]


def joined_text(tokens: Sequence[Token]) -> str:
    return "".join(texts(tokens))


def with_subscripts_joined(tokens: Sequence[Token]) -> list[Token]:
    """Makes one word of x₁ or x_{1}. In x^2_1, too, the subscript is the x's."""
    joined: list[Token] = []
    for token in tokens:
        owner = _owner_of_subscript(joined) if token.kind == "subscript" else None
        if owner is None:
            joined.append(token)
        else:
            joined[owner] = joined[owner]._replace(text=joined[owner].text + token.text, end=token.end)
    return joined


def _owner_of_subscript(before: Sequence[Token]) -> int | None:
    for ending in (["word"], ["word", "^", "number"], ["word", "^", "{", "number", "}"]):
        if kinds(before[-len(ending) :]) == ending:
            return len(before) - len(ending)
    return None


def nesting(token: Token) -> int:
    """How the token changes the number of open brackets."""
    if token.kind in OPENERS:
        return 1
    return -1 if token.kind in CLOSERS else 0


def between_commas(tokens: Sequence[Token]) -> list[list[Token]]:
    parts: list[list[Token]] = [[]]
    depth = 0
    for token in tokens:
        depth += nesting(token)
        if token.kind == "," and depth == 0:
            parts.append([])
        else:
            parts[-1].append(token)
    return parts


def bracket_at(tokens: Sequence[Token], index: int) -> list[Token]:
    """The tokens from the bracket at `index` to the one that closes it. Empty if no bracket opens there."""
    if kind_at(tokens, index) not in OPENERS:
        return []
    depth = 0
    for last in range(index, len(tokens)):
        depth += nesting(tokens[last])
        if not depth:
            return list(tokens[index : last + 1])
    return []


def inside(bracket: Sequence[Token]) -> list[Token]:
    return list(bracket[1:-1])


def is_one_bracket(tokens: Sequence[Token]) -> bool:
    """Whether the first token opens a bracket that the last one closes."""
    return bool(tokens) and len(bracket_at(tokens, 0)) == len(tokens)
