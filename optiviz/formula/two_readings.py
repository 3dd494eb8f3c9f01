"""Refuses a word, such as Acos, that names a function but can also be a product with one of the formula's names."""

import keyword
from collections.abc import Collection, Sequence
from itertools import pairwise

from optiviz.formula.functions import BUILT_IN, CONSTANTS
from optiviz.formula.tokens import FormulaText, Token

_FUNCTIONS = set(BUILT_IN) - set(CONSTANTS)
_MISSING_INVERSES = ("asec", "acsc", "acot", "asech", "acoth")
_WORDS_OF_CODE = ("def", "return", "function", ":", "@")


def is_code(text: str, tokens: Sequence[Token]) -> bool:
    """Whether the writer puts a * in every product, so that asin cannot be a times sin."""
    if any(token.text in _WORDS_OF_CODE for token in tokens):
        return True
    has_sign_of_code = any(_is_sign_of_code(text, token) for token in tokens)
    return has_sign_of_code and not any(_is_unwritten_product(left, right) for left, right in pairwise(tokens))


def _is_sign_of_code(text: str, token: Token) -> bool:
    return bool(token.library) or token.text == ".^" or "*" in text[token.start : token.end]


def _is_unwritten_product(left: Token, right: Token) -> bool:
    return left.kind in ("number", ")") and right.kind in ("word", "(") and not keyword.iskeyword(right.text)


def check_one_reading(source: FormulaText, parts: Sequence[Token], names: Collection[str]) -> None:
    """`parts` are the words that one run of letters was cut into."""
    for place, word in enumerate(parts):
        if word.kind != "word" or word.library or word.is_command or word.text in names:
            continue
        _check_first_letter(source, word, names)
        is_followed = place + 1 < len(parts)
        if is_followed:
            _check_last_letter(source, word, names)
    for letter, function in pairwise(parts):
        word_text = letter.text + function.text
        if word_text in _MISSING_INVERSES:
            way_out = f"write a*{function.text}(...), or the inverse with arcsin, arccos or arctan"
            raise source.error(f"'{word_text}' can be an inverse function or a product; {way_out}", letter)


def _check_first_letter(source: FormulaText, word: Token, names: Collection[str]) -> None:
    letter = word.text[0]
    rest = word.text[1:]
    if letter not in names or not {word.text.lower(), rest.lower()} <= _FUNCTIONS:
        return
    if source.is_code and word.text.islower():
        return
    function = f"arc{rest.lower()}" if letter in "aA" else f"torch.{word.text.lower()}"
    way_out = f"write {letter}*{rest}(...) or {function}(...)"
    raise source.error(f"'{word.text}' can be one function or {letter} times {rest}; {way_out}", word)


def _check_last_letter(source: FormulaText, word: Token, names: Collection[str]) -> None:
    """sinhx is sinh(x), or sin(h*x) if there is an h."""
    without_h = word.text.removesuffix("h")
    if word.text.endswith("h") and without_h in _FUNCTIONS and "h" in names:
        way_out = f"write {word.text}(...) or {without_h}(h*...)"
        raise source.error(f"the h of '{word.text}' can be part of the argument; {way_out}", word)
